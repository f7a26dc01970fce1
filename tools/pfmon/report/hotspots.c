// SPDX-License-Identifier: MIT
#include "report/hotspots.h"

#include <inttypes.h>
#include <string.h>

#include "report/short_names.h"
#include "report/summary.h"

/* Unless the user has set a limit, a row needs one of these shares. */
#define LEAST_SELF_PERCENT 0.5
#define LEAST_TOTAL_PERCENT 10.0
#define PATH_COLUMNS 48

struct view {
	FILE *file;
	const struct results *results;
	const struct table *profile;
	const struct options *options;
	uint32_t event;
	struct shares shares;
};

static const char *kept(char *text)
{
	const char *const interned = intern(text);

	free(text);
	return interned;
}

const char *function_label(const struct share *row, const struct options *options)
{
	const char *const name = options->full_names ? row->name :
						       short_name(row->name, NAME_COLUMNS);

	return row->inlined ? kept(format_string("%s (inlined)", name)) : name;
}

static const char *module_label(const struct share *row)
{
	return row->module ? basename(row->module) : "[unknown]";
}

static const char *path_label(const char *path, const struct options *options)
{
	return options->full_names ? path : short_path(path, PATH_COLUMNS);
}

static const char *first_cell(const struct share *row, const struct options *options)
{
	switch (options->by) {
	case BY_FUNCTION:
		return function_label(row, options);
	case BY_LINE:
		if (!row->file)
			return kept(format_string("[no line in %s]", module_label(row)));
		return kept(format_string("%s:%u", path_label(row->file, options), row->line));
	case BY_FILE:
		return row->file ? path_label(row->file, options) :
				   kept(format_string("[no file in %s]", module_label(row)));
	case BY_MODULE:
		return row->module ? row->module : "[unknown]";
	default:
		return row->name;
	}
}

static const char *second_cell(const struct share *row, const struct options *options)
{
	if (options->by == BY_LINE)
		return function_label(row, options);
	return options->by == BY_FUNCTION ? module_label(row) : NULL;
}

static bool is_notable(const struct view *view, const struct share *row)
{
	const enum grouping by = view->options->by;

	if (by == BY_THREAD || by == BY_RANK ||
	    percent(row->self, view->shares.samples) >= LEAST_SELF_PERCENT)
		return true;
	if ((by == BY_LINE && !row->file) ||
	    (row->name && starts_a_thread(row->name) && strcmp(row->name, "main") != 0))
		return false;
	return percent(row->total, view->shares.samples) >= LEAST_TOTAL_PERCENT;
}

/* Moves the rows that are shown to the front, and returns their number. */
static size_t choose_rows(const struct view *view, const struct share **rows, size_t *nr_hidden)
{
	const struct options *const options = view->options;
	const bool limited = options->show_top || options->cumulative_limit < 100;
	uint64_t so_far = 0;
	size_t shown = 0, count = 0;

	for (; rows[count]; count++) {
		const struct share *const row = rows[count];

		if (limited ? shares_within_limits(&view->shares, options, count, so_far) :
			      is_notable(view, row))
			rows[shown++] = row;
		so_far = add_counts(so_far, row->self);
	}
	*nr_hidden = limited ? 0 : count - shown;
	return shown;
}

static void put_cells(FILE *file, const char *first, int width, const char *second)
{
	if (second)
		fprintf(file, "  %-*s  %s\n", width, first, second);
	else
		fprintf(file, "  %s\n", first);
}

static void put_table(const struct view *view)
{
	const struct options *const options = view->options;
	const struct share **const rows = shares_ranked(view->shares.rows, view->shares.nr_rows);
	const char *const heading = grouping_names[options->by];
	const uint64_t samples = view->shares.samples;
	size_t hidden, width = strlen(heading);
	const size_t shown = choose_rows(view, rows, &hidden);
	char count[COUNT_TEXT_SIZE];
	uint64_t rest = samples;

	for (size_t i = 0; i < shown; i++) {
		const size_t length = strlen(first_cell(rows[i], options));

		width = length > width && length < 2 * NAME_COLUMNS ? length : width;
	}
	fputs("#   self    total    samples", view->file);
	put_cells(view->file, heading, (int)width,
		  options->by == BY_FUNCTION ? "module" :
		  options->by == BY_LINE     ? "function" :
					       NULL);
	for (size_t i = 0; i < shown; i++) {
		fprintf(view->file, "%7.2f%% %7.2f%% %10s", percent(rows[i]->self, samples),
			percent(rows[i]->total, samples),
			format_count(count, rows[i]->self, options->count_style));
		put_cells(view->file, first_cell(rows[i], options), (int)width,
			  second_cell(rows[i], options));
		rest -= rows[i]->self;
	}
	if (hidden)
		fprintf(view->file, "# %.2f%% are in %zu more; --smpl-show-top=%zu shows all\n",
			percent(rest, samples), hidden, shown + hidden);
	free(rows);
}

/* A row for each function, and a last one for a caller that a cut chain does not tell. */
struct neighbours {
	struct share *callers;
	struct share *callees;
};

static void add_neighbours(const struct view *view, const struct slot *slot, uint32_t function,
			   const struct neighbours *neighbours)
{
	struct member_walk walk = { .stack = slot->key };
	const struct member *member;
	uint32_t callee = NONE;

	for (; (member = shares_next_member(&view->shares, view->results, &walk));
	     callee = member->row) {
		if (callee == function)
			share_add(&neighbours->callers[member->row], slot->key + 1, slot->number,
				  false);
		if (member->row == function && callee != NONE)
			share_add(&neighbours->callees[callee], slot->key + 1, slot->number, false);
	}
	if (callee == function && view->results->stacks[walk.stack].end != END_WHOLE)
		share_add(&neighbours->callers[view->shares.nr_rows], slot->key + 1, slot->number,
			  false);
}

static struct share *empty_rows(const struct shares *shares)
{
	struct share *const rows = allocate(shares->nr_rows + 1, sizeof(*rows));

	for (size_t i = 0; i < shares->nr_rows; i++)
		rows[i] = (struct share){ .name = shares->rows[i].name,
					  .module = shares->rows[i].module,
					  .inlined = shares->rows[i].inlined };
	rows[shares->nr_rows].name = "[not recorded]";
	return rows;
}

static void put_neighbours(const struct view *view, const struct share *function,
			   const struct share *all, const char *heading)
{
	const struct share **const rows = shares_ranked(all, view->shares.nr_rows + 1);
	const uint64_t top = view->options->show_top;
	char count[COUNT_TEXT_SIZE];

	if (*rows)
		fprintf(view->file, "#  of it   of all    samples  %s\n", heading);
	for (size_t i = 0; rows[i] && (!top || i < top); i++) {
		fprintf(view->file, "%7.2f%% %7.2f%% %10s",
			percent(rows[i]->total, function->total),
			percent(rows[i]->total, view->shares.samples),
			format_count(count, rows[i]->total, view->options->count_style));
		put_cells(view->file, function_label(rows[i], view->options), 0,
			  rows[i]->module ? module_label(rows[i]) : NULL);
	}
	free(rows);
}

static void put_calls(const struct view *view, const struct share *function)
{
	const struct neighbours neighbours = { empty_rows(&view->shares),
					       empty_rows(&view->shares) };

	table_for_each(slot, view->profile)
		if (slot->subkey == view->event)
			add_neighbours(view, slot, function - view->shares.rows, &neighbours);
	put_neighbours(view, function, neighbours.callers, "caller");
	put_neighbours(view, function, neighbours.callees, "callee");
	free(neighbours.callers);
	free(neighbours.callees);
}

static bool put_functions(const struct view *view, const char *name, bool as_source)
{
	const struct share **const found = shares_named(&view->shares, name);
	const bool any = *found;

	for (const struct share **row = found; *row; row++) {
		fprintf(view->file, "#\n# %s in %s: %.2f%% self, %.2f%% total\n",
			function_label(*row, view->options), module_label(*row),
			percent((*row)->self, view->shares.samples),
			percent((*row)->total, view->shares.samples));
		if (as_source)
			annotate(view->file, view->results, view->profile, view->event,
				 &view->shares, *row);
		else
			put_calls(view, *row);
	}
	free(found);
	return any;
}

bool hotspots_write(FILE *file, const struct results *results, const struct table *profile,
		    const struct options *options)
{
	struct view view = { file, results, profile, options, 0, {} };
	bool has_calls = !options->function, has_source = !options->annotate;
	size_t sampled = 0;

	for (size_t i = 0; i < results->nr_events; i++)
		sampled += results->events[i].period != 0;
	for (; view.event < results->nr_events; view.event++) {
		if (!results->events[view.event].period)
			continue;
		shares_build(&view.shares, results, profile, view.event, options->by);
		if (sampled > 1)
			fprintf(file, "#\n# %" PRIu64 " samples of %s\n", view.shares.samples,
				results->events[view.event].name);
		if (options->function)
			has_calls |= put_functions(&view, options->function, false);
		if (options->annotate)
			has_source |= put_functions(&view, options->annotate, true);
		/* A mistyped name must not waste the run. */
		if (view.shares.samples &&
		    (!has_calls || !has_source || (!options->function && !options->annotate)))
			put_table(&view);
		shares_free(&view.shares);
	}
	if (!has_calls || !has_source)
		say("no function like '%s' has samples, so the table shows those that have",
		    has_calls ? options->annotate : options->function);
	return has_calls && has_source;
}
