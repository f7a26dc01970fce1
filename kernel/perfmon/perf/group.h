/* SPDX-License-Identifier: GPL-2.0 */
/* A set's events on one thread or CPU, as one perf group, and what perf says about them. */
#ifndef _PERFMON_PERF_GROUP_H
#define _PERFMON_PERF_GROUP_H

#include "perf/counter.h"

struct obj_cgroup;
struct pfm_set;
struct pfm_tick;

/* pfm_group.flags */
#define PFM_GROUP_FAMILY 0x01 /* it is switched as a whole family, and may have those below */
#define PFM_GROUP_ROTATE 0x02 /* it is not pinned, but shares what counters are left */
#define PFM_GROUP_INHERIT 0x04
#define PFM_GROUP_START_ON_EXEC 0x08
#define PFM_GROUP_THREAD_COUNTS 0x10 /* each thread's share is kept track of */
#define PFM_GROUP_RECORDS 0x20
#define PFM_GROUP_CHECK_EACH 0x40 /* perf tries whether it fits at each event, not just the last */

/**
 * struct pfm_group_ops - how the engine hears from perf; none runs after pfm_group_free()
 * @overflow: Gated.  A hardware counter has interrupted, in NMI.
 * @software_overflow: Gated.  A software event's alarm has gone off.  Interrupts are
 *		       off, and the run queue may be locked.
 * @timeout: Gated.  The clock's period has ended, in its timer's interrupt.
 * @reloaded: Gated, and optional.  The driver has written or moved a counter, maybe in NMI.
 * @tick: Family.  A period has ended in the current thread, in any of those contexts.
 * @record: Family.  Interrupts are off.
 * @may_inherit: Family.  Is the child of this clone() to get a copy?
 * @evicted: Pinned events of higher rank have taken the counters.  Interrupts are off,
 *	     and the run queue may be locked.
 * @is_idle: Gated.  Is the context of this enabled group stopped?  Runs as @evicted does.
 * @gives_way: Gated.  Is such a group to be evicted?  Either another is @wanting counters,
 *	       or its thread has been switched in.
 * @exec: The current thread is replacing its image.  May sleep.
 * @exit: The current thread exits or has gained privilege, and perf takes its events.
 *	  @counts is its share, with PFM_GROUP_THREAD_COUNTS.  May sleep.
 */
struct pfm_group_ops {
	pfm_nmi_handler *overflow;
	void (*software_overflow)(struct pfm_counter *counter, struct pt_regs *regs);
	void (*timeout)(struct pfm_counter *clock, struct pt_regs *regs);
	void (*reloaded)(struct pfm_counter *counter);
	void (*tick)(const struct pfm_counter *counter, const struct pfm_tick *tick);
	void (*record)(const struct pfm_group *group, const struct perf_owner_record *record);
	bool (*may_inherit)(const struct pfm_group *group, u64 clone_flags);
	void (*evicted)(const struct pfm_group *group);
	bool (*is_idle)(const struct pfm_group *group);
	bool (*gives_way)(const struct pfm_group *group, bool wanting);
	void (*exec)(const struct pfm_group *group);
	void (*exit)(const struct pfm_group *group, const struct perf_task_counts *counts);
};

/**
 * struct pfm_group - fixed once made, unless a field says otherwise
 * @ctx: Its owner.
 * @set: For which it was made.
 * @ops: The owner's engine.
 * @leader: The first counter's event, or failing that the clock's.
 * @flags: PFM_GROUP_*.
 * @scope: PFM_SCOPE_* of all its events.
 * @can_overflow: PMDs that count, and were not given PFM_REGFL_NO_EMUL64.
 * @counts_kernel: PMDs whose samples may show kernel addresses.
 * @runs_in_kernel: Some event goes on while the kernel runs: one of those, or a clock or
 *		    scheduler event of any level.
 * @has_hardware: It takes counters of the PMU.
 * @timed: Whether @clock interrupts.
 * @complete: Family.  All groups of its thread have been made, so a child may copy them.
 * @node: Gated, and live.  In its target's list while it is enabled.
 * @collected_running: Family, and mutex.  How much of its time on the counters is in @set.
 * @collected_enabled: Likewise, with the time that it waited for them.
 * @memcg: Who pays for the events.
 * @clock: Ends time slices, and stands in as the leader of an empty set.
 * @end: Just past the last of @counters.
 * @counters: One for each PMD that counts, in ascending order, so hardware ones first.
 */
struct pfm_group {
	struct pfm_context *ctx;
	struct pfm_set *set;
	const struct pfm_group_ops *ops;
	struct perf_event *leader;
	unsigned int flags;
	unsigned int scope;
	unsigned long can_overflow;
	unsigned long counts_kernel;
	bool runs_in_kernel;
	bool has_hardware;
	bool timed;
	bool complete;
	struct hlist_node node;
	u64 collected_running;
	u64 collected_enabled;
	struct obj_cgroup *memcg;
	struct pfm_counter clock;
	struct pfm_counter *end;
	struct pfm_counter counters[];
};

/*
 * These sleep.  The caller fills in the group's first fields, and for each counter
 * those that say what it counts, at @end.  The group is made disabled.
 */
struct pfm_group *pfm_group_alloc(unsigned int nr_counters);
int pfm_group_add_counter(struct pfm_group *group, struct task_struct *task, int cpu);
int pfm_group_add_clock(struct pfm_group *group, struct task_struct *task, int cpu, u64 period);
void pfm_group_free(struct pfm_group *group);

static inline unsigned int pfm_group_nr_events(const struct pfm_group *group)
{
	return group->end - group->counters + !!group->clock.event;
}

/* The memory that perf has allocated for it. */
static inline size_t pfm_group_events_size(const struct pfm_group *group)
{
	return pfm_group_nr_events(group) * sizeof(struct perf_event);
}

/* False for good once the thread has exited or gained privilege, or the CPU was offline. */
static inline bool pfm_group_is_alive(const struct pfm_group *group)
{
	return perf_event_is_attached(group->leader);
}

/* Sleeps.  Runs @fn where it may begin a live section; fails if the target is gone. */
static inline int pfm_group_call(const struct pfm_group *group, int (*fn)(void *), void *data)
{
	return perf_event_call(group->leader, fn, data);
}

/* The rest is for gated groups, in a live section.  Disable @from and enable @to. */
static inline void pfm_group_switch(const struct pfm_group *from, const struct pfm_group *to)
{
	perf_event_switch_local(from ? from->leader : NULL, to ? to->leader : NULL);
}

/* Whether an interrupt handler may call pfm_group_switch() now. */
static inline bool pfm_group_may_switch(const struct pfm_group *group)
{
	return perf_event_may_switch_local(group->leader);
}

static inline bool pfm_group_is_running(const struct pfm_group *group)
{
	return perf_event_is_active_local(group->leader);
}

static inline bool pfm_group_is_evicted(const struct pfm_group *group)
{
	return perf_event_is_evicted_local(group->leader);
}

/* Time on the counters, as of the last time that it left them. */
static inline u64 pfm_group_time_run(const struct pfm_group *group)
{
	return perf_event_time_run_local(group->leader);
}

/* The target's time on its CPU. */
static inline u64 pfm_group_target_time(const struct pfm_group *group)
{
	return perf_event_time_local(group->leader);
}

/* That time, when perf last changed which events are on the counters. */
static inline u64 pfm_group_time_rescheduled(const struct pfm_group *group)
{
	return perf_event_last_time_local(group->leader);
}

/* Between these two the hardware stands still, and is written only once.  Not in NMI. */
static inline void pfm_group_freeze(const struct pfm_group *group)
{
	perf_event_freeze_local(group->leader);
}

static inline void pfm_group_thaw(const struct pfm_group *group)
{
	perf_event_thaw_local(group->leader);
}

#endif /* _PERFMON_PERF_GROUP_H */
