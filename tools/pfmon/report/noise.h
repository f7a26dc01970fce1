/* SPDX-License-Identifier: MIT */
/* Means, spreads, and whether two of them differ by more than chance. */
#ifndef PFMON_NOISE_H
#define PFMON_NOISE_H

#include "results.h"

/* Zeroed, it has no values. */
struct series {
	size_t count;
	double least, most;
	double mean;
	double squares; /* of the distances from the mean */
};

void series_add(struct series *series, double value);
/* The standard deviation of one value; 0 for fewer than two. */
double series_deviation(const struct series *series);

/* A mean, and how well it is known. */
struct estimate {
	double mean;
	double variance; /* of the mean */
	double freedom; /* the degrees of it; 0 if the variance is unknown */
};

struct estimate estimate_of(const struct series *series);
/* The events in each of @trials, from the samples in all. */
struct estimate estimate_of_samples(uint64_t samples, uint64_t period, size_t trials);

enum verdict {
	NOISE_UNKNOWN,
	WITHIN_NOISE,
	BEYOND_NOISE
};

/* Welch's test, at 95%. */
enum verdict judge_change(struct estimate before, struct estimate after);

/* For each run, its time in seconds, or the sum of an event over its sockets. */
struct series series_of_times(const struct results *results);
struct series series_of_sockets(const struct results *results, size_t event);

/* Whether it holds several runs, all from --runs. */
bool results_are_repeats(const struct results *results);
/* How often the command was run.  The ranks of a job are one trial, and other runs one each. */
size_t results_trials(const struct results *results);

#endif
