/* SPDX-License-Identifier: MIT */
/* Sessions: from a list of event names to counts, or to a call for every sample. */
#ifndef PFM_GLUE_SESSION_H
#define PFM_GLUE_SESSION_H

#include <pfm-glue/registers.h>
#include <pfm-glue/view.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pfg_session;

/* Later versions may add fields at the end. */
struct pfg_sample {
	uint64_t ip; /* the interrupted instruction */
	uint64_t period;
	uint32_t event; /* its place in the list */
	uint32_t tid;
	uint32_t cpu;
	uint32_t reserved;
	void *ucontext; /* the signal's ucontext_t, to unwind from */
};

/* pfg_options.flags */
#define PFG_MULTIPLEX 0x01 /* events that do not fit together take turns */
#define PFG_INHERIT 0x02 /* add the threads and children created from now on */
#define PFG_FAST_READ 0x04 /* let pfg_peek() use RDPMC; task switches cost a little more */
#define PFG_ON_THREAD 0x08 /* target is a thread id */
#define PFG_ON_CPU 0x10 /* target is a CPU number: count whatever runs there */

/* Zero is the default for every field but size. */
struct pfg_options {
	size_t size; /* sizeof(struct pfg_options) */
	uint32_t flags;
	uint32_t levels; /* for events whose names choose none; PFG_USER by default */
	int32_t target; /* without a PFG_ON_* flag, the calling thread is measured */
	int32_t signal; /* that carries samples; by default the first free one from SIGRTMIN + 6 */
	uint64_t switch_ns; /* the length of a turn; 2 ms by default */
	/* Runs in a signal handler, on the measured thread, and is not itself counted. */
	void (*on_sample)(const struct pfg_sample *sample, void *arg);
	void *arg;
};

/*
 * Opens a stopped session for a list such as "cycles,instructions".  Events in braces take their
 * turns together.  An event written as NAME@PERIOD is also sampled, which needs on_sample.
 * options may be NULL.  A thread or CPU can be the target of several sessions.  One that measures
 * another thread or a CPU makes do with the counters that others leave, and scales its values if
 * they are too few.
 */
struct pfg_session *pfg_open(const char *events, const struct pfg_options *options,
			     struct pfg_error *error);

/* Not for on_sample.  In a forked child it frees the child's copy and leaves the parent's alone. */
void pfg_close(struct pfg_session *session);

/* Counts add up over starts and stops.  Signal-safe.  A forked child gets EPERM. */
int pfg_start(struct pfg_session *session, struct pfg_error *error);
int pfg_stop(struct pfg_session *session, struct pfg_error *error);

/* Reads the first count events, running or not.  Signal-safe. */
int pfg_read(const struct pfg_session *session, struct pfg_value *values, size_t count,
	     struct pfg_error *error);

/* The event at a place in the list; NULL past the end. */
const struct pfg_event *pfg_session_event(const struct pfg_session *session, size_t index);

/* The context, for pfg_status() and poll().  The session owns it. */
int pfg_session_fd(const struct pfg_session *session);

/*
 * Periods that ended without a call of on_sample.  The last PFM_VIEW_MSGS of them still get their
 * calls if the signal is unblocked, and then no longer count here.  Signal-safe.
 */
int pfg_missed_samples(const struct pfg_session *session, uint64_t *missed,
		       struct pfg_error *error);

/* One event of a session, for pfg_peek().  Valid until the session is closed. */
struct pfg_counter {
	const struct pfg_view *view;
	uint64_t start;
	uint32_t pmd;
	uint32_t reserved;
};

/* Refused if the events take turns, since a bare count would then mislead. */
int pfg_session_counter(const struct pfg_session *session, size_t index,
			struct pfg_counter *counter, struct pfg_error *error);

/*
 * The count so far, from any thread; under PFG_FAST_READ, by RDPMC where possible.  EBUSY or ENXIO:
 * it is not whole, and pfg_read() says why.  Only pfg_read() tells of a throttle.  Signal-safe.
 */
static inline int pfg_peek(const struct pfg_counter *counter, uint64_t *count)
{
	uint64_t value = 0;
	const int result = pfg_view_read(counter->view, counter->pmd, &value);

	*count = result ? 0 : value - counter->start;
	return result;
}

#ifdef __cplusplus
}
#endif

#endif
