// SPDX-License-Identifier: MIT
/* One table to a file, as in RFC 4180 but for the line ends. */
#include <inttypes.h>
#include <string.h>

#include "report/metric_sums.h"
#include "report/regions.h"
#include "report/report.h"
#include "report/shares.h"

#define UNIT_COLUMNS "host,rank,cpu,pid,tid,command"

static void put_cell(FILE *file, const char *text)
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
	fputs(quoted ? "\"" : "", file);
}

static void put_text(FILE *file, const char *text)
{
	put_cell(file, text);
	fputc(',', file);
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
static void put_end(FILE *file, uint64_t start_ns, uint64_t end_ns)
{
	if (end_ns)
		fprintf(file, ",%" PRIu64 ",%" PRIu64, start_ns, end_ns);
	fputc('\n', file);
}

/* Likewise, in the table of counts.  @metric is NULL in a row for an event. */
static void put_tail(FILE *file, const struct results *results, const struct metric *metric,
		     const struct metric_value *value)
{
	const struct region *const region = results->region;

	if (metric) {
		fputc(',', file);
		put_text(file, metric->group);
		put_text(file, metric->name);
		if (!value->excuse)
			fprintf(file, "%.10g", value->value);
		fputc(',', file);
		put_cell(file, metric->unit);
	} else if (results->nr_metrics) {
		fputs(",,,,", file);
	}
	if (region) {
		fputc(',', file);
		put_text(file, region->name);
		fprintf(file, "%" PRIu64 ",%zu,%" PRIu64, region->calls, region->nr_threads,
			region->total_ns);
	}
}

/* From the event's column on.  Only a socket's metric has a @socket other than NONE. */
static void put_metric(FILE *file, const struct results *results, const struct metric *metric,
		       const struct metric_value *value, uint32_t socket)
{
	fprintf(file, ",,,,,%s,", metric_state_name(value));
	put_cell(file, value->excuse);
	fputs(results->nr_socket_events ? ",," : "", file);
	if (socket != NONE)
		fprintf(file, "%u", socket);
	put_tail(file, results, metric, value);
}

enum csv_table csv_table_for(const struct results *results, const struct options *options)
{
	return results_sampled(results) && (options->sample_outfile || !options->print_counts) ?
		       CSV_PROFILE :
		       CSV_COUNTS;
}

/* A file that is being appended to has its heading already. */
void csv_heading(FILE *file, const struct results *results, enum csv_table table, bool of_intervals)
{
	static const char *const columns[] = {
		[CSV_COUNTS] = "event,levels,count,raw_count,percent_running,status,causes",
		[CSV_PROFILE] =
			"event,period,samples,percent,address,symbol,offset,module,file,line",
	};

	if (file == stdout || ftell(file) <= 0)
		fprintf(file, "%s,%s%s%s%s%s\n", UNIT_COLUMNS, columns[table],
			table == CSV_COUNTS && results->nr_socket_events ? ",unit,socket" : "",
			results->nr_metrics ? ",group,metric,value,metric_unit" : "",
			results->marked ? ",region,calls,threads,region_ns" : "",
			of_intervals ? ",start_ns,end_ns" : "");
}

static void put_state(FILE *file, const struct count *count)
{
	const char *separator = "";

	fprintf(file, "%.2f,%s,",
		count->enabled_ns ? percent(count->running_ns, count->enabled_ns) : 100,
		count_state_name(count));
	for (const struct cause *cause = causes; cause->bit; cause++) {
		if (count->causes & cause->bit) {
			fprintf(file, "%s%s", separator, cause->name);
			separator = " ";
		}
	}
}

static void put_unit_metrics(FILE *file, const struct results *results, const struct unit *unit)
{
	const struct scope scope = scope_of_unit(results, unit);

	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct metric *const metric = &results->metrics[i];
		struct metric_value value;

		if (!metric_applies(metric, &scope))
			continue;
		value = metric_evaluate(metric, &scope);
		put_unit(file, results, unit);
		put_metric(file, results, metric, &value, NONE);
		put_end(file, unit->start_ns, unit->end_ns);
	}
}

static void put_socket_metrics(FILE *file, const struct results *results,
			       const struct reading *reading)
{
	const struct scope scope = scope_of_reading(reading);

	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct metric *const metric = &results->metrics[i];
		struct metric_value value;

		if (!metric_applies(metric, &scope))
			continue;
		value = metric_evaluate(metric, &scope);
		put_text(file, results->runs[reading->run].host);
		fputs(",,,,,", file);
		put_metric(file, results, metric, &value, reading->socket);
		put_end(file, reading->start_ns, reading->end_ns);
	}
}

/* With no @unit they are those of everything, and have not even a host. */
static void put_metric_sums(FILE *file, const struct results *results, const struct unit *unit)
{
	struct metric_sum *const sums = metric_sums_of(results);

	for (size_t i = 0; i < results->nr_metrics; i++) {
		if (unit)
			put_unit(file, results, unit);
		else
			fputs(",,,,,,", file);
		put_metric(file, results, &results->metrics[i], &sums[i].value, NONE);
		fputc('\n', file);
	}
	free(sums);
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
		put_state(file, count);
		fputs(results->nr_socket_events ? ",," : "", file);
		put_tail(file, results, NULL, NULL);
		put_end(file, unit->start_ns, unit->end_ns);
	}
	if (results->region)
		put_metric_sums(file, results, unit);
	else if (unit->kind != UNIT_TOTAL || unit->end_ns || results->nr_runs > 1)
		put_unit_metrics(file, results, unit);
}

/* For each run or thread, as the other rows are. */
static void put_regions(FILE *file, const struct results *results, const struct options *options)
{
	struct regions regions = regions_of(results, options->by ? options->by : BY_RANK);

	for (size_t i = 0; i < regions.count; i++) {
		struct results view = region_open(results, &regions.all[i]);
		struct unit *const total = results_total(&view);

		put_counts(file, &view, view.region->thread ? view.units[0] : total);
		unit_free(total);
		region_close(&view);
	}
	regions_free(&regions);
}

/* A socket has a host, but no rank, task or command. */
void csv_reading(FILE *file, const struct results *results, const struct reading *reading)
{
	char text[AMOUNT_TEXT_SIZE];

	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct socket_event *const event = &results->socket_events[i];
		const struct amount *const amount = &reading->amounts[i];
		const bool ran = !count_never_ran(&amount->count);

		put_text(file, results->runs[reading->run].host);
		fputs(",,,,,", file);
		put_text(file, event->name);
		fprintf(file, ",%s,", ran ? format_amount(text, event, amount, COUNT_PLAIN) : "");
		put_number(file, ran, amount->count.raw);
		put_state(file, &amount->count);
		fputc(',', file);
		put_text(file, event->unit);
		fprintf(file, "%u", reading->socket);
		put_tail(file, results, NULL, NULL);
		put_end(file, reading->start_ns, reading->end_ns);
	}
	put_socket_metrics(file, results, reading);
}

/* A column's sum must hold nothing twice, so a series is that of the runs which stand for all. */
static void put_sockets(FILE *file, const struct results *results, bool series)
{
	struct readings distinct = readings_distinct(results);
	struct table chosen = {};

	for (size_t i = 0; i < distinct.count; i++) {
		table_get(&chosen, distinct.all[i]->run, distinct.all[i]->socket);
		if (!series)
			csv_reading(file, results, distinct.all[i]);
	}
	for (size_t i = 0; series && i < results->socket_intervals.count; i++) {
		const struct reading *const interval = results->socket_intervals.all[i];

		if (table_find(&chosen, interval->run, interval->socket))
			csv_reading(file, results, interval);
	}
	table_free(&chosen);
	readings_free(&distinct);
}

static void put_sample_row(FILE *file, const char *event, uint64_t period,
			   const struct location *location, uint64_t samples, uint64_t total)
{
	put_text(file, event);
	fprintf(file, "%" PRIu64 ",%" PRIu64 ",%.2f,0x%" PRIx64 ",", period, samples,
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
	struct table scratch;
	size_t shown;

	histogram_build(&histogram, results, unit_profile(unit, &scratch), options->per_function);
	table_free(&scratch);
	shown = histogram_shown(&histogram, options->show_top, options->cumulative_limit);
	for (const struct row *row = histogram.rows; shown--; row++) {
		for (size_t event = 0; event < results->nr_events; event++) {
			if (!row->samples[event])
				continue;
			put_unit(file, results, unit);
			put_sample_row(file, results->events[event].name,
				       results_period(results, unit->run, event), &row->location,
				       row->samples[event], histogram.totals[event]);
			put_end(file, unit->start_ns, unit->end_ns);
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
	for (size_t i = 0; i < results->socket_intervals.count; i++)
		table_get(&runs, results->socket_intervals.all[i]->run, 0);
	count = runs.count;
	table_free(&runs);
	return count == results->nr_runs;
}

void csv_write(FILE *file, const struct results *results, enum csv_table table,
	       const struct options *options)
{
	const bool series = every_run_has_intervals(results);
	struct unit *const *const units = series ? results->intervals : results->units;

	csv_heading(file, results, table, series);
	for (size_t i = 0; i < (series ? results->nr_intervals : results->nr_units); i++)
		csv_rows(file, results, units[i], table, options);
	if (table == CSV_COUNTS)
		put_sockets(file, results, series);
	if (results->marked)
		put_regions(file, results, options);
	else if (results->nr_metrics && !series)
		put_metric_sums(file, results, NULL);
}

static void put_share(FILE *file, const char *event, const struct share *row, uint64_t samples)
{
	put_text(file, event);
	fprintf(file, "%" PRIu64 ",%.2f,%" PRIu64 ",%.2f,", row->self, percent(row->self, samples),
		row->total, percent(row->total, samples));
	put_text(file, row->name);
	put_text(file, row->module);
	put_text(file, row->file);
	put_number(file, row->file && row->line, row->line);
	fputs(row->inlined ? "yes\n" : "\n", file);
}

void csv_write_shares(FILE *file, const struct results *results, const struct options *options)
{
	struct unit *const total = results_total(results);

	if (file == stdout || ftell(file) <= 0)
		fputs("event,self,self_percent,total,total_percent,name,module,file,line,inlined\n",
		      file);
	for (size_t event = 0; event < results->nr_events; event++) {
		const struct share **rows;
		struct shares shares;
		uint64_t so_far = 0;

		if (!results->events[event].period)
			continue;
		shares_build(&shares, results, &total->profile, event, options->by);
		rows = shares_ranked(shares.rows, shares.nr_rows);
		for (size_t i = 0; rows[i] && shares_within_limits(&shares, options, i, so_far);
		     i++) {
			put_share(file, results->events[event].name, rows[i], shares.samples);
			so_far = add_counts(so_far, rows[i]->self);
		}
		free(rows);
		shares_free(&shares);
	}
	unit_free(total);
}
