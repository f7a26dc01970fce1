// SPDX-License-Identifier: MIT
#include "report/regions.h"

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

		if (!slot->number) {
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

struct results region_open(const struct results *results, const struct region *region)
{
	const bool one_run = region->run != NONE;
	struct results view = {
		.events = results->events,
		.nr_events = results->nr_events,
		.metrics = results->metrics,
		.nr_metrics = results->nr_metrics,
		.nr_runs = one_run ? 1 : results->nr_runs,
		.region = region,
	};

	view.runs = allocate(view.nr_runs, sizeof(*view.runs));
	for (size_t i = 0; i < view.nr_runs; i++) {
		view.runs[i] = results->runs[one_run ? region->run : i];
		view.runs[i].real_ns = 0;
	}
	for (size_t i = 0; i < region->nr_threads; i++) {
		const struct unit *const thread = region->threads[i];
		struct unit *const unit = results_add_unit(&view, UNIT_TASK);

		unit_name_as(unit, thread);
		unit->run = one_run ? 0 : thread->run;
		memcpy(unit->counts, thread->counts, view.nr_events * sizeof(*unit->counts));
		view.runs[unit->run].real_ns = add_counts(view.runs[unit->run].real_ns,
							  thread->region_ns);
	}
	return view;
}

void region_close(struct results *view)
{
	view->events = NULL;
	view->metrics = NULL;
	results_free(view);
}
