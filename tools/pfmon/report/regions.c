// SPDX-License-Identifier: MIT
#include "report/regions.h"

#include <math.h>
#include <string.h>

struct regions regions_of(const struct results *results, enum grouping by)
{
	struct regions regions = {};
	struct table index = {};

	for (size_t i = 0; i < results->nr_regions; i++) {
		const struct unit *const unit = results->regions[i];
		const uint32_t part = by == BY_THREAD ? i : by == BY_RANK ? unit->run : 0;
		struct slot *const slot = table_get(&index, (uintptr_t)unit->region, part);
		struct region *region;

		if (!regions.count || !slot->number) {
			*APPEND(regions.all, regions.count) = (struct region){
				.name = unit->region,
				.run = by == BY_THREAD || by == BY_RANK ? unit->run : NONE,
				.thread = by == BY_THREAD ? unit : NULL,
			};
			slot->number = regions.count;
		}
		region = &regions.all[slot->number - 1];
		*APPEND(region->threads, region->nr_threads) = unit;
		region->calls = add_counts(region->calls, unit->calls);
		region->total_ns = add_counts(region->total_ns, unit->region_ns);
		if (unit->region_ns > region->longest_ns)
			region->longest_ns = unit->region_ns;
	}
	table_free(&index);
	return regions;
}

void regions_free(struct regions *regions)
{
	for (size_t i = 0; i < regions->count; i++)
		free(regions->all[i].threads);
	free(regions->all);
}

static uint32_t place_of_run(struct results *view, struct table *places,
			     const struct results *results, uint32_t run)
{
	struct slot *const slot = table_get(places, run, 0);

	if (!slot->number) {
		*APPEND(view->runs, view->nr_runs) = results->runs[run];
		view->runs[view->nr_runs - 1].real_ns = 0;
		slot->number = view->nr_runs;
	}
	return slot->number - 1;
}

struct results region_open(const struct results *results, const struct region *region)
{
	struct results view = {
		.events = results->events,
		.nr_events = results->nr_events,
		.metrics = results->metrics,
		.nr_metrics = results->nr_metrics,
		.region = region,
	};
	struct table places = {};

	/* A repeat counts even if it never came to the region. */
	for (size_t i = 0; region->run == NONE && results->runs[0].repeat && i < results->nr_runs;
	     i++)
		place_of_run(&view, &places, results, i);
	for (size_t i = 0; i < region->nr_threads; i++) {
		const struct unit *const thread = region->threads[i];
		struct unit *const unit = results_add_unit(&view, UNIT_TASK);

		unit_name_as(unit, thread);
		unit->run = place_of_run(&view, &places, results, thread->run);
		unit->calls = thread->calls;
		unit->region_ns = thread->region_ns;
		memcpy(unit->counts, thread->counts, view.nr_events * sizeof(*unit->counts));
		view.runs[unit->run].real_ns = add_counts(view.runs[unit->run].real_ns,
							  thread->region_ns);
	}
	table_free(&places);
	return view;
}

struct region_series series_of_region(const struct results *view)
{
	const size_t trials = results_trials(view);
	struct {
		double threads, calls, longest;
	} *const sums = allocate(trials, sizeof(*sums));
	struct region_series series = {};

	for (size_t i = 0; i < view->nr_units; i++) {
		const struct unit *const unit = view->units[i];
		const size_t trial = results_trial_of(view, trials, unit->run);

		sums[trial].threads++;
		sums[trial].calls += (double)unit->calls;
		sums[trial].longest = fmax(sums[trial].longest, (double)unit->region_ns / NS_PER_S);
		series.is_short |= time_is_short(unit->counts);
	}
	for (size_t i = 0; i < trials; i++) {
		series_add(&series.threads, sums[i].threads);
		series_add(&series.calls, sums[i].calls);
		series_add(&series.longest, sums[i].longest);
	}
	free(sums);
	return series;
}

void region_close(struct results *view)
{
	view->events = NULL;
	view->metrics = NULL;
	results_free(view);
}
