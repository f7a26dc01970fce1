/* SPDX-License-Identifier: MIT */
/* The metrics of a part of the results, and of all of them. */
#ifndef PFMON_METRIC_SUMS_H
#define PFMON_METRIC_SUMS_H

#include "report/noise.h"

struct scope scope_of_unit(const struct results *results, const struct unit *unit);
struct scope scope_of_reading(const struct reading *reading);

struct metric_sum {
	struct metric_value value; /* from the sums of the counts; of repeats, their mean */
	struct series series; /* over the trials; empty if any of them has no value */
};

/* One for each metric.  The caller frees them. */
struct metric_sum *metric_sums_of(const struct results *results);

#endif
