// SPDX-License-Identifier: MIT
/*
 * Reads saved results, trusting nothing in them.  The getters note the first fault and return a
 * harmless value, so that each part reads straight through and checks once before it acts.
 */
#include <string.h>

#include "libpfm-glue/number.h"
#include "report/json_text.h"
#include "report/report.h"

/* Up to here a tool that keeps numbers as doubles has not rounded them. */
#define EXACT_REAL_MAX 9007199254740992.0
/* Far above any measurement, and low enough that no sum of them overflows. */
#define AMOUNT_MAX 1e30
/* Periods that pfmon has chosen differ by so much from chance alone. */
#define ALIKE 0.9

struct reader {
	struct results *results;
	struct json_text text;
	struct error *error;
	bool ok;
	const char *part; /* the array being read, and the element, for messages */
	size_t index;
	size_t samples_place; /* in the text, of that element's samples; 0 if it has none */
	size_t first_run;
	uint64_t periods[MAX_EVENTS]; /* of this file's events */
	uint32_t *locations; /* from the file's numbers to ours */
	size_t nr_locations;
	uint32_t *inlinings; /* likewise */
	size_t nr_inlinings;
	uint64_t samples;
};

static void damaged(struct reader *reader, const char *key, const char *problem)
{
	if (reader->ok && reader->part)
		fail(reader->error, "damaged: \"%s\" of %s[%zu] %s", key, reader->part,
		     reader->index, problem);
	else if (reader->ok)
		fail(reader->error, "damaged: \"%s\" %s", key, problem);
	reader->ok = false;
}

static uint64_t as_number(struct reader *reader, const json_t *value, const char *key,
			  uint64_t limit)
{
	const double real = json_real_value(value);
	json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;

	if (json_is_real(value) && real >= 0 && real <= EXACT_REAL_MAX && real == (json_int_t)real)
		number = (json_int_t)real;
	if (number >= 0 && (uint64_t)number < limit)
		return number;
	if (!value)
		damaged(reader, key, "is missing");
	else
		damaged(reader, key,
			number < 0 ? "is not a whole number from 0" : "is out of range");
	return 0;
}

static uint64_t get_below(struct reader *reader, const json_t *object, const char *key,
			  uint64_t limit)
{
	return as_number(reader, json_object_get(object, key), key, limit);
}

static uint64_t get_number(struct reader *reader, const json_t *object, const char *key)
{
	return get_below(reader, object, key, UINT64_MAX);
}

static bool is_absent(const json_t *object, const char *key)
{
	return !json_object_get(object, key) || json_is_null(json_object_get(object, key));
}

static const char *get_string(struct reader *reader, const json_t *object, const char *key)
{
	const char *const text = json_string_value(json_object_get(object, key));

	if (!text)
		damaged(reader, key, "is missing or not a string");
	return intern(text ? text : "");
}

static const char *get_optional(struct reader *reader, const json_t *object, const char *key)
{
	return is_absent(object, key) ? NULL : get_string(reader, object, key);
}

static uint64_t get_address(struct reader *reader, const json_t *object, const char *key)
{
	uint64_t address = 0;

	if (pfg_parse_amount(get_string(reader, object, key), &address, NULL))
		damaged(reader, key, "is not a number");
	return address;
}

static bool get_boolean(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *const value = json_object_get(object, key);

	if (!json_is_boolean(value))
		damaged(reader, key, "is neither true nor false");
	return json_is_true(value);
}

static const json_t *get_array(struct reader *reader, const json_t *object, const char *key,
			       size_t least, size_t most)
{
	const json_t *const array = json_object_get(object, key);

	if (!json_is_array(array))
		damaged(reader, key, "is missing or not an array");
	else if (json_array_size(array) < least || json_array_size(array) > most)
		damaged(reader, key, "has the wrong number of elements");
	return reader->ok ? array : NULL;
}

static void read_each(struct reader *reader, const json_t *array, const char *part,
		      void (*read_one)(struct reader *, const json_t *))
{
	reader->part = part;
	for (reader->index = 0; reader->ok && reader->index < json_array_size(array);
	     reader->index++)
		read_one(reader, json_array_get(array, reader->index));
	reader->part = NULL;
}

/* One unit's samples may be most of the file, so they are parsed one by one. */
static json_t *next_element(struct reader *reader, size_t *place)
{
	if (strcmp(reader->part, "units") != 0 && strcmp(reader->part, "intervals") != 0 &&
	    strcmp(reader->part, "regions") != 0)
		return json_text_element(&reader->text, place);
	return json_text_element_but(&reader->text, place, "samples", &reader->samples_place);
}

/* As read_each(), for an array of the document itself, which may be too large to parse at once. */
static void read_all(struct reader *reader, const char *part, size_t least,
		     void (*read_one)(struct reader *, const json_t *))
{
	size_t place = json_text_array(&reader->text, part);
	json_t *element;

	if (!place)
		damaged(reader, part, "is missing or not an array");
	reader->part = part;
	for (reader->index = 0; reader->ok && (element = next_element(reader, &place));
	     reader->index++) {
		read_one(reader, element);
		json_decref(element);
	}
	reader->part = NULL;
	reader->ok &= reader->text.ok;
	if (reader->index < least)
		damaged(reader, part, "has the wrong number of elements");
}

static void read_any(struct reader *reader, const char *part,
		     void (*read_one)(struct reader *, const json_t *))
{
	const bool is_array = json_text_array(&reader->text, part);
	json_t *const other = is_array || !reader->ok ? NULL :
							json_text_member(&reader->text, part);

	reader->ok &= reader->text.ok;
	if (is_array || (other && !json_is_null(other)))
		read_all(reader, part, 0, read_one);
	json_decref(other);
}

/* pfmon fits periods to the pace of each host, and then their samples stand for equal times. */
static bool weigh_alike(struct results *results, const struct event *a, const struct event *b)
{
	if (a->period == b->period)
		return true;
	if (!a->period || !b->period || !a->frequency || a->frequency != b->frequency)
		return false;
	if (a->period / (double)b->period > ALIKE && b->period / (double)a->period > ALIKE)
		return true;
	results_remark(
		results,
		"the runs have other periods for %s, as their CPUs' speeds differ; their mean is shown",
		a->name);
	return true;
}

static void read_event(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	const struct event *earlier;
	struct event event = {};

	event.name = get_string(reader, object, "name");
	event.levels = get_string(reader, object, "levels");
	event.set = get_below(reader, object, "set", MAX_EVENTS);
	event.period = get_number(reader, object, "period");
	if (!is_absent(object, "frequency"))
		event.frequency = get_number(reader, object, "frequency");
	if (!*event.name)
		damaged(reader, "name", "is empty");
	reader->periods[reader->index] = event.period;
	if (!reader->first_run) {
		*APPEND(results->events, results->nr_events) = event;
		return;
	}
	earlier = &results->events[reader->index];
	if (reader->ok &&
	    (strcasecmp(event.name, earlier->name) != 0 || event.levels != earlier->levels ||
	     !weigh_alike(results, &event, earlier)))
		reader->ok = fail(
			reader->error,
			"cannot merge %s (levels %s, period %ju) with the earlier %s (levels %s, period %ju)",
			event.name, event.levels, (uintmax_t)event.period, earlier->name,
			earlier->levels, (uintmax_t)earlier->period);
	/* One run's times would scale the other's exact count. */
	if (reader->ok && event.set != earlier->set)
		reader->ok = fail(reader->error,
				  "cannot merge %s in set %u with the earlier one in set %u",
				  event.name, event.set, earlier->set);
}

static void read_periods(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	const size_t count = results->nr_events;
	const json_t *const own = is_absent(object, "periods") ?
					  NULL :
					  get_array(reader, object, "periods", count, count);

	for (size_t i = 0; reader->ok && i < count; i++) {
		const uint64_t period = own ? as_number(reader, json_array_get(own, i), "periods",
							UINT64_MAX) :
					      reader->periods[i];

		if (period != reader->periods[i] &&
		    !(period && reader->periods[i] && results->events[i].frequency))
			damaged(reader, "periods", "disagrees with the events");
		if (period)
			table_get(&results->periods, results->nr_runs, i)->number = period;
	}
}

static void read_run(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct run run = { .id = get_string(reader, object, "id"), .rank = -1 };
	struct slot *earlier;

	run.command = get_string(reader, object, "command");
	run.host = get_string(reader, object, "host");
	run.boot_id = get_optional(reader, object, "boot_id");
	run.pmu = get_string(reader, object, "pmu");
	run.started = get_string(reader, object, "started");
	if (!is_absent(object, "rank"))
		run.rank = (int32_t)get_below(reader, object, "rank", INT32_MAX + 1ULL);
	if (!is_absent(object, "job_size"))
		run.job_size = get_below(reader, object, "job_size", INT32_MAX + 1ULL);
	if (!is_absent(object, "repeat"))
		run.repeat = get_below(reader, object, "repeat", UINT32_MAX);
	run.real_ns = get_number(reader, object, "real_ns");
	run.user_ns = get_number(reader, object, "user_ns");
	run.system_ns = get_number(reader, object, "system_ns");
	for (int loss = 0; loss < NR_LOSSES; loss++)
		run.losses[loss] = get_number(reader, json_object_get(object, "lost"),
					      json_loss_names[loss]);
	read_periods(reader, object);

	earlier = table_get(&results->run_index, (uintptr_t)run.id, 0);
	if (reader->ok && earlier->number)
		reader->ok = fail(reader->error,
				  "holds a run (%s) that was read already, and would count twice",
				  run_name(results, earlier->number - 1));
	earlier->number = results->nr_runs + 1;
	if (run.rank >= 0 && table_get(&results->run_index, run.rank, 1 + run.repeat)->number++)
		results_remark(results, "a rank appears twice: these are several jobs");
	if (results->nr_runs && results->runs[0].pmu != run.pmu)
		results_remark(results, "the runs used different PMUs: %s and %s",
			       results->runs[0].pmu, run.pmu);
	*APPEND(results->runs, results->nr_runs) = run;
}

static void read_remark(struct reader *reader, const json_t *remark)
{
	if (json_is_string(remark))
		results_remark(reader->results, "%s", json_string_value(remark));
	else
		damaged(reader, "text", "is not a string");
}

/* Programs load at other addresses in each run, so that address is the last resort. */
static uint64_t place_of(const struct location *location)
{
	if (location->file_address)
		return location->file_address;
	return location->symbol ? location->symbol_offset : location->address;
}

static bool same_place(const struct location *a, const struct location *b)
{
	return a->module == b->module && a->symbol == b->symbol && a->file == b->file &&
	       a->line == b->line && a->inlined == b->inlined && place_of(a) == place_of(b);
}

static uint32_t find_location(struct results *results, const struct location *location)
{
	const uint64_t key = (uintptr_t)location->module * 31 +
			     (uintptr_t)location->symbol * 65599 + place_of(location);

	for (uint32_t attempt = 0;; attempt++) {
		struct slot *const slot = table_get(&results->location_index, key, attempt);

		if (!slot->number) {
			*APPEND(results->locations, results->nr_locations) = *location;
			slot->number = results->nr_locations;
		}
		if (same_place(location, &results->locations[slot->number - 1]))
			return slot->number - 1;
	}
}

/* An index into those that have been read, as 1 + ours.  0 if there is none. */
static uint32_t get_inlining(struct reader *reader, const json_t *object, const char *key)
{
	uint64_t index;

	if (is_absent(object, key))
		return 0;
	index = get_below(reader, object, key, reader->nr_inlinings);
	return reader->ok ? reader->inlinings[index] : 0;
}

static void read_inlining(struct reader *reader, const json_t *object)
{
	struct inlining inlining = { .function = get_string(reader, object, "function") };

	inlining.file = get_optional(reader, object, "file");
	inlining.line = get_below(reader, object, "line", UINT32_MAX);
	inlining.outer = get_inlining(reader, object, "within");
	*APPEND(reader->inlinings, reader->nr_inlinings) = results_inlining(reader->results,
									    &inlining);
}

static void read_location(struct reader *reader, const json_t *object)
{
	struct location location = { .address = get_address(reader, object, "address") };

	if (!is_absent(object, "file_address"))
		location.file_address = get_address(reader, object, "file_address");
	location.module = get_optional(reader, object, "module");
	location.symbol = get_optional(reader, object, "symbol");
	location.symbol_offset = get_number(reader, object, "offset");
	location.file = get_optional(reader, object, "file");
	location.line = get_below(reader, object, "line", UINT32_MAX);
	location.inlined = get_inlining(reader, object, "inlined");
	*APPEND(reader->locations, reader->nr_locations) = find_location(reader->results,
									 &location);
}

static uint32_t cause_named(struct reader *reader, const json_t *name)
{
	if (!json_is_string(name))
		damaged(reader, "causes", "has something other than a string");
	for (const struct cause *cause = causes; reader->ok && cause->bit; cause++)
		if (!strcmp(cause->name, json_string_value(name)))
			return cause->bit;
	return PFG_CAUSE_UNKNOWN;
}

static uint32_t get_causes(struct reader *reader, const json_t *object, const struct run *run)
{
	const json_t *names;
	uint32_t bits = 0;

	/* Without this key, only the run's losses say that its counts are short. */
	if (is_absent(object, "causes"))
		return (run->losses[THROTTLES] ? PFG_CAUSE_THROTTLED : 0) |
		       (run->losses[INCOMPLETE_UNITS] ? CAUSE_UNMEASURED : 0);
	names = get_array(reader, object, "causes", 0, SIZE_MAX);
	for (size_t i = 0; i < json_array_size(names); i++)
		bits |= cause_named(reader, json_array_get(names, i));
	return bits;
}

/* An estimate near 2^63 may have been rounded another way. */
static bool follows(uint64_t value, const struct count *count)
{
	const uint64_t apart = value > count->value ? value - count->value : count->value - value;

	return apart <= (count_scaled(count) ? 2 : 0);
}

static void read_count(struct reader *reader, const json_t *object, const struct run *run,
		       struct count *count)
{
	count->raw = get_number(reader, object, "raw");
	count->enabled_ns = get_number(reader, object, "enabled_ns");
	count->running_ns = get_below(reader, object, "running_ns", count->enabled_ns + 1);
	count->causes = get_causes(reader, object, run);
	count_judge(count);
	if (count_never_ran(count) ? !is_absent(object, "value") :
				     !follows(get_number(reader, object, "value"), count))
		damaged(reader, "value", "does not follow from the raw count and its times");
}

static enum chain_end get_end(struct reader *reader, const json_t *object)
{
	const bool cut = get_boolean(reader, object, "cut");
	const char *const name = json_string_value(json_object_get(object, "end"));

	for (enum chain_end end = 0; name && end < NR_ENDS; end++)
		if (json_end_names[end] && !strcmp(name, json_end_names[end]) &&
		    cut == (end >= END_CUT))
			return end;
	return cut ? END_CUT : END_UNKNOWN;
}

static void read_sample(struct reader *reader, const json_t *object, struct unit *unit)
{
	struct results *const results = reader->results;
	const json_t *const frames = get_array(reader, object, "stack", 1, MAX_DEPTH);
	const uint32_t event = get_below(reader, object, "event", results->nr_events);
	const uint64_t count = get_number(reader, object, "count");
	const char *const program = get_string(reader, object, "program");
	uint32_t stack = results_root(results, program, get_end(reader, object));
	struct slot *slot;

	if (reader->ok && !results->events[event].period)
		damaged(reader, "event", "was not sampled");
	for (size_t i = json_array_size(frames); i--;) {
		const uint64_t location = as_number(reader, json_array_get(frames, i), "stack",
						    reader->nr_locations);

		if (reader->ok)
			stack = results_stack(results, stack, reader->locations[location]);
	}
	if (!reader->ok || !count)
		return;
	slot = table_get(&unit->profile, stack, event);
	slot->number = add_counts(slot->number, count);
	if (!unit->end_ns)
		reader->samples = add_counts(reader->samples, count);
}

static void fill_unit(struct reader *reader, const json_t *object, struct unit *unit)
{
	struct results *const results = reader->results;
	const char *const kind = get_string(reader, object, "kind");
	const json_t *array;
	json_t *sample;

	unit->run = reader->first_run +
		    get_below(reader, object, "run", results->nr_runs - reader->first_run);
	if (!strcmp(kind, unit_kind_names[UNIT_CPU])) {
		unit->kind = UNIT_CPU;
		unit->cpu = get_below(reader, object, "cpu", MAX_CPUS);
	} else if (!strcmp(kind, unit_kind_names[UNIT_TASK])) {
		unit->kind = UNIT_TASK;
		unit->pid = get_below(reader, object, "pid", UINT32_MAX);
		unit->tid = get_below(reader, object, "tid", UINT32_MAX);
		unit->parent = get_below(reader, object, "parent", UINT32_MAX);
		unit->command = get_string(reader, object, "command");
	} else if (strcmp(kind, unit_kind_names[UNIT_TOTAL]) != 0) {
		damaged(reader, "kind", "is not total, task or cpu");
	}
	array = get_array(reader, object, "counts", results->nr_events, results->nr_events);
	for (size_t i = 0; i < json_array_size(array); i++)
		read_count(reader, json_array_get(array, i), &results->runs[unit->run],
			   &unit->counts[i]);
	if (!reader->samples_place)
		damaged(reader, "samples", "is missing or not an array");
	while (reader->ok && (sample = json_text_element(&reader->text, &reader->samples_place))) {
		read_sample(reader, sample, unit);
		json_decref(sample);
	}
	reader->ok &= reader->text.ok;
	unit_pack(unit);
}

static void read_unit(struct reader *reader, const json_t *object)
{
	fill_unit(reader, object, results_add_unit(reader->results, UNIT_TOTAL));
}

static void read_interval(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct unit *const interval = unit_new(results, UNIT_TOTAL);

	*APPEND(results->intervals, results->nr_intervals) = interval;
	interval->end_ns = get_number(reader, object, "end_ns");
	interval->start_ns = get_below(reader, object, "start_ns", interval->end_ns);
	fill_unit(reader, object, interval);
}

static void read_region(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct unit *const unit = unit_new(results, UNIT_TOTAL);

	*APPEND(results->regions, results->nr_regions) = unit;
	unit->region = get_string(reader, object, "region");
	unit->calls = get_number(reader, object, "calls");
	unit->region_ns = get_number(reader, object, "region_ns");
	fill_unit(reader, object, unit);
}

static void read_regions(struct reader *reader)
{
	struct results *const results = reader->results;
	const bool marked = json_text_array(&reader->text, "regions");

	if (reader->ok && reader->first_run && marked != results->marked)
		reader->ok = fail(reader->error,
				  "cannot merge a run that has regions with one that has none");
	results->marked = marked;
	if (marked && (results->nr_units || results_sampled(results) || results->nr_socket_events))
		damaged(reader, "regions", "goes with no units, samples or sockets");
	read_any(reader, "regions", read_region);
}

static void read_operands(struct reader *reader, const json_t *object, struct metric *metric)
{
	const struct results *const results = reader->results;
	const size_t count = metric->formula->nr_operands;
	const json_t *const array = get_array(reader, object, "operands", count, count);

	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *const operand = json_array_get(array, i);

		metric->operands[i].of_socket = is_absent(operand, "event");
		metric->operands[i].event = metric->operands[i].of_socket ?
						    get_below(reader, operand, "socket_event",
							      results->nr_socket_events) :
						    get_below(reader, operand, "event",
							      results->nr_events);
	}
}

static bool same_metric(const struct metric *a, const struct metric *b)
{
	if (a->name != b->name || a->unit != b->unit || a->formula != b->formula)
		return false;
	for (size_t i = 0; a->formula && i < a->formula->nr_operands; i++)
		if (a->operands[i].of_socket != b->operands[i].of_socket ||
		    a->operands[i].event != b->operands[i].event)
			return false;
	return true;
}

static void read_metric(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct metric metric = { .group = get_string(reader, object, "group") };
	const char *const formula = get_optional(reader, object, "formula");
	struct error error;

	metric.name = get_string(reader, object, "name");
	metric.unit = get_string(reader, object, "unit");
	metric.formula = formula ? formula_parse(formula, &error) : NULL;
	if (metric.formula)
		read_operands(reader, object, &metric);
	else if (formula)
		damaged(reader, "formula", intern_format("has a mistake: %s", error.text));
	else
		metric.lacking = get_string(reader, object, "lacking");
	if (!reader->first_run)
		*APPEND(results->metrics, results->nr_metrics) = metric;
	else if (reader->ok && !same_metric(&metric, &results->metrics[reader->index]))
		reader->ok = fail(
			reader->error,
			"cannot merge the metric %s with the earlier %s, which is defined otherwise",
			metric.name, results->metrics[reader->index].name);
}

static void read_metrics(struct reader *reader, const json_t *document)
{
	const json_t *const array = is_absent(document, "metrics") ?
					    NULL :
					    get_array(reader, document, "metrics", 0, MAX_METRICS);

	if (reader->ok && reader->first_run &&
	    json_array_size(array) != reader->results->nr_metrics)
		reader->ok = fail(reader->error,
				  "cannot merge its %zu metrics with the earlier %zu",
				  json_array_size(array), reader->results->nr_metrics);
	if (json_array_size(array) && results_sampled(reader->results))
		damaged(reader, "metrics", "goes with no samples");
	read_each(reader, array, "metrics", read_metric);
}

static double get_real(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *const value = json_object_get(object, key);
	const double real = json_is_number(value) ? json_number_value(value) : -1;

	if (real >= 0 && real <= AMOUNT_MAX)
		return real;
	damaged(reader, key, "is missing or not a number from 0");
	return 0;
}

static bool nearly(double a, double b)
{
	return a >= b * (1 - 1e-9) && a <= b * (1 + 1e-9);
}

static void read_socket_event(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct socket_event event = { .name = get_string(reader, object, "name") };
	const struct socket_event *earlier;

	event.unit = get_string(reader, object, "unit");
	event.scale = get_real(reader, object, "scale");
	if (!reader->first_run) {
		*APPEND(results->socket_events, results->nr_socket_events) = event;
		return;
	}
	earlier = &results->socket_events[reader->index];
	if (reader->ok && (strcasecmp(event.name, earlier->name) != 0 ||
			   event.unit != earlier->unit || !nearly(event.scale, earlier->scale)))
		reader->ok = fail(reader->error,
				  "cannot merge %s (%g %s) with the earlier %s (%g %s)", event.name,
				  event.scale, event.unit, earlier->name, earlier->scale,
				  earlier->unit);
}

/* Two hours' energy is a raw count that other tools round, so it may be no integer. */
static void read_amount(struct reader *reader, const json_t *object, const struct run *run,
			const struct socket_event *event, struct amount *amount)
{
	const double raw = get_real(reader, object, "raw");
	struct count *const count = &amount->count;

	count->raw = raw < 0x1p63 ? (uint64_t)raw : COUNT_MAX;
	if (reader->ok && json_is_integer(json_object_get(object, "raw")))
		count->raw = get_number(reader, object, "raw");
	count->enabled_ns = get_number(reader, object, "enabled_ns");
	count->running_ns = get_below(reader, object, "running_ns", count->enabled_ns + 1);
	count->causes = get_causes(reader, object, run);
	count_judge(count);
	if (count_never_ran(count))
		return;
	amount->value = get_real(reader, object, "value");
	if (count->state == PFG_EXACT && count->raw < COUNT_MAX &&
	    !nearly(amount->value, raw * event->scale))
		damaged(reader, "value", "does not follow from the raw count and its scale");
}

static void fill_reading(struct reader *reader, const json_t *object, struct reading *reading)
{
	const struct results *const results = reader->results;
	const size_t count = results->nr_socket_events;
	const json_t *array;

	reading->run = reader->first_run +
		       get_below(reader, object, "run", results->nr_runs - reader->first_run);
	reading->socket = get_below(reader, object, "socket", INT32_MAX);
	array = get_array(reader, object, "counts", count, count);
	for (size_t i = 0; i < json_array_size(array); i++)
		read_amount(reader, json_array_get(array, i), &results->runs[reading->run],
			    &results->socket_events[i], &reading->amounts[i]);
}

static void read_socket(struct reader *reader, const json_t *object)
{
	struct reading *const reading = readings_add(&reader->results->sockets, reader->results);

	reading->began_us = get_number(reader, object, "began_us");
	reading->span_ns = get_number(reader, object, "span_ns");
	fill_reading(reader, object, reading);
}

static void read_socket_interval(struct reader *reader, const json_t *object)
{
	struct results *const results = reader->results;
	struct reading *const reading = readings_add(&results->socket_intervals, results);

	reading->end_ns = get_number(reader, object, "end_ns");
	reading->start_ns = get_below(reader, object, "start_ns", reading->end_ns);
	reading->span_ns = reading->end_ns - reading->start_ns;
	fill_reading(reader, object, reading);
}

static void read_sockets(struct reader *reader, const json_t *events)
{
	read_each(reader, events, "socket_events", read_socket_event);
	read_all(reader, "sockets", 1, read_socket);
	read_any(reader, "socket_intervals", read_socket_interval);
}

static bool read_document(struct reader *reader, const json_t *document)
{
	struct results *const results = reader->results;
	const char *const format = json_string_value(json_object_get(document, "format"));
	const json_t *events, *socket_events = NULL;
	uint64_t version;

	if (!format || strcmp(format, "pfmon") != 0)
		return fail(reader->error, "not a pfmon result: it lacks \"format\": \"pfmon\"");
	version = get_number(reader, document, "version");
	if (reader->ok && version != JSON_VERSION)
		return fail(reader->error, "has version %ju, and this pfmon reads version %d",
			    (uintmax_t)version, JSON_VERSION);
	if (!is_absent(document, "socket_events"))
		socket_events = get_array(reader, document, "socket_events", 1, MAX_EVENTS);
	if (reader->ok && reader->first_run &&
	    json_array_size(socket_events) != results->nr_socket_events)
		return fail(reader->error,
			    "cannot merge its %zu energy and uncore events with the earlier %zu",
			    json_array_size(socket_events), results->nr_socket_events);
	events = get_array(reader, document, "events", !socket_events, MAX_EVENTS);
	if (reader->ok && reader->first_run && json_array_size(events) != results->nr_events)
		return fail(reader->error, "cannot merge its %zu events with the earlier %zu",
			    json_array_size(events), results->nr_events);

	results->resolved = results->restored = true;
	results->call_chains |= get_boolean(reader, document, "call_chains");
	if (!is_absent(document, "profile"))
		results->by_function |= get_boolean(reader, document, "profile");
	read_each(reader, events, "events", read_event);
	read_all(reader, "runs", 1, read_run);
	read_all(reader, "remarks", 0, read_remark);
	read_any(reader, "inlinings", read_inlining);
	read_all(reader, "locations", 0, read_location);
	read_all(reader, "units", 0, read_unit);
	read_any(reader, "intervals", read_interval);
	if (socket_events)
		read_sockets(reader, socket_events);
	read_regions(reader);
	read_metrics(reader, document);
	if (get_number(reader, json_object_get(document, "summary"), "samples") != reader->samples)
		damaged(reader, "samples", "of the summary is not the sum of the units' samples");
	return reader->ok;
}

/* The members that stay small, however many runs there are. */
static json_t *small_members(struct json_text *text)
{
	static const char *const keys[] = { "format",	   "version", "summary",       "events",
					    "call_chains", "profile", "socket_events", "metrics" };
	json_t *const document = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_t *const value = json_text_member(text, keys[i]);

		if (value)
			json_object_set_new(document, keys[i], value);
	}
	return document;
}

bool json_read(struct results *results, const char *data, size_t size, bool is_mapped,
	       struct error *error)
{
	struct reader reader = {
		.results = results,
		.text = { .data = data, .size = size, .is_mapped = is_mapped, .error = error },
		.error = error,
		.ok = true,
		.first_run = results->nr_runs,
	};
	json_t *const document = json_text_open(&reader.text) ? small_members(&reader.text) : NULL;
	const bool ok = reader.text.ok && read_document(&reader, document);

	json_decref(document);
	json_text_close(&reader.text);
	free(reader.locations);
	free(reader.inlinings);
	return ok;
}
