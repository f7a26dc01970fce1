// SPDX-License-Identifier: MIT
#include "report/noise.h"

#include <math.h>

/* With more of its samples missing, a profile is not compared. */
#define MISSING_PERCENT 1

void series_add(struct series *series, double value)
{
	const double distance = value - series->mean;

	series->least = series->count ? fmin(series->least, value) : value;
	series->most = series->count ? fmax(series->most, value) : value;
	series->mean += distance / ++series->count;
	series->squares += distance * (value - series->mean);
}

double series_deviation(const struct series *series)
{
	return series->count > 1 ? sqrt(series->squares / (series->count - 1)) : 0;
}

struct estimate estimate_of(const struct series *series)
{
	const double deviation = series_deviation(series);

	if (series->count < 2)
		return (struct estimate){ .mean = series->mean };
	return (struct estimate){ series->mean, deviation * deviation / series->count,
				  series->count - 1 };
}

void tally_add(struct tally *tally, struct tally more)
{
	tally->samples = add_counts(tally->samples, more.samples);
	tally->events += more.events;
}

struct sampling sampling_of(const struct results *results, uint32_t event)
{
	struct unit *const total = results_total(results);
	const struct count *const count = &total->counts[event];
	const uint64_t lost = add_counts(results_loss(results, LOST_SAMPLES),
					 results_loss(results, MISSED_PERIODS));
	const bool is_short =
		results_loss(results, THROTTLES) || results_loss(results, INCOMPLETE_UNITS) ||
		percent(lost, add_counts(lost, unit_samples(total, event))) > MISSING_PERCENT ||
		percent(count->enabled_ns - count->running_ns, count->enabled_ns) > MISSING_PERCENT;

	unit_free(total);
	return (struct sampling){ results->events[event].period, results_trials(results),
				  is_short };
}

/* As if samples came by chance.  Code that got none may just have been missed. */
struct estimate estimate_of_samples(struct tally tally, const struct sampling *sampling)
{
	const double period = tally.samples ? tally.events / tally.samples : sampling->period;
	const double weight = period / sampling->trials;

	return (struct estimate){ tally.events / sampling->trials,
				  (tally.samples ? tally.samples : 1) * weight * weight,
				  sampling->is_short ? 0 : INFINITY };
}

/* Student's t for 95% on both sides.  Beyond the table, its series is within 0.5%. */
static double critical_value(double freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571 };
	const double whole = fmax(floor(freedom + 1e-9), 1);

	if (whole <= (int)ARRAY_SIZE(table))
		return table[(size_t)whole - 1];
	return 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom);
}

enum verdict judge_change(struct estimate before, struct estimate after)
{
	const double variance = before.variance + after.variance;
	double freedom;

	if (!before.freedom || !after.freedom)
		return NOISE_UNKNOWN;
	if (!variance)
		return before.mean == after.mean ? WITHIN_NOISE : BEYOND_NOISE;
	freedom = 1 / (pow(before.variance / variance, 2) / before.freedom +
		       pow(after.variance / variance, 2) / after.freedom);
	return fabs(after.mean - before.mean) > critical_value(freedom) * sqrt(variance) ?
		       BEYOND_NOISE :
		       WITHIN_NOISE;
}

double *seconds_by_trial(const struct results *results)
{
	const size_t trials = results_trials(results);
	double *const seconds = allocate(trials, sizeof(*seconds));
	struct table by_rank = {};

	for (size_t i = 0; i < results->nr_runs; i++) {
		const struct run *const run = &results->runs[i];
		const size_t trial = results_trial_of(results, trials, i);
		/* A rank that is there twice was in two jobs, one after the other. */
		struct slot *const sum = table_get(&by_rank, trial,
						   results->region ? 0 : run->rank);

		sum->number = add_counts(sum->number, run->real_ns);
		seconds[trial] = fmax(seconds[trial], (double)sum->number / NS_PER_S);
	}
	table_free(&by_rank);
	return seconds;
}

struct readings sockets_by_trial(const struct results *results)
{
	const size_t trials = results_trials(results);
	struct readings *const by_trial = allocate(trials, sizeof(*by_trial));
	struct results trial = *results;
	struct readings totals = {};

	for (size_t i = 0; i < results->sockets.count; i++) {
		struct reading *const reading = results->sockets.all[i];
		struct readings *const to =
			&by_trial[results_trial_of(results, trials, reading->run)];

		*APPEND(to->all, to->count) = reading;
	}
	for (size_t i = 0; i < trials; i++) {
		struct readings distinct;

		trial.sockets = by_trial[i];
		distinct = readings_distinct(&trial);
		*APPEND(totals.all, totals.count) = readings_total(&trial, &distinct);
		readings_free(&distinct);
		free(by_trial[i].all);
	}
	free(by_trial);
	return totals;
}

struct count *counts_by_trial(const struct results *results, uint32_t event)
{
	const size_t trials = results_trials(results);
	struct count *const by_run = results_counts_by_run(results, event);
	struct count *const by_trial = allocate(trials, sizeof(*by_trial));

	for (size_t run = 0; run < results->nr_runs; run++)
		count_add(&by_trial[results_trial_of(results, trials, run)], &by_run[run]);
	free(by_run);
	return by_trial;
}

struct series series_of_times(const struct results *results)
{
	const size_t trials = results_trials(results);
	double *const seconds = seconds_by_trial(results);
	struct series series = {};

	for (size_t i = 0; i < trials; i++)
		series_add(&series, seconds[i]);
	free(seconds);
	return series;
}

struct series series_of_sockets(const struct results *results, size_t event)
{
	struct readings totals = sockets_by_trial(results);
	struct series series = {};

	for (size_t i = 0; i < totals.count; i++)
		series_add(&series, totals.all[i]->amounts[event].value);
	readings_free(&totals);
	return series;
}

struct series series_of_counts(const struct results *results, uint32_t event)
{
	const size_t trials = results_trials(results);
	struct count *const by_trial = counts_by_trial(results, event);
	struct series series = {};

	for (size_t i = 0; i < trials; i++)
		if (!count_never_ran(&by_trial[i]))
			series_add(&series, (double)by_trial[i].value);
	free(by_trial);
	return series;
}

static bool all_are_repeats(const struct results *results)
{
	for (size_t i = 0; i < results->nr_runs; i++)
		if (!results->runs[i].repeat)
			return false;
	return true;
}

/* The highest number of a repeat, if there are several ranks; otherwise 0. */
static uint32_t repeats_of_job(const struct results *results)
{
	bool several = false;
	uint32_t last = 0;

	for (const struct run *run = results->runs; run < results->runs + results->nr_runs; run++) {
		several |= run->rank != results->runs[0].rank;
		last = run->repeat > last ? run->repeat : last;
	}
	return several ? last : 0;
}

bool results_are_repeats(const struct results *results)
{
	return all_are_repeats(results) && results_trials(results) > 1;
}

size_t results_trials(const struct results *results)
{
	const uint32_t repeats = repeats_of_job(results);

	if (repeats && repeats < results->nr_runs && all_are_repeats(results))
		return repeats;
	for (size_t i = 0; i < results->nr_runs; i++)
		if (results->runs[i].rank >= 0 && !results->runs[i].repeat)
			return 1;
	return results->nr_runs;
}

size_t results_trial_of(const struct results *results, size_t trials, uint32_t run)
{
	if (trials == results->nr_runs)
		return run;
	return trials == 1 ? 0 : results->runs[run].repeat - 1;
}

static bool has_once(const struct results *results, int32_t rank, uint32_t repeat)
{
	const struct slot *const slot = table_find(&results->run_index, rank, 1 + repeat);

	return slot && slot->number == 1;
}

bool results_have_whole_trials(const struct results *results)
{
	const uint32_t repeats = repeats_of_job(results);

	for (size_t i = 0; repeats && i < results->nr_runs; i++) {
		const struct run *const run = &results->runs[i];

		/* Each leads to the next, and the last to the first. */
		if (!run->repeat || !has_once(results, run->rank, run->repeat % repeats + 1))
			return false;
	}
	return true;
}
