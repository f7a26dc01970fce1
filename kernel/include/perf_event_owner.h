/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Owned events: kernel counters that come in groups, and whose creator hears
 * of what happens to them.
 *
 * The *_local() functions need interrupts off, and either the event's task or
 * CPU to be the current one, or to be called through perf_event_call().
 */
#ifndef _LINUX_PERF_EVENT_OWNER_H
#define _LINUX_PERF_EVENT_OWNER_H

#include <linux/jump_label.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

/**
 * struct perf_owner_ops - callbacks of an owned event and its inherited copies
 * @overflow: The period has run out.  May run in NMI.
 * @evicted: A pinned leader found no counters and is now in error.  Runs with
 *	     interrupts off and the perf context locked.
 * @exec: The leader's task is past the point of no return in execve().  Runs
 *	  in that task, under the perf context's mutex.
 * @exit: The leader's task exits or has gained privilege, and the counts are
 *	  final.  Runs in that task, under the perf context's mutex.
 * @reloaded: Optional.  The driver has written, started or removed the
 *	      hardware counter.  May run in NMI.
 * @as_family: The group is switched by perf_event_switch_family() and not by
 *	       perf_event_switch_local().  Only such a group can be inherited, or
 *	       need not be pinned.
 *
 * None runs once perf_event_release_kernel() has returned.
 */
struct perf_owner_ops {
	perf_overflow_handler_t overflow;
	void (*evicted)(struct perf_event *leader);
	void (*exec)(struct perf_event *leader);
	void (*exit)(struct perf_event *leader);
	void (*reloaded)(struct perf_event *event);
	bool as_family;
};

#ifdef CONFIG_PERF_EVENT_OWNER

/*
 * As perf_event_create_kernel_counter(), in the group of @leader if there is
 * one.  Release the siblings first, or they become groups of their own.
 */
struct perf_event *perf_event_create_owned(struct perf_event_attr *attr, int cpu,
					   struct task_struct *task, struct perf_event *leader,
					   const struct perf_owner_ops *ops, void *context);

/*
 * Run @func, which returns 0, with interrupts off on the CPU where @event's
 * task runs or to which it is bound.  A task that is not running is kept from
 * running meanwhile, by a lock under which @func must wake nobody.  Fails, and
 * does not run @func, once ->exit() has returned or the CPU is offline.  Not
 * for inheritable events, which can change tasks.
 */
int perf_event_call(struct perf_event *event, int (*func)(void *), void *data);

/*
 * Disable the pinned group @from, which the last call enabled, and enable @to on
 * the same target; either may be NULL.  Not for inheritable groups.  A group
 * that is off, or that finds no counters at once, costs scheduling nothing and
 * keeps no rank.
 */
void perf_event_switch_local(struct perf_event *from, struct perf_event *to);

/* An interrupt must ask first: it may have hit fork(), which walks the groups unlocked. */
static inline bool perf_event_may_switch_local(const struct perf_event *event)
{
	return !event->ctx->task || !READ_ONCE(event->ctx->pin_count);
}

/*
 * Overflow after @left events, then after every @next; returns the count from
 * which @left runs.  Ends throttling, and drops an overflow that is on its way.
 * Not in NMI, and for most hardware only under perf_pmu_disable().
 */
u64 perf_event_set_period_local(struct perf_event *event, u64 left, u64 next);

u64 __perf_event_time_local(struct perf_event *event);

/* A clock, in ns, that advances while the event's task runs or its CPU is up. */
static inline u64 perf_event_time_local(struct perf_event *event)
{
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		return local_clock() + READ_ONCE(event->ctx->timeoffset);
	return __perf_event_time_local(event);
}

/*
 * The count and times of @event and its inherited copies.  With @refresh, which is
 * for a leader, each thread's whole group is first read at one instant.  Without,
 * these are the figures as last read.
 */
u64 perf_event_read_family(struct perf_event *event, bool refresh, u64 *enabled, u64 *running);

/* Enable or disable a leader together with its inherited copies, and cancel enable_on_exec. */
void perf_event_switch_family(struct perf_event *event, bool on);

/*
 * May the caller monitor @task or, if @intrusive, change its course?  The
 * answer holds for as long as the task's exec_update_lock is held.
 */
bool perf_allow_task(struct task_struct *task, bool intrusive);

DECLARE_STATIC_KEY_FALSE(perf_owner_reload_key);

static inline const struct perf_owner_ops *perf_owner(const struct perf_event *event)
{
	return event->owner_ops;
}

static inline void perf_owner_set(struct perf_event *event, const struct perf_owner_ops *ops)
{
	event->owner_ops = ops;
}

static inline void perf_owner_reloaded(struct perf_event *event)
{
	if (static_branch_unlikely(&perf_owner_reload_key) && event->owner_ops &&
	    event->owner_ops->reloaded)
		event->owner_ops->reloaded(event);
}

#else

static inline const struct perf_owner_ops *perf_owner(const struct perf_event *event)
{
	return NULL;
}

static inline void perf_owner_set(struct perf_event *event, const struct perf_owner_ops *ops)
{
}

static inline void perf_owner_reloaded(struct perf_event *event)
{
}

#endif /* CONFIG_PERF_EVENT_OWNER */
#endif /* _LINUX_PERF_EVENT_OWNER_H */
