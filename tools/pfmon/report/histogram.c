// SPDX-License-Identifier: MIT
#include <string.h>

#include "report/summary.h"

static int compare_names(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *const a = left, *const b = right;
	int order = ORDER(b->weight, a->weight);

	if (!order)
		order = compare_names(a->location.module, b->location.module);
	if (!order)
		order = compare_names(a->location.symbol, b->location.symbol);
	return order ? order : ORDER(a->location.address, b->location.address);
}

static struct row *find_row(struct histogram *histogram, struct slot *slot, size_t nr_events)
{
	if (!slot->number) {
		APPEND(histogram->rows, histogram->nr_rows)->samples = allocate(nr_events,
										sizeof(uint64_t));
		slot->number = histogram->nr_rows;
	}
	return &histogram->rows[slot->number - 1];
}

/* Numbers the keys from 1, so that a number can stand for one in a longer key. */
static uint32_t number_of(struct table *numbers, const void *key, uint32_t subkey)
{
	struct slot *const slot = table_get(numbers, (uintptr_t)key, subkey);

	if (!slot->number)
		slot->number = numbers->count;
	return slot->number;
}

/* Static functions may share a name, so the start counts too.  Unnamed code goes by module. */
static struct slot *function_slot(struct table *functions, struct table *names,
				  const struct location *location)
{
	const uint32_t module = number_of(names, location->module, 0);
	const bool placed = location->symbol && location->file_address;

	return table_get(functions, placed ? location->file_address - location->symbol_offset : 0,
			 number_of(names, location->symbol, module));
}

static void merge_functions(struct histogram *histogram, size_t nr_events)
{
	struct histogram merged = { .totals = histogram->totals };
	struct table functions = {}, names = {};

	for (size_t i = 0; i < histogram->nr_rows; i++) {
		const struct row *const from = &histogram->rows[i];
		struct row *const to = find_row(&merged,
						function_slot(&functions, &names, &from->location),
						nr_events);
		uint64_t samples = 0;

		for (size_t event = 0; event < nr_events; event++) {
			to->samples[event] = add_counts(to->samples[event], from->samples[event]);
			samples = add_counts(samples, from->samples[event]);
		}
		to->weight = add_counts(to->weight, from->weight);
		if (samples > to->hottest) {
			to->hottest = samples;
			to->location = from->location;
			to->location.address -= to->location.symbol_offset;
			to->location.symbol_offset = to->location.file_address = 0;
		}
		free(from->samples);
	}
	free(histogram->rows);
	table_free(&functions);
	table_free(&names);
	*histogram = merged;
}

void histogram_build(struct histogram *histogram, const struct results *results,
		     const struct table *profile, bool by_function)
{
	struct table index = {};
	size_t first = 0;

	while (first < results->nr_events && !results->events[first].period)
		first++;
	*histogram = (struct histogram){ .totals = allocate(results->nr_events, sizeof(uint64_t)) };
	table_for_each(slot, profile) {
		const uint32_t location = results->stacks[slot->key].location, event = slot->subkey;
		struct row *const row = find_row(histogram, table_get(&index, location, 0),
						 results->nr_events);

		row->location = results->locations[location];
		row->samples[event] = add_counts(row->samples[event], slot->number);
		if (event == first)
			row->weight = row->samples[event];
		histogram->totals[event] = add_counts(histogram->totals[event], slot->number);
	}
	table_free(&index);
	sort(histogram->rows, histogram->nr_rows, sizeof(struct row), compare_rows);
	if (by_function) {
		merge_functions(histogram, results->nr_events);
		sort(histogram->rows, histogram->nr_rows, sizeof(struct row), compare_rows);
	}
}

size_t histogram_shown(const struct histogram *histogram, uint64_t top, double cumulative_limit)
{
	uint64_t total = 0, so_far = 0;
	size_t shown = 0;

	for (size_t i = 0; i < histogram->nr_rows; i++)
		total = add_counts(total, histogram->rows[i].weight);
	while (shown < histogram->nr_rows && (!top || shown < top) &&
	       (cumulative_limit >= 100 || percent(so_far, total) < cumulative_limit))
		so_far = add_counts(so_far, histogram->rows[shown++].weight);
	return shown;
}

void histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; i < histogram->nr_rows; i++)
		free(histogram->rows[i].samples);
	free(histogram->rows);
	free(histogram->totals);
}
