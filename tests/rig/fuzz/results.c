// SPDX-License-Identifier: MIT
/* pfmon's saved results.  What it accepts goes into every report, and must read back. */
#include "fuzz.h"
#include "report/report.h"

static void write_views(FILE *file, const struct results *results)
{
	struct options options = { .cumulative_limit = 100 };
	struct unit *const total = results_total(results);

	for (options.by = BY_FUNCTION; options.by <= BY_RANK; options.by++) {
		text_profile(file, results, total, &options);
		csv_write_shares(file, results, &options);
	}
	unit_free(total);
}

static void write_reports(const struct results *results)
{
	const struct options options = { .resolve = true,
					 .source_lines = true,
					 .per_function = results->nr_locations % 2,
					 .cumulative_limit = 100 };
	struct results again = {};
	struct error error;
	char *text;
	size_t size;
	FILE *const file = open_memstream(&text, &size);

	json_write(file, results);
	fflush(file);
	if (!json_read(&again, text, size, false, &error)) {
		say("%s", error.text);
		abort();
	}
	for (size_t i = 0; i < results->nr_units; i++) {
		text_counts(file, results, results->units[i], &options, "");
		text_profile(file, results, results->units[i], &options);
	}
	write_views(file, results);
	text_spread(file, results, &options);
	csv_write(file, results, CSV_COUNTS, &options);
	csv_write(file, results, CSV_PROFILE, &options);
	folded_write(file, results);
	flame_graph_write(file, results);
	if (results_sampled(results))
		pprof_write(file, results);
	fclose(file);
	free(text);
	results_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct results results = {};
	struct error error;

	if (json_read(&results, (const char *)data, size, false, &error))
		write_reports(&results);
	results_free(&results);
	return 0;
}
