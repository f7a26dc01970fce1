// SPDX-License-Identifier: GPL-2.0
#include "engine/turns.h"
#include "core/reset.h"
#include "engine/events.h"
#include "engine/gate.h"
#include "engine/sharing.h"
#include "output/view.h"

/* Make @set the active one.  The gate is shut, and the counters follow when it opens. */
void pfm_turn_begin(struct pfm_context *ctx, struct pfm_set *set, bool long_resets)
{
	unsigned int reg;

	if (ctx->run.next_set)
		pfm_stat_inc(set_switch_count);
	pfm_turn_end_delay(ctx);

	pfm_state_activate(ctx, set);
	set->runs++;
	set->slice_end = set->duration + set->timeout;

	if (set->flags & PFM_SETFL_OVFL_SWITCH)
		pfm_for_each_reg(reg, set->used)
			pfm_set_pmd(set, reg)->switch_left = pfm_set_pmd(set, reg)->switch_count;

	if (set->reset_list)
		pfm_reset_listed(ctx, set, long_resets);
}

/* The target has run while no set counted.  The status calls that a throttle. */
void pfm_turn_count_late(struct pfm_context *ctx)
{
	ctx->tally.throttles++;
	pfm_view_publish_losses(ctx);
}

/* Get the active set's counters and open the gate.  Fails, and changes nothing, without them. */
int pfm_turn_count(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->run.active;
	u64 *account = &set->duration;

	switch (pfm_sharing_acquire(ctx, set->group)) {
	case PFM_SHARE_GRANTED:
		break;
	case PFM_SHARE_YIELDED:
		account = &ctx->tally.time_yielded;
		break;
	case PFM_SHARE_REFUSED:
		return pfm_refuse_taken(ctx, set);
	}

	pfm_gate_open(ctx, account);
	return 0;
}

/* The context is started, and cannot count. */
int pfm_turn_fail(struct pfm_context *ctx)
{
	const int err = ctx->run.loss ? pfm_refuse_lost(ctx) : -EBUSY;

	pfm_state_lose_counters(ctx, PFM_LOSS_LATER);
	return err;
}
