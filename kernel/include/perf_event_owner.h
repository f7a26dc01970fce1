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

struct perf_owner_record;

/**
 * struct perf_owner_ops - callbacks of an owned event and its inherited copies
 * @evicted: A pinned leader found no counters and is now in error.  Runs with
 *	     interrupts off and the perf context locked.
 * @exec: The leader's task is past the point of no return in execve().  Runs
 *	  in that task, under the perf context's mutex.
 * @exit: The leader's task exits or has gained privilege, and the counts are
 *	  final.  Runs in that task, under the perf context's mutex.
 * @is_idle: Optional.  Has the owner no use for this pinned group of the task
 *	     just now?  Runs as @evicted does.
 * @gives_way: Asked of an idle group.  Either another group is @wanting counters, or
 *	       the task is being scheduled in.  If true, perf puts the group into
 *	       PERF_EVENT_STATE_ERROR, without a call of @evicted.
 * @reloaded: Optional.  The driver has written, started or removed the
 *	      hardware counter.  May run in NMI.
 * @may_inherit: Optional.  Shall the child of this clone() get a copy of the
 *		 group?  Runs in the parent, under its perf context's mutex.
 * @inherited: Optional.  The copy of an event is ready, and has not run.
 * @record: With attr.mmap2, comm or task.  Runs with preemption off.
 * @as_family: The group is switched by perf_event_switch_family() and not by
 *	       perf_event_switch_local().  Only such a group can be inherited, or
 *	       need not be pinned.
 *
 * None runs once perf_event_release_kernel() has returned, but see
 * perf_event_is_enabled_local() for @record.
 */
struct perf_owner_ops {
	void (*evicted)(struct perf_event *leader);
	void (*exec)(struct perf_event *leader);
	void (*exit)(struct perf_event *leader);
	bool (*is_idle)(struct perf_event *leader);
	bool (*gives_way)(struct perf_event *leader, bool wanting);
	void (*reloaded)(struct perf_event *event);
	bool (*may_inherit)(struct perf_event *leader, u64 clone_flags);
	void (*inherited)(struct perf_event *copy);
	void (*record)(struct perf_event *event, const struct perf_owner_record *record);
	bool as_family;
};

/**
 * struct perf_owner_record - what perf would write to a ring buffer; unused fields are 0
 * @type: PERF_RECORD_MMAP2, COMM, FORK or EXIT.
 * @task: Whom it is about.  A new task's creator is current.
 * @name: Of the mapped file, or of @task.
 * @exec: The name has changed because of an execve().
 * @start: Of the mapping.
 * @length: Of the mapping.
 * @offset: In the file, in bytes.
 * @device: Of the file.
 * @inode: Its number.
 * @generation: Of the inode.
 * @build_id: With attr.build_id.
 * @build_id_size: 0 if there is none.
 */
struct perf_owner_record {
	u32 type;
	struct task_struct *task;
	const char *name;
	bool exec;
	u64 start;
	u64 length;
	u64 offset;
	dev_t device;
	u64 inode;
	u64 generation;
	const u8 *build_id;
	u32 build_id_size;
};

/* One task's share of a group with attr.inherit_stat; @values has the leader first. */
struct perf_task_counts {
	u64 enabled;
	u64 running;
	unsigned int nr;
	u64 values[32];
};

/*
 * For an owned event after which a hardware sibling will be created, so that the
 * driver need not try whether it fits.  perf_copy_attr() keeps users from this.
 */
static inline void perf_attr_validate_later(struct perf_event_attr *attr)
{
	attr->__reserved_2 = 1;
}

static inline bool perf_event_is_validated_later(const struct perf_event *event)
{
	return event->attr.__reserved_2;
}

#ifdef CONFIG_PERF_EVENT_OWNER

/*
 * As perf_event_create_kernel_counter(), in the group of @leader if there is
 * one.  Release the siblings first, or they become groups of their own.
 */
struct perf_event *perf_event_create_owned(struct perf_event_attr *attr, int cpu,
					   struct task_struct *task, struct perf_event *leader,
					   perf_overflow_handler_t overflow,
					   const struct perf_owner_ops *ops, void *context);

/* What was passed to perf_event_create_owned(); the same for an inherited copy. */
static inline void *perf_event_owner_context(const struct perf_event *event)
{
	return event->overflow_handler_context;
}

/* False for good once the task has exited or gained privilege, or the CPU was offline. */
static inline bool perf_event_is_attached(const struct perf_event *event)
{
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT;
}

static inline bool perf_event_has_copies(const struct perf_event *event)
{
	return !list_empty(&event->child_list);
}

/* The events of all users on @event's task or CPU, inherited ones among them. */
static inline unsigned int perf_event_nr_neighbours(const struct perf_event *event)
{
	return READ_ONCE(event->ctx->nr_events);
}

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

/* Does that for an active event, if the driver has a cheaper way than to stop and start it. */
bool arch_perf_set_period(struct perf_event *event, u64 left, u64 next);

/* While this holds and interrupts stay off, perf_event_release_kernel() cannot return. */
static inline bool perf_event_is_enabled_local(const struct perf_event *event)
{
	return READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Is it on the PMU? */
static inline bool perf_event_is_active_local(const struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE;
}

/* Has this pinned leader lost its counters, and not been enabled since? */
static inline bool perf_event_is_evicted_local(const struct perf_event *leader)
{
	return leader->state == PERF_EVENT_STATE_ERROR;
}

/* Its time on the PMU, up to the last time that it left. */
static inline u64 perf_event_time_run_local(const struct perf_event *event)
{
	return event->total_time_running;
}

/* Between these two the event's PMU stands still, and is written only once.  Not in NMI. */
static inline void perf_event_freeze_local(const struct perf_event *event)
{
	perf_pmu_disable(event->pmu);
}

static inline void perf_event_thaw_local(const struct perf_event *event)
{
	perf_pmu_enable(event->pmu);
}

/* The count as of the last read or overflow, without that of any copy. */
static inline u64 perf_event_peek_local(const struct perf_event *event)
{
	return local64_read(&event->count);
}

static __always_inline u64 perf_event_count_local(struct perf_event *event)
{
	/* An event that is up to date may not be on its hardware counter yet. */
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE &&
		   !(event->hw.state & PERF_HES_UPTODATE)))
		event->pmu->read(event);
	return local64_read(&event->count);
}

/* Has it overflowed too often, and been stopped until the next tick? */
#define PERF_OWNER_THROTTLED (~0ULL)
static inline bool perf_event_is_throttled_local(const struct perf_event *event)
{
	return event->hw.interrupts == PERF_OWNER_THROTTLED;
}

/* Events until a hardware counter overflows, as of the last read; not positive if it has. */
static inline s64 perf_event_period_left_local(const struct perf_event *event)
{
	return local64_read(&event->hw.period_left);
}

/*
 * The period that a hardware counter's next overflow will load.  The driver loads
 * it before it calls the handler, which thus chooses the one after that.  With
 * a period of 1, a software event other than a clock overflows at every event.
 */
static inline void perf_event_stage_period_local(struct perf_event *event, u64 period)
{
	WRITE_ONCE(event->hw.sample_period, period);
}

static inline u64 perf_event_staged_period_local(const struct perf_event *event)
{
	return event->hw.sample_period;
}

/* In a clock's handler: the ns since its timer expired, from when the next period runs. */
static inline u64 perf_event_lateness_local(struct perf_event *event)
{
	struct hrtimer *timer = &event->hw.hrtimer;

	return max_t(s64, ktime_sub(hrtimer_cb_get_time(timer), hrtimer_get_expires(timer)), 0);
}

/*
 * How user mode gets the count of a hardware event: *@offset plus the counter of
 * the returned index less one, sign-extended from @width bits.  0 if it cannot.
 */
static inline u32 perf_event_user_index_local(const struct perf_event *event, unsigned int width,
					      u64 *offset)
{
	u64 raw;

	/* A stopped event can be moved or evicted with no further word from the driver. */
	if (event->state != PERF_EVENT_STATE_ACTIVE || (event->hw.state & PERF_HES_STOPPED) ||
	    perf_event_is_throttled_local(event) ||
	    !(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return 0;

	/* Any counter's NMI may update the two together. */
	do {
		raw = local64_read(&event->hw.prev_count);
		*offset = local64_read(&event->count) - sign_extend64(raw, width - 1);
	} while (raw != local64_read(&event->hw.prev_count));

	return event->hw.event_base_rdpmc + 1;
}

u64 __perf_event_time_local(struct perf_event *event);

/* A clock, in ns, that advances while the event's task runs or its CPU is up. */
static inline u64 perf_event_time_local(struct perf_event *event)
{
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		return local_clock() + READ_ONCE(event->ctx->timeoffset);
	return __perf_event_time_local(event);
}

/* That clock as of its last update, as when perf began to schedule the events. */
static inline u64 perf_event_last_time_local(const struct perf_event *event)
{
	return event->ctx->time;
}

/*
 * The count and times of @event and its inherited copies.  With @refresh, which is
 * for a leader, each thread's whole group is first read at one instant.  Without,
 * these are the figures as last read.
 */
u64 perf_event_read_family(struct perf_event *event, bool refresh, u64 *enabled, u64 *running);

/* Enable or disable a leader together with its inherited copies, and cancel enable_on_exec. */
void perf_event_switch_family(struct perf_event *event, bool on);

/* Two words of the owner's for each event and each copy, which start as 0. */
static inline void *perf_event_owner_data(struct perf_event *event)
{
	return event->owner_data;
}

/* For a hardware event or a clock that has not run yet. */
static inline void perf_event_set_first_period(struct perf_event *event, u64 period)
{
	local64_set(&event->hw.period_left, period);
}

/* Run @func while the task that has @event is asking no ->may_inherit(). */
void perf_event_between_forks(struct perf_event *event, void (*func)(void *), void *data);

/* Return once any child that @task may have begun before this call can be found, or has failed. */
int perf_wait_for_fork(struct task_struct *task);

/* Does @match, which runs under a raw spinlock, accept any owned event or copy that @task has? */
bool perf_task_has_owned(struct task_struct *task, bool (*match)(struct perf_event *, void *),
			 void *data);

/* From the overflow handler or ->exit() of any event of a group, with interrupts off. */
void perf_event_task_counts(struct perf_event *event, struct perf_task_counts *counts);

enum perf_visit {
	PERF_VISIT_TASKS, /* no counts, and the task may only be compared */
	PERF_VISIT_COUNTS, /* needs attr.inherit_stat; a task's ->exit() waits for the visit */
	PERF_VISIT_LAST, /* likewise, and afterwards the task's time enabled is 0 */
};

/* Call @func once for each task that has @leader or a copy.  It may sleep, but not call perf. */
typedef void (*perf_task_visitor)(struct task_struct *task, const struct perf_task_counts *counts,
				  void *data);
void perf_event_visit_tasks(struct perf_event *leader, enum perf_visit how, perf_task_visitor func,
			    void *data);

/*
 * May the caller monitor @task or, if @intrusive, change its course?  The
 * answer holds for as long as the task's exec_update_lock is held.
 */
bool perf_allow_task(struct task_struct *task, bool intrusive);

/* 0, or why the caller is denied PERF_SECURITY_OPEN, PERF_SECURITY_KERNEL or PERF_SECURITY_CPU. */
int perf_allow_scope(int scope);

/* kernel.perf_event_mlock_kb, and whether kernel.perf_cpu_time_max_percent is in force. */
unsigned int perf_mlock_kb_per_cpu(void);
bool perf_limits_sampling_time(void);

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
