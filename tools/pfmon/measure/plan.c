// SPDX-License-Identifier: MIT
#include "measure/plan.h"

#include <errno.h>

#include "measure/rate.h"

/* NULL for cycles, unless there is no PMU to count them or the period is a time. */
static const char *default_clock(const struct pfg_pmu *pmu, const struct options *options)
{
	if (!pfg_why_no_counters(pmu) && !options->events[0].period_is_time)
		return NULL;
	return options->system_wide ? "cpu-clock" : "task-clock";
}

static void encode(struct pfg_event *event, const struct event_request *request, const char *name)
{
	struct pfg_error error;

	if (pfg_event_find(name ? name : "cycles", event, &error))
		die("%s", error.text);
	if (request->period_is_time && !pfg_event_is_clock(event))
		die("%s does not count time, so its period is a number; only task-clock and cpu-clock take a time",
		    name);
	if (pfg_event_is_software(event) &&
	    (request->threshold || request->invert || request->edge))
		die("%s is a software event, and has no threshold, invert or edge bit", name);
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
static const char *label(const struct pfg_plan *plan, const char *name)
{
	const char *const cycles = plan->pmu->vendor == PFG_AMD ? "CPU_CLK_UNHALTED" :
								  "UNHALTED_CORE_CYCLES";

	return intern(name ? name : cycles);
}

static int assign(struct pfg_plan *plan, const struct options *options, struct pfg_error *error)
{
	/* A sampled event would miss its samples while it waited for its turn. */
	if (options->nr_sets > 1 || options->sampling || options->action == CHECK_EVENTS)
		return pfg_plan_assign(plan, PFG_GIVEN_SETS, error);
	/* Apart, they yield to a program that measures itself, and use what counters it leaves. */
	return pfg_plan_assign(plan, options_stop_the_program(options) ? PFG_PACKED : PFG_APART,
			       error);
}

void plan_make(struct pfg_plan *plan, const struct options *options, struct results *results)
{
	static const char *const level_names[] = { "", "u", "k", "uk" };
	struct pfg_error error;
	const struct pfg_pmu *const pmu = pfg_pmu(&error);
	const char *clock;

	if (!pmu || pfg_plan_init(plan, options->nr_events, &error))
		die("%s", error.text);
	clock = options->events[0].name ? NULL : default_clock(pmu, options);
	if (clock && pfg_why_no_counters(pmu))
		results_remark(results, "this measures time, in ns of %s, and not cycles: %s",
			       clock, pfg_why_no_counters(pmu));
	for (size_t i = 0; i < plan->count; i++) {
		encode(&plan->events[i], &options->events[i],
		       clock ? clock : options->events[i].name);
		plan->slots[i].set = options->events[i].set;
		pfg_plan_join(plan, options->events[i].group, i);
	}
	if (assign(plan, options, &error))
		die("%s%s", error.text,
		    error.code == ENOSPC ? "; a further -e makes another set" : "");

	for (size_t i = 0; i < plan->count; i++) {
		const struct event_request *const request = &options->events[i];
		struct pfg_period period = {
			.events = request->short_period,
			.after_restart = request->long_period,
			.random_mask = request->random_mask,
			.notify = options->block,
			.with_counts = options->module != MODULE_HISTOGRAM,
		};

		*APPEND(results->events, results->nr_events) = (struct event){
			.name = label(plan, clock ? clock : request->name),
			.levels = intern(level_names[plan->events[i].levels & 3]),
			.set = request->set,
			.period = request->short_period,
		};
		if (options->choose_periods)
			rate_choose(&plan->events[i], options, results, &period,
				    &results->events[i]);
		pfg_plan_arm(plan, i, &period);
		if (options->verbose)
			say("%s is %s, code %#jx, in PMD%u of set %u", results->events[i].name,
			    plan->events[i].name, (uintmax_t)plan->events[i].code,
			    plan->slots[i].pmd, plan->slots[i].set);
	}
	/* The sets of a rotating context get their turns from the timer tick. */
	if (options_stop_the_program(options) || options_time_the_sets(options))
		results->switch_ns = options->switch_ns;
	else if (options->switch_ns)
		results_remark(results,
			       "--switch-timeout had no effect: it needs two or more -e lists");
}
