// SPDX-License-Identifier: MIT
/*
 * Puts events on counters, and turns the result into PMC values.  Within a set this is a bipartite
 * matching: an event may move others aside, so events fit whenever some arrangement holds them.
 */
#include "counters.h"

#define MAX_SETS 4096
#define NO_SET UINT16_MAX

/* A counter's four bits in PMC_FIXED_CONTROL */
#define FIXED_KERNEL 0x1
#define FIXED_USER 0x2
#define FIXED_ANY_THREAD 0x4
#define FIXED_INTERRUPT 0x8

#define NR_EXTRA_PMCS 3

/* The second codes of a set.  Events with the same code share a register. */
struct extras {
	unsigned int count;
	struct {
		unsigned int pmc;
		const struct pfg_event *event;
	} taken[NR_EXTRA_PMCS];
};

struct set {
	const struct pfg_pmu *pmu;
	uint64_t used; /* the PMDs for which the arrays hold anything */
	const struct pfg_event *event[NR_PMDS];
	uint64_t counters[NR_PMDS]; /* where else that event could go */
	int spare; /* general counters, if joined ones count twice; matters only on AMD */
	struct extras extras;
	unsigned int nr_software;
};

/* It counts cycles, so on Intel it needs a general counter only beside another such event. */
#define WATCHDOG(cycles)                                                        \
	{                                                                       \
		.code = (cycles), .levels = PFG_USER | PFG_KERNEL, .index = -1, \
		.name = "the NMI watchdog (kernel.nmi_watchdog)"                \
	}

static const struct pfg_event *watchdog_of(const struct pfg_pmu *pmu)
{
	static const struct pfg_event intel = WATCHDOG(INTEL_CYCLES), amd = WATCHDOG(AMD_CYCLES);

	if (!pmu->watchdog)
		return NULL;
	return pmu->vendor == PFG_INTEL ? &intel : &amd;
}

static const struct pfg_event *extra_holder(const struct extras *extras, unsigned int pmc)
{
	for (unsigned int i = 0; i < extras->count; i++) {
		if (extras->taken[i].pmc == pmc)
			return extras->taken[i].event;
	}
	return NULL;
}

/* Finds the second code a register, and gives the selector to use with it. */
static bool take_extra(struct extras *extras, const struct pfg_pmu *pmu,
		       const struct pfg_event *event, uint64_t *code)
{
	struct extra_choice choices[2];
	const int count = pfg_extra_choices(event, choices);

	for (int i = 0; i < count; i++) {
		const struct pfg_event *const holder = extra_holder(extras, choices[i].pmc);

		if (holder && holder->extra == event->extra) {
			*code = choices[i].code;
			return true;
		}
	}
	for (int i = 0; i < count; i++) {
		if (pmu->pmcs & BIT(choices[i].pmc) && !extra_holder(extras, choices[i].pmc)) {
			extras->taken[extras->count].pmc = choices[i].pmc;
			extras->taken[extras->count++].event = event;
			*code = choices[i].code;
			return true;
		}
	}
	return false;
}

/* On failure nothing has moved, and *tried has the counters that are fought over. */
static bool place(struct set *set, const struct pfg_event *event, uint64_t counters,
		  uint64_t *tried)
{
	const uint64_t idle = counters & ~set->used;
	unsigned int pmd;

	if (idle) {
		/* A fixed counter is of no use to other events. */
		pmd = __builtin_ctzll(idle & ~GENERAL_PMDS ? idle & ~GENERAL_PMDS : idle);
	} else {
		do {
			if (!(counters & ~*tried))
				return false;
			pmd = __builtin_ctzll(counters & ~*tried);
			*tried |= BIT(pmd);
		} while (!place(set, set->event[pmd], set->counters[pmd], tried));
	}
	set->used |= BIT(pmd);
	set->event[pmd] = event;
	set->counters[pmd] = counters;
	return true;
}

static void describe_counter_clash(const struct set *set, const struct pfg_event *event,
				   uint64_t rivals, struct pfg_error *error)
{
	const bool joined = set->pmu->vendor == PFG_AMD;
	const int have = __builtin_popcountll(joined ? set->pmu->pmds & GENERAL_PMDS : rivals);
	const int need = joined ? have - set->spare + (int)pfg_event_width(set->pmu, event) :
				  have + 1;

	pfg_describe(error, ENOSPC, "%d counters are needed, and %d %s, for: ", need, have,
		     have == 1 ? "is suitable" : "are suitable");
	for (unsigned int pmd = 0; pmd < NR_PMDS; pmd++) {
		if (rivals & BIT(pmd) && set->event[pmd] == watchdog_of(set->pmu)) {
			pfg_append(error, "%s, ", set->event[pmd]->name);
			rivals &= ~BIT(pmd);
		}
	}
	/* In the caller's order, which moving events aside has lost. */
	while (error && rivals) {
		unsigned int first = __builtin_ctzll(rivals);

		for (unsigned int pmd = first; pmd < NR_PMDS; pmd++) {
			if (rivals & BIT(pmd) && set->event[pmd] < set->event[first])
				first = pmd;
		}
		pfg_append(error, "%s, ", set->event[first]->name);
		rivals &= ~BIT(first);
	}
	pfg_append(error, "%s", event->name);
}

static void describe_extra_clash(const struct set *set, const struct pfg_event *event,
				 struct pfg_error *error)
{
	struct extra_choice choices[2];
	const int count = pfg_extra_choices(event, choices);

	pfg_describe(error, ENOSPC, "there are too few %s registers for: ",
		     choices[0].pmc == PMC_FRONTEND ? "frontend" : "offcore response");
	for (int i = 0; i < count; i++) {
		const struct pfg_event *const holder = extra_holder(&set->extras, choices[i].pmc);

		if (holder)
			pfg_append(error, "%s, ", holder->name);
	}
	pfg_append(error, "%s", event->name);
}

/* ENOSPC leaves the set as it was. */
static int add_event(struct set *set, const struct pfg_event *event, struct pfg_error *error)
{
	const uint64_t counters = pfg_event_counters(set->pmu, event, error);
	const int width = pfg_event_width(set->pmu, event);
	const unsigned int nr_extras = set->extras.count;
	uint64_t tried = 0, code;

	if (!counters)
		return -EOPNOTSUPP;
	if (set->pmu->vendor == PFG_AMD && width > set->spare) {
		describe_counter_clash(set, event, set->used, error);
		return -ENOSPC;
	}
	if (event->extra && !take_extra(&set->extras, set->pmu, event, &code)) {
		describe_extra_clash(set, event, error);
		return -ENOSPC;
	}
	if (!place(set, event, counters, &tried)) {
		set->extras.count = nr_extras;
		describe_counter_clash(set, event, tried, error);
		return -ENOSPC;
	}
	set->spare -= width;
	return 0;
}

/* What is to be placed, and how. */
struct request {
	const struct pfg_pmu *pmu;
	const struct pfg_event *events;
	const uint16_t *bundles; /* or NULL */
	size_t count;
	bool split;
	struct pfg_slot *slots;
};

/* Adds event number first with those that are bundled to it, or on failure none of them. */
static int add_bundle(struct set *set, const struct request *request, size_t first,
		      struct pfg_error *error)
{
	struct set trial;

	if (!request->bundles)
		return add_event(set, &request->events[first], error);
	trial = *set;
	for (size_t i = first; i < request->count; i++) {
		const int result = request->bundles[i] == first ?
					   add_event(&trial, &request->events[i], error) :
					   0;

		if (result)
			return result;
	}
	*set = trial;
	return 0;
}

/* It competes with no hardware event, so it goes into the first set that it is offered. */
static int add_software(struct set *set, const struct pfg_event *event, unsigned int id,
			struct pfg_slot *slot, struct pfg_error *error)
{
	if (!pfg_event_counters(set->pmu, event, error))
		return -EOPNOTSUPP;
	if (set->nr_software == PFM_NR_SOFTWARE_PMDS)
		return pfg_fail(error, ENOSPC, "%s: at most %d software events count together",
				event->name, PFM_NR_SOFTWARE_PMDS);
	*slot = (struct pfg_slot){ .set = id, .pmd = PFM_FIRST_SOFTWARE_PMD + set->nr_software++ };
	return 0;
}

/*
 * Fills set number id with the events whose slots name it.  With split, it also takes every event
 * without a set that fits.  Returns the number of events in it.
 */
static int fill_set(const struct request *request, unsigned int id, struct pfg_error *error)
{
	const struct pfg_event *const watchdog = watchdog_of(request->pmu);
	bool is_empty = true;
	struct set set;
	int result, placed = 0;

	set.pmu = request->pmu;
	set.used = 0;
	set.spare = __builtin_popcountll(set.pmu->pmds & GENERAL_PMDS);
	set.extras.count = 0;
	set.nr_software = 0;
	if (watchdog)
		add_event(&set, watchdog, NULL);
	for (size_t i = 0; i < request->count; i++) {
		if (request->slots[i].set != (request->split ? NO_SET : id) ||
		    (request->bundles && request->bundles[i] != i))
			continue;
		if (request->events[i].source == PFG_SOURCE_SOFTWARE) {
			result = add_software(&set, &request->events[i], id, &request->slots[i],
					      error);
			if (result)
				return result;
			continue;
		}
		/* One that does not fit waits for a set that it has to itself, and fails there. */
		if (request->split && !is_empty) {
			add_bundle(&set, request, i, NULL);
			continue;
		}
		result = add_bundle(&set, request, i, error);
		if (result)
			return result;
		is_empty = false;
	}
	for (uint64_t left = set.used; left; left &= left - 1) {
		const unsigned int pmd = __builtin_ctzll(left);

		if (set.event[pmd] == watchdog)
			continue;
		request->slots[set.event[pmd] - request->events] = (struct pfg_slot){ .set = id,
										      .pmd = pmd };
		placed++;
	}
	return placed + set.nr_software;
}

static int fill_sets(const struct request *request, struct pfg_error *error)
{
	size_t placed = 0;
	int nr_sets = 0;

	do {
		int result;

		if (nr_sets == MAX_SETS)
			return pfg_fail(error, ENOSPC, "the events need over %d sets", MAX_SETS);
		result = fill_set(request, nr_sets, error);
		if (result < 0)
			return result;
		if (!result && request->count)
			return pfg_fail(error, EINVAL, "set %d has no event", nr_sets);
		placed += result;
		nr_sets++;
	} while (placed < request->count);
	return nr_sets;
}

int pfg_assign_bundles(const struct pfg_pmu *pmu, const struct pfg_event *events,
		       const uint16_t *bundles, size_t count, struct pfg_slot *slots,
		       struct pfg_error *error)
{
	for (size_t i = 0; i < count; i++)
		slots[i].set = NO_SET;
	return fill_sets(&(struct request){ pmu, events, bundles, count, true, slots }, error);
}

int pfg_assign(const struct pfg_pmu *pmu, const struct pfg_event *events, size_t count,
	       unsigned int flags, struct pfg_slot *slots, struct pfg_error *error)
{
	if (flags == PFG_ASSIGN_SPLIT)
		return pfg_assign_bundles(pmu, events, NULL, count, slots, error);
	if (flags && flags != PFG_ASSIGN_GIVEN_SETS)
		return pfg_fail(error, EINVAL, "bad flags 0x%llx", (unsigned long long)flags);
	for (size_t i = 0; !flags && i < count; i++)
		slots[i].set = 0;
	return fill_sets(&(struct request){ pmu, events, NULL, count, false, slots }, error);
}

static uint64_t selector_value(uint64_t code, uint32_t levels)
{
	return code | CODE_ENABLE | CODE_INTERRUPT | (levels & PFG_USER ? CODE_USER : 0) |
	       (levels & PFG_KERNEL ? CODE_KERNEL : 0);
}

static uint64_t fixed_value(const struct pfg_event *event)
{
	return FIXED_INTERRUPT | (event->levels & PFG_USER ? FIXED_USER : 0) |
	       (event->levels & PFG_KERNEL ? FIXED_KERNEL : 0) |
	       (event->code & PFG_CODE_ANY_THREAD ? FIXED_ANY_THREAD : 0);
}

int pfg_set_pmcs(const struct pfg_pmu *pmu, const struct pfg_event *events,
		 const struct pfg_slot *slots, size_t count, unsigned int set,
		 struct pfarg_pmc pmcs[PFG_SET_PMCS])
{
	const uint64_t extra_pmcs = BIT(PMC_OFFCORE_0) | BIT(PMC_OFFCORE_1) | BIT(PMC_FRONTEND);
	uint64_t wanted = pmu->pmcs & (GENERAL_PMDS | BIT(PMC_FIXED_CONTROL) | extra_pmcs);
	uint64_t values[PMC_FRONTEND + 1] = { 0 };
	struct extras extras = { 0 };
	int nr_pmcs = 0;

	for (size_t i = 0; i < count; i++) {
		const unsigned int pmd = slots[i].pmd;
		uint64_t code = events[i].code;

		if (slots[i].set != set)
			continue;
		if (events[i].source != PFG_SOURCE_CORE)
			return -EOPNOTSUPP;
		/* In the same order as pfg_assign() took them, so with the same outcome. */
		if (pmd >= NR_PMDS ||
		    (events[i].extra && !take_extra(&extras, pmu, &events[i], &code)))
			return -EINVAL;
		if (pmd < FIRST_FIXED_PMD)
			values[pmd] = selector_value(code, events[i].levels);
		else
			values[PMC_FIXED_CONTROL] |= fixed_value(&events[i])
						     << 4 * (pmd - FIRST_FIXED_PMD);
	}
	for (unsigned int i = 0; i < extras.count; i++)
		values[extras.taken[i].pmc] = extras.taken[i].event->extra;
	for (; wanted; wanted &= wanted - 1) {
		const unsigned int pmc = __builtin_ctzll(wanted);

		pmcs[nr_pmcs++] = (struct pfarg_pmc){ .reg_num = pmc,
						      .reg_set = set,
						      .reg_value = values[pmc] };
	}
	return nr_pmcs;
}
