// SPDX-License-Identifier: MIT
/* Documentation/pfmon-json.rst describes the document. */
#include <inttypes.h>
#include <jansson.h>

#include "report/report.h"

const char *const json_loss_names[NR_LOSSES] = {
	[LOST_SAMPLES] = "samples",
	[MISSED_PERIODS] = "periods",
	[THROTTLES] = "throttles",
	[LOST_RECORDS] = "records",
	[UNMEASURED_TASKS] = "unmeasured_tasks",
	[INCOMPLETE_UNITS] = "incomplete_units",
};

const char *const unit_kind_names[3] = { "total", "task", "cpu" };

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)(value < COUNT_MAX ? value : COUNT_MAX));
}

static json_t *number_if(bool known, uint64_t value)
{
	return known ? number(value) : json_null();
}

/* Many readers keep numbers as doubles, which cannot hold an address. */
static json_t *hexadecimal(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

/* Strings are interned, so valid UTF-8: only memory can be lacking. */
static json_t *built(json_t *value)
{
	if (!value)
		die("out of memory");
	return value;
}

#define OBJECT(...) built(json_pack(__VA_ARGS__))

static void append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value))
		die("out of memory");
}

static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		die("out of memory");
}

static json_t *events_of(const struct results *results)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct event *const event = &results->events[i];

		append(array, OBJECT("{ss ss so so}", "name", event->name, "levels", event->levels,
				     "set", number(event->set), "period", number(event->period)));
	}
	return array;
}

static json_t *runs_of(const struct results *results)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_runs; i++) {
		const struct run *const run = &results->runs[i];
		json_t *const lost = json_object();
		json_t *const object = OBJECT("{ss ss ss so ss ss}", "id", run->id, "command",
					      run->command, "host", run->host, "rank",
					      number_if(run->rank >= 0, run->rank), "pmu", run->pmu,
					      "started", run->started);

		if (run->job_size)
			set(object, "job_size", number(run->job_size));
		set(object, "real_ns", number(run->real_ns));
		set(object, "user_ns", number(run->user_ns));
		set(object, "system_ns", number(run->system_ns));
		for (int loss = 0; loss < NR_LOSSES; loss++)
			set(lost, json_loss_names[loss], number(run->losses[loss]));
		set(object, "lost", lost);
		append(array, object);
	}
	return array;
}

static json_t *locations_of(const struct results *results)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_locations; i++) {
		const struct location *const location = &results->locations[i];

		append(array,
		       OBJECT("{so ss? so ss? so ss? so}", "address",
			      hexadecimal(location->address), "module", location->module,
			      "file_address",
			      location->file_address ? hexadecimal(location->file_address) :
						       json_null(),
			      "symbol", location->symbol, "offset", number(location->symbol_offset),
			      "file", location->file, "line", number(location->line)));
	}
	return array;
}

static int compare_slots(const void *left, const void *right)
{
	const struct slot *const a = left, *const b = right;

	return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->subkey, b->subkey);
}

static json_t *samples_of(const struct results *results, const struct unit *unit)
{
	struct slot *const slots = allocate(unit->profile.count, sizeof(*slots));
	json_t *const array = json_array();
	size_t count = 0;

	table_for_each(slot, &unit->profile)
		slots[count++] = *slot;
	sort(slots, count, sizeof(*slots), compare_slots);
	for (size_t i = 0; i < count; i++) {
		const struct stack *stack = &results->stacks[slots[i].key];
		json_t *const frames = json_array();

		for (; stack->caller != NONE; stack = &results->stacks[stack->caller])
			append(frames, number(stack->location));
		append(array, OBJECT("{so so ss sb so}", "event", number(slots[i].subkey), "count",
				     number(slots[i].number), "program", stack->program, "cut",
				     stack->cut, "stack", frames));
	}
	free(slots);
	return array;
}

static json_t *with_state(json_t *object, const struct count *count)
{
	json_t *const names = json_array();

	for (const struct cause *cause = causes; cause->bit; cause++)
		if (count->causes & cause->bit)
			append(names, json_string(cause->name));
	set(object, "state", json_string(count_state_name(count)));
	set(object, "causes", names);
	return object;
}

/* If any unit had to share counters, the total needs the times of all. */
static bool any_took_turns(const struct results *results, struct unit *const *units, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t event = 0; event < results->nr_events; event++)
			if (units[i]->counts[event].running_ns < units[i]->counts[event].enabled_ns)
				return true;
	return results_have_sets(results);
}

static json_t *counts_of(const struct results *results, const struct unit *unit, bool timed)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct count *const count = &unit->counts[i];
		json_t *const object = OBJECT("{so so so so}", "value",
					      number_if(!count_never_ran(count), count->value),
					      "raw", number(count->raw), "running_ns",
					      number(timed ? count->running_ns : 0), "enabled_ns",
					      number(timed ? count->enabled_ns : 0));

		append(array, with_state(object, count));
	}
	return array;
}

static json_t *units_of(const struct results *results, struct unit *const *units, size_t count)
{
	const bool timed = any_took_turns(results, units, count);
	json_t *const array = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct unit *const unit = units[i];
		json_t *const object = OBJECT("{so ss}", "run", number(unit->run), "kind",
					      unit_kind_names[unit->kind]);

		if (unit->kind == UNIT_CPU)
			set(object, "cpu", number(unit->cpu));
		if (unit->kind == UNIT_TASK) {
			set(object, "pid", number(unit->pid));
			set(object, "tid", number(unit->tid));
			set(object, "parent", number(unit->parent));
			set(object, "command", json_string(unit->command));
		}
		if (unit->end_ns) {
			set(object, "start_ns", number(unit->start_ns));
			set(object, "end_ns", number(unit->end_ns));
		}
		set(object, "counts", counts_of(results, unit, timed));
		set(object, "samples", samples_of(results, unit));
		append(array, object);
	}
	return array;
}

static json_t *totals_of(const struct results *results, const struct unit *total)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct spread spread = spread_of(results, i);
		const bool ran = spread.nr_runs;
		json_t *const object = OBJECT("{ss so so so so so so}", "name",
					      results->events[i].name, "value",
					      number_if(ran, total->counts[i].value), "samples",
					      number(unit_samples(total, i)), "minimum",
					      number_if(ran, spread.minimum), "mean",
					      ran ? json_real(spread.mean) : json_null(), "maximum",
					      number_if(ran, spread.maximum), "outlier",
					      number_if(spread.outlier != NONE, spread.outlier));

		append(array, with_state(object, &total->counts[i]));
	}
	return array;
}

static json_t *socket_events_of(const struct results *results)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct socket_event *const event = &results->socket_events[i];

		append(array, OBJECT("{ss ss sf}", "name", event->name, "unit", event->unit,
				     "scale", event->scale));
	}
	return array;
}

static json_t *value_of(const struct amount *amount)
{
	return count_never_ran(&amount->count) ? json_null() : json_real(amount->value);
}

static json_t *amounts_of(const struct results *results, const struct reading *reading)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct count *const count = &reading->amounts[i].count;
		json_t *const object =
			OBJECT("{so so so so}", "value", value_of(&reading->amounts[i]), "raw",
			       number(count->raw), "running_ns", number(count->running_ns),
			       "enabled_ns", number(count->enabled_ns));

		append(array, with_state(object, count));
	}
	return array;
}

static json_t *readings_of(const struct results *results, const struct readings *readings)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < readings->count; i++) {
		const struct reading *const reading = readings->all[i];
		json_t *const object = OBJECT("{so so}", "run", number(reading->run), "socket",
					      number(reading->socket));

		if (reading->end_ns) {
			set(object, "start_ns", number(reading->start_ns));
			set(object, "end_ns", number(reading->end_ns));
		} else {
			set(object, "began_us", number(reading->began_us));
			set(object, "span_ns", number(reading->span_ns));
		}
		set(object, "counts", amounts_of(results, reading));
		append(array, object);
	}
	return array;
}

static json_t *socket_totals_of(const struct results *results)
{
	struct readings distinct = readings_distinct(results);
	struct reading *const total = readings_total(results, &distinct);
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_socket_events; i++) {
		const struct socket_event *const event = &results->socket_events[i];
		json_t *const object = OBJECT("{ss ss so}", "name", event->name, "unit",
					      event->unit, "value", value_of(&total->amounts[i]));

		append(array, with_state(object, &total->amounts[i].count));
	}
	free(total);
	readings_free(&distinct);
	return array;
}

static json_t *summary_of(const struct results *results)
{
	struct unit *const total = results_total(results);
	const struct quality quality = quality_of(results, total);
	json_t *const lines = json_array();
	struct notes notes = {};
	json_t *summary;

	notes_on_everything(&notes, results);
	for (size_t i = 0; i < notes.count; i++)
		append(lines, json_string(notes.lines[i]));
	summary = OBJECT("{so so so so so}", "events", totals_of(results, total), "samples",
			 number(quality.samples), "without_symbol", number(quality.unnamed),
			 "cut_chains", number(quality.cut), "notes", lines);
	if (results->nr_socket_events)
		set(summary, "socket_events", socket_totals_of(results));
	notes_free(&notes);
	unit_free(total);
	return summary;
}

void json_write(FILE *file, const struct results *results)
{
	json_t *const document = OBJECT("{ss si}", "format", "pfmon", "version", JSON_VERSION);
	json_t *const remarks = json_array();

	for (size_t i = 0; i < results->nr_remarks; i++)
		append(remarks, json_string(results->remarks[i]));
	set(document, "summary", summary_of(results));
	set(document, "events", events_of(results));
	set(document, "call_chains", json_boolean(results->call_chains));
	set(document, "runs", runs_of(results));
	set(document, "remarks", remarks);
	set(document, "locations", locations_of(results));
	set(document, "units", units_of(results, results->units, results->nr_units));
	if (results->nr_intervals)
		set(document, "intervals",
		    units_of(results, results->intervals, results->nr_intervals));
	if (results->nr_socket_events) {
		set(document, "socket_events", socket_events_of(results));
		set(document, "sockets", readings_of(results, &results->sockets));
	}
	if (results->socket_intervals.count)
		set(document, "socket_intervals", readings_of(results, &results->socket_intervals));
	/* A failed write is reported when the file is closed. */
	if (json_dumpf(document, file, JSON_COMPACT) && !ferror(file))
		die("out of memory");
	fputc('\n', file);
	json_decref(document);
}
