/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf events behind a set.  Only this header and counter.c drive perf.
 * A function needs a live section unless it says that it sleeps.
 */
#ifndef _PERFMON_COUNTER_H
#define _PERFMON_COUNTER_H

#include <linux/perf_event_owner.h>

#include "core/perfmon.h"

/* The period of a counter whose wrap is of no interest. */
#define PFM_PERIOD_NEVER BIT_ULL(62)
/* One that lets the kernel make progress, and still brings another interrupt soon. */
#define PFM_PERIOD_FALLBACK BIT_ULL(20)

/**
 * struct pfm_counter - one perf event
 * @event: Fixed.
 * @pmd: Fixed.  The PMD that it stands for; NULL for the clock.
 * @group: Fixed.
 * @reg: Fixed.  The number of @pmd.
 * @throttled: Live.  perf has paused it, and the tally does not know yet.
 * @collected: Mutex.  How much of a summed context's count is in @pmd.
 */
struct pfm_counter {
	struct perf_event *event;
	struct pfm_pmd *pmd;
	struct pfm_group *group;
	unsigned int reg;
	bool throttled;
	u64 collected;
};

/**
 * struct pfm_group - a set's events, as one perf group; fixed once made, but for @collected_*
 * @ctx: Its owner.
 * @leader: The first counter's event, or failing that the clock's.
 * @can_overflow: PMDs that count, and were not given PFM_REGFL_NO_EMUL64.
 * @counts_kernel: PMDs that count in kernel mode.
 * @scope: PFM_SCOPE_* of all its PMCs.
 * @timed: Whether @clock interrupts.
 * @speaks_for_all: It is set 0's, and acts on an exec or exit, of which every group is told.
 * @collected_running: Mutex.  How much of a summed group's time on the counters is in its set.
 * @collected_enabled: Mutex.  Likewise, with the time that it waited for them.
 * @clock: Ends time slices, and stands in as the leader of an empty set.
 * @memcg: Who pays for the events.
 * @pmcs: The values from which it was made.
 * @end: Just past the last of @counters.
 * @counters: One for each PMD that counts, in ascending order.
 */
struct pfm_group {
	struct pfm_context *ctx;
	struct perf_event *leader;
	unsigned long can_overflow;
	unsigned long counts_kernel;
	unsigned int scope;
	bool timed;
	bool speaks_for_all;
	u64 collected_running;
	u64 collected_enabled;
	struct pfm_counter clock;
	struct obj_cgroup *memcg;
	u64 pmcs[PFM_NR_PMCS];
	struct pfm_counter *end;
	struct pfm_counter counters[];
};

static inline struct pfm_counter *pfm_counter_of(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

/* These sleep. */
struct pfm_group *pfm_group_create(struct pfm_context *ctx, struct pfm_set *set);
void pfm_group_release(struct pfm_group *group);
u64 pfm_counter_read_family(struct pfm_counter *counter, u64 *enabled, u64 *running);
void pfm_group_visit_threads(const struct pfm_group *group,
			     void (*fn)(const struct task_struct *task, void *data), void *data);
int pfm_refuse_forking(struct pfm_context *ctx);
bool __init pfm_counters_are_dead(void);

/* Sleeps.  Runs @fn where it may begin a live section; fails if the target is gone. */
static inline int pfm_group_call(const struct pfm_group *group, int (*fn)(void *), void *data)
{
	return perf_event_call(group->leader, fn, data);
}

/* Sleeps. */
static inline void pfm_group_switch_family(const struct pfm_group *group, bool on)
{
	perf_event_switch_family(group->leader, on);
}

static inline void pfm_group_switch(const struct pfm_group *from, const struct pfm_group *to)
{
	perf_event_switch_local(from ? from->leader : NULL, to ? to->leader : NULL);
}

/* Whether an interrupt handler may call pfm_group_switch() now. */
static inline bool pfm_group_may_switch(const struct pfm_group *group)
{
	return perf_event_may_switch_local(group->leader);
}

/* False for good once the thread has exited or gained privilege, or the CPU was offline. */
static inline bool pfm_group_is_alive(const struct pfm_group *group)
{
	return READ_ONCE(group->leader->attach_state) & PERF_ATTACH_CONTEXT;
}

static inline bool pfm_group_has_copies(const struct pfm_group *group)
{
	return !list_empty(&group->leader->child_list);
}

static inline bool pfm_group_is_running(const struct pfm_group *group)
{
	return group->leader->state == PERF_EVENT_STATE_ACTIVE;
}

static inline bool pfm_group_is_evicted(const struct pfm_group *group)
{
	return group->leader->state == PERF_EVENT_STATE_ERROR;
}

/* Time on the counters, as of the last time that it left them. */
static inline u64 pfm_group_time_run(const struct pfm_group *group)
{
	return group->leader->total_time_running;
}

/* The target's time on its CPU. */
static inline u64 pfm_group_clock(const struct pfm_group *group)
{
	return perf_event_time_local(group->leader);
}

/* Between these two the hardware stands still, and is written only once.  Not in NMI. */
static inline void pfm_group_freeze(const struct pfm_group *group)
{
	perf_pmu_disable(group->leader->pmu);
}

static inline void pfm_group_thaw(const struct pfm_group *group)
{
	perf_pmu_enable(group->leader->pmu);
}

/* The count as of the last read. */
static inline u64 pfm_counter_peek(const struct pfm_counter *counter)
{
	return local64_read(&counter->event->count);
}

static __always_inline u64 pfm_counter_read(const struct pfm_counter *counter)
{
	struct perf_event *event = counter->event;

	/* An event that is up to date may not be on its hardware counter yet. */
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE &&
		   !(event->hw.state & PERF_HES_UPTODATE)))
		event->pmu->read(event);
	return local64_read(&event->count);
}

static inline bool pfm_counter_is_throttled(const struct pfm_counter *counter)
{
	return counter->event->hw.interrupts == U64_MAX;
}

/* Events until its interrupt, as of the last read; not positive if that is on its way. */
static inline s64 pfm_counter_left(const struct pfm_counter *counter)
{
	return local64_read(&counter->event->hw.period_left);
}

/* Set the period that the driver will load at the next interrupt. */
static inline void pfm_counter_stage(const struct pfm_counter *counter, u64 period)
{
	WRITE_ONCE(counter->event->hw.sample_period, period);
}

/*
 * Interrupt after @left events from the returned count, and stage @period.  Not
 * in NMI.  A hardware counter must be frozen unless pfm_pmu.independent is set.
 */
static inline u64 pfm_counter_program(const struct pfm_counter *counter, u64 left, u64 period)
{
	return perf_event_set_period_local(counter->event, left, period);
}

/* How user mode gets the count: *@offset plus the hardware counter of the returned index. */
static inline u32 pfm_counter_user_index(const struct pfm_counter *counter, u64 *offset)
{
	const struct perf_event *event = counter->event;
	u64 raw;

	/* A stopped event can be moved or evicted with no further word from the driver. */
	if (event->state != PERF_EVENT_STATE_ACTIVE || (event->hw.state & PERF_HES_STOPPED) ||
	    pfm_counter_is_throttled(counter))
		return PFM_VIEW_SYSCALL;

	/* Any counter's NMI may update the two together. */
	do {
		raw = local64_read(&event->hw.prev_count);
		*offset = local64_read(&event->count) -
			  sign_extend64(raw, pfm_pmu.counter_width - 1);
	} while (raw != local64_read(&event->hw.prev_count));

	return pfm_arch_user_read_index(event);
}

static inline unsigned int pfm_interrupts_per_tick(void)
{
	return DIV_ROUND_UP(READ_ONCE(sysctl_perf_event_sample_rate), HZ);
}

static inline bool pfm_time_is_limited(void)
{
	return READ_ONCE(sysctl_perf_cpu_time_max_percent);
}

static inline u64 pfm_pmd_peek(const struct pfm_pmd *pmd)
{
	return pmd->value + (pmd->counter ? pfm_counter_peek(pmd->counter) : 0);
}

static __always_inline u64 pfm_pmd_read(const struct pfm_pmd *pmd)
{
	return pmd->counter ? pfm_counter_read(pmd->counter) + pmd->value : pmd->value;
}

/* Take @amount off the PMD, as a reset does. */
static inline void pfm_pmd_rewind(const struct pfm_context *ctx, struct pfm_pmd *pmd, u64 amount)
{
	pmd->value -= amount;
	if (ctx->flags & PFM_FL_TOTALS)
		pmd->rewound += amount;
}

/* The reset value that an overflow of @pmd is expected to bring. */
static inline u64 pfm_pmd_next_reset(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	return ctx->resets_alone ? pmd->next_short : pmd->long_reset;
}

/*
 * The period to stage for an armed PMD.  Never an endless one: if the interrupt
 * comes after the thread has left its CPU, perf moves on to it without a word.
 * And never 1, which would make the Intel driver turn to the branch trace store.
 */
static inline u64 pfm_pmd_next_period(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	const u64 reset = pfm_pmd_next_reset(ctx, pmd);

	return pfm_value_is_armed(reset) ? max(-reset, 2ULL) : PFM_PERIOD_FALLBACK;
}

/* PMDs whose wrap the hardware has to report. */
static inline unsigned long pfm_set_watched(const struct pfm_set *set)
{
	return set->armed & set->group->can_overflow;
}

#endif /* _PERFMON_COUNTER_H */
