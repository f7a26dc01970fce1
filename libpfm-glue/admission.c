// SPDX-License-Identifier: MIT
#include "admission.h"

#include "counters.h"
#include "frame.h"

/* The hardware events that must be on the counters all the time. */
struct demand {
	struct pfg_pmu pmu;
	size_t count; /* can exceed the array, and then they do not fit */
	struct pfg_event events[NR_PMDS];
};

/* The running contexts that the kernel cannot speak for. */
struct company {
	bool has_held;
	bool has_rotating; /* it makes do with the counters that are left */
	struct pfg_context *in_turns;
	struct pfg_listener *entered; /* its listener */
};

static void add_event(struct demand *demand, const struct pfg_event *event)
{
	if (!pfg_event_is_software(event) && demand->count++ < NR_PMDS)
		demand->events[demand->count - 1] = *event;
}

static void add_plan(struct demand *demand, const struct pfg_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		add_event(demand, &plan->events[i]);
}

static bool needs_counters(const struct pfg_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		if (!pfg_event_is_software(&plan->events[i]))
			return true;
	}
	return false;
}

static bool fits(const struct demand *demand)
{
	struct pfg_slot slots[NR_PMDS];

	return demand->count <= NR_PMDS &&
	       pfg_assign(&demand->pmu, demand->events, demand->count, 0, slots, NULL) > 0;
}

/* Whether each of the plan's sets fits beside the demand; or with apart, each of its bundles. */
static bool each_fits(struct demand *demand, const struct pfg_plan *plan, bool apart)
{
	const size_t others = demand->count, parts = apart ? plan->count : plan->nr_sets;
	bool all_fit = true;

	for (size_t part = 0; others && all_fit && part < parts; part++) {
		for (size_t i = 0; i < plan->count; i++) {
			if ((apart ? plan->bundles[i] : plan->slots[i].set) == part)
				add_event(demand, &plan->events[i]);
		}
		all_fit = fits(demand);
		demand->count = others;
	}
	return all_fit;
}

/* Of those that take turns only one can be running, since a second is never admitted. */
static struct company survey(const struct pfg_context *newcomer, struct demand *demand)
{
	struct company company = { 0 };

	pfg_roster.vets_starts = false;
	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		if (context->plan->nr_sets > 1 || pfg_context_is_held(context))
			pfg_roster.vets_starts = true;
		if (context != newcomer && context->is_started &&
		    !pfg_context_has_lost_counters(context)) {
			company.has_held |= pfg_context_is_held(context);
			if (context->flags & PFM_FL_ROTATE) {
				company.has_rotating |= needs_counters(context->plan);
			} else if (!pfg_context_takes_turns(context)) {
				add_plan(demand, context->plan);
			} else if (!company.in_turns) {
				company.in_turns = context;
				company.entered = listener;
				continue;
			}
		}
		pfg_roster_leave(listener);
	}
	return company;
}

static bool has_room(const struct pfg_context *newcomer, const struct company *company,
		     struct demand *demand, struct pfg_context **crowded)
{
	const struct pfg_plan *const plan = newcomer->plan;
	const struct pfg_plan *const turns = company->in_turns ? company->in_turns->plan : NULL;

	demand->pmu = *plan->pmu;
	demand->pmu.watchdog = turns ? turns->watchdog : plan->watchdog;
	/* Full turns would leave it none. */
	if (company->has_rotating && plan->layout == PFG_PACKED && plan->nr_sets > 1 && !turns)
		return false;
	if (!turns)
		return (!company->has_held && plan->nr_sets == 1) || each_fits(demand, plan, false);
	if (plan->nr_sets == 1) {
		add_plan(demand, plan);
		if (each_fits(demand, turns, false))
			return true;
	}
	if (crowded && each_fits(demand, turns, true))
		*crowded = company->in_turns;
	return false;
}

int pfg_admit(const struct pfg_context *newcomer, struct pfg_context **crowded,
	      struct pfg_error *error)
{
	struct company company;
	struct demand demand;
	uint64_t mask;
	bool is_admitted;

	if (crowded)
		*crowded = NULL;
	if (newcomer->is_started || !needs_counters(newcomer->plan) ||
	    (pfg_roster.length == 1 && pfg_roster.entries[0] == newcomer->listener))
		return 0;

	mask = pfg_signals_block();
	demand.count = 0;
	company = survey(newcomer, &demand);
	is_admitted = has_room(newcomer, &company, &demand, crowded);
	if (company.in_turns)
		pfg_roster_leave(company.entered);
	pfg_signals_restore(mask);

	/* What perf rotates takes counters from nobody. */
	if (is_admitted || newcomer->flags & PFM_FL_ROTATE)
		return 0;
	return pfg_fail(error, EBUSY, "cannot start: the counters are needed %s",
			company.in_turns ? "for the turns of this thread's multiplexed events" :
					   "by this thread's other events");
}
