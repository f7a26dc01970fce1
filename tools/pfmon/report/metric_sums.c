// SPDX-License-Identifier: MIT
#include "report/metric_sums.h"

#include <math.h>

static double seconds_of(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

struct scope scope_of_unit(const struct results *results, const struct unit *unit)
{
	struct scope scope = { .counts = unit->counts,
			       .seconds = seconds_of(results->runs[unit->run].real_ns) };

	if (unit->end_ns)
		scope.seconds = seconds_of(unit->end_ns - unit->start_ns);
	else if (unit->region)
		scope.seconds = seconds_of(unit->region_ns);
	else if (unit->kind == UNIT_TASK) /* It may have lived for any part of the run. */
		scope.seconds = NAN;
	return scope;
}

struct scope scope_of_reading(const struct reading *reading)
{
	return (struct scope){ .amounts = reading->amounts,
			       .socket_seconds = seconds_of(reading->span_ns) };
}

/* All events of the first trial, then all of the second, and so on. */
static struct count *counts_of_trials(const struct results *results, size_t trials)
{
	struct count *const counts = allocate(trials * results->nr_events, sizeof(*counts));

	for (size_t event = 0; event < results->nr_events; event++) {
		struct count *const by_trial = counts_by_trial(results, event);

		for (size_t i = 0; i < trials; i++)
			counts[i * results->nr_events + event] = by_trial[i];
		free(by_trial);
	}
	return counts;
}

static void add_trial(struct metric_sum *sum, struct metric_value value)
{
	if (!value.excuse)
		series_add(&sum->series, value.value);
	else if (!sum->value.excuse)
		sum->value.excuse = value.excuse;
}

/* Returns the seconds of them all. */
static double add_trials(const struct results *results, struct metric_sum *sums)
{
	const size_t trials = results_trials(results);
	struct count *const counts = counts_of_trials(results, trials);
	struct readings sockets = sockets_by_trial(results);
	double *const seconds = seconds_by_trial(results), total = 0;

	for (size_t trial = 0; trial < trials; trial++) {
		const struct scope scope = { results->nr_events ?
						     counts + trial * results->nr_events :
						     NULL,
					     sockets.all[trial]->amounts, seconds[trial],
					     seconds_of(sockets.all[trial]->span_ns) };

		for (size_t i = 0; i < results->nr_metrics; i++)
			add_trial(&sums[i], metric_evaluate(&results->metrics[i], &scope));
		total += seconds[trial];
	}
	free(seconds);
	readings_free(&sockets);
	free(counts);
	return total;
}

struct metric_sum *metric_sums_of(const struct results *results)
{
	struct metric_sum *const sums = allocate(results->nr_metrics, sizeof(*sums));
	struct unit *const total = results_total(results);
	struct readings distinct = readings_distinct(results);
	struct reading *const sockets = readings_total(results, &distinct);
	const struct scope scope = { results->nr_events ? total->counts : NULL, sockets->amounts,
				     add_trials(results, sums), seconds_of(sockets->span_ns) };
	const bool repeats = results_are_repeats(results);

	for (size_t i = 0; i < results->nr_metrics; i++) {
		struct metric_sum *const sum = &sums[i];
		const char *const excuse = sum->value.excuse;

		sum->value = metric_evaluate(&results->metrics[i], &scope);
		if (excuse)
			sum->series = (struct series){};
		if (repeats && !sum->value.excuse) {
			sum->value.excuse = excuse;
			sum->value.value = sum->series.mean;
		}
	}
	free(sockets);
	readings_free(&distinct);
	unit_free(total);
	return sums;
}
