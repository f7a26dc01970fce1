/* SPDX-License-Identifier: GPL-2.0 */
/* Beginning a set's turn.  All of this is live, and none of it is NMI-safe. */
#ifndef _PERFMON_ENGINE_TURNS_H
#define _PERFMON_ENGINE_TURNS_H

#include "engine/state.h"

void pfm_turn_begin(struct pfm_context *ctx, struct pfm_set *set, bool long_resets);
void pfm_turn_count_late(struct pfm_context *ctx);
int pfm_turn_count(struct pfm_context *ctx);
int pfm_turn_fail(struct pfm_context *ctx);

/* The switch that an overflow asked for is being made, or dropped. */
static inline void pfm_turn_end_delay(struct pfm_context *ctx)
{
	if (pfm_state_end_delay(ctx))
		pfm_turn_count_late(ctx);
}

/* With the gate shut, make any set switch that is due, and count again if started. */
static __always_inline int pfm_turn_resume(struct pfm_context *ctx)
{
	if (ctx->run.mask)
		return 0;
	if (unlikely(ctx->run.next_set))
		pfm_turn_begin(ctx, ctx->run.next_set, false);
	if (pfm_is_started(ctx) && (unlikely(ctx->run.loss) || pfm_turn_count(ctx)))
		return pfm_turn_fail(ctx);
	return 0;
}

#endif /* _PERFMON_ENGINE_TURNS_H */
