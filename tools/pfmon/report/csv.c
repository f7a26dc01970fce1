// SPDX-License-Identifier: MIT
/* One table to a file, as in RFC 4180 but for the line ends. */
#include <inttypes.h>
#include <string.h>

#include "report/report.h"

#define UNIT_COLUMNS "host,rank,cpu,pid,tid,command"

static void put_text(FILE *file, const char *text)
{
	const bool quoted = text && strpbrk(text, "\",;");

	if (quoted)
		fputc('"', file);
	/* A spreadsheet would take this for a formula. */
	if (text && *text && strchr("=+-@", *text))
		fputc('\'', file);
	for (; text && *text; text++) {
		if (*text == '"')
			fputc('"', file);
		fputc(*text, file);
	}
	fputs(quoted ? "\"," : ",", file);
}

static void put_number(FILE *file, bool known, uint64_t number)
{
	if (known)
		fprintf(file, "%" PRIu64, number);
	fputc(',', file);
}

static void put_unit(FILE *file, const struct results *results, const struct unit *unit)
{
	const struct run *const run = &results->runs[unit->run];

	put_text(file, run->host);
	put_number(file, run->rank >= 0, run->rank);
	put_number(file, unit->kind == UNIT_CPU, unit->cpu);
	put_number(file, unit->kind == UNIT_TASK, unit->pid);
	put_number(file, unit->kind == UNIT_TASK, unit->tid);
	put_text(file, unit->kind == UNIT_TASK ? unit->command : run->command);
}

/* A file that is being appended to has its heading already. */
static void put_heading(FILE *file, const char *columns)
{
	if (file == stdout || ftell(file) <= 0)
		fprintf(file, "%s,%s\n", UNIT_COLUMNS, columns);
}

static const char *status_of(const struct run *run, const struct count *count)
{
	if (count_never_ran(count))
		return "never ran";
	if (run->losses[THROTTLES] || run->losses[INCOMPLETE_UNITS])
		return "short";
	return count_scaled(count) ? "scaled" : "exact";
}

void csv_counts(FILE *file, const struct results *results)
{
	put_heading(file, "event,levels,count,raw_count,percent_running,status");
	for (size_t i = 0; i < results->nr_units; i++) {
		const struct unit *const unit = results->units[i];

		for (size_t event = 0; event < results->nr_events; event++) {
			const struct count *const count = &unit->counts[event];

			put_unit(file, results, unit);
			put_text(file, results->events[event].name);
			put_text(file, results->events[event].levels);
			put_number(file, !count_never_ran(count), count_value(count));
			put_number(file, !count_never_ran(count), count->raw);
			fprintf(file, "%.2f,%s\n",
				count->enabled_ns ? percent(count->running_ns, count->enabled_ns) :
						    100,
				status_of(&results->runs[unit->run], count));
		}
	}
}

static void put_sample_row(FILE *file, const struct event *event, const struct location *location,
			   uint64_t samples, uint64_t total)
{
	put_text(file, event->name);
	fprintf(file, "%" PRIu64 ",%" PRIu64 ",%.2f,0x%" PRIx64 ",", event->period, samples,
		percent(samples, total), location->address);
	put_text(file, location->symbol);
	put_number(file, location->symbol || location->file_address, location_offset(location));
	put_text(file, location->module);
	put_text(file, location->file);
	if (location->file)
		fprintf(file, "%u", location->line);
	fputc('\n', file);
}

void csv_profile(FILE *file, const struct results *results, const struct options *options)
{
	put_heading(file, "event,period,samples,percent,address,symbol,offset,module,file,line");
	for (size_t i = 0; i < results->nr_units; i++) {
		struct histogram histogram;
		size_t shown;

		histogram_build(&histogram, results, &results->units[i]->profile,
				options->per_function);
		shown = histogram_shown(&histogram, options->show_top, options->cumulative_limit);
		for (const struct row *row = histogram.rows; shown--; row++) {
			for (size_t event = 0; event < results->nr_events; event++) {
				if (!row->samples[event])
					continue;
				put_unit(file, results, results->units[i]);
				put_sample_row(file, &results->events[event], &row->location,
					       row->samples[event], histogram.totals[event]);
			}
		}
		histogram_free(&histogram);
	}
}
