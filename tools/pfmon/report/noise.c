// SPDX-License-Identifier: MIT
#include "report/noise.h"

#include <math.h>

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

/* As if samples came by chance.  Code that got none may just have been missed. */
struct estimate estimate_of_samples(uint64_t samples, uint64_t period, size_t trials)
{
	const double weight = (double)period / trials;

	return (struct estimate){ samples * weight, (samples ? samples : 1) * weight * weight,
				  INFINITY };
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

struct series series_of_times(const struct results *results)
{
	struct series series = {};

	for (size_t run = 0; run < results->nr_runs; run++)
		series_add(&series, (double)results->runs[run].real_ns / NS_PER_S);
	return series;
}

struct series series_of_sockets(const struct results *results, size_t event)
{
	double *const sums = allocate(results->nr_runs, sizeof(*sums));
	struct series series = {};

	for (size_t i = 0; i < results->sockets.count; i++)
		sums[results->sockets.all[i]->run] += results->sockets.all[i]->amounts[event].value;
	for (size_t run = 0; run < results->nr_runs; run++)
		series_add(&series, sums[run]);
	free(sums);
	return series;
}

bool results_are_repeats(const struct results *results)
{
	for (size_t i = 0; i < results->nr_runs; i++)
		if (!results->runs[i].repeat)
			return false;
	return results->nr_runs > 1;
}

size_t results_trials(const struct results *results)
{
	for (size_t i = 0; i < results->nr_runs; i++)
		if (results->runs[i].rank >= 0 && !results->runs[i].repeat)
			return 1;
	return results->nr_runs;
}
