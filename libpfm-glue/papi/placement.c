// SPDX-License-Identifier: MIT
/*
 * From an event set's native events to its plan.
 *
 * Multiplexed events are estimates, each from its own share of the time.  A sum of them is a fair
 * estimate too, but a difference or ratio can come out anywhere, even below 0.  So the terms of
 * such a derived event are bundled into one set.  A native event can be in only one set, so a
 * second derived event that needs it gets a copy, at a position beyond those that PAPI knows.
 */
#include <errno.h>
#include <string.h>

#include "component.h"

struct bundling {
	int count;
	struct {
		uint16_t native; /* the position of the original */
		uint16_t bundle;
		bool is_bundled;
		struct term_copy copy;
	} at[MAX_POSITIONS];
};

void placement_free(struct eventset *set)
{
	pfg_plan_free(&set->plan);
	free(set->counters);
	set->counters = NULL;
}

static int allocate(struct eventset *set, int count, struct pfg_error *error)
{
	placement_free(set);
	/* One block holds all the arrays, most strictly aligned first. */
	set->counters = calloc(count, sizeof(*set->counters) + sizeof(*set->readings) +
					      sizeof(*set->values) + sizeof(*set->copies));
	if (!set->counters) {
		*error = (struct pfg_error){ ENOMEM, "no memory for the events" };
		return -ENOMEM;
	}
	set->readings = (struct pfg_value *)(set->counters + count);
	set->values = (long long *)(set->readings + count);
	set->copies = (struct term_copy *)(set->values + count);
	return pfg_plan_init(&set->plan, count, error);
}

static int assign(struct eventset *set, enum pfg_layout layout, struct pfg_error *error)
{
	const int result = pfg_plan_assign(&set->plan, layout, error);

	for (size_t i = 0; !result && i < set->plan.count; i++)
		set->counters[i].pmd = set->plan.slots[i].pmd;
	return result;
}

/* Plans the native events alone, which shows whether they can be counted.  Returns PAPI's code. */
int placement_check(struct eventset *set)
{
	struct pfg_error error;

	if (allocate(set, set->nr_natives, &error))
		return report_error(&error);
	for (int i = 0; i < set->nr_natives; i++) {
		const int result = natives_encode(set->natives[i], &set->plan.events[i]);

		if (result)
			return result;
	}
	if (assign(set, set->multiplexed ? PFG_PACKED : PFG_ONE_SET, &error))
		return report_error(&error);
	return PAPI_OK;
}

static bool is_sum(const EventInfo_t *event)
{
	if (event->derived == DERIVED_POSTFIX || event->derived == DERIVED_INFIX)
		return !strpbrk(event->ops, "-/");
	return event->derived == NOT_DERIVED || event->derived == DERIVED_ADD ||
	       event->derived == DERIVED_CMPD;
}

/* Software events count all the time, and so need no bundle.  Returns the number of the others. */
static int hardware_terms(const struct eventset *set, const EventInfo_t *event, int *places)
{
	int count = 0;

	for (int i = 0; i < PAPI_EVENTS_IN_DERIVED_EVENT && event->pos[i] != PAPI_NULL; i++)
		if (!pfg_event_is_software(&set->plan.events[event->pos[i]]))
			places[count++] = i;
	return count;
}

static bool fit_one_set(const struct eventset *set, const int *terms, int count)
{
	struct pfg_event events[PAPI_EVENTS_IN_DERIVED_EVENT];
	struct pfg_slot slots[PAPI_EVENTS_IN_DERIVED_EVENT];

	for (int i = 0; i < count; i++)
		events[i] = set->plan.events[terms[i]];
	return pfg_assign(perfmon_pmu, events, count, 0, slots, NULL) > 0;
}

static bool are_together(const struct bundling *bundling, const int *terms, int count)
{
	for (int i = 1; i < count; i++)
		if (bundling->at[terms[i]].bundle != bundling->at[terms[0]].bundle)
			return false;
	return true;
}

static void bundle_terms(struct bundling *bundling, int event, const int *terms, const int *places,
			 int count)
{
	int positions[PAPI_EVENTS_IN_DERIVED_EVENT], first = MAX_POSITIONS;

	for (int i = 0; i < count; i++) {
		const int position = bundling->at[terms[i]].is_bundled ? bundling->count++ :
									 terms[i];

		bundling->at[position].native = terms[i];
		bundling->at[position].is_bundled = true;
		bundling->at[position].copy = (struct term_copy){ event, places[i] };
		positions[i] = position;
		first = position < first ? position : first;
	}
	for (int i = 0; i < count; i++)
		bundling->at[positions[i]].bundle = first;
}

static void find_bundles(const struct eventset *set, struct bundling *bundling)
{
	*bundling = (struct bundling){ .count = set->nr_natives };
	for (int i = 0; i < set->nr_natives; i++)
		bundling->at[i].native = bundling->at[i].bundle = i;

	for (int i = 0; i < set->info->NumberOfEvents; i++) {
		const EventInfo_t *const event = &set->info->EventInfoArray[i];
		int places[PAPI_EVENTS_IN_DERIVED_EVENT], terms[PAPI_EVENTS_IN_DERIVED_EVENT];
		const int count = hardware_terms(set, event, places);

		for (int k = 0; k < count; k++)
			terms[k] = event->pos[places[k]];
		if (!is_sum(event) && !are_together(bundling, terms, count) &&
		    bundling->count + count <= MAX_POSITIONS && fit_one_set(set, terms, count))
			bundle_terms(bundling, i, terms, places, count);
	}
}

static int plan_bundles(struct eventset *set, enum pfg_layout layout, struct pfg_error *error)
{
	struct eventset bundled = { 0 };
	struct bundling bundling;
	int result;

	find_bundles(set, &bundling);
	result = allocate(&bundled, bundling.count, error);
	if (result) {
		placement_free(&bundled);
		return result;
	}
	for (int i = 0; i < bundling.count; i++) {
		bundled.plan.events[i] = set->plan.events[bundling.at[i].native];
		bundled.plan.bundles[i] = bundling.at[i].bundle;
		bundled.copies[i] = bundling.at[i].copy;
	}
	placement_free(set);
	set->plan = bundled.plan;
	set->counters = bundled.counters;
	set->readings = bundled.readings;
	set->values = bundled.values;
	set->copies = bundled.copies;
	return assign(set, layout, error);
}

static void join_bundles(struct pfg_plan *plan, uint16_t one, uint16_t other)
{
	const uint16_t first = one < other ? one : other;

	for (size_t i = 0; i < plan->count; i++)
		if (plan->bundles[i] == one || plan->bundles[i] == other)
			plan->bundles[i] = first;
}

/* For events that fit together.  Bundles are joined, since a copy would take one more counter. */
static int plan_to_yield(struct eventset *set, struct pfg_error *error)
{
	for (int i = 0; i < set->info->NumberOfEvents; i++) {
		const EventInfo_t *const event = &set->info->EventInfoArray[i];
		int places[PAPI_EVENTS_IN_DERIVED_EVENT];
		const int count = is_sum(event) ? 0 : hardware_terms(set, event, places);

		for (int k = 1; k < count; k++)
			join_bundles(&set->plan, set->plan.bundles[event->pos[places[0]]],
				     set->plan.bundles[event->pos[places[k]]]);
	}
	return assign(set, PFG_APART, error);
}

/* Turns need a single thread, and do not yield. */
static bool wants_sets_apart(const struct eventset *set, const struct options *options)
{
	return options->inherit ||
	       (pfg_is_observer(options->whole_cpu, thread_of(options)) && !set->has_own_slice);
}

static int plan_anew(struct eventset *set, const struct options *options, struct pfg_error *error)
{
	const bool apart = set->multiplexed && wants_sets_apart(set, options);
	int result;

	/* Back to the native events alone, here and in PAPI's terms. */
	_papi_hwi_map_events_to_native(set->info);
	set->plan.count = set->nr_natives;
	for (int i = 0; i < set->nr_natives; i++)
		set->plan.bundles[i] = i;

	if (set->multiplexed && set->has_rival)
		return plan_bundles(set, PFG_APART, error);
	result = assign(set, set->multiplexed ? PFG_PACKED : PFG_ONE_SET, error);
	if (result)
		return result;
	if (set->plan.nr_sets > 1)
		return plan_bundles(set, apart ? PFG_APART : PFG_PACKED, error);
	if (apart || pfg_is_observer(options->whole_cpu, thread_of(options)))
		return plan_to_yield(set, error);
	return 0;
}

/* Makes the plan for a context that is about to be opened, with no event sampled. */
int placement_finish(struct eventset *set, const struct options *options, struct pfg_error *error)
{
	const bool is_planned = set->plan.layout == PFG_ONE_SET && !set->multiplexed &&
				!pfg_is_observer(options->whole_cpu, thread_of(options));
	const int result = is_planned ? 0 : plan_anew(set, options, error);

	for (size_t i = 0; !result && i < set->plan.count; i++) {
		struct pfg_event *const event = &set->plan.events[i];

		if (!(event->flags & PFG_EVENT_LEVELS_NAMED))
			event->levels = (options->domain & PAPI_DOM_USER ? PFG_USER : 0) |
					(options->domain & PAPI_DOM_KERNEL ? PFG_KERNEL : 0);
		pfg_plan_arm(&set->plan, i, &(struct pfg_period){ 0 });
	}
	return result;
}

/* At each start, since PAPI points the terms at the originals again whenever it likes. */
void placement_use_copies(const struct eventset *set)
{
	for (size_t i = set->nr_natives; i < set->plan.count; i++)
		set->info->EventInfoArray[set->copies[i].event].pos[set->copies[i].term] = (int)i;
}
