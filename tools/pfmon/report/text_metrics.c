// SPDX-License-Identifier: MIT
/* The lines of metrics and regions. */
#include <inttypes.h>
#include <string.h>

#include "report/metric_sums.h"
#include "report/regions.h"
#include "report/report.h"

#define VALUE_WIDTH 12

static void text_metric(FILE *file, const struct metric *metric, const struct metric_value *value,
			const struct options *options, const char *prefix)
{
	char *const text = value->excuse ? copy_string("n/a") :
					   format_string("%.*f", metric_decimals(value->value),
							 value->value);

	if (options->count_style == COUNT_EU && strchr(text, '.'))
		*strchr(text, '.') = ',';
	fprintf(file, "%s%*s %s", prefix, VALUE_WIDTH, text, metric_label(metric));
	if (value->excuse)
		fprintf(file, "  # %s", value->excuse);
	else if (value->state != PFG_EXACT)
		fprintf(file, "  # %s", metric_state_name(value));
	fputc('\n', file);
	free(text);
}

void text_metrics(FILE *file, const struct results *results, const struct scope *scope,
		  const struct options *options, const char *prefix)
{
	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct metric *const metric = &results->metrics[i];
		struct metric_value value;

		if (!metric_applies(metric, scope))
			continue;
		value = metric_evaluate(metric, scope);
		text_metric(file, metric, &value, options, prefix);
	}
}

void text_metric_sums(FILE *file, const struct results *results, const struct options *options,
		      const char *prefix)
{
	const char *group = NULL;
	struct metric_sum *sums;

	if (!results->nr_metrics)
		return;
	sums = metric_sums_of(results);
	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct metric *const metric = &results->metrics[i];

		if (metric->group != group)
			fprintf(file, "# %s metrics\n", metric->group);
		group = metric->group;
		text_metric(file, metric, &sums[i].value, options, prefix);
	}
	free(sums);
}

static const char *plural(double number)
{
	return number == 1 ? "" : "s";
}

static void put_heading(FILE *file, const struct results *results, const struct results *view)
{
	const struct region *const region = view->region;
	const double repeats = results_are_repeats(view) ? (double)results_trials(view) : 1;
	const double calls = region->calls / repeats, threads = region->nr_threads / repeats;

	fprintf(file, "# region %s", region->name);
	if (region->run != NONE && results->nr_runs > 1)
		fprintf(file, ", %s", run_name(results, region->run));
	fprintf(file, ": %.15g call%s, %.6f s", calls, plural(calls),
		region->total_ns / repeats / NS_PER_S);
	if (threads > 1)
		fprintf(file, " in %.15g threads, at most %.6f s in one%s", threads,
			(double)region->longest_ns / NS_PER_S,
			view->nr_metrics ? "; rates are for each thread" : "");
	fputc('\n', file);
}

static void text_region(FILE *file, const struct results *view, const struct options *options)
{
	if (results_are_repeats(view)) {
		text_means(file, view, options);
	} else {
		struct unit *const total = results_total(view);

		text_counts(file, view, view->region->thread ? view->units[0] : total, options, "");
		unit_free(total);
	}
	text_metric_sums(file, view, options, "");
	if (results_are_repeats(view))
		text_repeats(file, view);
	else if (view->nr_runs > 1)
		text_spread(file, view, options);
}

void text_regions(FILE *file, const struct results *results, const struct options *options)
{
	struct regions regions = regions_of(results, options->by);

	for (size_t i = 0; i < regions.count; i++) {
		struct results view = region_open(results, &regions.all[i]);

		fputs(i ? "#\n" : "", file);
		put_heading(file, results, &view);
		text_region(file, &view, options);
		region_close(&view);
	}
	regions_free(&regions);
}
