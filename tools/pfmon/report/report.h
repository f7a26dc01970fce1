/* SPDX-License-Identifier: MIT */
/* Results as text, JSON, CSV, folded stacks, flame graphs and pprof's profiles. */
#ifndef PFMON_REPORT_H
#define PFMON_REPORT_H

#include <linux/perfmon.h>

#include "options.h"
#include "report/output.h"
#include "report/summary.h"

#define JSON_VERSION 1

/* Writes all that the options ask for, to the places that they name.  False if it is not there. */
bool report(const struct results *results, const struct options *options);

void text_header(FILE *file, const struct results *results);
/* Prints the notes as # lines, and frees them. */
void text_notes(FILE *file, struct notes *notes);
void text_count_notes(FILE *file, const struct results *results, const struct unit *unit);
/* @prefix starts each line. */
void text_counts(FILE *file, const struct results *results, const struct unit *unit,
		 const struct options *options, const char *prefix);
/* False if the options name a function that has no samples. */
bool text_profile(FILE *file, const struct results *results, const struct unit *unit,
		  const struct options *options);
void text_rows(FILE *file, const struct results *results, const struct table *profile,
	       const struct options *options);
/* In the form of the compact or the detailed module. */
void text_sample(FILE *file, const struct results *results, const struct options *options,
		 uint64_t index, const struct pfm_ring_entry *sample, uint32_t leaf);
void text_spread(FILE *file, const struct results *results, const struct options *options);
/* For repeated runs: the lines of their mean counts, and their spread. */
void text_means(FILE *file, const struct results *results, const struct options *options);
void text_repeats(FILE *file, const struct results *results);
void text_times(FILE *file, const struct results *results);
/* The metrics that apply to a part, and all of them for the whole. */
void text_metrics(FILE *file, const struct results *results, const struct scope *scope,
		  const struct options *options, const char *prefix);
void text_metric_sums(FILE *file, const struct results *results, const struct options *options,
		      const char *prefix);
void text_regions(FILE *file, const struct results *results, const struct options *options);

#define AMOUNT_TEXT_SIZE (COUNT_TEXT_SIZE + 16)

/* Returns @text.  An event with a scale has six decimals. */
const char *format_amount(char text[AMOUNT_TEXT_SIZE], const struct socket_event *event,
			  const struct amount *amount, enum count_style style);
/* Lines for each socket, or for their sum.  The readings must be distinct. */
void text_readings(FILE *file, const struct results *results, const struct readings *readings,
		   const struct options *options, const char *prefix);
void text_sockets(FILE *file, const struct results *results, const struct options *options,
		  const char *prefix);

enum csv_table {
	CSV_COUNTS,
	CSV_PROFILE
};

/* The one that goes where the options send a profile. */
enum csv_table csv_table_for(const struct results *results, const struct options *options);
void csv_heading(FILE *file, const struct results *results, enum csv_table table,
		 bool of_intervals);
void csv_reading(FILE *file, const struct results *results, const struct reading *reading);
void csv_rows(FILE *file, const struct results *results, const struct unit *unit,
	      enum csv_table table, const struct options *options);
/* With its heading.  Intervals take the place of the units if every run has some. */
void csv_write(FILE *file, const struct results *results, enum csv_table table,
	       const struct options *options);

/* The table of --by. */
void csv_write_shares(FILE *file, const struct results *results, const struct options *options);

void folded_write(FILE *file, const struct results *results);
void flame_graph_write(FILE *file, const struct results *results);
/* From the first of @sides to the second, for an event of each. */
void flame_graph_write_change(FILE *file, const struct results sides[2], const uint32_t events[2],
			      const struct notes *notes);
void pprof_write(FILE *file, const struct results *results);

extern const char *const json_end_names[NR_ENDS]; /* NULL where "cut" says it all */
extern const char *const json_loss_names[NR_LOSSES];
extern const char *const unit_kind_names[3];

void json_write(FILE *file, const struct results *results);
/* Adds a saved result to @results, which after a failure is fit only to be freed. */
bool json_read(struct results *results, const char *data, size_t size, bool is_mapped,
	       struct error *error);

#endif
