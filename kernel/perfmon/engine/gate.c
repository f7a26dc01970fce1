// SPDX-License-Identifier: GPL-2.0
#include "engine/gate.h"

/* A PMD may have wrapped unnoticed, so outside an overflow use pfm_overflow_shut_gate(). */
void pfm_gate_shut(struct pfm_context *ctx)
{
	__pfm_gate_shut(ctx, false, NULL);
}

/* Have the counter interrupt when its PMD, now at @value, wraps.  Returns its count. */
static __always_inline u64 program_for_wrap(struct pfm_context *ctx, struct pfm_counter *counter,
					    u64 value)
{
	if (likely((s64)value < 0))
		return pfm_counter_program(counter, -value, pfm_pmd_next_period(ctx, counter->pmd));

	/* It has wrapped already, and the replay will find that. */
	pfm_section_set_replay(ctx, true);
	counter->throttled = pfm_counter_is_throttled(counter);
	return pfm_counter_read(counter);
}

/* The slow part of pfm_gate_open().  Programming a counter also ends perf's throttling of it. */
void pfm_gate_open_and_program(struct pfm_context *ctx, struct pfm_set *set)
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
			pmd->value -= program_for_wrap(ctx, counter, pmd->value);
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

/* With the gate open, make the counters agree with PMDs that were written or reset. */
void pfm_gate_reprogram(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->run.active;
	unsigned int reg;

	if (!pfm_set_watched(set))
		return;

	pfm_group_freeze(set->group);
	pfm_for_each_reg(reg, pfm_set_watched(set)) {
		const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
		struct pfm_counter *counter = pmd->counter;
		const u64 value = pfm_pmd_read(pmd);

		/* Programming would lift the throttle, which guards against livelock. */
		if (pfm_counter_is_throttled(counter))
			continue;
		if (!pfm_counter_is_hardware(counter) || pfm_counter_left(counter) != -value)
			program_for_wrap(ctx, counter, value);
	}
	pfm_group_thaw(set->group);
}
