// SPDX-License-Identifier: GPL-2.0
/*
 * Summed contexts: those that count a thread's descendants too (PFM_FL_INHERIT),
 * or leave it to perf to rotate their sets over the counters (PFM_FL_ROTATE).
 *
 * Their events run on many CPUs at once, or come and go unannounced, so there is
 * no gate and no live section.  They are really enabled and disabled, and every
 * call first adds their counts to the PMDs, all under the context's mutex.  They
 * need nothing of their target but counters, so it can have other contexts too.
 */

#include "engine/live.h"
#include "perf/counter.h"

/* Add what perf has counted since the last call, or with @discard only take note of it. */
static void collect_set(struct pfm_set *set, bool discard)
{
	struct pfm_group *group = set->group;
	struct pfm_counter *counter;
	u64 count, enabled, running;

	for (counter = group->counters; counter < group->end; counter++) {
		count = pfm_counter_read_family(counter, &enabled, &running);
		if (!discard)
			counter->pmd->value += count - counter->collected;
		counter->collected = count;
	}
	if (group->clock.event)
		pfm_counter_read_family(&group->clock, &enabled, &running);

	if (!discard) {
		set->duration += running - group->collected_running;
		set->enabled_duration += enabled - group->collected_enabled;
	}
	group->collected_running = running;
	group->collected_enabled = enabled;
}

/* perf drops the events of a CPU that goes offline, and tells nobody. */
static bool cpu_has_gone(struct pfm_context *ctx)
{
	if (ctx->target->task || pfm_group_is_alive(ctx->first_set->group))
		return false;

	if (!ctx->target_gone && ctx->started)
		ctx->tally.cpu_offlines++;
	ctx->target_gone = true;
	return true;
}

void pfm_summed_collect(struct pfm_context *ctx)
{
	for (struct pfm_set *set = ctx->first_set; set; set = pfm_set_after(ctx, set))
		collect_set(set, false);
	cpu_has_gone(ctx);
}

static void switch_sets(struct pfm_context *ctx, bool on)
{
	for (struct pfm_set *set = ctx->first_set; set; set = pfm_set_after(ctx, set))
		pfm_group_switch_family(set->group, on);
}

static void note_target(const struct task_struct *task, void *targets)
{
	struct pfm_target *target = pfm_target_find(task);
	u32 index;

	/* Without memory, the worst is a loss of the counters, which is reported. */
	if (target && (!READ_ONCE(target->enabled) ||
		       xa_alloc(targets, &index, target, xa_limit_31b, GFP_KERNEL_ACCOUNT)))
		pfm_target_put(target);
}

/* A context that has just stopped keeps its counters for a while, on a descendant too. */
static void take_idle_counters(struct pfm_context *ctx)
{
	struct pfm_target *target;
	struct xarray targets;
	unsigned long index;

	pfm_target_disable(ctx->target, NULL);
	if (!pfm_group_has_copies(ctx->first_set->group))
		return;

	/* In two steps, since disabling takes perf's locks. */
	xa_init_flags(&targets, XA_FLAGS_ALLOC);
	pfm_group_visit_threads(ctx->first_set->group, note_target, &targets);
	xa_for_each(&targets, index, target) {
		pfm_target_disable(target, NULL);
		pfm_target_put(target);
	}
	xa_destroy(&targets);
}

static int enable(struct pfm_context *ctx)
{
	take_idle_counters(ctx);
	switch_sets(ctx, true);
	if (!READ_ONCE(ctx->loss))
		return 0;

	/* Nothing has been counted yet, so nothing is short. */
	switch_sets(ctx, false);
	collect_set(ctx->first_set, true);
	WRITE_ONCE(ctx->loss, PFM_LOSS_NONE);
	return pfm_refuse_taken(ctx, ctx->first_set);
}

/* Find out whether the counters can be had, without keeping them. */
int pfm_summed_attach(struct pfm_context *ctx)
{
	const enum pfm_loss earlier = ctx->loss;
	int err;

	/* Rotating sets can wait for them, and a try would cancel the start at the exec. */
	if (ctx->flags & (PFM_FL_ROTATE | PFM_FL_START_ON_EXEC))
		return 0;

	WRITE_ONCE(ctx->loss, PFM_LOSS_NONE);
	err = enable(ctx);
	if (err) {
		WRITE_ONCE(ctx->loss, earlier);
		return err;
	}
	switch_sets(ctx, false);
	collect_set(ctx->first_set, true);
	return 0;
}

int pfm_summed_start(struct pfm_context *ctx)
{
	int err;

	if (cpu_has_gone(ctx))
		return pfm_refuse(ctx, -EINVAL, "CPU %d has been offline", ctx->target->cpu);

	/* It may be waiting for an exec. */
	if (ctx->started) {
		switch_sets(ctx, true);
		return 0;
	}

	err = enable(ctx);
	if (!err) {
		ctx->started = true;
		ctx->ever_started = true;
	}
	return err;
}

void pfm_summed_stop(struct pfm_context *ctx)
{
	const struct pfm_group *group = ctx->first_set->group;
	const struct pfm_counter *counter;

	switch_sets(ctx, false);
	pfm_summed_collect(ctx);
	ctx->started = false;

	/* Only a context of one set can lose its counters. */
	ctx->short_pmds = 0;
	if (READ_ONCE(ctx->loss))
		for (counter = group->counters; counter < group->end; counter++)
			ctx->short_pmds |= BIT(counter->reg);
}

/*
 * A new load would leave the descendants behind.  So a context that has lost its
 * counters can also go on once it has stopped, and no PMD holds a short count.
 */
void pfm_summed_note_write(struct pfm_context *ctx, unsigned int reg)
{
	if (__test_and_clear_bit(reg, &ctx->short_pmds) && !ctx->short_pmds)
		WRITE_ONCE(ctx->loss, PFM_LOSS_NONE);
}
