// SPDX-License-Identifier: MIT
/* pfmon's command line, with its lists of events, periods and CPUs.  Blanks part the words. */
#include "fuzz.h"
#include "options.h"

#define MAX_WORDS 32

static void check_events(const struct options *options)
{
	assert(options->nr_sets && options->nr_sets <= options->nr_events);
	assert(options->nr_events <= MAX_EVENTS);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		const struct event_request *const event = &options->events[i];

		assert(event->set < options->nr_sets && event->levels);
		assert(!event->short_period == !event->long_period);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct options options;
	static bool cpus[MAX_CPUS];
	char *const text = text_of(data, size), *rest = text;
	char *words[MAX_WORDS + 1] = { "pfmon" };
	struct error error;
	int count = 1;

	/* The C library's regcomp() can take exponential time, and is not ours to test. */
	if (!strstr(text, "--follow-e")) {
		while (rest && count < MAX_WORDS)
			words[count++] = strsep(&rest, " ");
		if (options_parse(&options, count, words, &error))
			check_events(&options);
		free(options.groups);
		if (options.cpu_list)
			parse_cpu_list(options.cpu_list, cpus, &error);
	}
	free(text);
	return 0;
}
