/* SPDX-License-Identifier: MIT */
/*
 * A kernel context that follows a plan.  Sessions, the PAPI component, pfmon and pfdbg all do this:
 *
 *	pfg_plan_init(), pfg_plan_assign(), pfg_plan_arm()	what to count (plan.h)
 *	pfg_context_open(), pfg_context_load()			for each thread or CPU
 *	pfg_context_start(), pfg_context_stop()
 *	pfg_context_read()					values with a verdict (verdict.h)
 *
 * Samples come through samples.h, or rings.h, and listener.h turns their signal into calls.  These
 * headers are not installed, and only the static library has their functions.
 */
#ifndef PFG_CONTEXT_H
#define PFG_CONTEXT_H

#include <pfm-glue/view.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "frame.h"
#include "plan.h"
#include "process.h"
#include "rings.h"

struct pfg_setup {
	/*
	 * PFM_FL_* bits.  STRICT, CLOEXEC and OVFL_INDEX are always added, TOTALS if an event is
	 * sampled, and ROTATE where sets cannot take turns, or need not.  With INHERIT or ROTATE,
	 * samples need rings, and cannot notify.
	 */
	uint32_t flags;
	uint64_t switch_ns; /* the length of a turn; 0 is 2 ms */
	size_t buffer_size; /* of a buffer in the default format, or 0 */
	const struct pfg_rings *rings; /* to sample into, or NULL */
	uint32_t ring_flags; /* PFM_RING_FL_RECORDS, or 0 */
	uint32_t max_frames; /* of the call chains there */
	uint32_t max_stack; /* the bytes of user stack in a sample there */
	uint64_t first_eventid; /* entries there have this plus the event's index */
	bool without_times; /* the values of a lone set need no active_ns and total_ns */
};

/* Where samples.c has got to. */
struct pfg_sample_cursor {
	const volatile struct pfm_dfl_smpl_hdr *buffer; /* or NULL */
	size_t buffer_size;
	size_t offset;
	struct pfarg_msg message; /* from the view; it keeps the bits that are yet to be taken */
};

/* Zeroed, it is closed. */
struct pfg_context {
	struct pfg_view view; /* only its fd is set if nothing is mapped */
	struct pfg_plan *plan; /* NULL while it is closed */
	int fd;
	uint32_t flags; /* its ctx_flags */
	uint64_t id; /* pfm_status.id */
	uint32_t opening; /* see pfg_context_has_fd() */
	const volatile uint64_t *process;
	uint64_t opened_in;
	pid_t opener; /* the thread */
	bool on_opener; /* that thread last loaded it, on itself */
	bool software_in_every_set;
	bool without_times;
	uint32_t causes; /* that the kernel cannot know */
	atomic_bool is_started; /* from just before a start until just before the stop or unload */
	atomic_bool is_stopping; /* from then until the kernel has stopped it */
	/* While listener.c takes its samples, so that a pause is in order: by whom.  Else NULL. */
	const void *_Atomic being_served;
	uint64_t gap_began; /* the opener's CPU time when it began to miss events, or 0 */
	uint64_t gap_ns; /* the length of the gaps that have ended */
	struct pfg_listener *listener;
	struct pfg_sample_cursor cursor;
};

/* Creates and programs it, unloaded.  The plan must outlive it.  A failure leaves it closed. */
int pfg_context_open(struct pfg_context *context, struct pfg_plan *plan,
		     const struct pfg_setup *setup, struct pfg_error *error);

/* In a forked child this leaves the parent's measurement alone.  Stop any listener first. */
void pfg_context_close(struct pfg_context *context);

/* Writes the plan's PMDs again: all values start from 0, and all periods afresh. */
int pfg_context_arm(struct pfg_context *context, struct pfg_error *error);

/* The rest is signal-safe.  target is a thread id, or with PFM_FL_SYSTEM_WIDE a CPU. */
int pfg_context_load(struct pfg_context *context, int target, unsigned int first_set,
		     struct pfg_error *error);
void pfg_context_unload(struct pfg_context *context);

/*
 * Tries each set of a stopped context, whose values grow a little meanwhile, and leaves first_set
 * active.  EBUSY: another user holds counters that one of them needs.
 */
int pfg_context_probe(struct pfg_context *context, unsigned int first_set, struct pfg_error *error);

int pfg_context_start(struct pfg_context *context, struct pfg_error *error);

/* A target that has gone is no failure. */
int pfg_context_stop(struct pfg_context *context, struct pfg_error *error);

/* Ends a masking or pause, and with it empties the buffer.  Returns 0, or -1 with errno. */
int pfg_context_restart(struct pfg_context *context);

/* The first count events.  With EBUSY, when the counters were taken, the values are valid too. */
int pfg_context_read(const struct pfg_context *context, struct pfg_value *values, size_t count,
		     struct pfg_error *error);

/* On the opener: it has missed events while the kernel took it for stopped or paused. */
void pfg_context_note_loss(struct pfg_context *context, uint32_t cause);

/* Around the time in which one that has lost its counters so should be counting.  Reads scale. */
void pfg_context_begin_gap(struct pfg_context *context);
void pfg_context_end_gap(struct pfg_context *context);

int pfg_context_status(const struct pfg_context *context, struct pfm_status *status,
		       struct pfg_error *error);

/* False once the program has closed the descriptor and another context has got its number. */
bool pfg_context_has_fd(const struct pfg_context *context);

static inline bool pfg_context_is_open(const struct pfg_context *context)
{
	return context->plan;
}

/* For an open context: the caller is a forked child, and the descriptor leads to the parent's. */
static inline bool pfg_context_is_parents(const struct pfg_context *context)
{
	return *context->process != context->opened_in;
}

/* Whether a context on that target must leave the counters to those who measure themselves. */
static inline bool pfg_is_observer(bool on_cpu, pid_t thread)
{
	return on_cpu || thread != pfg_thread_id();
}

/* One set at a time, and each needs all of its counters when its turn comes. */
static inline bool pfg_context_takes_turns(const struct pfg_context *context)
{
	return context->plan->nr_sets > 1 && !(context->flags & (PFM_FL_INHERIT | PFM_FL_ROTATE));
}

/* By a handler of the calling thread.  The mark also keeps reads away from RDPMC. */
static inline bool pfg_context_is_held(const struct pfg_context *context)
{
	return context->view.reader == &pfg_holder;
}

/* While it was held.  That is for good: no load makes up for it. */
static inline bool pfg_context_has_lost_counters(const struct pfg_context *context)
{
	return context->causes & PFG_CAUSE_COUNTERS_TAKEN;
}

/* Paused for a handler that has not come, as when a debugger has swallowed the signal. */
static inline bool pfg_context_is_stranded(const struct pfg_context *context)
{
	return context->flags & PFM_FL_PAUSE && pfg_view_is_mine(&context->view) &&
	       context->view.page->paused &&
	       !atomic_load_explicit(&context->being_served, memory_order_relaxed);
}

#endif
