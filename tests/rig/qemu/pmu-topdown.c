// SPDX-License-Identifier: GPL-2.0
/*
 * Where a cycle's six slots go, and IA32_PERF_METRICS, which shows their shares.
 *
 * There is no pipeline, so the rule is made up.  It gives each share a value of its own that
 * follows from the code: one slot retires, a taken branch leaves three empty in the front end,
 * one that is not taken wastes two, and the back end has the rest.
 */
#include "qemu/osdep.h"
#include "tcg/pmu-state.h"

#define WHOLE 0xff /* the sum of the four shares of level 1 */

#define BY_FLOW(straight, rep_round, taken, not_taken)                                           \
	{                                                                                        \
		[TALLY_STRAIGHT] = straight, [TALLY_REP_ROUND] = rep_round,                      \
		[TALLY_COND_TAKEN] = taken, [TALLY_NEAR_JUMP] = taken, [TALLY_FAR_JUMP] = taken, \
		[TALLY_COND_NOT_TAKEN] = not_taken,                                              \
	}

const uint8_t pmu_topdown_weights[NR_TOPDOWN][NR_TALLIES] = {
	[TOPDOWN_RETIRING] = BY_FLOW(1, 1, 1, 1),
	[TOPDOWN_BAD_SPECULATION] = BY_FLOW(0, 0, 0, 2),
	[TOPDOWN_FRONT_END] = BY_FLOW(0, 0, 3, 0),
	[TOPDOWN_BACK_END] = BY_FLOW(5, 5, 2, 3),
	[TOPDOWN_HEAVY] = BY_FLOW(0, 1, 0, 0),
	[TOPDOWN_MISPREDICTS] = BY_FLOW(0, 0, 0, 1),
	[TOPDOWN_FETCH_LATENCY] = BY_FLOW(0, 0, 2, 0),
	[TOPDOWN_MEMORY] = { [TALLY_LOAD_ONLY... TALLY_LOAD_AND_STORE] = 1 },
	[TOPDOWN_ISSUED] = BY_FLOW(1, 1, 1, 3),
	[TOPDOWN_SLOTS] = BY_FLOW(6, 6, 6, 6),
};

static uint64_t all_slots(const struct X86PMU *pmu)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < NR_LEVEL_1_METRICS; i++)
		sum += pmu->metric_slots[i];
	return sum;
}

/* The metrics hold as many slots as the counter does. */
bool pmu_add_to_metrics(struct X86PMU *pmu)
{
	for (unsigned int i = 0; i < NR_METRICS; i++) {
		for (unsigned int tally = 0; tally < TALLY_FIRST_EXTRA; tally++)
			pmu->metric_slots[i] += WHOLE * pmu_topdown_weights[i][tally] *
						pmu->tally[tally];
	}
	if (all_slots(pmu) / WHOLE <= pmu_count_mask(pmu))
		return false;
	memset(pmu->metric_slots, 0, sizeof(pmu->metric_slots));
	return true;
}

static unsigned int nearest_share(uint64_t part, uint64_t all)
{
	return ((unsigned __int128)part * WHOLE + all / 2) / all;
}

/* Rounding the running sum, and not each share, makes the four add up. */
uint64_t pmu_read_metrics(const struct X86PMU *pmu)
{
	const uint64_t all = all_slots(pmu);
	uint64_t value = 0, sum = 0;

	for (unsigned int i = 0; all && i < NR_LEVEL_1_METRICS; i++) {
		const unsigned int before = nearest_share(sum, all);
		const unsigned int part = nearest_share(pmu->metric_slots[NR_LEVEL_1_METRICS + i],
							all);
		unsigned int share;

		sum += pmu->metric_slots[i];
		share = nearest_share(sum, all) - before;
		value = deposit64(value, 8 * i, 8, share);
		value = deposit64(value, 8 * (NR_LEVEL_1_METRICS + i), 8, MIN(part, share));
	}
	return value;
}

/* The shares are of the slots counter, which software must therefore restore first. */
void pmu_write_metrics(struct X86PMU *pmu, uint64_t value)
{
	for (unsigned int i = 0; i < NR_METRICS; i++)
		pmu->metric_slots[i] = pmu->fixed[PMU_FIXED_SLOTS] * extract64(value, 8 * i, 8);
}
