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

/* Samples, and the events that they stand for. */
struct tally {
	uint64_t samples;
	double events;
};

void tally_add(struct tally *tally, struct tally more);

/* What it takes to judge the samples of an event. */
struct sampling {
	uint64_t period;
	size_t trials;
	bool is_short; /* too many are missing */
};

struct sampling sampling_of(const struct results *results, uint32_t event);
/* The events in each trial, from the samples in all. */
struct estimate estimate_of_samples(struct tally tally, const struct sampling *sampling);

enum verdict {
	NOISE_UNKNOWN,
	WITHIN_NOISE,
	BEYOND_NOISE
};

/* Welch's test, at 95%. */
enum verdict judge_change(struct estimate before, struct estimate after);

/*
 * For each trial: the seconds of its slowest rank, or of all threads in a region; and the sums of
 * the sockets, or of an event.  The caller frees them.
 */
double *seconds_by_trial(const struct results *results);
struct readings sockets_by_trial(const struct results *results);
struct count *counts_by_trial(const struct results *results, uint32_t event);

struct series series_of_times(const struct results *results);
struct series series_of_sockets(const struct results *results, size_t event);
/* Without the trials in which the event never ran. */
struct series series_of_counts(const struct results *results, uint32_t event);

/* Whether it holds several trials, all from --runs. */
bool results_are_repeats(const struct results *results);
/* How often the command was run.  The ranks of a job are one trial, and other runs one each. */
size_t results_trials(const struct results *results);
/* Which of those @run belongs to, from 0. */
size_t results_trial_of(const struct results *results, size_t trials, uint32_t run);
/* False if restored ranks were repeated, and some trial lacks one of them or has it twice. */
bool results_have_whole_trials(const struct results *results);

#endif
