// SPDX-License-Identifier: MIT
#include "results.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

uint64_t add_counts(uint64_t a, uint64_t b)
{
	return a >= COUNT_MAX || b >= COUNT_MAX - a ? COUNT_MAX : a + b;
}

void count_add(struct count *sum, const struct count *count)
{
	sum->raw = add_counts(sum->raw, count->raw);
	sum->running_ns = add_counts(sum->running_ns, count->running_ns);
	sum->enabled_ns = add_counts(sum->enabled_ns, count->enabled_ns);
}

static uint64_t growth(uint64_t now, uint64_t earlier)
{
	return now > earlier ? now - earlier : 0;
}

struct count count_since(const struct count *now, const struct count *earlier)
{
	return (struct count){ growth(now->raw, earlier->raw),
			       growth(now->running_ns, earlier->running_ns),
			       growth(now->enabled_ns, earlier->enabled_ns) };
}

bool count_never_ran(const struct count *count)
{
	return count->enabled_ns && !count->running_ns && !count->raw;
}

bool count_scaled(const struct count *count)
{
	return count->running_ns && count->running_ns < count->enabled_ns;
}

uint64_t count_value(const struct count *count)
{
	unsigned __int128 value = count->raw;

	if (count_scaled(count))
		value = (value * count->enabled_ns + count->running_ns / 2) / count->running_ns;
	return value < COUNT_MAX ? (uint64_t)value : COUNT_MAX;
}

struct unit *unit_new(const struct results *results, enum unit_kind kind)
{
	struct unit *const unit =
		allocate(1, sizeof(*unit) + results->nr_events * sizeof(unit->counts[0]));

	unit->kind = kind;
	unit->command = intern("");
	return unit;
}

void unit_add(const struct results *results, struct unit *sum, const struct unit *unit)
{
	for (size_t i = 0; i < results->nr_events; i++)
		count_add(&sum->counts[i], &unit->counts[i]);
	table_for_each(slot, &unit->profile) {
		struct slot *const to = table_get(&sum->profile, slot->key, slot->subkey);

		to->number = add_counts(to->number, slot->number);
	}
}

uint64_t unit_samples(const struct unit *unit, uint32_t event)
{
	uint64_t samples = 0;

	table_for_each(slot, &unit->profile)
		if (event == NONE || slot->subkey == event)
			samples = add_counts(samples, slot->number);
	return samples;
}

void unit_free(struct unit *unit)
{
	table_free(&unit->profile);
	free(unit);
}

struct unit *results_add_unit(struct results *results, enum unit_kind kind)
{
	return *APPEND(results->units, results->nr_units) = unit_new(results, kind);
}

struct unit *results_total(const struct results *results, uint32_t run)
{
	struct unit *const total = unit_new(results, UNIT_TOTAL);

	total->run = run;
	for (size_t i = 0; i < results->nr_units; i++)
		if (run == NONE || results->units[i]->run == run)
			unit_add(results, total, results->units[i]);
	return total;
}

uint64_t results_loss(const struct results *results, enum loss loss)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < results->nr_runs; i++)
		sum = add_counts(sum, results->runs[i].losses[loss]);
	return sum;
}

bool results_sampled(const struct results *results)
{
	for (size_t i = 0; i < results->nr_events; i++)
		if (results->events[i].period)
			return true;
	return false;
}

static uint32_t find_stack(struct results *results, uint64_t key, struct stack stack)
{
	struct slot *const slot = table_get(&results->stack_index, key, stack.caller);

	if (!slot->number) {
		*APPEND(results->stacks, results->nr_stacks) = stack;
		slot->number = results->nr_stacks;
	}
	return slot->number - 1;
}

uint32_t results_root(struct results *results, const char *program, bool cut)
{
	return find_stack(results, (uintptr_t)program << 1 | cut,
			  (struct stack){ NONE, NONE, program, cut });
}

uint32_t results_stack(struct results *results, uint32_t caller, uint32_t location)
{
	return find_stack(results, location,
			  (struct stack){ .caller = caller, .location = location });
}

void results_remark(struct results *results, const char *format, ...)
{
	char text[1024];
	const char *remark;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	remark = intern(text);
	for (size_t i = 0; i < results->nr_remarks; i++)
		if (results->remarks[i] == remark)
			return;
	*APPEND(results->remarks, results->nr_remarks) = remark;
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->nr_units; i++)
		unit_free(results->units[i]);
	free(results->units);
	free(results->events);
	free(results->runs);
	free(results->locations);
	free(results->stacks);
	free(results->remarks);
	table_free(&results->stack_index);
	table_free(&results->location_index);
	*results = (struct results){};
}

const char *location_name(const struct location *location)
{
	char name[512];

	if (location->symbol)
		return location->symbol;
	if (!location->module)
		return intern("[unknown]");
	if (location->module[0] == '[')
		return location->module;
	snprintf(name, sizeof(name), "[%s]", basename(location->module));
	return intern(name);
}

uint64_t location_offset(const struct location *location)
{
	return location->symbol ? location->symbol_offset : location->file_address;
}
