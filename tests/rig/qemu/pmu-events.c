// SPDX-License-Identifier: GPL-2.0
/* What the core's control registers select. */
#include "qemu/osdep.h"
#include "tcg/pmu-state.h"

#define AMD_MERGE_EVENT 0xfff
#define AMD_MOST_UNMERGED 15 /* a counter by itself takes four bits a cycle */

static const struct pmu_event fixed_events[PMU_MAX_FIXED] = {
	{ .tallies = PMU_INSTRUCTIONS },
	{ .tallies = PMU_CYCLES },
	{ .tallies = PMU_CYCLES }, /* reference cycles */
	{ .tallies = PMU_BY_WEIGHT, .weights = pmu_topdown_weights[TOPDOWN_SLOTS] },
};

static unsigned int event_code(const struct pmu_model *model, uint64_t select)
{
	return extract64(select, 0, 8) | (model->intel_version ? 0 : extract64(select, 32, 4) << 8);
}

bool pmu_is_merged(const struct X86PMU *pmu, unsigned int index)
{
	return pmu->model->has_merge_event && index % 2 == 0 &&
	       (pmu->select[index + 1] & EVTSEL_ENABLE) &&
	       event_code(pmu->model, pmu->select[index + 1]) == AMD_MERGE_EVENT;
}

/* With a threshold, a counter adds 1 in each cycle that has so many occurrences. */
static void add_event(struct pmu_rate *rate, const struct pmu_event *event, unsigned int threshold,
		      unsigned int limit)
{
	for (uint64_t set = event->tallies; set; set &= set - 1) {
		const unsigned int tally = ctz64(set);
		unsigned int weight = event->weights ? MIN(event->weights[tally], limit) : 1;

		if (threshold)
			weight = weight >= threshold;
		if (weight > rate->weights[tally]) {
			rate->weights[tally] = weight;
			rate->tallies |= BIT_ULL(tally);
		}
	}
}

static unsigned int heaviest(const struct pmu_rate *rate, uint64_t tallies)
{
	unsigned int most = 0;

	for (uint64_t set = rate->tallies & tallies; set; set &= set - 1)
		most = MAX(most, rate->weights[ctz64(set)]);
	return most;
}

/* A step has one tally at most of each of these three sets. */
static void find_most(struct pmu_rate *rate)
{
	rate->most = heaviest(rate, ~(PMU_ACCESSES | PMU_EXTRAS)) + heaviest(rate, PMU_ACCESSES) +
		     heaviest(rate, PMU_EXTRAS);
}

void pmu_decode_fixed_events(struct X86PMU *pmu)
{
	for (unsigned int i = 0; i < pmu->model->nr_fixed; i++) {
		add_event(&pmu->fixed_rate[i], &fixed_events[i], 0, UINT8_MAX);
		find_most(&pmu->fixed_rate[i]);
	}
}

/* A unit mask with several bits set selects the union of what they select. */
static bool selects(unsigned int unit_mask, const struct pmu_event *event)
{
	return event->unit_mask ? !(event->unit_mask & ~unit_mask) : !unit_mask;
}

static void find_rate(struct X86PMU *pmu, unsigned int index)
{
	const struct pmu_model *model = pmu->model;
	const uint64_t select = pmu->select[index];
	const unsigned int code = event_code(model, select);
	const unsigned int unit_mask = extract64(select, 8, 8);
	const unsigned int threshold = extract64(select, 24, 8);
	const bool narrow = model->has_merge_event && !pmu_is_merged(pmu, index);
	struct pmu_rate *rate = &pmu->general_rate[index];

	*rate = (struct pmu_rate){};
	if (!(select & EVTSEL_ENABLE))
		return;
	if (model->counters_for && !(model->counters_for(code, unit_mask) & BIT(index)))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(model->events) && model->events[i]; i++) {
		for (const struct pmu_event *event = model->events[i]; event->tallies; event++) {
			if (event->code == code && selects(unit_mask, event))
				add_event(rate, event, threshold,
					  narrow ? AMD_MOST_UNMERGED : UINT8_MAX);
		}
	}
	rate->inverted = threshold && (select & EVTSEL_INVERT);
	find_most(rate);
}

void pmu_decode_selector(struct X86PMU *pmu, unsigned int index)
{
	find_rate(pmu, index);
	if (pmu->model->has_merge_event && index % 2)
		find_rate(pmu, index - 1);
}

static void activate(struct X86PMU *pmu, const struct pmu_active *counter, bool kernel, bool user)
{
	if (!(pmu->global_ctrl & counter->status_bit))
		return;
	if (kernel)
		pmu->active[RING_KERNEL][pmu->nr_active[RING_KERNEL]++] = *counter;
	if (user)
		pmu->active[RING_USER][pmu->nr_active[RING_USER]++] = *counter;
}

static void decode_general(struct X86PMU *pmu, unsigned int index)
{
	const uint64_t select = pmu->select[index];
	const struct pmu_active counter = {
		.count = &pmu->general[index],
		.high_count = pmu_is_merged(pmu, index) ? &pmu->general[index + 1] : NULL,
		.rate = &pmu->general_rate[index],
		.status_bit = BIT_ULL(index),
		.interrupts = select & EVTSEL_INT,
	};

	if (counter.rate->tallies || counter.rate->inverted)
		activate(pmu, &counter, select & EVTSEL_OS, select & EVTSEL_USR);
}

static void decode_fixed(struct X86PMU *pmu, unsigned int index)
{
	const uint64_t ctrl = pmu->fixed_ctrl >> (index * FIXED_CTRL_BITS);
	const struct pmu_active counter = {
		.count = &pmu->fixed[index],
		.rate = &pmu->fixed_rate[index],
		.status_bit = BIT_ULL(PMU_FIRST_FIXED_BIT + index),
		.interrupts = ctrl & FIXED_CTRL_INT,
	};

	activate(pmu, &counter, ctrl & FIXED_CTRL_OS, ctrl & FIXED_CTRL_USR);

	/* The metrics divide up what the slots counter counts. */
	if (index == PMU_FIXED_SLOTS) {
		const uint64_t needed = counter.status_bit | BIT_ULL(PMU_METRICS_BIT);
		const bool enabled = (pmu->global_ctrl & needed) == needed;

		pmu->metrics_active[RING_KERNEL] = enabled && (ctrl & FIXED_CTRL_OS);
		pmu->metrics_active[RING_USER] = enabled && (ctrl & FIXED_CTRL_USR);
	}
}

void pmu_decode_controls(struct X86PMU *pmu)
{
	memset(pmu->nr_active, 0, sizeof(pmu->nr_active));
	/* As under a hypervisor that keeps a guest's registers, but allows it no event. */
	if (pmu_dead)
		return;

	for (unsigned int i = 0; i < pmu->model->nr_general; i++)
		decode_general(pmu, i);
	for (unsigned int i = 0; i < pmu->model->nr_fixed; i++)
		decode_fixed(pmu, i);
}
