// SPDX-License-Identifier: MIT
/* The classic output.  Scripts parse it, so anything new goes on # lines. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "report/batch.h"
#include "report/hotspots.h"
#include "report/metric_sums.h"
#include "report/report.h"
#include "report/short_names.h"

#define WIDE_COUNT 26

static void put_number(struct batch *batch, uint64_t number)
{
	char text[COUNT_TEXT_SIZE];
	const char *const start = format_count(text, number, COUNT_PLAIN);

	batch_add(batch, start, text + COUNT_TEXT_SIZE - 1 - start);
}

/* Those that fill a column of @width beside @text. */
static void put_blanks(struct batch *batch, const char *text, size_t width)
{
	static const char blanks[] = "                                ";

	for (size_t length = strlen(text); length < width; length += strlen(blanks))
		batch_add(batch, blanks,
			  width - length < strlen(blanks) ? width - length : strlen(blanks));
}

/* Such as "app 7 (310,312,300)", and the end of the line. */
static void put_task(struct batch *batch, const struct unit *unit)
{
	batch_put(batch, unit->command);
	batch_put(batch, " (");
	put_number(batch, unit->pid);
	batch_put(batch, ",");
	put_number(batch, unit->tid);
	batch_put(batch, ",");
	put_number(batch, unit->parent);
	batch_put(batch, ")\n");
}

static void put_notes(struct batch *batch, struct notes *notes)
{
	if (!notes->count)
		return;
	for (size_t i = 0; i < notes->count; i++) {
		batch_put(batch, "# ");
		batch_put(batch, notes->lines[i]);
		batch_put(batch, "\n");
	}
	notes_free(notes);
}

void text_header(FILE *file, const struct results *results)
{
	fprintf(file, "# pfmon %s\n", PFMON_VERSION);
	for (size_t i = 0; i < results->nr_runs; i++) {
		const struct run *const run = &results->runs[i];

		fprintf(file, "# date: %s\n# host: %s\n", run->started, run->host);
		if (run->rank >= 0)
			fprintf(file, "# rank: %d\n", run->rank);
		fprintf(file, "# PMU: %s\n# command: %s\n", run->pmu, run->command);
	}
	for (size_t i = 0; i < results->nr_events; i++) {
		const struct event *const event = &results->events[i];

		fprintf(file, "# event: %s, set %u, levels %s", event->name, event->set,
			event->levels);
		if (event->period)
			fprintf(file, ", period %" PRIu64, event->period);
		fputc('\n', file);
	}
	for (size_t i = 0; i < results->nr_socket_events; i++)
		fprintf(file, "# event: %s, of whole sockets\n", results->socket_events[i].name);
	if (results->switch_ns)
		fprintf(file, "# sets switch every %g ms\n",
			(double)results->switch_ns / NS_PER_MS);
	fputs("#\n", file);
}

void text_notes(FILE *file, struct notes *notes)
{
	struct batch batch;

	batch_begin(&batch, file);
	put_notes(&batch, notes);
	batch_flush(&batch);
}

static const char *count_text(char *text, const struct count *count, enum count_style style)
{
	return count_never_ran(count) ? "never ran" : format_count(text, count->value, style);
}

void text_count_notes(FILE *file, const struct results *results, const struct unit *unit)
{
	struct notes notes = {};

	notes_on_counts(&notes, results, unit);
	text_notes(file, &notes);
}

void text_counts(FILE *file, const struct results *results, const struct unit *unit,
		 const struct options *options, const char *prefix)
{
	size_t width = unit->kind == UNIT_TOTAL ? 0 : WIDE_COUNT, name_width = 0;
	char text[COUNT_TEXT_SIZE];
	struct notes notes = {};
	struct batch batch;

	batch_begin(&batch, file);
	for (size_t i = 0; results->nr_events > 1 && i < results->nr_events; i++) {
		const size_t length =
			strlen(count_text(text, &unit->counts[i], options->count_style));
		const size_t name_length = strlen(results->events[i].name);

		width = length > width ? length : width;
		name_width = name_length > name_width ? name_length : name_width;
	}
	for (size_t i = 0; i < results->nr_events; i++) {
		const char *const count = count_text(text, &unit->counts[i], options->count_style);
		const char *const name = results->events[i].name;

		batch_put(&batch, prefix);
		if (unit->kind == UNIT_CPU) {
			batch_flush(&batch);
			fprintf(file, "CPU%-3u ", unit->cpu);
		}
		put_blanks(&batch, count, width);
		batch_put(&batch, count);
		batch_put(&batch, " ");
		batch_put(&batch, name);
		if (unit->kind == UNIT_TASK) {
			put_blanks(&batch, name, name_width);
			batch_put(&batch, " ");
			put_task(&batch, unit);
		} else {
			batch_put(&batch, "\n");
		}
	}
	notes_on_counts(&notes, results, unit);
	put_notes(&batch, &notes);
	batch_flush(&batch);
	/* Those of the whole follow at its end. */
	if (results->nr_metrics && !results->region && (unit->kind != UNIT_TOTAL || unit->end_ns)) {
		const struct scope scope = scope_of_unit(results, unit);

		text_metrics(file, results, &scope, options, prefix);
	}
}

/* Such as solve+0x20</home/u/app>.  Code without a name has the address that addr2line takes. */
static void text_location(FILE *file, const struct location *location,
			  const struct options *options)
{
	const char *name = location->symbol ? location->symbol : "[unknown]";

	/* Scripts get the names whole. */
	if (strlen(name) > NAME_COLUMNS && !options->full_names && isatty(fileno(file)))
		name = short_name(name, NAME_COLUMNS);
	fputs(name, file);
	if (location_offset(location))
		fprintf(file, "+0x%" PRIx64, location_offset(location));
	if (location->module)
		fprintf(file, "<%s>", location->module);
	if (options->source_lines && location->file)
		fprintf(file, " %s:%u", location->file, location->line);
}

static void put_columns(struct batch *batch, const struct results *results,
			const struct options *options)
{
	char lead = '#';

	for (size_t event = 0; event < results->nr_events; event++) {
		if (results->events[event].period) {
			batch_add(batch, &lead, 1);
			batch_put(batch, "     counts   %self    %cum ");
			lead = ' ';
		}
	}
	batch_put(batch, options->resolve ? "         code addr symbol\n" : "         code addr\n");
}

static void print_rows(FILE *file, const struct results *results, const struct table *profile,
		       const struct options *options)
{
	struct histogram histogram;
	char text[COUNT_TEXT_SIZE];
	uint64_t *so_far;
	size_t shown;

	if (!profile->count)
		return;
	so_far = allocate(results->nr_events, sizeof(*so_far));
	histogram_build(&histogram, results, profile, options->per_function);
	shown = histogram_shown(&histogram, options->show_top, options->cumulative_limit);
	for (const struct row *row = histogram.rows; shown--; row++) {
		for (size_t event = 0; event < results->nr_events; event++) {
			if (!results->events[event].period)
				continue;
			so_far[event] = add_counts(so_far[event], row->samples[event]);
			fprintf(file, "%12s %6.2f%% %6.2f%% ",
				format_count(text, row->samples[event], options->count_style),
				percent(row->samples[event], histogram.totals[event]),
				percent(so_far[event], histogram.totals[event]));
		}
		fprintf(file, "0x%016" PRIx64, row->location.address);
		if (options->resolve) {
			fputc(' ', file);
			text_location(file, &row->location, options);
		}
		fputc('\n', file);
	}
	histogram_free(&histogram);
	free(so_far);
}

void text_rows(FILE *file, const struct results *results, const struct table *profile,
	       const struct options *options)
{
	struct batch batch;

	batch_begin(&batch, file);
	put_columns(&batch, results, options);
	batch_flush(&batch);
	print_rows(file, results, profile, options);
}

static bool print_profile(FILE *file, const struct results *results, const struct unit *unit,
			  const struct options *options)
{
	struct table scratch;
	const struct table *const profile = unit_profile(unit, &scratch);
	bool found = true;

	if (options->by)
		found = hotspots_write(file, results, profile, options);
	else
		print_rows(file, results, profile, options);
	table_free(&scratch);
	return found;
}

bool text_profile(FILE *file, const struct results *results, const struct unit *unit,
		  const struct options *options)
{
	struct notes notes = {};
	struct batch batch;

	batch_begin(&batch, file);
	if (unit->kind == UNIT_TASK) {
		batch_put(&batch, "# results for ");
		put_task(&batch, unit);
	} else if (unit->kind == UNIT_CPU) {
		fprintf(file, "# results for CPU%u\n", unit->cpu);
	} else if (results->nr_runs > 1) {
		fprintf(file, "# results for %zu runs\n", results->nr_runs);
	} else {
		fprintf(file, "# results for %s\n", results->runs[0].command);
	}
	batch_put(&batch, "# total samples: ");
	put_number(&batch, unit_samples(unit, NONE));
	batch_put(&batch, unit->kind == UNIT_TOTAL ? "\n# lost samples: " :
						     "\n# lost samples in the whole run: ");
	put_number(&batch, results_loss(results, LOST_SAMPLES));
	for (size_t i = 0; i < results->nr_events; i++) {
		if (!results->events[i].period)
			continue;
		batch_put(&batch, "\n# sampled: ");
		batch_put(&batch, results->events[i].name);
		batch_put(&batch, ", every ");
		put_number(&batch, results->events[i].period);
		batch_put(&batch, results->events[i].frequency ? " on average" : "");
	}
	batch_put(&batch, "\n");
	notes_on_counts(&notes, results, unit);
	notes_on_profile(&notes, results, unit);
	put_notes(&batch, &notes);
	if (options->module == MODULE_HISTOGRAM && !options->by)
		put_columns(&batch, results, options);
	batch_flush(&batch);
	return options->module != MODULE_HISTOGRAM || print_profile(file, results, unit, options);
}

void text_spread(FILE *file, const struct results *results, const struct options *options)
{
	char minimum[COUNT_TEXT_SIZE], mean[COUNT_TEXT_SIZE], maximum[COUNT_TEXT_SIZE];

	fprintf(file, "# across %zu runs:\n# %16s %16s %16s event, outlier\n", results->nr_runs,
		"minimum", "mean", "maximum");
	for (size_t i = 0; i < results->nr_events; i++) {
		const struct spread spread = spread_of(results, i);

		if (!spread.nr_runs)
			continue;
		fprintf(file, "# %16s %16s %16s %s, ",
			format_count(minimum, spread.minimum, options->count_style),
			format_count(mean, (uint64_t)(spread.mean + 0.5L), options->count_style),
			format_count(maximum, spread.maximum, options->count_style),
			results->events[i].name);
		if (spread.outlier == NONE)
			fputs("none", file);
		else
			fprintf(file, "%s (%+.1f%%)", run_name(results, spread.outlier),
				spread.deviation);
		if (spread.nr_runs < results->nr_runs)
			fprintf(file, "; never ran in %zu runs", results->nr_runs - spread.nr_runs);
		fputc('\n', file);
	}
}

static void print_time(FILE *file, const char *name, uint64_t ns, char end)
{
	const uint64_t ms = ns / NS_PER_MS;

	fprintf(file, "%s %" PRIu64 "h%02um%02u.%03us%c", name, ms / 3600000,
		(unsigned int)(ms / 60000 % 60), (unsigned int)(ms / 1000 % 60),
		(unsigned int)(ms % 1000), end);
}

void text_times(FILE *file, const struct results *results)
{
	for (size_t i = 0; i < results->nr_runs; i++) {
		const struct run *const run = &results->runs[i];
		/* Only a command that has ended has these. */
		const bool cpu_times = run->user_ns || run->system_ns;

		print_time(file, "real", run->real_ns, cpu_times ? ' ' : '\n');
		if (cpu_times) {
			print_time(file, "user", run->user_ns, ' ');
			print_time(file, "sys", run->system_ns, '\n');
		}
	}
}

static void print_values(FILE *file, const struct pfm_ring_entry *sample, const char *separator)
{
	const uint64_t *const values = (const uint64_t *)(sample + 1);

	for (unsigned int i = 0; i < sample->nr_values; i++)
		fprintf(file, "%s%" PRIu64, separator, values[i]);
}

static void print_symbol(FILE *file, const struct location *location, const struct options *options)
{
	if (options->resolve) {
		fputc(' ', file);
		text_location(file, location, options);
	}
}

void text_sample(FILE *file, const struct results *results, const struct options *options,
		 uint64_t index, const struct pfm_ring_entry *sample, uint32_t leaf)
{
	const struct stack *stack = &results->stacks[leaf];
	const struct location *location = &results->locations[stack->location];

	if (options->module == MODULE_COMPACT) {
		fprintf(file, "%-8" PRIu64 " %-8u %-8u %-2u 0x%016llx %2u %llu %u ", index,
			sample->pid, sample->tid, sample->cpu, sample->time, sample->ovfl_pmd,
			sample->period, sample->set);
		fprintf(file, "0x%016llx", sample->ip);
		print_values(file, sample, " ");
		print_symbol(file, location, options);
		fputc('\n', file);
		return;
	}
	fprintf(file,
		"entry %" PRIu64
		" PID:%u TID:%u CPU:%u STAMP:0x%llx OVFL:%u LAST_VAL:%llu SET:%u IIP:0x%016llx",
		index, sample->pid, sample->tid, sample->cpu, sample->time, sample->ovfl_pmd,
		sample->period, sample->set, sample->ip);
	print_symbol(file, location, options);
	print_values(file, sample, "\n\tcounter: ");
	for (stack = &results->stacks[stack->caller]; stack->caller != NONE;
	     stack = &results->stacks[stack->caller]) {
		location = &results->locations[stack->location];
		fputs("\n\tcaller: ", file);
		text_location(file, location, options);
	}
	fputc('\n', file);
}
