/* SPDX-License-Identifier: MIT */
/*
 * The PAPI component "perfmon".
 *
 * Each event set owns one kernel context.  Adding events only plans their registers; PAPI_start()
 * creates the context, which then lasts until the events or options change.  An event's position,
 * in PAPI's sense, is its index in the arrays here and its bit in an overflow vector.
 */
#ifndef PAPI_PERFMON_COMPONENT_H
#define PAPI_PERFMON_COMPONENT_H

#include <signal.h>
#include <stdbool.h>
#include <sys/queue.h>

#include <pfm-glue.h>

#include "papi.h"
#include "papi_internal.h"
#include "papi_vector.h"

/* PAPI allocates for this many in every event set, so more would slow each thread's set-up. */
#define MAX_EVENTS 128
#define VECTOR_BITS 64

/* Tools such as hpcrun have this number built in. */
#define OVERFLOW_SIGNAL (SIGRTMIN + 2)

struct counter {
	uint64_t base; /* the PMD's total at the last start, reset or write */
	unsigned int pmd;
	int native; /* the event's code in this component */
	long long written; /* multiplexed: what PAPI_write() gave, which is not scaled */
	uint64_t base_ns; /* multiplexed: how long its set had run when base was taken */
};

/* The kernel's sample buffer, for PAPI_profil(). */
struct profile_buffer {
	const volatile struct pfm_dfl_smpl_hdr *header;
	uint64_t taken; /* entries; only a full buffer can be emptied */
	uint64_t fills; /* hdr_overflows at the last restart */
	uint64_t masked_ns; /* pfm_status.time_masked, likewise */
};

/* PAPI's hwd_control_state_t, which starts zeroed. */
struct eventset {
	/* PAPI's side, which has the options; known from the first event on. */
	EventSetInfo_t *info;

	/* The plan: one element for each event. */
	int count;
	int nr_sets;
	bool multiplexed;
	struct counter *counters;
	struct pfg_event *events;
	struct pfg_slot *slots;
	struct pfarg_pmd *pmds;
	long long *values;
	struct pfarg_setinfo *sets;
	uint64_t base_ns; /* multiplexed: how long all sets had run when the bases were taken */

	/* The context. */
	bool is_open;
	int fd;
	uint32_t flags; /* its ctx_flags */
	pid_t process; /* that created it; a forked child must leave it alone */
	pid_t thread; /* likewise; the view and the signals are this thread's */
	struct pfg_view view;
	bool restarts; /* after each signal; see pfg_view_needs_restart() */
	struct profile_buffer buffer;
	struct thread_state *home; /* set while it is loaded on that thread, to stay there */
	uint64_t missed, throttles; /* the kernel's figures at the last stop */
	LIST_ENTRY(eventset) link;
};

/* PAPI's hwd_context_t. */
struct thread_state {
	/* A thread carries one context.  A stopped one stays loaded, so that it starts cheaply. */
	struct eventset *resident;
};

/* component.c */
extern papi_vector_t _perfmon_vector;
extern const struct pfg_pmu *perfmon_pmu;

/* natives.c: event names.  A code is an index into a table of the names seen so far. */
void natives_describe(PAPI_component_info_t *component);
void natives_forget(void);
int natives_encode(int code, struct pfg_event *event);
int natives_enumerate(unsigned int *code, int modifier);
int natives_name_to_code(const char *name, unsigned int *code);
int natives_code_to_name(unsigned int code, char *name, int size);
int natives_code_to_description(unsigned int code, char *text, int size);

/* presets.c */
int presets_load(struct pfg_error *error);

/* eventset.c: events and options */
int eventset_init(hwd_control_state_t *state);
int eventset_bind(EventSetInfo_t *info);
int eventset_update(hwd_control_state_t *state, NativeInfo_t *natives, int count,
		    hwd_context_t *thread);
int eventset_set_domain(hwd_control_state_t *state, int domain);
int eventset_control(hwd_context_t *thread, int option, _papi_int_option_t *value);

/* context.c: the life of the kernel context */
int context_start(hwd_context_t *thread, hwd_control_state_t *state);
int context_stop(hwd_context_t *thread, hwd_control_state_t *state);
void context_close(struct eventset *set);
void context_abandon(struct eventset *set);
void context_close_all(void);
int context_leave_thread(hwd_context_t *thread);

/* counts.c */
int counts_read(hwd_context_t *thread, hwd_control_state_t *state, long long **values, int flags);
int counts_write(hwd_context_t *thread, hwd_control_state_t *state, long long *values);
int counts_reset(hwd_context_t *thread, hwd_control_state_t *state);

/* sampling.c: overflow and profil */
int sampling_set_overflow(EventSetInfo_t *info, int index, int threshold);
int sampling_check(const struct eventset *set);
int sampling_open(struct eventset *set);
void sampling_arm(struct eventset *set);
void sampling_finish(struct eventset *set);
void sampling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted);

/* profile.c: the sample buffer */
int profile_create_context(const struct pfarg_ctx *context);
int profile_map(struct eventset *set);
void profile_unmap(struct eventset *set);
void profile_drain(struct eventset *set);

/* process.c */
int process_init(struct pfg_error *error);
pid_t process_id(void);
pid_t thread_id(void);
void process_lock(void);
void process_unlock(void);

/* report.c.  The functions that return int return PAPI's error code. */
enum loss {
	LOSS_MISSED,
	LOSS_THROTTLED,
	LOSS_MASKED,
	LOSS_NEVER_RAN
};

bool report_is_wanted(void);
int report_refusal(int code, const char *reason);
int report_error(const struct pfg_error *error);
int report_failed_call(int fd, const char *action);
void report_loss(enum loss loss);

static inline bool uses_hardware_overflow(const EventSetInfo_t *info)
{
	return (info->state & PAPI_OVERFLOWING) && (info->overflow.flags & PAPI_OVERFLOW_HARDWARE);
}

/* Of the event with this index in the user's order. */
static inline int position_of(const EventSetInfo_t *info, int index)
{
	return info->EventInfoArray[index].pos[0];
}

#endif
