// SPDX-License-Identifier: GPL-2.0
/*
 * Threads and CPUs as targets: which group has their counters, and the work
 * that must wait for the thread or for time to pass.
 */

#include <linux/cleanup.h>
#include <linux/cpuhotplug.h>
#include <linux/freezer.h>
#include <linux/hashtable.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "core/stats.h"
#include "engine/live.h"
#include "output/buffer.h"
#include "perf/counter.h"

/* How long a stopped context keeps its counters from perf, and its thread paying for them. */
#define IDLE_JIFFIES msecs_to_jiffies(10)

static DEFINE_PER_CPU(struct pfm_target, cpu_targets);

/* Used only when a context comes to a thread that it was not last on, or to its descendants. */
static DEFINE_HASHTABLE(thread_targets, 10);
static DEFINE_SPINLOCK(thread_targets_lock);

static void free_target(struct rcu_head *rcu)
{
	struct pfm_target *target = container_of(rcu, struct pfm_target, rcu);

	put_task_struct(target->task);
	kfree(target);
}

/* A CPU's target has a reference that is never dropped. */
void pfm_target_put(struct pfm_target *target)
{
	unsigned long flags;

	if (!__cond_lock(&thread_targets_lock,
			 refcount_dec_and_lock_irqsave(&target->refs, &thread_targets_lock,
						       &flags)))
		return;

	hash_del(&target->node);
	spin_unlock_irqrestore(&thread_targets_lock, flags);
	call_rcu(&target->rcu, free_target);
}

/* Live.  Give the counters to @group alone, or with NULL to no group of ours. */
int pfm_target_enable(struct pfm_target *target, struct pfm_group *group)
{
	const u64 start = local_clock();
	struct pfm_group *from = target->enabled;
	int err = 0;

	if (from || group)
		pfm_group_switch(from, group);
	if (from && group && from != group)
		pfm_stat_add(set_switch_ns, local_clock() - start);

	if (group && pfm_group_is_evicted(group)) {
		group = NULL;
		err = -EBUSY;
	}
	/* Pairs with pfm_target_disable(), after which @from may be freed. */
	smp_store_release(&target->enabled, group);
	return err;
}

static int disable_if_enabled(void *data)
{
	const struct pfm_group *group = data;
	struct pfm_target *target = group->ctx->target;

	if (target->enabled == group)
		pfm_target_enable(target, NULL);
	return 0;
}

static int disable_if_idle(void *data)
{
	struct pfm_target *target = data;

	if (!target->holder || !target->holder->started)
		pfm_target_enable(target, NULL);
	return 0;
}

/* Take the counters from @group, which is not counting, or with NULL from any that is not. */
void pfm_target_disable(struct pfm_target *target, const struct pfm_group *group)
{
	struct pfm_group *enabled;

	guard(mutex)(&target->mutex);
	enabled = smp_load_acquire(&target->enabled); /* pairs with pfm_target_enable() */
	if (enabled && !group)
		pfm_group_call(enabled, disable_if_idle, target);
	else if (enabled && enabled == group)
		pfm_group_call(enabled, disable_if_enabled, enabled);
}

struct pfm_tending {
	struct pfm_target *target;
	unsigned long again_in;
};

static int tend(void *data)
{
	struct pfm_tending *tending = data;
	struct pfm_target *target = tending->target;
	struct pfm_context *ctx = target->holder;
	const unsigned long idle = jiffies - target->idle_since;

	if (ctx)
		pfm_update(ctx);
	if (ctx && ctx->started)
		return 0;

	if (idle < IDLE_JIFFIES) {
		tending->again_in = IDLE_JIFFIES - idle;
		return 0;
	}

	pfm_target_enable(target, NULL);
	return 0;
}

static void delayed_work(struct work_struct *work)
{
	struct pfm_target *target = container_of(work, struct pfm_target, delayed_work.work);
	struct pfm_tending tending = { .target = target };

	scoped_guard(mutex, &target->mutex) {
		const struct pfm_group *group = READ_ONCE(target->enabled);

		if (group)
			pfm_group_call(group, tend, &tending);
	}

	if (tending.again_in)
		pfm_target_queue_delayed(target, tending.again_in);
	pfm_target_put(target);
}

/* The work is unbound so that it need not displace the target. */
void pfm_target_queue_delayed(struct pfm_target *target, unsigned long delay)
{
	if (refcount_inc_not_zero(&target->refs) &&
	    !queue_delayed_work(system_unbound_wq, &target->delayed_work, delay))
		pfm_target_put(target);
}

void pfm_target_watch_idle(struct pfm_target *target)
{
	pfm_target_queue_delayed(target, IDLE_JIFFIES);
}

/*
 * A thread that waits for room in a ring has a monitor that is draining it, so its
 * signals can wait too.  A stop, a debugger, the freezer and SIGKILL cannot.
 */
static int sleep_through_signals(struct pfm_target *target)
{
	sigset_t all, old = current->blocked;
	int err;

	sigfillset(&all);
	set_current_blocked(&all);
	do {
		/* Other task work follows this one in any case. */
		clear_notify_signal();
		err = wait_event_freezable(target->wait, !READ_ONCE(target->blocked));
	} while (err && !task_sigpending(current));
	__set_current_blocked(&old);
	return err;
}

/* Once woken early, the thread runs on masked: to block it again from here would spin. */
static void sleep_while_blocked(struct pfm_target *target, bool for_ring)
{
	int err;

	if (!READ_ONCE(target->blocked))
		return;

	err = for_ring ? sleep_through_signals(target) :
			 wait_event_freezable(target->wait, !READ_ONCE(target->blocked));
	if (!err || fatal_signal_pending(current))
		return;

	guard(irq)();
	if (target->holder && target->blocked)
		target->holder->tally.broken_blocks++;
}

static void resume_work(struct callback_head *work)
{
	struct pfm_target *target = container_of(work, struct pfm_target, resume_work);
	bool for_ring = false;

	/* Fully ordered, so that a request which found the bit set is seen below. */
	test_and_clear_bit(0, &target->resume_queued);

	if (!(current->flags & PF_EXITING)) {
		pfm_stat_inc(handle_work_count);

		/* With interrupts off, nobody can unload the holder. */
		scoped_guard(irq) {
			if (target->holder) {
				pfm_update(target->holder);
				pfm_signal_send(target->holder, target);
				for_ring = target->holder->format == &pfm_ring_format;
			}
		}
		sleep_while_blocked(target, for_ring);
	}
	pfm_target_put(target);
}

/*
 * Have the thread catch up, signal itself and block, as needed, before it runs
 * user code.  Returns whether this call queued that, and is fully ordered if so.
 */
bool pfm_target_queue_task_work(struct pfm_target *target)
{
	if (!target->task || !refcount_inc_not_zero(&target->refs))
		return false;

	/* If the thread is past its last task work, the bit may as well stay set. */
	if (test_and_set_bit(0, &target->resume_queued) ||
	    task_work_add(target->task, &target->resume_work, TWA_RESUME)) {
		pfm_target_put(target);
		return false;
	}
	return true;
}

static void init_target(struct pfm_target *target, struct task_struct *task, int cpu)
{
	target->task = task;
	target->cpu = cpu;
	init_task_work(&target->resume_work, resume_work);
	INIT_DELAYED_WORK(&target->delayed_work, delayed_work);
	init_waitqueue_head(&target->wait);
	mutex_init(&target->mutex);
	refcount_set(&target->refs, 1);
}

static struct pfm_target *find_and_get(const struct task_struct *task)
	__must_hold(&thread_targets_lock)
{
	struct pfm_target *target;

	hash_for_each_possible(thread_targets, target, node, (unsigned long)task) {
		if (target->task == task) {
			refcount_inc(&target->refs);
			return target;
		}
	}
	return NULL;
}

/* The target of @task, with a reference, if it has one.  The pointer is only compared. */
struct pfm_target *pfm_target_find(const struct task_struct *task)
{
	struct pfm_target *target;

	spin_lock_irq(&thread_targets_lock);
	target = find_and_get(task);
	spin_unlock_irq(&thread_targets_lock);
	return target;
}

/* The target for @task, or if that is NULL for @cpu.  NULL if there is no memory. */
struct pfm_target *pfm_target_get(struct task_struct *task, int cpu)
{
	struct pfm_target *fresh __free(kfree) = NULL;
	struct pfm_target *target;

	if (!task) {
		target = per_cpu_ptr(&cpu_targets, cpu);
		refcount_inc(&target->refs);
		return target;
	}

	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);
	if (!fresh)
		return NULL;
	init_target(fresh, task, -1);

	spin_lock_irq(&thread_targets_lock);
	target = find_and_get(task);
	if (!target) {
		target = no_free_ptr(fresh);
		get_task_struct(task);
		hash_add(thread_targets, &target->node, (unsigned long)task);
	}
	spin_unlock_irq(&thread_targets_lock);
	return target;
}

static int cpu_comes(unsigned int cpu)
{
	WRITE_ONCE(per_cpu(cpu_targets, cpu).offline, false);
	return 0;
}

/* This runs on the CPU, and before perf silently drops its events. */
static int cpu_goes(unsigned int cpu)
{
	struct pfm_target *target = per_cpu_ptr(&cpu_targets, cpu);

	guard(irq)();
	target->offline = true;
	if (target->holder)
		pfm_target_left(target->holder);
	return 0;
}

int __init pfm_target_init(void)
{
	int cpu, state;

	for_each_possible_cpu(cpu)
		init_target(per_cpu_ptr(&cpu_targets, cpu), NULL, cpu);

	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perfmon:online", cpu_comes,
					  cpu_goes);
	return min(state, 0);
}
