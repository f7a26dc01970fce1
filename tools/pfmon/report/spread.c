// SPDX-License-Identifier: MIT
/* How an event differs between the ranks of a job. */
#include <math.h>
#include <stdio.h>

#include "report/summary.h"

#define MAX_GAPS 20

struct spread spread_of(const struct results *results, uint32_t event)
{
	struct count *const counts = results_counts_by_run(results, event);
	struct spread spread = { .outlier = NONE };
	long double sum = 0;

	for (size_t run = 0; run < results->nr_runs; run++) {
		const uint64_t value = counts[run].value;

		if (count_never_ran(&counts[run]))
			continue;
		if (!spread.nr_runs++ || value < spread.minimum)
			spread.minimum = value;
		if (value > spread.maximum)
			spread.maximum = value;
		sum += value;
		series_add(&spread.series, (double)value);
	}
	if (spread.nr_runs)
		spread.mean = (double)(sum / spread.nr_runs);

	for (size_t run = 0; spread.minimum != spread.maximum && run < results->nr_runs; run++) {
		const double deviation = 100 * (counts[run].value / spread.mean - 1);

		if (!count_never_ran(&counts[run]) && fabs(deviation) >= fabs(spread.deviation)) {
			spread.outlier = run;
			spread.deviation = deviation;
		}
	}
	free(counts);
	return spread;
}

static int compare_ranks(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* The ranks in order, and then the job's size as far as it is known. */
static int64_t *ranks_and_size(const struct results *results, size_t *count)
{
	int64_t *ranks = NULL, size = 0;

	*count = 0;
	for (const struct run *run = results->runs; run < results->runs + results->nr_runs; run++) {
		if (run->rank < 0)
			continue;
		*APPEND(ranks, *count) = run->rank;
		size = run->job_size > size ? run->job_size : size;
	}
	/* A lone rank in a job of unknown size may be all that was wanted. */
	if (size)
		*APPEND(ranks, *count) = size;
	else if (*count == 1)
		*count = 0;
	sort(ranks, *count, sizeof(*ranks), compare_ranks);
	return ranks;
}

char *missing_ranks(const struct results *results)
{
	char text[MAX_GAPS * sizeof(", 2147483647-2147483647")] = "";
	size_t count, gaps = 0, length = 0;
	int64_t *const ranks = ranks_and_size(results, &count);
	int64_t next = 0, unlisted = 0;

	for (size_t i = 0; results->restored && i < count; next = ranks[i++] + 1) {
		if (ranks[i] <= next)
			continue;
		if (gaps++ >= MAX_GAPS) {
			unlisted += ranks[i] - next;
			continue;
		}
		length += snprintf(text + length, sizeof(text) - length, "%s%jd",
				   length ? ", " : "", (intmax_t)next);
		if (ranks[i] - 1 > next)
			length += snprintf(text + length, sizeof(text) - length, "-%jd",
					   (intmax_t)ranks[i] - 1);
	}
	free(ranks);
	if (unlisted)
		return format_string("%s and %jd more", text, (intmax_t)unlisted);
	return gaps ? copy_string(text) : NULL;
}

const char *run_name(const struct results *results, uint32_t run)
{
	const int rank = results->runs[run].rank;
	char name[320];

	snprintf(name, sizeof(name), "%s %d on %s", rank < 0 ? "run" : "rank",
		 rank < 0 ? (int)run + 1 : rank, results->runs[run].host);
	return intern(name);
}
