/* SPDX-License-Identifier: GPL-2.0 */
/* Threads and CPUs as targets, and work that must wait for the thread or for time to pass. */
#ifndef _PERFMON_CORE_TARGET_H
#define _PERFMON_CORE_TARGET_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/* Gated contexts that can be loaded at once.  Several paths walk them with interrupts off. */
#define PFM_MAX_TARGET_CONTEXTS 16

/**
 * struct pfm_target - a thread or CPU, shared by the contexts that have events on it
 * @task: The thread, with a reference, or NULL.
 * @cpu: The CPU, or -1.
 * @nr_loaded: Live.  The length of @loaded.
 * @loaded: Live.  The gated contexts that are loaded here, oldest first.  The right to
 *	    begin a live section on one of them is the right to begin one on all.
 * @enabled: Live.  The gated groups that are enabled, of those and of earlier contexts.
 * @updates_tick: Live.  The jiffy in which @updates were made.
 * @updates: Live.  How often overflows have had counters reprogrammed or switched.
 * @next_switch: Live.  The local_clock() before which a switch by overflow is postponed.
 * @offline: Live.  The CPU is going or gone.
 * @has_unseen_rivals: Events that perf schedules elsewhere or later can need its counters:
 *		       those of a CPU's threads, or with pfm_pmu.shared those of another CPU.
 * @nr_blocking: The contexts for whose restart the thread must wait before it runs user code.
 * @wait: Where it does so.
 * @task_work_queued: Bit 0 guards @task_work.
 * @task_work: Runs in the thread on its way to user mode.
 * @delayed_work: Gives idle counters to those who wait, and finishes what was postponed.
 * @mutex: Keeps any group in @enabled from being freed.
 * @nr_events: The perf events of all its contexts, loaded or not.
 * @refs: One for each context and each queued work.
 * @node: In the table of threads.
 * @rcu: A context's irq_work may still see the target after the last reference.
 */
struct pfm_target {
	struct task_struct *task;
	int cpu;
	unsigned int nr_loaded;
	struct hlist_head loaded;
	struct hlist_head enabled;
	unsigned long updates_tick;
	unsigned int updates;
	u64 next_switch;
	bool offline;
	bool has_unseen_rivals;
	atomic_t nr_blocking;
	wait_queue_head_t wait;
	unsigned long task_work_queued;
	struct callback_head task_work;
	struct delayed_work delayed_work;
	struct mutex mutex; /* see above */
	atomic_t nr_events;
	refcount_t refs;
	struct hlist_node node;
	struct rcu_head rcu;
};

/**
 * struct pfm_target_ops - what the engine does for a target
 * @before_user_mode: In the thread, after pfm_target_queue_task_work().  May sleep.
 * @after_delay: In a worker, after pfm_target_queue_delayed().
 * @cpu_goes: On the CPU with interrupts off, before perf silently drops its events.
 */
struct pfm_target_ops {
	void (*before_user_mode)(struct pfm_target *target);
	void (*after_delay)(struct pfm_target *target);
	void (*cpu_goes)(struct pfm_target *target);
};

int __init pfm_targets_init(const struct pfm_target_ops *ops);
struct pfm_target *pfm_target_get(struct task_struct *task, int cpu);
struct pfm_target *pfm_target_find(const struct task_struct *task);
void pfm_target_put(struct pfm_target *target);
bool pfm_target_queue_task_work(struct pfm_target *target);
void pfm_target_queue_delayed(struct pfm_target *target, unsigned long delay);

#endif /* _PERFMON_CORE_TARGET_H */
