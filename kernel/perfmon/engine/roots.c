// SPDX-License-Identifier: GPL-2.0
#include <linux/cleanup.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "core/access.h"
#include "engine/events.h"
#include "engine/follow.h"
#include "engine/roots.h"
#include "perf/family.h"
#include "perf/tick.h"

/* perf walks these at each task switch, and copies them at each fork. */
#define MAX_THREAD_EVENTS 4096

/* Threads that are given events between two looks at their process's list. */
#define THREADS_PER_PASS 256

/* Enough for the most threads that the limit on events allows, and for many that come and go. */
#define MAX_PASSES 4096

static bool samples_carry_values(struct pfm_set *set)
{
	unsigned int reg;

	pfm_for_each_reg(reg, set->armed)
		if (pfm_set_pmd(set, reg)->smpl_pmds)
			return true;
	return false;
}

static unsigned int group_flags(const struct pfm_context *ctx, struct pfm_set *set)
{
	unsigned int flags = PFM_GROUP_FAMILY;

	if (ctx->flags & PFM_FL_ROTATE)
		flags |= PFM_GROUP_ROTATE;
	if (ctx->flags & PFM_FL_INHERIT)
		flags |= PFM_GROUP_INHERIT;
	if (ctx->flags & PFM_FL_START_ON_EXEC)
		flags |= PFM_GROUP_START_ON_EXEC;
	if ((ctx->flags & PFM_FL_THREAD_COUNTS) || samples_carry_values(set))
		flags |= PFM_GROUP_THREAD_COUNTS;
	if (ctx->sampling.records && !set->id)
		flags |= PFM_GROUP_RECORDS;
	return flags;
}

/* The target begins with the period that was written, and other threads with a part of one. */
static void begin_periods(struct pfm_group *group, bool is_target)
{
	struct pfm_counter *counter;

	for (counter = group->counters; counter < group->end; counter++)
		if (counter->period)
			pfm_tick_begin(counter, counter->event,
				       is_target ? -counter->pmd->last_reset : 0);
}

static void destroy_root(struct pfm_root *root)
{
	while (root->nr_groups) {
		pfm_events_destroy(root->groups[--root->nr_groups]);
		cond_resched();
	}
	kfree(root);
}

static int make_groups(struct pfm_context *ctx, struct pfm_root *root, struct task_struct *task)
{
	struct pfm_group *group;
	struct pfm_set *set;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		group = pfm_events_create(ctx, set, task, &pfm_follow_ops, group_flags(ctx, set));
		if (IS_ERR(group))
			return PTR_ERR(group);

		root->groups[root->nr_groups++] = group;
		begin_periods(group, task == ctx->target->task);

		/* By perf's own count, which has those that the thread has inherited. */
		if (task && pfm_family_nr_neighbours(group) > MAX_THREAD_EVENTS)
			return pfm_refuse(ctx, -ENOSPC,
					  "with %s, a thread can have %u events in all",
					  pfm_summed_flag_name(ctx), MAX_THREAD_EVENTS);
	}

	if ((ctx->flags & PFM_FL_INHERIT) &&
	    pfm_family_complete(root->groups, root->nr_groups, task))
		return pfm_refuse(ctx, -EINTR, "killed while the target was in fork()");
	return 0;
}

static int add_root(struct pfm_context *ctx, struct task_struct *task)
{
	struct pfm_root *root;
	int err;

	root = kzalloc(struct_size(root, groups, ctx->nr_sets), GFP_KERNEL_ACCOUNT);
	if (!root)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the events of a thread");

	err = make_groups(ctx, root, task);
	if (err)
		destroy_root(root);
	else
		list_add_tail(&root->node, &ctx->summed.roots);
	return err;
}

/* Fill @threads, with references, from the target's process.  Returns their number. */
static unsigned int find_threads_without_events(struct pfm_context *ctx,
						struct task_struct **threads)
{
	struct task_struct *thread;
	unsigned int count = 0;

	guard(rcu)();
	for_each_thread(ctx->target->task, thread) {
		if ((READ_ONCE(thread->flags) & PF_EXITING) || pfm_family_has_thread(ctx, thread))
			continue;

		threads[count++] = get_task_struct(thread);
		if (count == THREADS_PER_PASS)
			break;
	}
	return count;
}

/* A thread that exits meanwhile needs no events, and is no reason to fail. */
static int add_thread(struct pfm_context *ctx, struct task_struct *thread)
{
	int err;

	if (READ_ONCE(thread->flags) & PF_EXITING)
		return 0;

	err = pfm_allow_task(ctx, thread);
	if (!err)
		err = add_root(ctx, thread);
	if ((err == -ESRCH || err == -EPERM) && (READ_ONCE(thread->flags) & PF_EXITING))
		return 0;
	return err;
}

/*
 * A thread that has events hands them to each thread that it creates from then on,
 * and add_root() returns only when the ones that it created before are in the list.
 * New threads join that at its end.  So once a walk finds no thread without events,
 * there is none, and there will be none; and no thread gets them twice.
 */
static int add_all_threads(struct pfm_context *ctx)
{
	struct task_struct **threads __free(kfree) = kmalloc_array(THREADS_PER_PASS,
								   sizeof(*threads), GFP_KERNEL);
	unsigned int count;
	int err = 0;

	if (!threads)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the list of threads");

	for (unsigned int pass = 0; pass < MAX_PASSES; pass++) {
		count = find_threads_without_events(ctx, threads);
		if (!count && list_empty(&ctx->summed.roots))
			return pfm_refuse(ctx, -ESRCH, "the process has no thread left");

		for (unsigned int i = 0; i < count; i++) {
			if (!err)
				err = add_thread(ctx, threads[i]);
			put_task_struct(threads[i]);
		}
		if (err || !count)
			return err;
		cond_resched();
	}
	return pfm_refuse(ctx, -EAGAIN, "threads came and went faster than they could be loaded");
}

int pfm_roots_create(struct pfm_context *ctx)
{
	if (ctx->flags & PFM_FL_PROCESS)
		return add_all_threads(ctx);
	return add_root(ctx, ctx->target->task);
}

/* This takes the copies from all descendants too. */
void pfm_roots_destroy(struct pfm_context *ctx)
{
	struct pfm_root *root, *next;

	list_for_each_entry_safe(root, next, &ctx->summed.roots, node)
		destroy_root(root);
	INIT_LIST_HEAD(&ctx->summed.roots);

	if (ctx->sampling.format)
		pfm_follow_flush_samples();
}
