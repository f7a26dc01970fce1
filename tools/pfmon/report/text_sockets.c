// SPDX-License-Identifier: MIT
/* The lines of energy and uncore events, in the shape of a CPU's. */
#include <inttypes.h>
#include <string.h>

#include "report/metric_sums.h"
#include "report/report.h"

#define VALUE_WIDTH 24
#define MILLIONTHS 1000000

const char *format_amount(char text[AMOUNT_TEXT_SIZE], const struct socket_event *event,
			  const struct amount *amount, enum count_style style)
{
	const bool whole = event->scale == 1;
	const double rounded = amount->value + (whole ? 0.5 : 0.5 / MILLIONTHS);
	const uint64_t units = rounded < 0x1p63 ? (uint64_t)rounded : COUNT_MAX;
	char digits[COUNT_TEXT_SIZE];

	if (whole)
		stpcpy(text, format_count(digits, units, style));
	else
		snprintf(text, AMOUNT_TEXT_SIZE, "%s%c%06u",
			 format_count(digits, units, style == COUNT_HEX ? COUNT_PLAIN : style),
			 style == COUNT_EU ? ',' : '.',
			 units < COUNT_MAX ? (unsigned int)((rounded - units) * MILLIONTHS) : 0);
	return text;
}

static void text_reading(FILE *file, const struct results *results, const struct reading *reading,
			 const struct options *options, const char *prefix)
{
	char text[AMOUNT_TEXT_SIZE];
	struct notes notes = {};

	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct socket_event *const event = &results->socket_events[i];
		const struct amount *const amount = &reading->amounts[i];

		fputs(prefix, file);
		if (reading->socket != NONE)
			fprintf(file, "SOCKET%-2u ", reading->socket);
		fprintf(file, "%*s %s%s%s\n", reading->socket == NONE ? 0 : VALUE_WIDTH,
			count_never_ran(&amount->count) ?
				"never ran" :
				format_amount(text, event, amount, options->count_style),
			event->name, *event->unit ? " " : "", event->unit);
	}
	notes_on_reading(&notes, results, reading);
	text_notes(file, &notes);
	if (reading->end_ns) {
		const struct scope scope = scope_of_reading(reading);

		text_metrics(file, results, &scope, options, prefix);
	}
}

void text_readings(FILE *file, const struct results *results, const struct readings *readings,
		   const struct options *options, const char *prefix)
{
	if (options->aggregate || results->nr_runs > 1) {
		struct reading *const total = readings_total(results, readings);

		for (size_t i = 0; results_are_repeats(results) && i < results->nr_socket_events;
		     i++) {
			total->amounts[i].value = series_of_sockets(results, i).mean;
			total->amounts[i].count.raw /= results_trials(results);
		}
		if (readings->count)
			total->end_ns = readings->all[0]->end_ns;
		text_reading(file, results, total, options, prefix);
		free(total);
		return;
	}
	for (size_t i = 0; i < readings->count; i++)
		text_reading(file, results, readings->all[i], options, prefix);
}

void text_sockets(FILE *file, const struct results *results, const struct options *options,
		  const char *prefix)
{
	struct readings distinct = readings_distinct(results);

	text_readings(file, results, &distinct, options, prefix);
	readings_free(&distinct);
}
