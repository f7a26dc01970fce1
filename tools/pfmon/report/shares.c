// SPDX-License-Identifier: MIT
#include "report/shares.h"

#include <string.h>

#include "report/short_names.h"
#include "report/summary.h"

struct builder {
	struct shares *shares;
	struct table numbers; /* gives each beginning of a key a number, for a longer key */
	struct table rows; /* a key's number to 1 + its row */
	struct table starts; /* a name's number to the start of the first function that has it */
};

static uint32_t extend(struct builder *builder, uint32_t key, uint64_t more)
{
	struct slot *const slot = table_get(&builder->numbers, more, key);

	if (!slot->number)
		slot->number = builder->numbers.count;
	return slot->number;
}

/* Inlined copies count for the function itself, but static functions of one name stay apart. */
static uint32_t function_key(struct builder *builder, const struct location *location,
			     const struct frame *frame)
{
	const uint32_t key = extend(builder, extend(builder, 0, (uintptr_t)location->module),
				    (uintptr_t)frame->function);
	const uint64_t start = location->file_address - location->symbol_offset;
	struct slot *first;

	if (frame->inlined || !location->symbol || !location->file_address)
		return key;
	first = table_get(&builder->starts, key, 0);
	if (!first->number)
		first->number = start;
	return first->number == start ? key : extend(builder, key, start);
}

static uint32_t row_of(struct builder *builder, const struct location *location,
		       const struct frame *frame, enum grouping by)
{
	struct shares *const shares = builder->shares;
	struct share row = { .module = location->module };
	struct slot *slot;
	uint32_t key;

	if (by == BY_FUNCTION || by == BY_LINE) {
		row.name = frame->function;
		row.inlined = frame->inlined;
	}
	if ((by == BY_LINE || by == BY_FILE) && frame->file) {
		row.file = frame->file;
		row.line = by == BY_LINE ? frame->line : 0;
		key = extend(builder, extend(builder, 0, (uintptr_t)row.file), row.line);
	} else if (row.name) {
		key = function_key(builder, location, frame);
	} else {
		key = extend(builder, 0, (uintptr_t)row.module);
	}
	slot = table_get(&builder->rows, key, 0);
	if (!slot->number) {
		*APPEND(shares->rows, shares->nr_rows) = row;
		slot->number = shares->nr_rows;
	}
	shares->rows[slot->number - 1].inlined &= row.inlined;
	return slot->number - 1;
}

static void list_members(struct shares *shares, const struct results *results, enum grouping by)
{
	struct builder builder = { .shares = shares };
	struct frame frames[MAX_INLINED + 1];
	size_t count = 0;

	shares->first_member = allocate(results->nr_locations + 1, sizeof(size_t));
	for (size_t i = 0; i < results->nr_locations; i++) {
		const struct location *const location = &results->locations[i];
		const size_t depth = location_frames(results, location, frames);

		for (const struct frame *frame = frames; frame < frames + depth; frame++)
			*APPEND(shares->members, count) =
				(struct member){ *frame, row_of(&builder, location, frame, by) };
		shares->first_member[i + 1] = count;
	}
	table_free(&builder.numbers);
	table_free(&builder.rows);
	table_free(&builder.starts);
}

const struct member *shares_next_member(const struct shares *shares, const struct results *results,
					struct member_walk *walk)
{
	if (walk->next == walk->end) {
		const struct stack *const stack = &results->stacks[walk->stack];

		if (stack->caller == NONE)
			return NULL;
		*walk = (struct member_walk){ stack->caller, shares->first_member[stack->location],
					      shares->first_member[stack->location + 1] };
	}
	return &shares->members[walk->next++];
}

void share_add(struct share *share, uint64_t mark, uint64_t samples, bool is_self)
{
	if (is_self)
		share->self = add_counts(share->self, samples);
	if (share->mark != mark)
		share->total = add_counts(share->total, samples);
	share->mark = mark;
}

static void sum_code(struct shares *shares, const struct results *results,
		     const struct table *profile, uint32_t event)
{
	table_for_each(slot, profile) {
		struct member_walk walk = { .stack = slot->key };
		const struct member *member;

		if (slot->subkey != event)
			continue;
		shares->samples = add_counts(shares->samples, slot->number);
		for (bool leaf = true; (member = shares_next_member(shares, results, &walk));
		     leaf = false)
			share_add(&shares->rows[member->row], slot->key + 1, slot->number, leaf);
	}
}

static const char *name_of_unit(const struct results *results, const struct unit *unit)
{
	const char *const run = results->nr_runs > 1 ? run_name(results, unit->run) : "";
	const char *const joint = *run ? ": " : "", *name;
	char *text;

	if (unit->kind == UNIT_TASK)
		text = format_string("%s%sthread %u of process %u, %s", run, joint, unit->tid,
				     unit->pid, unit->command);
	else if (unit->kind == UNIT_CPU)
		text = format_string("%s%sCPU%u", run, joint, unit->cpu);
	else
		text = format_string("%s%sall threads", run, joint);
	name = intern(text);
	free(text);
	return name;
}

/* The repeats of a rank share the row of the first. */
static uint32_t row_of_run(struct table *firsts, const struct results *results, uint32_t run)
{
	struct slot *first;

	if (results->runs[run].rank < 0 || !results->runs[run].repeat)
		return run;
	first = table_get(firsts, results->runs[run].rank, 0);
	if (!first->number)
		first->number = run + 1;
	return first->number - 1;
}

static void sum_units(struct shares *shares, const struct results *results, uint32_t event,
		      enum grouping by)
{
	struct table firsts = {};

	shares->nr_rows = by == BY_RANK ? results->nr_runs : results->nr_units;
	shares->rows = allocate(shares->nr_rows, sizeof(*shares->rows));
	for (size_t i = 0; i < results->nr_units; i++) {
		const struct unit *const unit = results->units[i];
		struct share *const row =
			&shares->rows[by == BY_RANK ? row_of_run(&firsts, results, unit->run) : i];
		const uint64_t samples = unit_samples(unit, event);

		if (samples && !row->name)
			row->name = by == BY_RANK ? run_name(results, unit->run) :
						    name_of_unit(results, unit);
		share_add(row, i + 1, samples, true);
		shares->samples = add_counts(shares->samples, samples);
	}
	table_free(&firsts);
}

void shares_build(struct shares *shares, const struct results *results, const struct table *profile,
		  uint32_t event, enum grouping by)
{
	*shares = (struct shares){};
	if (by == BY_THREAD || by == BY_RANK) {
		sum_units(shares, results, event, by);
		return;
	}
	list_members(shares, results, by);
	sum_code(shares, results, profile, event);
}

void shares_free(struct shares *shares)
{
	free(shares->rows);
	free(shares->members);
	free(shares->first_member);
}

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *const a = *(const struct share *const *)left;
	const struct share *const b = *(const struct share *const *)right;
	int order = ORDER(b->self, a->self);

	if (!order)
		order = ORDER(b->total, a->total);
	if (!order)
		order = compare_texts(a->file, b->file);
	if (!order)
		order = ORDER(a->line, b->line);
	if (!order)
		order = compare_texts(a->name, b->name);
	return order ? order : compare_texts(a->module, b->module);
}

const struct share **shares_ranked(const struct share *rows, size_t count)
{
	const struct share **const ranked = allocate(count + 1, sizeof(const struct share *));
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (rows[i].total)
			ranked[kept++] = &rows[i];
	sort(ranked, kept, sizeof(const struct share *), compare_shares);
	return ranked;
}

bool shares_within_limits(const struct shares *shares, const struct options *options, size_t count,
			  uint64_t samples)
{
	return (!options->show_top || count < options->show_top) &&
	       (options->cumulative_limit >= 100 ||
		percent(samples, shares->samples) < options->cumulative_limit);
}

const struct share **shares_named(const struct shares *shares, const char *name)
{
	const struct share **const found = shares_ranked(shares->rows, shares->nr_rows);
	enum likeness best = LIKE_IN_PART;
	size_t count = 0;

	for (const struct share **row = found; *row; row++) {
		const enum likeness likeness = name_likeness((*row)->name, name);

		if (likeness > best) {
			best = likeness;
			count = 0;
		}
		if (likeness == best)
			found[count++] = *row;
	}
	found[count] = NULL;
	return found;
}
