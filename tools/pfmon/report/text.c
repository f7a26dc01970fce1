// SPDX-License-Identifier: MIT
/* The classic output.  Scripts parse it, so anything new goes on # lines. */
#include <inttypes.h>
#include <string.h>

#include "report/report.h"

#define WIDE_COUNT 26

/* What is printed for each of a run's tasks avoids printf(), which would cost more than measuring. */
static void put(FILE *file, const char *text)
{
	fputs_unlocked(text, file);
}

static void put_number(FILE *file, uint64_t number)
{
	char text[COUNT_TEXT_SIZE];

	put(file, format_count(text, number, COUNT_PLAIN));
}

/* Those that fill a column of @width beside @text. */
static void put_blanks(FILE *file, const char *text, size_t width)
{
	for (size_t length = strlen(text); length < width; length++)
		putc_unlocked(' ', file);
}

/* Such as "app 7 (310,312,300)", and the end of the line. */
static void put_task(FILE *file, const struct unit *unit)
{
	put(file, unit->command);
	put(file, " (");
	put_number(file, unit->pid);
	putc_unlocked(',', file);
	put_number(file, unit->tid);
	putc_unlocked(',', file);
	put_number(file, unit->parent);
	put(file, ")\n");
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
	if (results->switch_ns)
		fprintf(file, "# sets switch every %g ms\n",
			(double)results->switch_ns / NS_PER_MS);
	fputs("#\n", file);
}

void text_notes(FILE *file, struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++) {
		put(file, "# ");
		put(file, notes->lines[i]);
		putc_unlocked('\n', file);
	}
	notes_free(notes);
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

		put(file, prefix);
		if (unit->kind == UNIT_CPU)
			fprintf(file, "CPU%-3u ", unit->cpu);
		put_blanks(file, count, width);
		put(file, count);
		putc_unlocked(' ', file);
		put(file, name);
		if (unit->kind == UNIT_TASK) {
			put_blanks(file, name, name_width);
			putc_unlocked(' ', file);
			put_task(file, unit);
		} else {
			putc_unlocked('\n', file);
		}
	}
	text_count_notes(file, results, unit);
}

/* Such as solve+0x20</home/u/app>.  Code without a name has the address that addr2line takes. */
static void text_location(FILE *file, const struct location *location,
			  const struct options *options)
{
	fputs(location->symbol ? location->symbol : "[unknown]", file);
	if (location_offset(location))
		fprintf(file, "+0x%" PRIx64, location_offset(location));
	if (location->module)
		fprintf(file, "<%s>", location->module);
	if (options->source_lines && location->file)
		fprintf(file, " %s:%u", location->file, location->line);
}

static void put_columns(FILE *file, const struct results *results, const struct options *options)
{
	char lead = '#';

	for (size_t event = 0; event < results->nr_events; event++) {
		if (results->events[event].period) {
			putc_unlocked(lead, file);
			put(file, "     counts   %self    %cum ");
			lead = ' ';
		}
	}
	put(file, options->resolve ? "         code addr symbol\n" : "         code addr\n");
}

void text_rows(FILE *file, const struct results *results, const struct table *profile,
	       const struct options *options)
{
	struct histogram histogram;
	char text[COUNT_TEXT_SIZE];
	uint64_t *so_far;
	size_t shown;

	put_columns(file, results, options);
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

void text_profile(FILE *file, const struct results *results, const struct unit *unit,
		  const struct options *options)
{
	struct notes notes = {};

	put(file, "# results for ");
	if (unit->kind == UNIT_TASK)
		put_task(file, unit);
	else if (unit->kind == UNIT_CPU)
		fprintf(file, "CPU%u\n", unit->cpu);
	else if (results->nr_runs > 1)
		fprintf(file, "%zu runs\n", results->nr_runs);
	else
		fprintf(file, "%s\n", results->runs[0].command);
	put(file, "# total samples: ");
	put_number(file, unit_samples(unit, NONE));
	put(file, unit->kind == UNIT_TOTAL ? "\n# lost samples: " :
					     "\n# lost samples in the whole run: ");
	put_number(file, results_loss(results, LOST_SAMPLES));
	for (size_t i = 0; i < results->nr_events; i++) {
		if (!results->events[i].period)
			continue;
		put(file, "\n# sampled: ");
		put(file, results->events[i].name);
		put(file, ", every ");
		put_number(file, results->events[i].period);
	}
	putc_unlocked('\n', file);
	notes_on_counts(&notes, results, unit);
	notes_on_profile(&notes, results, unit);
	text_notes(file, &notes);
	if (options->module == MODULE_HISTOGRAM)
		text_rows(file, results, &unit->profile, options);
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
