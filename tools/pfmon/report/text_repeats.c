// SPDX-License-Identifier: MIT
/* The counts of a command that was run several times. */
#include <math.h>

#include "report/metric_sums.h"
#include "report/report.h"

void text_means(FILE *file, const struct results *results, const struct options *options)
{
	struct unit *const mean = results_total(results);

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct series series = series_of_counts(results, i);

		mean->counts[i].value = (uint64_t)(series.mean + 0.5L);
		mean->counts[i].raw /= series.count ? series.count : 1;
	}
	text_counts(file, results, mean, options, "");
	unit_free(mean);
}

static void print_series(FILE *file, struct series series, int decimals, const char *name)
{
	if (series.count)
		fprintf(file, "# %16.*f %16.*f %16.*f %8.2f%% %s\n", decimals, series.least,
			decimals, series.mean, decimals, series.most,
			series.mean ? 100 * series_deviation(&series) / fabs(series.mean) : 0,
			name);
}

static void print_metrics(FILE *file, const struct results *results)
{
	struct metric_sum *const sums = metric_sums_of(results);

	for (size_t i = 0; i < results->nr_metrics; i++)
		print_series(file, sums[i].series, metric_decimals(sums[i].series.mean),
			     metric_label(&results->metrics[i]));
	free(sums);
}

void text_repeats(FILE *file, const struct results *results)
{
	fprintf(file, "# the counts are means of %zu runs:\n# %16s %16s %16s %9s\n",
		results_trials(results), "minimum", "mean", "maximum", "deviation");
	for (size_t i = 0; i < results->nr_events; i++)
		print_series(file, series_of_counts(results, i), 0, results->events[i].name);
	for (size_t i = 0; i < results->nr_socket_events; i++)
		print_series(file, series_of_sockets(results, i),
			     results->socket_events[i].scale == 1 ? 0 : 6,
			     results->socket_events[i].name);
	print_series(file, series_of_times(results), 6, "seconds");
	if (results->nr_metrics)
		print_metrics(file, results);
}
