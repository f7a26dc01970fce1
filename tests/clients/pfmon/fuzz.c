// SPDX-License-Identifier: MIT
/* libFuzzer's entry point.  The first byte picks a parser: - options, s and r rings, else JSON. */
#include <string.h>

#include "report.h"
#include "timeline.h"

#define RING_SIZE 1024
#define MAX_WORDS 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
	if (!json_read(&again, text, size, &error)) {
		say("%s", error.text);
		abort();
	}
	for (size_t i = 0; i < results->nr_units; i++) {
		text_counts(file, results, results->units[i], &options, "");
		text_profile(file, results, results->units[i], &options);
	}
	text_spread(file, results, &options);
	csv_counts(file, results);
	csv_profile(file, results, &options);
	folded_write(file, results);
	flame_graph_write(file, results);
	fclose(file);
	free(text);
	results_free(&again);
}

static void fuzz_saved(const char *data, size_t size)
{
	struct results results = {};
	struct error error;

	if (json_read(&results, data, size, &error))
		write_reports(&results);
	results_free(&results);
}

static void fuzz_options(const char *data, size_t size)
{
	static struct options options;
	static bool cpus[MAX_CPUS];
	char *const copy = strndup(data, size), *rest = copy;
	char *words[MAX_WORDS + 1] = { "pfmon" };
	struct error error;
	int count = 1;

	/* The C library's regcomp() can take exponential time, and is not ours to test. */
	if (!strstr(copy, "--follow-e")) {
		while (rest && count < MAX_WORDS)
			words[count++] = strsep(&rest, " ");
		if (options_parse(&options, count, words, &error) && options.cpu_list)
			parse_cpu_list(options.cpu_list, cpus, &error);
	}
	free(copy);
}

static void ignore_sample(void *context, const struct pfm_ring_entry *sample, uint32_t stack)
{
	(void)context, (void)sample, (void)stack;
}

static void fuzz_ring(const char *data, size_t size, bool samples)
{
	char ring[RING_SIZE] = "";
	struct window window = { ring, RING_SIZE, RING_SIZE - 16, RING_SIZE - 16 + size };
	struct results results = {};
	struct timeline timeline;

	for (size_t i = 0; i < size; i++)
		ring[(window.tail + i) % RING_SIZE] = data[i];
	timeline_init(&timeline, &results, &(struct options){}, ignore_sample, NULL);
	if (samples)
		timeline_take_samples(&timeline, &window, UINT64_MAX);
	else
		timeline_take_records(&timeline, &window, UINT64_MAX);
	timeline_play(&timeline);
	timeline_free(&timeline);
	results_free(&results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *const text = (const char *)data;

	if (size && text[0] == '-')
		fuzz_options(text, size);
	else if (size && (text[0] == 's' || text[0] == 'r'))
		fuzz_ring(text + 1, size - 1, text[0] == 's');
	else
		fuzz_saved(text, size);
	return 0;
}
