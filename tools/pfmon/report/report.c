// SPDX-License-Identifier: MIT
/* Decides which report goes to which file. */
#include "report/report.h"

struct text_report {
	const struct results *results;
	const struct options *options;
	struct unit *const *units;
	size_t nr_units;
	bool counts;
	bool profile;
	bool sockets;
};

static bool write_text(const struct text_report *text, const char *name, size_t first, size_t count,
		       bool split)
{
	const struct results *const results = text->results;
	const struct options *const options = text->options;
	/* The session has begun this file, and the totals must not be taken for more of its lines. */
	const bool continued = options_stream(options) && name == options_stream_name(options);
	const char *const prefix = continued && !options->sampling ? "# total: " : "";
	struct notes notes = {};
	bool found = true;
	struct output output;
	FILE *const file = output_open(&output, name, split ? text->units[first] : NULL,
				       options->append || continued);

	if (options->with_header && !continued)
		text_header(file, results);
	for (size_t i = first; i < first + count; i++) {
		if (text->counts && results_are_repeats(results))
			text_means(file, results, options);
		else if (text->counts)
			text_counts(file, results, text->units[i], options, prefix);
		if (text->profile)
			found &= text_profile(file, results, text->units[i], options);
	}
	if (text->sockets && !split)
		text_sockets(file, results, options, text->profile ? "# " : prefix);
	if (results->marked)
		text_regions(file, results, options);
	else if (!split)
		text_metric_sums(file, results, options, prefix);
	if (text->counts && results_are_repeats(results))
		text_repeats(file, results);
	else if (text->counts && results->nr_runs > 1 && results->nr_events)
		text_spread(file, results, options);
	notes_on_runs(&notes, results);
	text_notes(file, &notes);
	if (options->show_time)
		text_times(file, results);
	output_close(&output);
	return found;
}

static bool write_text_files(const struct text_report *text, const char *name)
{
	bool found = true;

	if (!output_splits(name) || !text->nr_units || text->units[0]->kind == UNIT_TOTAL)
		return write_text(text, name, 0, text->nr_units, false);
	for (size_t i = 0; i < text->nr_units; i++)
		found &= write_text(text, name, i, 1, true);
	/* They are no task's or CPU's, so they have the file without a suffix. */
	if (text->sockets || text->results->nr_metrics)
		write_text(text, name, 0, 0, false);
	return found;
}

static bool report_regions(const struct results *results, const struct options *options)
{
	const struct text_report text = { .results = results, .options = options };

	return write_text(&text, options->outfile, 0, 0, false);
}

static bool report_text(const struct results *results, const struct options *options)
{
	const bool sampled = results_sampled(results), merged = results->nr_runs > 1;
	const bool counts = !sampled || options->print_counts || merged;
	const bool summed = merged || (sampled && options->by) ||
			    (options->action == REPORT && options->aggregate);
	struct unit *const total = summed ? results_total(results) : NULL;
	struct text_report text = {
		.results = results,
		.options = options,
		.units = summed ? &total : results->units,
		.nr_units = summed ? 1 : results->nr_units,
		.counts = counts,
		.profile = sampled && !options->sample_outfile,
		.sockets = results->nr_socket_events,
	};
	bool found = true;

	if (text.counts || text.profile || text.sockets)
		found = write_text_files(&text, options->outfile);
	if (sampled && options->sample_outfile) {
		text.counts = text.sockets = false;
		text.profile = true;
		found = write_text_files(&text, options->sample_outfile);
	}
	if (total)
		unit_free(total);
	return found;
}

static void write_document(const struct results *results, const struct options *options)
{
	const char *const name = options->sample_outfile ? options->sample_outfile :
							   options->outfile;
	struct output output;
	FILE *const file = output_open(&output, name, NULL, options->append);

	if (options->format == FORMAT_JSON)
		json_write(file, results);
	else if (options->format == FORMAT_FOLDED)
		folded_write(file, results);
	else if (options->format == FORMAT_SVG)
		flame_graph_write(file, results);
	else if (options->format == FORMAT_PPROF)
		pprof_write(file, results);
	else if (options->by && csv_table_for(results, options) == CSV_PROFILE)
		csv_write_shares(file, results, options);
	else
		csv_write(file, results, csv_table_for(results, options), options);
	output_close(&output);
}

static bool holds_only_a_profile(enum format format)
{
	return format == FORMAT_FOLDED || format == FORMAT_SVG || format == FORMAT_PPROF;
}

/* A document is one thing, so counts that it cannot hold go elsewhere. */
static void write_counts_apart(const struct results *results, const struct options *options)
{
	struct output output;

	if (options->format == FORMAT_CSV && options->sample_outfile) {
		csv_write(output_open(&output, options->outfile, NULL, options->append), results,
			  CSV_COUNTS, options);
		output_close(&output);
	} else if (holds_only_a_profile(options->format) && results_are_repeats(results)) {
		text_means(stderr, results, options);
		text_repeats(stderr, results);
	} else if (holds_only_a_profile(options->format)) {
		struct unit *const total = results_total(results);

		text_counts(stderr, results, total, options, "");
		unit_free(total);
	}
}

static bool holds_sockets(const struct results *results, const struct options *options)
{
	if (options->format == FORMAT_CSV)
		return !results_sampled(results) || options->print_counts;
	return options->format == FORMAT_JSON;
}

static bool has_source_lines(const struct results *results)
{
	for (size_t i = 0; i < results->nr_locations; i++)
		if (results->locations[i].file)
			return true;
	return false;
}

static void mention_what_is_lacking(const struct results *results, const struct options *options)
{
	if (options_show_lines(options) && results->nr_locations && !has_source_lines(results))
		say("there are no source lines; build with -g, and measure again");
	if ((options->max_frames || options->function) && !results->call_chains)
		say("these results hold no callers; give --profile or --call-chains when measuring");
	if (options->by == BY_THREAD && results->nr_units && results->units[0]->kind == UNIT_TOTAL)
		say("these results hold the sum of the threads; give --profile or --follow-all when measuring");
}

/* What was taken with --profile is reported as it would have been then. */
static bool report_restored_profile(const struct results *results, const struct options *options)
{
	struct options *const view = allocate(1, sizeof(*view));
	bool found;

	*view = *options;
	view->by = BY_FUNCTION;
	found = report_text(results, view);
	free(view);
	return found;
}

bool report(const struct results *results, const struct options *options)
{
	const bool parts_regions = results->marked && options->by >= BY_THREAD;
	struct notes notes = {};

	if (!results_sampled(results) &&
	    (holds_only_a_profile(options->format) || options->sample_outfile ||
	     (options->by && !parts_regions)))
		die("these results hold counts and no profile");
	if (options->groups && !results->nr_metrics)
		die("these results hold no metrics; give --metrics when measuring");
	if (options->regions && !results->marked)
		die("these results hold no regions; give --regions when measuring");
	if (options->format == FORMAT_TEXT && results->marked)
		return report_regions(results, options);
	mention_what_is_lacking(results, options);
	if (options->format == FORMAT_TEXT && results->restored && results->by_function &&
	    !options->by && !options->per_function && !options->source_lines)
		return report_restored_profile(results, options);
	if (options->format == FORMAT_TEXT)
		return report_text(results, options);
	if (!options_stream(options))
		write_document(results, options);
	if (options->print_counts)
		write_counts_apart(results, options);
	if (!holds_sockets(results, options))
		text_sockets(stderr, results, options, "");
	if (options->show_time)
		text_times(stderr, results);
	notes_on_everything(&notes, results);
	for (size_t i = 0; i < notes.count; i++)
		say("%s", notes.lines[i]);
	notes_free(&notes);
	return true;
}
