// SPDX-License-Identifier: MIT
#include "report/diff.h"

#include <math.h>
#include <string.h>

#include "report/hotspots.h"
#include "report/metric_sums.h"
#include "report/regions.h"
#include "report/report.h"

/* Unless the user has set a limit, a function needs this share on one side. */
#define LEAST_PERCENT 0.5

struct change {
	struct share function; /* for its name */
	struct tally tallies[NR_SIDES];
	double *by_trial[NR_SIDES]; /* events */
	struct estimate events[NR_SIDES];
};

struct changes {
	struct change *list;
	size_t count;
	struct table index;
	uint64_t samples[NR_SIDES];
};

/* The event of @other that is @event of @results, or NONE. */
static uint32_t counterpart(const struct results *results, uint32_t event,
			    const struct results *other)
{
	const struct event *const wanted = &results->events[event];

	for (uint32_t i = 0; i < other->nr_events; i++)
		if (!strcasecmp(other->events[i].name, wanted->name) &&
		    other->events[i].levels == wanted->levels)
			return i;
	return NONE;
}

static void put_change(FILE *file, const struct estimate values[NR_SIDES], int decimals,
		       const char *name)
{
	static const char *const verdicts[] = { [NOISE_UNKNOWN] = "?", [WITHIN_NOISE] = "noise" };
	const double before = values[BEFORE].mean, after = values[AFTER].mean;
	const enum verdict verdict = judge_change(values[BEFORE], values[AFTER]);

	fprintf(file, "%16.*f %16.*f ", decimals, before, decimals, after);
	if (before || !after)
		fprintf(file, "%+8.2f%%", before ? 100 * (after - before) / fabs(before) : 0);
	else
		fprintf(file, "%9s", "new");
	fprintf(file, "  %-7s  %s\n",
		verdict != BEYOND_NOISE ? verdicts[verdict] :
		after > before		? "more" :
					  "less",
		name);
}

static void put_columns(FILE *file, const char *what)
{
	fprintf(file, "#%15s %16s %9s  %-7s  %s\n", "before", "after", "change", "verdict", what);
}

static bool is_whole(const struct count *count)
{
	return !count_never_ran(count) && count->state != PFG_SHORT;
}

/* False if the count is no measurement. */
static bool estimate_count(const struct results *results, uint32_t event, struct estimate *estimate)
{
	struct count *const counts = results_counts_by_run(results, event);
	const struct series series = series_of_counts(results, event);
	bool whole = true;

	for (size_t run = 0; run < results->nr_runs; run++)
		whole &= is_whole(&counts[run]);
	free(counts);
	*estimate = estimate_of(&series);
	return whole;
}

/* False if it has no such event, or the value is no measurement. */
static bool estimate_amount(const struct results *results, const char *name,
			    struct estimate *estimate)
{
	struct readings distinct;
	struct reading *total;
	struct series series;
	size_t event = 0;
	bool whole;

	while (event < results->nr_socket_events &&
	       strcasecmp(results->socket_events[event].name, name) != 0)
		event++;
	if (event == results->nr_socket_events)
		return false;
	distinct = readings_distinct(results);
	total = readings_total(results, &distinct);
	series = series_of_sockets(results, event);
	*estimate = estimate_of(&series);
	whole = is_whole(&total->amounts[event].count);
	free(total);
	readings_free(&distinct);
	return whole;
}

static void put_amounts(FILE *file, const struct results sides[NR_SIDES])
{
	for (size_t i = 0; i < sides[AFTER].nr_socket_events; i++) {
		const struct socket_event *const event = &sides[AFTER].socket_events[i];
		struct estimate values[NR_SIDES];

		if (estimate_amount(&sides[BEFORE], event->name, &values[BEFORE]) &&
		    estimate_amount(&sides[AFTER], event->name, &values[AFTER]))
			put_change(file, values, event->scale == 1 ? 0 : 6, event->name);
		else
			fprintf(file, "# %s is not compared, as it is missing or short\n",
				event->name);
	}
}

static bool is_comparable(const struct metric_sum *sum)
{
	return sum->series.count && sum->value.state != PFG_SHORT;
}

/* Those of its first event that has any. */
static const char *levels_of(const struct results *results, const struct metric *metric)
{
	for (size_t i = 0; metric->formula && i < metric->formula->nr_operands; i++)
		if (!metric->operands[i].of_socket)
			return results->events[metric->operands[i].event].levels;
	return NULL;
}

/* By name and unit alone, so that two kinds of CPU can be compared. */
static size_t find_metric(const struct results *results, const struct metric *wanted)
{
	size_t found = results->nr_metrics;

	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct metric *const metric = &results->metrics[i];

		if (metric->name == wanted->name && metric->unit == wanted->unit &&
		    (found == results->nr_metrics || metric->group == wanted->group))
			found = i;
	}
	return found;
}

static void put_metrics(FILE *file, const struct results sides[NR_SIDES])
{
	struct metric_sum *const before = metric_sums_of(&sides[BEFORE]);
	struct metric_sum *const after = metric_sums_of(&sides[AFTER]);

	put_columns(file, "metric");
	for (size_t i = 0; i < sides[AFTER].nr_metrics; i++) {
		const char *const label = metric_label(&sides[AFTER].metrics[i]);
		const size_t earlier = find_metric(&sides[BEFORE], &sides[AFTER].metrics[i]);

		if (earlier == sides[BEFORE].nr_metrics)
			fprintf(file, "# %s was not measured before\n", label);
		else if (is_comparable(&before[earlier]) && is_comparable(&after[i]) &&
			 levels_of(&sides[BEFORE], &sides[BEFORE].metrics[earlier]) !=
				 levels_of(&sides[AFTER], &sides[AFTER].metrics[i]))
			fprintf(file, "# %s was not measured before, at these levels\n", label);
		else if (is_comparable(&before[earlier]) && is_comparable(&after[i]))
			put_change(file,
				   (struct estimate[]){ estimate_of(&before[earlier].series),
							estimate_of(&after[i].series) },
				   metric_decimals(after[i].series.mean), label);
		else
			fprintf(file, "# %s is not compared, as it is short or has no value\n",
				label);
	}
	for (size_t i = 0; i < sides[BEFORE].nr_metrics; i++)
		if (find_metric(&sides[AFTER], &sides[BEFORE].metrics[i]) ==
		    sides[AFTER].nr_metrics)
			fprintf(file, "# %s was not measured after\n",
				metric_label(&sides[BEFORE].metrics[i]));
	free(before);
	free(after);
}

static void put_series(FILE *file, struct series before, struct series after, int decimals,
		       const char *name)
{
	put_change(file, (struct estimate[]){ estimate_of(&before), estimate_of(&after) }, decimals,
		   name);
}

static void put_region_times(FILE *file, const struct results sides[NR_SIDES])
{
	const struct region_series before = series_of_region(&sides[BEFORE]);
	const struct region_series after = series_of_region(&sides[AFTER]);

	if (before.is_short || after.is_short) {
		fputs("# its time is not compared, as calls are missing\n", file);
		return;
	}
	put_series(file, before.calls, after.calls, 0, "calls");
	if (before.threads.most <= 1 && after.threads.most <= 1) {
		put_series(file, before.longest, after.longest, 6, "seconds");
		return;
	}
	put_series(file, before.threads, after.threads, 0, "threads");
	put_series(file, before.longest, after.longest, 6, "seconds in the slowest thread");
	put_series(file, series_of_times(&sides[BEFORE]), series_of_times(&sides[AFTER]), 6,
		   "seconds in all threads, which the metrics go by");
}

static void put_counts(FILE *file, const struct results sides[NR_SIDES])
{
	struct estimate values[NR_SIDES];

	put_columns(file, "count");
	if (sides[AFTER].region)
		put_region_times(file, sides);
	else
		put_series(file, series_of_times(&sides[BEFORE]), series_of_times(&sides[AFTER]), 6,
			   "seconds");
	for (uint32_t event = 0; event < sides[AFTER].nr_events; event++) {
		const uint32_t earlier = counterpart(&sides[AFTER], event, &sides[BEFORE]);
		const char *const name = sides[AFTER].events[event].name;

		if (earlier == NONE)
			fprintf(file, "# %s was not measured before, at these levels\n", name);
		else if (estimate_count(&sides[BEFORE], earlier, &values[BEFORE]) &&
			 estimate_count(&sides[AFTER], event, &values[AFTER]))
			put_change(file, values, 0, name);
		else
			fprintf(file, "# %s is not compared, as it is short or never ran\n", name);
	}
	for (uint32_t event = 0; event < sides[BEFORE].nr_events; event++)
		if (counterpart(&sides[BEFORE], event, &sides[AFTER]) == NONE)
			fprintf(file, "# %s was not measured after, at these levels\n",
				sides[BEFORE].events[event].name);
	put_amounts(file, sides);
	if (sides[BEFORE].nr_metrics || sides[AFTER].nr_metrics)
		put_metrics(file, sides);
}

static void put_region(FILE *file, const struct results sides[NR_SIDES],
		       const struct region *before, const struct region *after)
{
	struct results views[NR_SIDES] = { region_open(&sides[BEFORE], before),
					   region_open(&sides[AFTER], after) };

	fprintf(file, "#\n# region %s\n", after->name);
	put_counts(file, views);
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		region_close(&views[side]);
}

static void put_regions(FILE *file, const struct results sides[NR_SIDES])
{
	struct regions before = regions_of(&sides[BEFORE], BY_ADDRESS);
	struct regions after = regions_of(&sides[AFTER], BY_ADDRESS);
	struct table unmatched = {};

	for (size_t i = 0; i < before.count; i++)
		table_get(&unmatched, (uintptr_t)before.all[i].name, 0)->pointer = &before.all[i];
	for (const struct region *region = after.all; region < after.all + after.count; region++) {
		const struct slot *const slot = table_find(&unmatched, (uintptr_t)region->name, 0);

		if (slot)
			put_region(file, sides, slot->pointer, region);
		else
			fprintf(file, "# region %s was not there before\n", region->name);
		table_remove(&unmatched, (uintptr_t)region->name, 0);
	}
	for (size_t i = 0; i < before.count; i++)
		if (table_find(&unmatched, (uintptr_t)before.all[i].name, 0))
			fprintf(file, "# region %s was not there after\n", before.all[i].name);
	table_free(&unmatched);
	regions_free(&before);
	regions_free(&after);
}

/* By name alone, as the two may be builds with other paths, and may inline other functions. */
static struct change *change_of(struct changes *changes, const struct results *results,
				uint32_t stack)
{
	const struct location *const location =
		&results->locations[results->stacks[stack].location];
	const char *const name = location->inlined ?
					 results->inlinings[location->inlined - 1].function :
					 location_name(location);
	struct slot *const slot = table_get(&changes->index, (uintptr_t)name, 0);

	if (!slot->number) {
		APPEND(changes->list, changes->count)->function.name = name;
		slot->number = changes->count;
	}
	return &changes->list[slot->number - 1];
}

static void add_side(struct changes *changes, const struct results *results, uint32_t event,
		     enum side side)
{
	const size_t trials = results_trials(results);

	for (size_t i = 0; i < results->nr_units; i++) {
		const uint32_t run = results->units[i]->run;
		const size_t trial = results_trial_of(results, trials, run);
		const double period = results_period(results, run, event);
		struct table scratch;
		const struct table *const profile = unit_profile(results->units[i], &scratch);

		table_for_each(slot, profile) {
			const struct tally tally = { slot->number, slot->number * period };
			struct change *change;

			if (slot->subkey != event)
				continue;
			change = change_of(changes, results, slot->key);
			if (!change->by_trial[side])
				change->by_trial[side] = allocate(trials, sizeof(double));
			change->by_trial[side][trial] += tally.events;
			tally_add(&change->tallies[side], tally);
			changes->samples[side] = add_counts(changes->samples[side], slot->number);
		}
		table_free(&scratch);
	}
}

/* Repeats may show more noise than sampling alone explains. */
static void estimate_events(struct change *change, const struct sampling *sampling, enum side side)
{
	struct series series = {};

	for (size_t i = 0; change->by_trial[side] && i < sampling->trials; i++)
		series_add(&series, change->by_trial[side][i]);
	change->events[side] = estimate_of_samples(change->tallies[side], sampling);
	if (!sampling->is_short && estimate_of(&series).variance > change->events[side].variance)
		change->events[side] = estimate_of(&series);
	free(change->by_trial[side]);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *const a = left, *const b = right;
	const int order = ORDER(fabs(b->events[AFTER].mean - b->events[BEFORE].mean),
				fabs(a->events[AFTER].mean - a->events[BEFORE].mean));

	return order ? order : strcmp(a->function.name, b->function.name);
}

static bool is_notable(const struct changes *changes, const struct change *change)
{
	return percent(change->tallies[BEFORE].samples, changes->samples[BEFORE]) >=
		       LEAST_PERCENT ||
	       percent(change->tallies[AFTER].samples, changes->samples[AFTER]) >= LEAST_PERCENT;
}

static void put_functions(FILE *file, const struct results sides[NR_SIDES],
			  const uint32_t events[NR_SIDES], const struct options *options)
{
	const struct sampling samplings[NR_SIDES] = { sampling_of(&sides[BEFORE], events[BEFORE]),
						      sampling_of(&sides[AFTER], events[AFTER]) };
	struct changes changes = {};

	for (enum side side = BEFORE; side < NR_SIDES; side++)
		add_side(&changes, &sides[side], events[side], side);
	for (size_t i = 0; i < changes.count; i++)
		for (enum side side = BEFORE; side < NR_SIDES; side++)
			estimate_events(&changes.list[i], &samplings[side], side);
	sort(changes.list, changes.count, sizeof(*changes.list), compare_changes);

	fprintf(file, "#\n# %s in each function itself, estimated from the samples\n",
		sides[AFTER].events[events[AFTER]].name);
	put_columns(file, "function");
	for (size_t i = 0; i < changes.count; i++)
		if (options->show_top ? i < options->show_top :
					is_notable(&changes, &changes.list[i]))
			put_change(file, changes.list[i].events, 0,
				   function_label(&changes.list[i].function, options));
	if (samplings[BEFORE].is_short || samplings[AFTER].is_short)
		fputs("# ?: samples are missing, so a function may have had more\n", file);
	table_free(&changes.index);
	free(changes.list);
}

/* Moves on to the next event that both have sampled.  Begin with NONE. */
static bool next_sampled(const struct results sides[NR_SIDES], uint32_t events[NR_SIDES])
{
	while (++events[AFTER] < sides[AFTER].nr_events) {
		events[BEFORE] = counterpart(&sides[AFTER], events[AFTER], &sides[BEFORE]);
		if (events[BEFORE] != NONE && sides[BEFORE].events[events[BEFORE]].period &&
		    sides[AFTER].events[events[AFTER]].period)
			return true;
	}
	return false;
}

/* Returns whether @results had inlined calls in code of which @other has no such knowledge. */
static bool drop_unmatched_inlinings(struct results *results, const struct results *other)
{
	struct table has_lines = {};
	bool dropped = false;

	for (size_t i = 0; i < other->nr_locations; i++) {
		const struct location *const location = &other->locations[i];

		table_get(&has_lines, (uintptr_t)location_name(location), 0)->number |=
			location->file || location->inlined;
	}
	for (size_t i = 0; i < results->nr_locations; i++) {
		struct location *const location = &results->locations[i];
		const struct slot *const same = table_find(&has_lines,
							   (uintptr_t)location_name(location), 0);

		if (location->inlined && (!other->nr_inlinings || (same && !same->number))) {
			location->inlined = 0;
			dropped = true;
		}
	}
	table_free(&has_lines);
	return dropped;
}

static void gather_notes(struct notes *notes, const struct results sides[NR_SIDES])
{
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		struct notes own = {};

		notes_on_everything(&own, &sides[side]);
		for (size_t i = 0; i < own.count; i++)
			*APPEND(notes->lines, notes->count) =
				format_string("%s: %s", side == BEFORE ? "before" : "after",
					      own.lines[i]);
		notes_free(&own);
	}
}

static void put_side(FILE *file, const char *name, const struct results *results)
{
	const size_t trials = results_trials(results), ranks = results->nr_runs / trials;

	fprintf(file, "# %s: %s, ", name, results->runs[0].command);
	if (ranks == 1)
		fprintf(file, "%zu run%s\n", trials, trials > 1 ? "s" : "");
	else if (trials == 1)
		fprintf(file, "%zu ranks\n", ranks);
	else
		fprintf(file, "%zu runs of %zu ranks\n", trials, ranks);
}

static void put_text(FILE *file, const struct results sides[NR_SIDES], struct notes *notes,
		     const struct options *options)
{
	uint32_t events[NR_SIDES] = { NONE, NONE };

	put_side(file, "before", &sides[BEFORE]);
	put_side(file, "after", &sides[AFTER]);
	text_notes(file, notes);
	(sides[AFTER].marked ? put_regions : put_counts)(file, sides);
	if (results_trials(&sides[BEFORE]) == 1 || results_trials(&sides[AFTER]) == 1)
		fputs("# ?: one run does not show the noise of a count; measure with --runs=5\n",
		      file);
	while (next_sampled(sides, events))
		put_functions(file, sides, events, options);
}

void diff_report(struct results sides[NR_SIDES], const struct options *options)
{
	uint32_t events[NR_SIDES] = { NONE, NONE };
	struct notes notes = {};
	struct output output;
	FILE *file;

	if (options->format == FORMAT_SVG && !next_sampled(sides, events))
		die("the two results have sampled no event in common");
	if (sides[BEFORE].marked != sides[AFTER].marked)
		die("only one of the two results was taken with --regions");
	gather_notes(&notes, sides);
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		if (drop_unmatched_inlinings(&sides[side], &sides[!side]))
			*APPEND(notes.lines, notes.count) = format_string(
				"%s: inlined code counts for the function that holds it, where the other side names none",
				side == BEFORE ? "before" : "after");
	file = output_open(&output, options->outfile, NULL, options->append);
	if (options->format == FORMAT_SVG)
		flame_graph_write_change(file, sides, events, &notes);
	else
		put_text(file, sides, &notes, options);
	output_close(&output);
	notes_free(&notes);
}
