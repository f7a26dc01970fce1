// SPDX-License-Identifier: GPL-2.0
/*
 * Contexts that count a thread's descendants too.
 *
 * Their events run on many CPUs at once, so there is no gate and no live
 * section.  They are really enabled and disabled, and every call first adds
 * their counts to the PMDs, all under the context's mutex.
 */

#include "counter.h"
#include "live.h"

void pfm_inherit_collect(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->first_set;
	struct pfm_group *group = set->group;
	struct pfm_counter *counter;
	u64 count, time;

	for (counter = group->counters; counter < group->end; counter++) {
		count = pfm_counter_read_family(counter, &time);
		counter->pmd->value += count - counter->collected;
		counter->collected = count;
	}
	if (group->clock.event)
		pfm_counter_read_family(&group->clock, &time);

	set->duration += time - group->clock.collected;
	group->clock.collected = time;
}

static int enable(struct pfm_context *ctx)
{
	const struct pfm_group *group = ctx->first_set->group;

	pfm_group_switch_family(group, true);
	if (!READ_ONCE(ctx->loss))
		return 0;

	/* Nothing has been counted yet, so nothing is short. */
	pfm_group_switch_family(group, false);
	WRITE_ONCE(ctx->loss, PFM_LOSS_NONE);
	return pfm_refuse(ctx, -EBUSY, "another user holds the counters");
}

/* Find out whether the counters can be had, without keeping them. */
int pfm_inherit_attach(struct pfm_context *ctx)
{
	const enum pfm_loss earlier = ctx->loss;
	struct pfm_group *group = ctx->first_set->group;
	struct pfm_counter *counter;
	int err;

	pfm_target_disable(ctx->target, NULL);

	WRITE_ONCE(ctx->loss, PFM_LOSS_NONE);
	err = enable(ctx);
	if (err) {
		WRITE_ONCE(ctx->loss, earlier);
		return err;
	}
	pfm_group_switch_family(group, false);

	for (counter = group->counters; counter < group->end; counter++)
		counter->collected = pfm_counter_read_family(counter, &group->clock.collected);
	return 0;
}

int pfm_inherit_start(struct pfm_context *ctx)
{
	const int err = ctx->started ? 0 : enable(ctx);

	if (!err) {
		ctx->started = true;
		ctx->ever_started = true;
	}
	return err;
}

void pfm_inherit_stop(struct pfm_context *ctx)
{
	pfm_group_switch_family(ctx->first_set->group, false);
	pfm_inherit_collect(ctx);
	ctx->started = false;
}
