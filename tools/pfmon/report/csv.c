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

/* Ends a row, after a cell that has no comma yet. */
static void put_end(FILE *file, const struct unit *unit)
{
	if (unit->end_ns)
		fprintf(file, ",%" PRIu64 ",%" PRIu64, unit->start_ns, unit->end_ns);
	fputc('\n', file);
}

enum csv_table csv_table_for(const struct results *results, const struct options *options)
{
	return results_sampled(results) && (options->sample_outfile || !options->print_counts) ?
		       CSV_PROFILE :
		       CSV_COUNTS;
}

/* A file that is being appended to has its heading already. */
void csv_heading(FILE *file, enum csv_table table, bool of_intervals)
{
	static const char *const columns[] = {
		[CSV_COUNTS] = "event,levels,count,raw_count,percent_running,status,causes",
		[CSV_PROFILE] =
			"event,period,samples,percent,address,symbol,offset,module,file,line",
	};

	if (file == stdout || ftell(file) <= 0)
		fprintf(file, "%s,%s%s\n", UNIT_COLUMNS, columns[table],
			of_intervals ? ",start_ns,end_ns" : "");
}

static void put_causes(FILE *file, const struct count *count)
{
	const char *separator = "";

	for (const struct cause *cause = causes; cause->bit; cause++) {
		if (count->causes & cause->bit) {
			fprintf(file, "%s%s", separator, cause->name);
			separator = " ";
		}
	}
}

static void put_counts(FILE *file, const struct results *results, const struct unit *unit)
{
	for (size_t event = 0; event < results->nr_events; event++) {
		const struct count *const count = &unit->counts[event];

		put_unit(file, results, unit);
		put_text(file, results->events[event].name);
		put_text(file, results->events[event].levels);
		put_number(file, !count_never_ran(count), count->value);
		put_number(file, !count_never_ran(count), count->raw);
		fprintf(file, "%.2f,%s,",
			count->enabled_ns ? percent(count->running_ns, count->enabled_ns) : 100,
			count_state_name(count));
		put_causes(file, count);
		put_end(file, unit);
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
}

static void put_profile(FILE *file, const struct results *results, const struct unit *unit,
			const struct options *options)
{
	struct histogram histogram;
	size_t shown;

	histogram_build(&histogram, results, &unit->profile, options->per_function);
	shown = histogram_shown(&histogram, options->show_top, options->cumulative_limit);
	for (const struct row *row = histogram.rows; shown--; row++) {
		for (size_t event = 0; event < results->nr_events; event++) {
			if (!row->samples[event])
				continue;
			put_unit(file, results, unit);
			put_sample_row(file, &results->events[event], &row->location,
				       row->samples[event], histogram.totals[event]);
			put_end(file, unit);
		}
	}
	histogram_free(&histogram);
}

void csv_rows(FILE *file, const struct results *results, const struct unit *unit,
	      enum csv_table table, const struct options *options)
{
	if (table == CSV_COUNTS)
		put_counts(file, results, unit);
	else
		put_profile(file, results, unit, options);
}

static bool every_run_has_intervals(const struct results *results)
{
	struct table runs = {};
	size_t count;

	for (size_t i = 0; i < results->nr_intervals; i++)
		table_get(&runs, results->intervals[i]->run, 0);
	count = runs.count;
	table_free(&runs);
	return count == results->nr_runs;
}

void csv_write(FILE *file, const struct results *results, enum csv_table table,
	       const struct options *options)
{
	const bool series = every_run_has_intervals(results);
	struct unit *const *const units = series ? results->intervals : results->units;

	csv_heading(file, table, series);
	for (size_t i = 0; i < (series ? results->nr_intervals : results->nr_units); i++)
		csv_rows(file, results, units[i], table, options);
}
