// SPDX-License-Identifier: MIT
/* Documentation/pfmon-json.rst describes the document. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "report/batch.h"
#include "report/metric_sums.h"
#include "report/regions.h"
#include "report/report.h"

const char *const json_loss_names[NR_LOSSES] = {
	[LOST_SAMPLES] = "samples",
	[MISSED_PERIODS] = "periods",
	[THROTTLES] = "throttles",
	[LOST_RECORDS] = "records",
	[UNMEASURED_TASKS] = "unmeasured_tasks",
	[INCOMPLETE_UNITS] = "incomplete_units",
};

const char *const json_end_names[NR_ENDS] = {
	[END_NO_STACK] = "no stack",   [END_WHOLE] = "whole",
	[END_TOO_DEEP] = "depth",      [END_LONG_STACK] = "long stack",
	[END_NO_TABLES] = "no tables", [END_FULL_BUFFER] = "buffer",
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

/* Releases @value.  A failed write is reported when the file is closed. */
static void put(FILE *file, json_t *value, size_t flags)
{
	if (json_dumpf(built(value), file, JSON_COMPACT | JSON_ENCODE_ANY | flags) && !ferror(file))
		die("out of memory");
	json_decref(value);
}

static void put_member(FILE *file, const char *key, json_t *value)
{
	fprintf(file, ",\"%s\":", key);
	put(file, value, 0);
}

/* One element at a time, since a job's results would not fit into memory as JSON. */
static void put_array(FILE *file, const char *key, const struct results *results, size_t count,
		      json_t *(*element)(const struct results *, size_t))
{
	fprintf(file, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", file);
		put(file, element(results, i), 0);
	}
	fputc(']', file);
}

static json_t *events_of(const struct results *results)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_events; i++) {
		const struct event *const event = &results->events[i];

		append(array,
		       OBJECT("{ss ss so so so*}", "name", event->name, "levels", event->levels,
			      "set", number(event->set), "period", number(event->period),
			      "frequency", event->frequency ? number(event->frequency) : NULL));
	}
	return array;
}

static void set_own_periods(json_t *object, const struct results *results, uint32_t run)
{
	json_t *const array = json_array();
	bool differ = false;

	for (uint32_t event = 0; event < results->nr_events; event++) {
		const uint64_t period = results_period(results, run, event);

		differ |= period != results->events[event].period;
		append(array, number(period));
	}
	if (differ)
		set(object, "periods", array);
	else
		json_decref(array);
}

static json_t *run_at(const struct results *results, size_t index)
{
	const struct run *const run = &results->runs[index];
	json_t *const lost = json_object();
	json_t *const object = OBJECT("{ss ss ss so ss ss}", "id", run->id, "command", run->command,
				      "host", run->host, "rank",
				      number_if(run->rank >= 0, run->rank), "pmu", run->pmu,
				      "started", run->started);

	if (run->boot_id)
		set(object, "boot_id", json_string(run->boot_id));
	set_own_periods(object, results, index);
	if (run->job_size)
		set(object, "job_size", number(run->job_size));
	if (run->repeat)
		set(object, "repeat", number(run->repeat));
	set(object, "real_ns", number(run->real_ns));
	set(object, "user_ns", number(run->user_ns));
	set(object, "system_ns", number(run->system_ns));
	for (int loss = 0; loss < NR_LOSSES; loss++)
		set(lost, json_loss_names[loss], number(run->losses[loss]));
	set(object, "lost", lost);
	return object;
}

static json_t *remark_at(const struct results *results, size_t index)
{
	return json_string(results->remarks[index]);
}

static json_t *inlining_at(const struct results *results, size_t index)
{
	const struct inlining *const call = &results->inlinings[index];

	return OBJECT("{ss ss? so so*}", "function", call->function, "file", call->file, "line",
		      number(call->line), "within", call->outer ? number(call->outer - 1) : NULL);
}

static json_t *location_at(const struct results *results, size_t index)
{
	const struct location *const location = &results->locations[index];

	return OBJECT("{so ss? so ss? so ss? so so*}", "address", hexadecimal(location->address),
		      "module", location->module, "file_address",
		      location->file_address ? hexadecimal(location->file_address) : json_null(),
		      "symbol", location->symbol, "offset", number(location->symbol_offset), "file",
		      location->file, "line", number(location->line), "inlined",
		      location->inlined ? number(location->inlined - 1) : NULL);
}

static void put_number(struct batch *batch, const char *before, uint64_t value)
{
	char text[COUNT_TEXT_SIZE];

	batch_put(batch, before);
	batch_put(batch, format_count(text, value < COUNT_MAX ? value : COUNT_MAX, COUNT_PLAIN));
}

/* Nearly all of a profile is these, so they do without an object for each number. */
static void put_sample(FILE *file, const struct results *results, const struct slot *slot)
{
	const struct stack *stack = &results->stacks[slot->key];
	struct batch batch;

	batch_begin(&batch, file);
	put_number(&batch, "{\"event\":", slot->subkey);
	put_number(&batch, ",\"count\":", slot->number);
	for (const char *before = ",\"stack\":["; stack->caller != NONE;
	     stack = &results->stacks[stack->caller], before = ",")
		put_number(&batch, before, stack->location);
	batch_put(&batch, stack->end >= END_CUT ? "],\"cut\":true" : "],\"cut\":false");
	if (json_end_names[stack->end]) {
		batch_put(&batch, ",\"end\":\"");
		batch_put(&batch, json_end_names[stack->end]);
		batch_put(&batch, "\"");
	}
	batch_put(&batch, ",\"program\":");
	batch_flush(&batch);
	put(file, json_string(stack->program), 0);
	fputc('}', file);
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

static json_t *metric_at(const struct results *results, size_t index)
{
	const struct metric *const metric = &results->metrics[index];
	json_t *const operands = json_array();

	for (size_t i = 0; metric->formula && i < metric->formula->nr_operands; i++)
		append(operands,
		       OBJECT("{so}", metric->operands[i].of_socket ? "socket_event" : "event",
			      number(metric->operands[i].event)));
	return OBJECT("{ss ss ss ss? so ss*}", "group", metric->group, "name", metric->name, "unit",
		      metric->unit, "formula", metric->formula ? metric->formula->text : NULL,
		      "operands", operands, "lacking", metric->lacking);
}

static json_t *metric_value_of(const struct metric_value *value)
{
	return OBJECT("{so ss ss*}", "value", value->excuse ? json_null() : json_real(value->value),
		      "state", metric_state_name(value), "cause", value->excuse);
}

static void set_metrics(json_t *object, const struct results *results, struct scope scope)
{
	json_t *const array = results->nr_metrics ? json_array() : NULL;

	for (size_t i = 0; i < results->nr_metrics; i++) {
		struct metric_value value;

		if (metric_applies(&results->metrics[i], &scope)) {
			value = metric_evaluate(&results->metrics[i], &scope);
			append(array, metric_value_of(&value));
		} else {
			append(array, json_null());
		}
	}
	if (array)
		set(object, "metrics", array);
}

static json_t *metric_totals_of(const struct results *results)
{
	struct metric_sum *const sums = metric_sums_of(results);
	json_t *const array = json_array();

	for (size_t i = 0; i < results->nr_metrics; i++) {
		const struct series *const series = &sums[i].series;
		json_t *const object = metric_value_of(&sums[i].value);

		set(object, "name", json_string(results->metrics[i].name));
		set(object, "unit", json_string(results->metrics[i].unit));
		if (series->count > 1 && isfinite(series_deviation(series))) {
			set(object, "minimum", json_real(series->least));
			set(object, "maximum", json_real(series->most));
			set(object, "deviation", json_real(series_deviation(series)));
		}
		append(array, object);
	}
	free(sums);
	return array;
}

static void put_unit(FILE *file, const struct results *results, const struct unit *unit, bool timed)
{
	json_t *const object = OBJECT("{so ss}", "run", number(unit->run), "kind",
				      unit_kind_names[unit->kind]);
	size_t count;
	struct slot *const samples = unit_sorted_profile(unit, &count);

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
	if (unit->region) {
		set(object, "region", json_string(unit->region));
		set(object, "calls", number(unit->calls));
		set(object, "region_ns", number(unit->region_ns));
	}
	set(object, "counts", counts_of(results, unit, timed));
	set_metrics(object, results, scope_of_unit(results, unit));
	fputc('{', file);
	put(file, object, JSON_EMBED);
	fputs(",\"samples\":[", file);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", file);
		put_sample(file, results, &samples[i]);
	}
	fputs("]}", file);
	free(samples);
}

static void put_units(FILE *file, const char *key, const struct results *results,
		      struct unit *const *units, size_t count)
{
	const bool timed = any_took_turns(results, units, count);

	fprintf(file, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", file);
		put_unit(file, results, units[i], timed);
	}
	fputc(']', file);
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

		if (spread.nr_runs > 1)
			set(object, "deviation", json_real(series_deviation(&spread.series)));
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

static json_t *reading_of(const struct results *results, const struct reading *reading)
{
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
	set_metrics(object, results, scope_of_reading(reading));
	return object;
}

static json_t *socket_at(const struct results *results, size_t index)
{
	return reading_of(results, results->sockets.all[index]);
}

static json_t *socket_interval_at(const struct results *results, size_t index)
{
	return reading_of(results, results->socket_intervals.all[index]);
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

static json_t *region_totals_of(const struct results *results)
{
	struct regions regions = regions_of(results, BY_ADDRESS);
	json_t *const array = json_array();

	for (size_t i = 0; i < regions.count; i++) {
		const struct region *const region = &regions.all[i];
		struct results view = region_open(results, region);
		struct unit *const total = results_total(&view);

		append(array, OBJECT("{ss so so so so so so*}", "name", region->name, "calls",
				     number(region->calls), "threads", number(region->nr_threads),
				     "region_ns", number(region->total_ns), "longest_ns",
				     number(region->longest_ns), "events", totals_of(&view, total),
				     "metrics", view.nr_metrics ? metric_totals_of(&view) : NULL));
		unit_free(total);
		region_close(&view);
	}
	regions_free(&regions);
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
	if (results->marked)
		set(summary, "regions", region_totals_of(results));
	else if (results->nr_metrics)
		set(summary, "metrics", metric_totals_of(results));
	notes_free(&notes);
	unit_free(total);
	return summary;
}

void json_write(FILE *file, const struct results *results)
{
	fprintf(file, "{\"format\":\"pfmon\",\"version\":%d", JSON_VERSION);
	put_member(file, "summary", summary_of(results));
	put_member(file, "events", events_of(results));
	put_member(file, "call_chains", json_boolean(results->call_chains));
	if (results->by_function)
		put_member(file, "profile", json_true());
	put_array(file, "runs", results, results->nr_runs, run_at);
	put_array(file, "remarks", results, results->nr_remarks, remark_at);
	if (results->nr_inlinings)
		put_array(file, "inlinings", results, results->nr_inlinings, inlining_at);
	put_array(file, "locations", results, results->nr_locations, location_at);
	put_units(file, "units", results, results->units, results->nr_units);
	if (results->nr_intervals)
		put_units(file, "intervals", results, results->intervals, results->nr_intervals);
	if (results->marked)
		put_units(file, "regions", results, results->regions, results->nr_regions);
	if (results->nr_metrics)
		put_array(file, "metrics", results, results->nr_metrics, metric_at);
	if (results->nr_socket_events) {
		put_member(file, "socket_events", socket_events_of(results));
		put_array(file, "sockets", results, results->sockets.count, socket_at);
	}
	if (results->socket_intervals.count)
		put_array(file, "socket_intervals", results, results->socket_intervals.count,
			  socket_interval_at);
	fputs("}\n", file);
}
