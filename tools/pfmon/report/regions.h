/* SPDX-License-Identifier: MIT */
/* Each region is made into results of its own, so that every report on counts serves it too. */
#ifndef PFMON_REPORT_REGIONS_H
#define PFMON_REPORT_REGIONS_H

#include "options.h"
#include "report/noise.h"

struct regions {
	struct region *all;
	size_t count;
};

/* In the order in which they began.  BY_THREAD and BY_RANK keep those apart; the others sum. */
struct regions regions_of(const struct results *results, enum grouping by);
void regions_free(struct regions *regions);

/*
 * Its units are the region's threads, its runs are theirs, and a run's time is what they spent
 * there together.  It shares the rest with @results.
 */
struct results region_open(const struct results *results, const struct region *region);
void region_close(struct results *view);

/* Over the trials. */
struct region_series {
	struct series threads, calls;
	struct series longest; /* the seconds of the slowest thread */
	bool is_short;
};

struct region_series series_of_region(const struct results *view);

#endif
