/* SPDX-License-Identifier: MIT */
/* Figures that several reports derive from results: histograms, quality and spread. */
#ifndef PFMON_SUMMARY_H
#define PFMON_SUMMARY_H

#include "report/noise.h"

struct row {
	struct location location; /* by function: its start, and its hottest line */
	uint64_t *samples; /* for each event */
	uint64_t weight; /* samples of the first sampled event, which order the rows */
	uint64_t hottest; /* samples at the location that gave the line */
};

struct histogram {
	struct row *rows;
	size_t nr_rows;
	uint64_t *totals; /* for each event */
};

void histogram_build(struct histogram *histogram, const struct results *results,
		     const struct table *profile, bool by_function);
/* How many rows --smpl-show-top and --smpl-cum-threshold leave. */
size_t histogram_shown(const struct histogram *histogram, uint64_t top, double cumulative_limit);
void histogram_free(struct histogram *histogram);

struct quality {
	uint64_t samples;
	uint64_t unnamed;
	uint64_t cut;
	uint64_t cut_by_end[NR_ENDS];
	uint64_t maybe_cut;
	const char *most_unnamed; /* the module with the most such samples, or NULL */
};

/* Whether it is main(), or one of the functions that every thread begins in. */
bool starts_a_thread(const char *symbol);
struct quality quality_of(const struct results *results, const struct unit *unit);

/* Sentences on how far a report can be trusted. */
struct notes {
	char **lines;
	size_t count;
};

void notes_on_counts(struct notes *notes, const struct results *results, const struct unit *unit);
void notes_on_profile(struct notes *notes, const struct results *results, const struct unit *unit);
void notes_on_reading(struct notes *notes, const struct results *results,
		      const struct reading *reading);
void notes_on_runs(struct notes *notes, const struct results *results);
/* All of these, for the sums of all units and sockets. */
void notes_on_everything(struct notes *notes, const struct results *results);
void notes_free(struct notes *notes);

/* One event across merged runs, without those in which it never ran. */
struct spread {
	size_t nr_runs;
	uint64_t minimum;
	uint64_t maximum;
	double mean;
	struct series series;
	uint32_t outlier; /* the run farthest from the mean; NONE if all are equal */
	double deviation; /* of that run, in percent of the mean */
};

struct spread spread_of(const struct results *results, uint32_t event);
/* Those that restored results lack, such as "2, 5-7".  NULL if none; the caller frees it. */
char *missing_ranks(const struct results *results);
/* Such as "rank 3 on node7". */
const char *run_name(const struct results *results, uint32_t run);

#endif
