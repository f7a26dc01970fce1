// SPDX-License-Identifier: MIT
#include "measure/plan.h"

#include <errno.h>

static void encode(struct pfg_event *event, const struct event_request *request)
{
	struct pfg_error error;

	if (pfg_event_find(request->name ? request->name : "cycles", event, &error))
		die("%s", error.text);
	if (!(event->flags & PFG_EVENT_LEVELS_NAMED))
		event->levels = (request->levels & LEVEL_USER ? PFG_USER : 0) |
				(request->levels & LEVEL_KERNEL ? PFG_KERNEL : 0);
	if (request->threshold)
		event->code = (event->code & ~PFG_CODE_CMASK(0xff)) |
			      PFG_CODE_CMASK(request->threshold);
	if (request->invert)
		event->code |= PFG_CODE_INVERT;
	if (request->edge)
		event->code |= PFG_CODE_EDGE;
}

/* Scripts look for the name that they gave, or for the original default. */
static const char *label(const struct pfg_plan *plan, const struct event_request *request)
{
	const char *const cycles = plan->pmu->vendor == PFG_AMD ? "CPU_CLK_UNHALTED" :
								  "UNHALTED_CORE_CYCLES";

	return intern(request->name ? request->name : cycles);
}

static int assign(struct pfg_plan *plan, const struct options *options, bool inheriting,
		  struct pfg_error *error)
{
	/* A sampled event would miss its samples while it waited for its turn. */
	if (options->nr_sets > 1 || options->sampling || options->action == CHECK_EVENTS)
		return pfg_plan_assign(plan, PFG_GIVEN_SETS, error);
	/* Apart, they yield to a program that measures itself, and use what counters it leaves. */
	return pfg_plan_assign(plan, inheriting ? PFG_APART : PFG_PACKED, error);
}

void plan_make(struct pfg_plan *plan, const struct options *options, bool inheriting,
	       struct results *results)
{
	static const char *const level_names[] = { "", "u", "k", "uk" };
	struct pfg_error error;

	if (!pfg_pmu(&error) || pfg_plan_init(plan, options->nr_events, &error))
		die("%s", error.text);
	for (size_t i = 0; i < plan->count; i++) {
		encode(&plan->events[i], &options->events[i]);
		plan->slots[i].set = options->events[i].set;
	}
	if (assign(plan, options, inheriting, &error))
		die("%s%s", error.text,
		    error.code == ENOSPC ? "; a further -e makes another set" : "");

	for (size_t i = 0; i < plan->count; i++) {
		const struct event_request *const request = &options->events[i];
		const struct pfg_period period = {
			.events = request->short_period,
			.after_restart = request->long_period,
			.random_mask = request->random_mask,
			.notify = options->block,
			.with_counts = options->module != MODULE_HISTOGRAM,
		};

		pfg_plan_arm(plan, i, &period);
		*APPEND(results->events, results->nr_events) = (struct event){
			.name = label(plan, request),
			.levels = intern(level_names[plan->events[i].levels & 3]),
			.set = request->set,
			.period = request->short_period,
		};
		if (options->verbose)
			say("%s is %s, code %#jx, in PMD%u of set %u", results->events[i].name,
			    plan->events[i].name, (uintmax_t)plan->events[i].code,
			    plan->slots[i].pmd, plan->slots[i].set);
	}
	results->switch_ns = inheriting ? 0 : options->switch_ns;
}
