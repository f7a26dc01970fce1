// SPDX-License-Identifier: MIT
/* How an event differs between the ranks of a job. */
#include <math.h>
#include <stdio.h>

#include "report/summary.h"

static struct count *counts_by_run(const struct results *results, uint32_t event)
{
	struct count *const counts = allocate(results->nr_runs, sizeof(*counts));

	for (size_t i = 0; i < results->nr_units; i++)
		count_add(&counts[results->units[i]->run], &results->units[i]->counts[event]);
	return counts;
}

struct spread spread_of(const struct results *results, uint32_t event)
{
	struct count *const counts = counts_by_run(results, event);
	struct spread spread = { .outlier = NONE };
	long double sum = 0;

	for (size_t run = 0; run < results->nr_runs; run++) {
		const uint64_t value = count_value(&counts[run]);

		if (count_never_ran(&counts[run]))
			continue;
		if (!spread.nr_runs++ || value < spread.minimum)
			spread.minimum = value;
		if (value > spread.maximum)
			spread.maximum = value;
		sum += value;
	}
	if (spread.nr_runs)
		spread.mean = (double)(sum / spread.nr_runs);

	for (size_t run = 0; spread.minimum != spread.maximum && run < results->nr_runs; run++) {
		const double deviation = 100 * (count_value(&counts[run]) / spread.mean - 1);

		if (!count_never_ran(&counts[run]) && fabs(deviation) >= fabs(spread.deviation)) {
			spread.outlier = run;
			spread.deviation = deviation;
		}
	}
	free(counts);
	return spread;
}

const char *run_name(const struct results *results, uint32_t run)
{
	const int rank = results->runs[run].rank;
	char name[320];

	snprintf(name, sizeof(name), "%s %d on %s", rank < 0 ? "run" : "rank",
		 rank < 0 ? (int)run + 1 : rank, results->runs[run].host);
	return intern(name);
}
