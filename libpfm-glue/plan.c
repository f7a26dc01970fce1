// SPDX-License-Identifier: MIT
#include "plan.h"

#include <stdlib.h>

#include "counters.h"

int pfg_plan_init(struct pfg_plan *plan, size_t count, struct pfg_error *error)
{
	*plan = (struct pfg_plan){ 0 };
	if (count >= UINT16_MAX)
		return pfg_fail(error, ENOSPC, "%zu events are too many; the limit is %u", count,
				UINT16_MAX - 1);

	/* One block holds all the arrays, most strictly aligned first. */
	plan->events = calloc(count ? count : 1, sizeof(*plan->events) + sizeof(*plan->pmds) +
							 sizeof(*plan->slots) +
							 sizeof(*plan->bundles));
	if (!plan->events)
		return pfg_fail(error, ENOMEM, "no memory for %zu events", count);
	plan->pmds = (struct pfarg_pmd *)(plan->events + count);
	plan->slots = (struct pfg_slot *)(plan->pmds + count);
	plan->bundles = (uint16_t *)(plan->slots + count);
	plan->count = count;
	for (size_t i = 0; i < count; i++)
		plan->bundles[i] = i;
	return 0;
}

void pfg_plan_free(struct pfg_plan *plan)
{
	free(plan->events);
	*plan = (struct pfg_plan){ 0 };
}

void pfg_plan_join(struct pfg_plan *plan, size_t first, size_t index)
{
	if (pfg_event_is_software(&plan->events[index]))
		return;
	while (pfg_event_is_software(&plan->events[first]))
		first++;
	plan->bundles[index] = first;
}

static bool has_bundles(const struct pfg_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->bundles[i] != i)
			return true;
	}
	return false;
}

/* Returns the number of sets. */
static int place_events(struct pfg_plan *plan, const struct pfg_pmu *pmu, struct pfg_error *error)
{
	uint16_t next_set = 0;

	plan->watchdog = pmu->watchdog;
	if (plan->layout == PFG_PACKED)
		return pfg_assign_bundles(pmu, plan->events,
					  has_bundles(plan) ? plan->bundles : NULL, plan->count,
					  plan->slots, error);
	for (size_t i = 0; plan->layout == PFG_APART && i < plan->count; i++)
		plan->slots[i].set = plan->bundles[i] == i ? next_set++ :
							     plan->slots[plan->bundles[i]].set;
	return pfg_assign(pmu, plan->events, plan->count,
			  plan->layout == PFG_ONE_SET ? 0 : PFG_ASSIGN_GIVEN_SETS, plan->slots,
			  error);
}

int pfg_plan_assign(struct pfg_plan *plan, enum pfg_layout layout, struct pfg_error *error)
{
	struct pfg_pmu now;
	int nr_sets;

	plan->pmu = pfg_pmu(error);
	if (!plan->pmu)
		return -errno;
	plan->layout = layout;
	nr_sets = place_events(plan, plan->pmu, error);

	/* The watchdog can be switched at any time.  That matters only if counters are scarce. */
	if (nr_sets == -ENOSPC || (nr_sets > 1 && layout == PFG_PACKED)) {
		now = *plan->pmu;
		if (!pfg_read_registers(&now, NULL) && now.watchdog != plan->pmu->watchdog)
			nr_sets = place_events(plan, &now, error);
	}
	if (nr_sets < 0)
		return nr_sets;

	plan->nr_sets = nr_sets;
	for (size_t i = 0; i < plan->count; i++)
		plan->pmds[i] = (struct pfarg_pmd){ .reg_num = plan->slots[i].pmd,
						    .reg_set = plan->slots[i].set };
	return 0;
}

void pfg_plan_arm(struct pfg_plan *plan, size_t index, const struct pfg_period *period)
{
	const struct pfg_slot slot = plan->slots[index];
	struct pfarg_pmd *const pmd = &plan->pmds[index];

	*pmd = (struct pfarg_pmd){ .reg_num = slot.pmd, .reg_set = slot.set };
	if (!period->events)
		return;
	pmd->reg_value = -period->events;
	pmd->reg_short_reset = -period->events;
	pmd->reg_long_reset = -(period->after_restart ? period->after_restart : period->events);
	pmd->reg_random_mask = period->random_mask;
	pmd->reg_flags = (period->notify ? PFM_REGFL_OVFL_NOTIFY : 0) |
			 (period->random_mask ? PFM_REGFL_RANDOM : 0);

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->slots[i].set != slot.set)
			continue;
		plan->pmds[i].reg_smpl_pmds[0] &= ~BIT(slot.pmd);
		if (period->with_counts && !pfg_plan_period(plan, i))
			pmd->reg_smpl_pmds[0] |= BIT(plan->slots[i].pmd);
	}
}

uint64_t pfg_plan_shortest_period(const struct pfg_plan *plan)
{
	uint64_t shortest = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const uint64_t period = pfg_plan_period(plan, i);

		if (period && (!shortest || period < shortest))
			shortest = period;
	}
	return shortest;
}
