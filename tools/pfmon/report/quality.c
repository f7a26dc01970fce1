// SPDX-License-Identifier: MIT
/* How far a report can be trusted, and what to do about it. */
#include <inttypes.h>
#include <string.h>

#include "report/regions.h"
#include "report/summary.h"

#define NOTE(notes, ...) (*APPEND((notes)->lines, (notes)->count) = format_string(__VA_ARGS__))

/* The share of an event's count that may fall between samples without a note. */
#define UNSAMPLED_PERCENT 1.0
/* Of three standard deviations, in periods for each sample, as if samples came by chance. */
#define SPREAD_SQUARED 9

bool starts_a_thread(const char *symbol)
{
	static const char *const names[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"start_thread",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"_dl_start",
		"_dl_start_user",
		"ret_from_fork_asm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(symbol, names[i]))
			return true;
	return false;
}

enum chain {
	CHAIN_WHOLE,
	CHAIN_CUT,
	CHAIN_MAYBE_CUT
};

/*
 * A walk of frame pointers just ends when it meets code without them.  So a chain counts as whole
 * only if it reaches what starts a thread.  In a stripped C library that code has no name, and
 * nor has the code that calls a function back, as in qsort().
 */
static enum chain judge_chain(const struct results *results, uint32_t leaf, enum chain_end *end)
{
	const struct stack *stack = &results->stacks[leaf];
	const struct location *outermost = NULL;
	size_t depth = 0;

	for (; stack->caller != NONE; stack = &results->stacks[stack->caller], depth++)
		outermost = &results->locations[stack->location];
	*end = stack->end;
	if (*end >= END_WHOLE)
		return *end == END_WHOLE ? CHAIN_WHOLE : CHAIN_CUT;
	for (stack = &results->stacks[leaf]; stack->caller != NONE;
	     stack = &results->stacks[stack->caller]) {
		const char *const symbol = results->locations[stack->location].symbol;

		if (symbol && starts_a_thread(symbol))
			return CHAIN_WHOLE;
	}
	if (depth < 2 || !outermost->module)
		return CHAIN_CUT;
	if (!outermost->symbol && !strncmp(basename(outermost->module), "libc.so", 7))
		return CHAIN_MAYBE_CUT;
	return module_is_kernel(outermost->module) ? CHAIN_WHOLE : CHAIN_CUT;
}

struct quality quality_of(const struct results *results, const struct unit *unit)
{
	struct quality quality = {};
	struct table modules = {}, scratch;
	const struct table *const profile = unit_profile(unit, &scratch);
	uint64_t most = 0;

	if (!profile->count)
		return quality;
	table_for_each(slot, profile) {
		const struct location *const location =
			&results->locations[results->stacks[slot->key].location];
		enum chain_end end = END_UNKNOWN;
		const enum chain chain = results->call_chains ?
						 judge_chain(results, slot->key, &end) :
						 CHAIN_WHOLE;
		struct slot *module;

		quality.samples = add_counts(quality.samples, slot->number);
		if (chain == CHAIN_CUT) {
			end = end == END_CUT ? END_UNKNOWN : end;
			quality.cut = add_counts(quality.cut, slot->number);
			quality.cut_by_end[end] = add_counts(quality.cut_by_end[end], slot->number);
		}
		if (chain == CHAIN_MAYBE_CUT)
			quality.maybe_cut = add_counts(quality.maybe_cut, slot->number);
		if (location->symbol)
			continue;
		quality.unnamed = add_counts(quality.unnamed, slot->number);
		module = table_get(&modules, (uintptr_t)location->module, 0);
		module->number = add_counts(module->number, slot->number);
		if (module->number > most) {
			most = module->number;
			quality.most_unnamed = location->module;
		}
	}
	table_free(&modules);
	table_free(&scratch);
	return quality;
}

static void note_never_ran(struct notes *notes, const char *name, const struct count *count)
{
	NOTE(notes, "%s never ran%s", name,
	     count->enabled_ns == NEVER_BEGUN_NS ?
		     "" :
		     ": other events, or another user, had the counters");
}

static void note_causes(struct notes *notes, const char *name, const struct count *count)
{
	for (const struct cause *cause = causes; cause->bit; cause++)
		if (count->causes & cause->bit && count->state != PFG_SCALED)
			NOTE(notes, "%s is short: %s", name, cause_text(cause->bit));
}

void notes_on_counts(struct notes *notes, const struct results *results, const struct unit *unit)
{
	for (size_t i = 0; i < results->nr_events; i++) {
		const struct count *const count = &unit->counts[i];
		const char *const name = results->events[i].name;

		if (count_never_ran(count))
			note_never_ran(notes, name, count);
		else if (count_scaled(count))
			NOTE(notes, "%s is scaled from %" PRIu64 ": it ran %.2f%% of the time",
			     name, count->raw, percent(count->running_ns, count->enabled_ns));
		note_causes(notes, name, count);
		if (count->value == COUNT_MAX)
			NOTE(notes, "%s is too large to hold: the true count is higher", name);
	}
}

void notes_on_reading(struct notes *notes, const struct results *results,
		      const struct reading *reading)
{
	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct count *const count = &reading->amounts[i].count;
		const char *const name = results->socket_events[i].name;

		if (count_never_ran(count))
			note_never_ran(notes, name, count);
		else if (count_scaled(count))
			NOTE(notes, "%s is scaled: it was counted for %.2f%% of the time", name,
			     percent(count->running_ns, count->enabled_ns));
		note_causes(notes, name, count);
	}
}

static void note_whose_sockets_are(struct notes *notes, const struct results *results)
{
	struct readings distinct = readings_distinct(results);

	if (distinct.count)
		NOTE(notes, "%s",
		     "energy and uncore values are the whole socket's, whatever ran on it");
	if (distinct.count < results->sockets.count)
		NOTE(notes, "%s",
		     "runs that shared a socket count once: the longest, scaled to the time in which any ran");
	readings_free(&distinct);
}

static const char *symbol_remedy(const char *module)
{
	if (!module || module[0] == '[')
		return "generated code needs a /tmp/perf-PID.map, and unmapped code has none";
	if (module_is_kernel(module))
		return "run as root, or lower kernel.kptr_restrict and kernel.perf_event_paranoid";
	return "install its debug symbols, or build it with -g and do not strip it";
}

static void note_unsampled(struct notes *notes, const struct results *results,
			   const struct unit *unit)
{
	if (results_loss(results, LOST_SAMPLES) || results_loss(results, MISSED_PERIODS))
		return;
	for (size_t i = 0; i < results->nr_events; i++) {
		const struct event *const event = &results->events[i];
		const double raw = unit->counts[i].raw;
		const double rest = raw - (double)unit_samples(unit, i) * event->period;

		/* Periods that pfmon has varied add up to the count only within their spread. */
		if (event->frequency && rest * rest < raw * event->period * SPREAD_SQUARED)
			continue;
		if (event->period && rest >= event->period && 100 * rest > UNSAMPLED_PERCENT * raw)
			NOTE(notes,
			     "samples times period is %.2f%% short of the count of %s: the two agree only on average, and random periods are longer; use a shorter period",
			     100 * rest / raw, event->name);
	}
}

/* Returns whether any sampled event was on a counter at all. */
static bool note_sampled_time(struct notes *notes, const struct results *results,
			      const struct unit *unit)
{
	bool ran = false;

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct count *const count = &unit->counts[i];

		if (!results->events[i].period)
			continue;
		ran |= !count_never_ran(count);
		if (count_scaled(count))
			NOTE(notes,
			     "%s was sampled for %.2f%% of the time, and the profile shows only that",
			     results->events[i].name,
			     percent(count->running_ns, count->enabled_ns));
	}
	return ran;
}

static void note_cuts(struct notes *notes, const struct quality *quality)
{
	static const char *const remedies[NR_ENDS] = {
		[END_UNKNOWN] =
			"; build all code with -fno-omit-frame-pointer, and leave --call-chains at its full depth",
		[END_NO_STACK] =
			", as the kernel had no stack for them: the thread was in exec or exit, was just entering or leaving the kernel, or may not be traced",
		[END_TOO_DEEP] = " at the depth of --call-chains, which is at most 1024",
		[END_LONG_STACK] =
			", as a caller lies outside the copy of the stack: that has at most 60 KiB, and only the ends of a longer one",
		[END_NO_TABLES] =
			" in code that has neither right unwind tables nor a frame pointer",
		[END_FULL_BUFFER] =
			", as a buffer had no room for their stacks; raise --smpl-entries, or lower --frequency",
	};

	for (int end = 0; end < NR_ENDS; end++)
		if (quality->cut_by_end[end])
			NOTE(notes, "%.2f%% of the call chains are cut short%s",
			     percent(quality->cut_by_end[end], quality->samples), remedies[end]);
}

void notes_on_profile(struct notes *notes, const struct results *results, const struct unit *unit)
{
	const struct quality quality = quality_of(results, unit);
	const bool ran = note_sampled_time(notes, results, unit);

	if (!quality.samples) {
		*APPEND(notes->lines, notes->count) =
			copy_string(ran ? results->by_function ?
					  "no samples; raise --frequency, or use a shorter period" :
					  "no samples; use a shorter period" :
					  "no samples");
		return;
	}
	if (results->resolved && quality.unnamed)
		NOTE(notes, "%.2f%% of the samples have no symbol, most of them in %s; %s",
		     percent(quality.unnamed, quality.samples),
		     quality.most_unnamed ? quality.most_unnamed : "no known mapping",
		     symbol_remedy(quality.most_unnamed));
	note_cuts(notes, &quality);
	if (quality.maybe_cut)
		NOTE(notes,
		     "%.2f%% of the call chains end in the C library, at a thread's start or cut short; install its debug symbols to tell which",
		     percent(quality.maybe_cut, quality.samples));
	note_unsampled(notes, results, unit);
}

void notes_on_runs(struct notes *notes, const struct results *results)
{
	static const char *const sentences[NR_LOSSES] = {
		[LOST_SAMPLES] =
			"samples were lost to a full buffer; raise --smpl-entries or the period, or add --overflow-block",
		[MISSED_PERIODS] = "periods passed without a sample; use a longer period",
		[THROTTLES] =
			"times the kernel throttled sampling, so counts and samples are short; use a longer period or raise kernel.perf_event_max_sample_rate",
		[LOST_RECORDS] =
			"records of mappings and tasks were lost, so samples may be charged to the wrong code; raise --smpl-entries",
		[UNMEASURED_TASKS] =
			"threads or processes were started and not measured; without --first-thread or a --follow option, all are",
		[INCOMPLETE_UNITS] =
			"some threads or CPUs were not measured in full, so the results are short",
	};
	char *const ranks = missing_ranks(results);

	if (ranks)
		NOTE(notes,
		     strpbrk(ranks, ",-") ? "ranks %s are missing, so this is not the whole job" :
					    "rank %s is missing, so this is not the whole job",
		     ranks);
	free(ranks);
	note_whose_sockets_are(notes, results);
	for (int loss = 0; loss < NR_LOSSES; loss++) {
		if (!results_loss(results, loss))
			continue;
		/* It counts failures, and one of those can concern any number of threads. */
		if (loss == INCOMPLETE_UNITS)
			NOTE(notes, "%s", sentences[loss]);
		else
			NOTE(notes, "%" PRIu64 " %s", results_loss(results, loss), sentences[loss]);
	}
	for (size_t i = 0; i < results->nr_remarks; i++)
		NOTE(notes, "%s", results->remarks[i]);
}

static void notes_on_regions(struct notes *notes, const struct results *results)
{
	struct regions regions = regions_of(results, BY_ADDRESS);

	for (size_t i = 0; i < regions.count; i++) {
		struct results view = region_open(results, &regions.all[i]);
		struct unit *const total = results_total(&view);
		struct notes own = {};

		notes_on_counts(&own, &view, total);
		for (size_t line = 0; line < own.count; line++)
			NOTE(notes, "region %s: %s", view.region->name, own.lines[line]);
		notes_free(&own);
		unit_free(total);
		region_close(&view);
	}
	regions_free(&regions);
}

void notes_on_everything(struct notes *notes, const struct results *results)
{
	struct unit *const total = results_total(results);
	struct readings distinct = readings_distinct(results);
	struct reading *const sockets = readings_total(results, &distinct);

	if (results->marked)
		notes_on_regions(notes, results);
	else
		notes_on_counts(notes, results, total);
	notes_on_reading(notes, results, sockets);
	free(sockets);
	readings_free(&distinct);
	if (results_sampled(results))
		notes_on_profile(notes, results, total);
	notes_on_runs(notes, results);
	unit_free(total);
}

void notes_free(struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->lines[i]);
	free(notes->lines);
	*notes = (struct notes){};
}
