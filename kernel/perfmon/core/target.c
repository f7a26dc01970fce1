// SPDX-License-Identifier: GPL-2.0
#include <linux/cleanup.h>
#include <linux/cpuhotplug.h>
#include <linux/hashtable.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "core/pmu.h"
#include "core/target.h"

static const struct pfm_target_ops *target_ops __ro_after_init;

static DEFINE_PER_CPU(struct pfm_target, cpu_targets);

/* kmalloc() would nearly double its size. */
static struct kmem_cache *target_cache __ro_after_init;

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

static void run_delayed_work(struct work_struct *work)
{
	struct pfm_target *target = container_of(work, struct pfm_target, delayed_work.work);

	target_ops->after_delay(target);
	pfm_target_put(target);
}

/* The work is unbound so that it need not displace the target. */
void pfm_target_queue_delayed(struct pfm_target *target, unsigned long delay)
{
	if (refcount_inc_not_zero(&target->refs) &&
	    !queue_delayed_work(system_unbound_wq, &target->delayed_work, delay))
		pfm_target_put(target);
}

static void run_task_work(struct callback_head *work)
{
	struct pfm_target *target = container_of(work, struct pfm_target, task_work);

	/* Fully ordered, so that a request which found the bit set is seen below. */
	test_and_clear_bit(0, &target->task_work_queued);

	if (!(current->flags & PF_EXITING))
		target_ops->before_user_mode(target);
	pfm_target_put(target);
}

/* Returns whether this call queued it, and is fully ordered if so. */
bool pfm_target_queue_task_work(struct pfm_target *target)
{
	if (!target->task || !refcount_inc_not_zero(&target->refs))
		return false;

	/* If the thread is past its last task work, the bit may as well stay set. */
	if (test_and_set_bit(0, &target->task_work_queued) ||
	    task_work_add(target->task, &target->task_work, TWA_RESUME)) {
		pfm_target_put(target);
		return false;
	}
	return true;
}

static void init_target(struct pfm_target *target, struct task_struct *task, int cpu)
{
	target->task = task;
	target->cpu = cpu;
	target->has_unseen_rivals = !task || pfm_pmu.shared;
	target->updates_tick = jiffies;
	init_task_work(&target->task_work, run_task_work);
	INIT_DELAYED_WORK(&target->delayed_work, run_delayed_work);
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

	fresh = kmem_cache_zalloc(target_cache, GFP_KERNEL);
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

static int cpu_goes(unsigned int cpu)
{
	struct pfm_target *target = per_cpu_ptr(&cpu_targets, cpu);

	guard(irq)();
	target->offline = true;
	target_ops->cpu_goes(target);
	return 0;
}

int __init pfm_targets_init(const struct pfm_target_ops *ops)
{
	int cpu, state;

	target_ops = ops;
	target_cache = KMEM_CACHE(pfm_target, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT | SLAB_PANIC);
	for_each_possible_cpu(cpu)
		init_target(per_cpu_ptr(&cpu_targets, cpu), NULL, cpu);

	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perfmon:online", cpu_comes,
					  cpu_goes);
	return min(state, 0);
}
