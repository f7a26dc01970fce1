// SPDX-License-Identifier: GPL-2.0
/*
 * The gate between free-running events and the PMDs.  Opening and shutting it
 * reads each counter once, and writes to the hardware only for an armed PMD.
 */

#include "engine/live.h"
#include "perf/counter.h"

/* A PMD may have wrapped unnoticed, so pfm_overflow_check() has to follow. */
void pfm_gate_shut(struct pfm_context *ctx)
{
	__pfm_gate_shut(ctx, NULL);
}

/* Have the counter interrupt when its PMD, now at @value, wraps.  Returns its count. */
static __always_inline u64 program(struct pfm_context *ctx, struct pfm_counter *counter, u64 value)
{
	if (likely((s64)value < 0))
		return pfm_counter_program(counter, -value, pfm_pmd_next_period(ctx, counter->pmd));

	/* It has wrapped already. */
	WRITE_ONCE(ctx->deferred, true);
	counter->throttled = pfm_counter_is_throttled(counter);
	return pfm_counter_read(counter);
}

static void open_and_program(struct pfm_context *ctx, struct pfm_set *set)
{
	const unsigned long watched = pfm_set_watched(set);
	struct pfm_group *group = set->group;
	const bool freeze = !pfm_pmu.independent;
	struct pfm_counter *counter;

	if (freeze)
		pfm_group_freeze(group);

	for (counter = group->counters; counter < group->end; counter++) {
		struct pfm_pmd *pmd = counter->pmd;

		counter->throttled = false;
		if (watched & BIT(counter->reg))
			pmd->value -= program(ctx, counter, pmd->value);
		else if (unlikely(pfm_counter_is_throttled(counter)))
			pmd->value -= pfm_counter_program(counter, PFM_PERIOD_NEVER,
							  PFM_PERIOD_NEVER);
		else
			pmd->value -= pfm_counter_read(counter);
		pmd->counter = counter;
	}

	if (freeze)
		pfm_group_thaw(group);
}

static bool any_throttled(struct pfm_group *group)
{
	const struct pfm_counter *counter;

	for (counter = group->counters; counter < group->end; counter++)
		if (unlikely(counter->throttled || pfm_counter_is_throttled(counter)))
			return true;
	return false;
}

/* Fails, and changes nothing, if the set cannot have its counters. */
int pfm_gate_open(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->active;
	struct pfm_group *group = set->group;
	struct pfm_counter *counter;

	if (unlikely(ctx->target->enabled != group || pfm_group_is_evicted(group)) &&
	    pfm_target_enable(ctx->target, group))
		return pfm_refuse_taken(ctx, set);

	pfm_clock_switch(ctx, &set->duration);

	if (pfm_set_watched(set) || any_throttled(group)) {
		open_and_program(ctx, set);
	} else {
		for (counter = group->counters; counter < group->end; counter++) {
			counter->pmd->value -= pfm_counter_read(counter);
			counter->pmd->counter = counter;
		}
	}

	/* Last, since programming counters can take a good part of a slice in a guest. */
	if (group->timed) {
		ctx->timed_out = false;
		pfm_counter_program(&group->clock, max_t(s64, set->slice_end - set->duration, 1),
				    set->timeout);
	}
	ctx->gate_open = true;
	return 0;
}

/* With the gate open, make the hardware agree with PMDs that were written or reset. */
void pfm_gate_reprogram(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->active;
	unsigned int reg;

	if (!pfm_set_watched(set))
		return;

	pfm_group_freeze(set->group);
	pfm_for_each_reg(reg, pfm_set_watched(set)) {
		const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
		const u64 value = pfm_pmd_read(pmd);

		/* Programming would lift the throttle, which guards against livelock. */
		if (pfm_counter_left(pmd->counter) != -value && !pfm_counter_is_throttled(pmd->counter))
			program(ctx, pmd->counter, value);
	}
	pfm_group_thaw(set->group);
}

static void lose_counters(struct pfm_context *ctx, enum pfm_loss loss)
{
	ctx->loss = ctx->loss ?: loss;
	if (ctx->started)
		pfm_clock_switch(ctx, &ctx->tally.time_without_counters);
}

/* The context is started, and cannot count. */
int pfm_gate_fail(struct pfm_context *ctx)
{
	const int err = ctx->loss ? pfm_refuse_lost(ctx) : -EBUSY;

	lose_counters(ctx, PFM_LOSS_LATER);
	return err;
}

/* The events stay enabled for a while, in case they are wanted again at once. */
void pfm_gate_idle(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;

	target->idle_since = jiffies;
	if (unlikely(!delayed_work_pending(&target->delayed_work)))
		pfm_request(ctx, PFM_WORK_WATCH_IDLE);
}

int pfm_refuse_lost(struct pfm_context *ctx)
{
	return pfm_refuse(ctx, -EBUSY,
			  "another user took the counters: counts are short until the next load");
}

int pfm_refuse_taken(struct pfm_context *ctx, const struct pfm_set *set)
{
	return pfm_refuse(ctx, -EBUSY, "another user holds the counters that set %u needs%s",
			  set->id,
			  pfm_watchdog_has_counter() ?
				  "; the NMI watchdog has one (kernel.nmi_watchdog)" :
				  "");
}

void pfm_on_eviction(struct pfm_context *ctx, const struct pfm_group *group)
{
	/* Any descendant may be the one, and its events are enabled only to count. */
	if (pfm_is_summed(ctx)) {
		WRITE_ONCE(ctx->loss, PFM_LOSS_LATER);
		return;
	}

	/* Behind a shut gate nothing is lost, and pfm_gate_open() will try again. */
	if (ctx->unscheduled_group == group && ctx->unscheduled_time == pfm_group_time_run(group))
		lose_counters(ctx, PFM_LOSS_NEVER_HAD);
	else if (ctx->gate_open)
		lose_counters(ctx, PFM_LOSS_LATER);
	else
		return;
	pfm_view_publish(ctx);
}
