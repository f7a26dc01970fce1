/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate between free-running counters and the PMDs.  Opening and shutting it
 * reads each counter once, and writes to the hardware only for an armed PMD.
 * All of this is live, and only shutting it is NMI-safe.
 */
#ifndef _PERFMON_ENGINE_GATE_H
#define _PERFMON_ENGINE_GATE_H

#include "engine/state.h"

void pfm_gate_shut(struct pfm_context *ctx);
void pfm_gate_open_and_program(struct pfm_context *ctx, struct pfm_set *set);
void pfm_gate_reprogram(struct pfm_context *ctx);

/* pfm_gate_shut().  With @one_is_read, a constant, @already_read need not be read again. */
static __always_inline void __pfm_gate_shut(struct pfm_context *ctx, bool one_is_read,
					    const struct pfm_counter *already_read)
{
	const struct pfm_group *group = ctx->run.active->group;
	const struct pfm_counter *counter;

	for (counter = group->counters; counter < group->end; counter++) {
		const bool is_fresh = one_is_read && counter == already_read;

		counter->pmd->value += is_fresh ? pfm_counter_peek(counter) :
						  pfm_counter_read(counter);
		counter->pmd->counter = NULL;
	}
	pfm_state_shut(ctx);
}

static __always_inline bool pfm_group_is_throttled(const struct pfm_group *group)
{
	const struct pfm_counter *counter;

	for (counter = group->counters; counter < group->end; counter++)
		if (unlikely(counter->throttled || pfm_counter_is_throttled(counter)))
			return true;
	return false;
}

/* Have the active set's PMDs follow their counters, and charge the time to @account. */
static __always_inline void pfm_gate_open(struct pfm_context *ctx, u64 *account)
{
	struct pfm_set *set = ctx->run.active;
	struct pfm_group *group = set->group;
	struct pfm_counter *counter;

	pfm_state_account(ctx, account);

	if (pfm_set_watched(set) || pfm_group_is_throttled(group)) {
		pfm_gate_open_and_program(ctx, set);
	} else {
		for (counter = group->counters; counter < group->end; counter++) {
			counter->pmd->value -= pfm_counter_read(counter);
			counter->pmd->counter = counter;
		}
	}

	/* Last, since programming counters can take a good part of a slice in a guest. */
	if (group->timed) {
		pfm_take_pending(ctx, PFM_DUE_SLICE_END);
		pfm_counter_program(&group->clock, max_t(s64, set->slice_end - set->duration, 1),
				    set->timeout);
	}
	pfm_state_open(ctx);
}

#endif /* _PERFMON_ENGINE_GATE_H */
