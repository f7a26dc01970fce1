// SPDX-License-Identifier: GPL-2.0
/*
 * Summed contexts: those that follow a thread's descendants (PFM_FL_INHERIT), or
 * leave it to perf to rotate their sets over the counters (PFM_FL_ROTATE).
 *
 * Their events run on many CPUs at once, or come and go unannounced, so there is
 * no gate and no live section.  They are really enabled and disabled, and every
 * call first adds their counts to the PMDs, all under the context's mutex.  Their
 * PMDs never overflow; instead each thread runs periods of its own (follow.c).
 */

#include <linux/cleanup.h>

#include "core/refusal.h"
#include "engine/events.h"
#include "engine/follow.h"
#include "engine/roots.h"
#include "engine/session.h"
#include "engine/sharing.h"
#include "engine/summed.h"
#include "output/threads.h"
#include "perf/family.h"

#define MAX_ROTATING_SETS 256

/* Add what perf has counted since the last call, or with @discard only take note of it. */
static void collect_family(struct pfm_group *group, bool discard)
{
	struct pfm_counter *counter;
	u64 count, enabled, running;

	for (counter = group->counters; counter < group->end; counter++) {
		count = pfm_family_read(counter, &enabled, &running);
		if (!discard)
			counter->pmd->value += count - counter->collected;
		counter->collected = count;
	}
	if (group->clock.event)
		pfm_family_read(&group->clock, &enabled, &running);

	if (!discard) {
		group->set->duration += running - group->collected_running;
		group->set->enabled_duration += enabled - group->collected_enabled;
	}
	group->collected_running = running;
	group->collected_enabled = enabled;
}

static const struct pfm_group *first_group(const struct pfm_context *ctx)
{
	return list_first_entry(&ctx->summed.roots, struct pfm_root, node)->groups[0];
}

/* perf drops the events of a CPU that goes offline, and tells nobody. */
static bool cpu_has_gone(struct pfm_context *ctx)
{
	if (ctx->target->task || pfm_group_is_alive(first_group(ctx)))
		return false;

	if (pfm_state_target_gone(ctx) && pfm_is_started(ctx))
		ctx->tally.cpu_offlines++;
	return true;
}

static void collect_all(struct pfm_context *ctx, bool discard)
{
	struct pfm_root *root;

	list_for_each_entry(root, &ctx->summed.roots, node) {
		for (unsigned int i = 0; i < root->nr_groups; i++) {
			collect_family(root->groups[i], discard);
			cond_resched();
		}
	}
	cpu_has_gone(ctx);
}

static void switch_all(struct pfm_context *ctx, bool on)
{
	struct pfm_root *root;

	list_for_each_entry(root, &ctx->summed.roots, node) {
		for (unsigned int i = 0; i < root->nr_groups; i++) {
			pfm_family_switch(root->groups[i], on);
			cond_resched();
		}
	}
	if (!on && ctx->sampling.format)
		pfm_follow_flush_samples();
}

static void note_target(struct task_struct *task, const struct perf_task_counts *unused,
			void *targets)
{
	struct pfm_target *target = pfm_target_find(task);
	u32 index;

	/* Without memory, the worst is a loss of the counters, which is reported. */
	if (target && (hlist_empty(&target->enabled) ||
		       xa_alloc(targets, &index, target, xa_limit_31b, GFP_KERNEL_ACCOUNT)))
		pfm_target_put(target);
}

/*
 * A stopped gated context on any of our threads may still have its group enabled.  perf
 * would have that give way, but only when the thread runs.  If it were started again
 * before then, it would outrank us by its age.
 */
static void take_idle_counters(struct pfm_context *ctx)
{
	struct pfm_target *target;
	struct xarray targets;
	struct pfm_root *root;
	unsigned long index;

	if (!(ctx->flags & PFM_FL_INHERIT)) {
		pfm_sharing_disable_idle(ctx->target);
		return;
	}

	/* In two steps, since disabling takes perf's locks. */
	xa_init_flags(&targets, XA_FLAGS_ALLOC);
	list_for_each_entry(root, &ctx->summed.roots, node)
		pfm_family_visit(root->groups[0], PERF_VISIT_TASKS, note_target, &targets);
	xa_for_each(&targets, index, target) {
		pfm_sharing_disable_idle(target);
		pfm_target_put(target);
	}
	xa_destroy(&targets);
}

/* Whether all that the events have counted is in the sums, from which it can be left out. */
static bool only_sums(const struct pfm_context *ctx)
{
	return !ctx->sampling.format && !(ctx->flags & PFM_FL_THREAD_COUNTS);
}

static int enable_all(struct pfm_context *ctx)
{
	take_idle_counters(ctx);
	switch_all(ctx, true);
	if (!READ_ONCE(ctx->run.loss))
		return 0;

	/* The start fails, so no count is short. */
	switch_all(ctx, false);
	collect_all(ctx, only_sums(ctx));
	pfm_state_set_summed_loss(ctx, PFM_LOSS_NONE);
	return pfm_refuse_taken(ctx, ctx->first_set);
}

/* Find out whether the counters can be had, without keeping them. */
static int try_counters(struct pfm_context *ctx)
{
	const enum pfm_loss earlier = ctx->run.loss;
	int err;

	/* Rotating sets can wait for them, and a try would cancel the start at the exec. */
	if ((ctx->flags & (PFM_FL_ROTATE | PFM_FL_START_ON_EXEC)) || !only_sums(ctx))
		return 0;

	pfm_state_set_summed_loss(ctx, PFM_LOSS_NONE);
	err = enable_all(ctx);
	if (err) {
		pfm_state_set_summed_loss(ctx, earlier);
		return err;
	}
	switch_all(ctx, false);
	collect_all(ctx, true);
	return 0;
}

static int summed_load(struct pfm_context *ctx, struct pfm_load *load)
{
	int err;

	pfm_threads_discard_all(ctx);
	err = pfm_roots_create(ctx);
	if (!err)
		err = try_counters(ctx);
	if (err) {
		pfm_roots_destroy(ctx);
		return err;
	}

	ctx->summed.short_pmds = 0;
	pfm_state_set_rank(ctx, load->by_self);
	pfm_session_begin(ctx, load);
	if (ctx->flags & PFM_FL_START_ON_EXEC)
		pfm_state_start(ctx);

	smp_mb(); /* either the target's exit sees the session, or this sees the exit */
	if (pfm_follow_target_has_ended(ctx) && pfm_state_target_gone(ctx))
		pfm_message_post_end(ctx);
	return 0;
}

static int summed_start(struct pfm_context *ctx, const struct pfarg_start *arg)
{
	int err;

	if (arg && !pfm_set_find(ctx, arg->start_set))
		return -EINVAL;
	if (READ_ONCE(ctx->run.loss))
		return pfm_refuse_lost(ctx);
	if (cpu_has_gone(ctx))
		return pfm_refuse(ctx, -EINVAL, "CPU %d has been offline", ctx->target->cpu);

	/* It may be waiting for an exec. */
	if (pfm_is_started(ctx)) {
		switch_all(ctx, true);
		return 0;
	}

	err = enable_all(ctx);
	if (!err)
		pfm_state_start(ctx);
	return err;
}

static int summed_stop(struct pfm_context *ctx)
{
	const struct pfm_group *group = first_group(ctx);
	const struct pfm_counter *counter;

	if (!pfm_is_started(ctx))
		return 0;

	switch_all(ctx, false);
	collect_all(ctx, false);
	pfm_state_stop(ctx);

	/* Only a context of one set can lose its counters. */
	ctx->summed.short_pmds = 0;
	if (READ_ONCE(ctx->run.loss))
		for (counter = group->counters; counter < group->end; counter++)
			ctx->summed.short_pmds |= BIT(counter->reg);
	return 0;
}

static void report_living(struct task_struct *task, const struct perf_task_counts *counts,
			  void *group)
{
	pfm_threads_report(group, task, counts, 0);
}

static void report_unloaded(struct task_struct *task, const struct perf_task_counts *counts,
			    void *group)
{
	pfm_threads_report(group, task, counts, PFM_THREAD_UNLOADED);
}

static void visit_all(struct pfm_context *ctx, enum perf_visit how, perf_task_visitor fn)
{
	struct pfm_root *root;

	list_for_each_entry(root, &ctx->summed.roots, node) {
		for (unsigned int i = 0; i < root->nr_groups; i++) {
			pfm_family_visit(root->groups[i], how, fn, root->groups[i]);
			cond_resched();
		}
	}
}

void pfm_summed_report_threads(struct pfm_context *ctx)
{
	guard(mutex)(&ctx->mutex);
	visit_all(ctx, PERF_VISIT_COUNTS, report_living);
}

/* The events are not kept: they would live on in descendants, where no later load belongs. */
static void summed_unload(struct pfm_context *ctx)
{
	if (!pfm_is_loaded(ctx))
		return;

	summed_stop(ctx);
	if (ctx->flags & PFM_FL_THREAD_COUNTS)
		visit_all(ctx, PERF_VISIT_LAST, report_unloaded);
	pfm_session_end(ctx);
	pfm_roots_destroy(ctx);
	pfm_state_unloaded(ctx);
}

static int summed_call(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	if (pfm_is_started(ctx))
		collect_all(ctx, false);
	return fn(ctx, arg);
}

static int summed_replace_events(struct pfm_context *ctx, struct pfm_set *set)
{
	return pfm_refuse(ctx, -EBUSY, "%s: PMCs cannot change while loaded",
			  pfm_summed_flag_name(ctx));
}

static int summed_check_set(struct pfm_context *ctx, const struct pfarg_setdesc *arg)
{
	if (arg->set_flags & (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH))
		return pfm_refuse(ctx, -EINVAL, "a context with %s cannot switch sets",
				  pfm_summed_flag_name(ctx));
	if (arg->set_id && !(ctx->flags & PFM_FL_ROTATE))
		return pfm_refuse(ctx, -EINVAL, "PFM_FL_INHERIT needs PFM_FL_ROTATE for more sets");
	if (ctx->nr_sets == MAX_ROTATING_SETS && !xa_load(&ctx->sets, arg->set_id))
		return pfm_refuse(ctx, -ENOSPC, "a context can have at most %u sets",
				  MAX_ROTATING_SETS);
	return 0;
}

static int check_period(struct pfm_context *ctx, unsigned int reg, const struct pfarg_pmd *arg)
{
	if (!ctx->sampling.format)
		return pfm_refuse(ctx, -EINVAL,
				  "PMD%u: without rings, %s only counts, and cannot overflow", reg,
				  pfm_summed_flag_name(ctx));
	if ((arg->reg_flags & PFM_REGFL_OVFL_NOTIFY) || arg->reg_reset_pmds[0] ||
	    arg->reg_ovfl_switch_cnt)
		return pfm_refuse(ctx, -EINVAL,
				  "PMD%u: with %s it cannot notify, reset others or switch sets",
				  reg, pfm_summed_flag_name(ctx));
	if (pfm_value_is_armed(arg->reg_value) && !pfm_value_is_armed(arg->reg_short_reset))
		return pfm_refuse(ctx, -EINVAL, "PMD%u: with %s it needs a short reset to sample",
				  reg, pfm_summed_flag_name(ctx));
	return 0;
}

static int summed_prepare_write(struct pfm_context *ctx, const struct pfm_set *set,
				unsigned int reg, const struct pfarg_pmd *arg)
{
	const bool armed = pfm_value_is_armed(arg->reg_value);
	const int err = armed || arg->reg_flags ? check_period(ctx, reg, arg) : 0;

	if (err)
		return err;
	if (pfm_is_loaded(ctx) && (armed || (set->armed & BIT(reg))))
		return pfm_refuse(ctx, -EBUSY, "PMD%u: with %s, periods cannot change while loaded",
				  reg, pfm_summed_flag_name(ctx));

	/*
	 * A new load would leave the descendants behind.  So a context that has lost its
	 * counters can also go on once it has stopped, and no PMD holds a short count.
	 */
	if (__test_and_clear_bit(reg, &ctx->summed.short_pmds) && !ctx->summed.short_pmds)
		pfm_state_set_summed_loss(ctx, PFM_LOSS_NONE);
	return 0;
}

static u32 summed_status_flags(const struct pfm_context *ctx)
{
	const struct pfm_root *root;

	if (!(ctx->flags & PFM_FL_INHERIT) || !READ_ONCE(ctx->run.target_gone))
		return 0;

	/* perf swaps events between threads, so a descendant may have the original. */
	list_for_each_entry(root, &ctx->summed.roots, node)
		if (pfm_group_is_alive(root->groups[0]) || pfm_family_has_copies(root->groups[0]))
			return PFM_STATUS_DESCENDANTS;
	return 0;
}

const struct pfm_engine pfm_summed_engine = {
	.load = summed_load,
	.unload = summed_unload,
	.call = summed_call,
	.start = summed_start,
	.stop = summed_stop,
	.replace_events = summed_replace_events,
	.check_set = summed_check_set,
	.prepare_write = summed_prepare_write,
	.status_flags = summed_status_flags,
};
