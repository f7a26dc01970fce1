// SPDX-License-Identifier: MIT
#include "results.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct unit *unit_new(const struct results *results, enum unit_kind kind)
{
	struct unit *const unit =
		allocate(1, sizeof(*unit) + results->nr_events * sizeof(unit->counts[0]));

	unit->kind = kind;
	unit->command = intern("");
	return unit;
}

void unit_name_as(struct unit *unit, const struct unit *other)
{
	unit->run = other->run;
	unit->pid = other->pid;
	unit->tid = other->tid;
	unit->parent = other->parent;
	unit->cpu = other->cpu;
	unit->command = other->command;
}

static int compare_slots(const void *left, const void *right)
{
	const struct slot *const a = left, *const b = right;

	return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->subkey, b->subkey);
}

struct slot *unit_sorted_profile(const struct unit *unit, size_t *count)
{
	struct slot *const slots = allocate(unit->profile.count + unit->nr_packed, sizeof(*slots));
	const uint8_t *next = unit->packed;
	uint64_t key = 0, step, event, samples;

	*count = 0;
	while (*count < unit->nr_packed) {
		next = varint_get(varint_get(varint_get(next, &step), &event), &samples);
		key += step;
		slots[(*count)++] = (struct slot){ key, event, true, { samples } };
	}
	table_for_each(slot, &unit->profile)
		slots[(*count)++] = *slot;
	sort(slots, *count, sizeof(*slots), compare_slots);
	return slots;
}

void unit_pack(struct unit *unit)
{
	struct slot *slots;
	uint8_t *bytes, *next;
	size_t count;

	if (!unit->profile.count)
		return;
	slots = unit_sorted_profile(unit, &count);
	next = bytes = resize(NULL, count, sizeof(*slots));
	for (size_t i = 0; i < count; i++) {
		next = varint_put(next, slots[i].key - (i ? slots[i - 1].key : 0));
		next = varint_put(varint_put(next, slots[i].subkey), slots[i].number);
	}
	unit->packed = memcpy(resize(NULL, next - bytes, 1), bytes, next - bytes);
	unit->nr_packed = count;
	table_free(&unit->profile);
	free(bytes);
	free(slots);
}

const struct table *unit_profile(const struct unit *unit, struct table *scratch)
{
	*scratch = (struct table){};
	if (!unit->packed)
		return &unit->profile;
	scratch->slots = unit_sorted_profile(unit, &scratch->count);
	scratch->capacity = scratch->count;
	return scratch;
}

uint64_t unit_samples(const struct unit *unit, uint32_t event)
{
	struct table scratch;
	const struct table *const profile = unit_profile(unit, &scratch);
	uint64_t samples = 0;

	table_for_each(slot, profile)
		if (event == NONE || slot->subkey == event)
			samples = add_counts(samples, slot->number);
	table_free(&scratch);
	return samples;
}

void unit_free(struct unit *unit)
{
	table_free(&unit->profile);
	free(unit->packed);
	free(unit);
}

struct unit *results_add_unit(struct results *results, enum unit_kind kind)
{
	return *APPEND(results->units, results->nr_units) = unit_new(results, kind);
}

struct count *results_counts_by_run(const struct results *results, uint32_t event)
{
	struct count *const sums = allocate(results->nr_runs, sizeof(*sums));
	uint64_t *const unseen_ns = allocate(results->nr_runs, sizeof(*unseen_ns));

	for (size_t i = 0; i < results->nr_units; i++) {
		const struct count *const count = &results->units[i]->counts[event];
		const uint32_t run = results->units[i]->run;

		count_add(&sums[run], count);
		if (count_never_ran(count))
			unseen_ns[run] = add_counts(unseen_ns[run], count->enabled_ns);
	}
	/* Nothing was counted outside the regions. */
	for (size_t run = 0; results->marked && run < results->nr_runs; run++)
		count_add(&sums[run], &(struct count){ .enabled_ns = NEVER_BEGUN_NS });
	/* A task or CPU that got no context has no unit to say so. */
	for (size_t run = 0; run < results->nr_runs; run++)
		if (results->runs[run].losses[INCOMPLETE_UNITS] &&
		    !(sums[run].causes & ~(PFG_CAUSE_MASKED | PFG_CAUSE_YIELDED)))
			count_add(&sums[run], &(struct count){ .causes = CAUSE_UNMEASURED });
	/* Threads that ended before the event's turn are taken to be like the others. */
	for (size_t run = 0; run < results->nr_runs; run++)
		sums[run].value = scale_count(sums[run].value,
					      sums[run].enabled_ns - unseen_ns[run],
					      sums[run].enabled_ns);
	free(unseen_ns);
	return sums;
}

static struct count total_count(const struct results *results, uint32_t event)
{
	struct count *const by_run = results_counts_by_run(results, event);
	struct count total = {};
	size_t never_ran = 0;

	for (size_t run = 0; run < results->nr_runs; run++) {
		count_add(&total, &by_run[run]);
		never_ran += count_never_ran(&by_run[run]);
	}
	if (never_ran && never_ran < results->nr_runs)
		count_add(&total, &(struct count){ .causes = CAUSE_UNMEASURED });
	free(by_run);
	return total;
}

struct unit *results_total(const struct results *results)
{
	struct unit *const total = unit_new(results, UNIT_TOTAL);

	for (size_t event = 0; event < results->nr_events; event++)
		total->counts[event] = total_count(results, event);
	for (size_t i = 0; i < results->nr_units; i++) {
		struct table scratch;
		const struct table *const profile = unit_profile(results->units[i], &scratch);

		table_for_each(slot, profile) {
			struct slot *const to = table_get(&total->profile, slot->key, slot->subkey);

			to->number = add_counts(to->number, slot->number);
		}
		table_free(&scratch);
	}
	return total;
}

uint64_t results_loss(const struct results *results, enum loss loss)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < results->nr_runs; i++)
		sum = add_counts(sum, results->runs[i].losses[loss]);
	return sum;
}

uint64_t results_period(const struct results *results, uint32_t run, uint32_t event)
{
	const struct slot *const own = table_find(&results->periods, run, event);

	return own ? own->number : results->events[event].period;
}

void results_average_periods(struct results *results)
{
	for (uint32_t event = 0; event < results->nr_events; event++) {
		long double samples = 0, events = 0;

		for (size_t i = 0; results->events[event].frequency && i < results->nr_units; i++) {
			const struct unit *const unit = results->units[i];
			const long double own = unit_samples(unit, event);

			samples += own;
			events += own * results_period(results, unit->run, event);
		}
		if (samples)
			results->events[event].period = (uint64_t)(events / samples + 0.5L);
	}
}

bool results_sampled(const struct results *results)
{
	for (size_t i = 0; i < results->nr_events; i++)
		if (results->events[i].period)
			return true;
	return false;
}

bool results_have_sets(const struct results *results)
{
	return results->nr_events && results->events[results->nr_events - 1].set;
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

uint32_t results_root(struct results *results, const char *program, enum chain_end end)
{
	return find_stack(results, (uintptr_t)program * NR_ENDS + end,
			  (struct stack){ NONE, NONE, program, end });
}

uint32_t results_stack(struct results *results, uint32_t caller, uint32_t location)
{
	return find_stack(results, location,
			  (struct stack){ .caller = caller, .location = location });
}

uint32_t results_inlining(struct results *results, const struct inlining *inlining)
{
	const uint64_t key = ((uintptr_t)inlining->function * 31 + (uintptr_t)inlining->file) *
				     65599 +
			     ((uint64_t)inlining->outer << 32) + inlining->line;

	for (uint32_t attempt = 0;; attempt++) {
		struct slot *const slot = table_get(&results->inlining_index, key, attempt);
		const struct inlining *kept;

		if (!slot->number) {
			*APPEND(results->inlinings, results->nr_inlinings) = *inlining;
			slot->number = results->nr_inlinings;
		}
		kept = &results->inlinings[slot->number - 1];
		if (kept->function == inlining->function && kept->file == inlining->file &&
		    kept->line == inlining->line && kept->outer == inlining->outer)
			return slot->number;
	}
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
	if (!table_get(&results->remark_index, (uintptr_t)remark, 0)->number++)
		*APPEND(results->remarks, results->nr_remarks) = remark;
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->nr_units; i++)
		unit_free(results->units[i]);
	for (size_t i = 0; i < results->nr_intervals; i++)
		unit_free(results->intervals[i]);
	for (size_t i = 0; i < results->nr_regions; i++)
		unit_free(results->regions[i]);
	free(results->regions);
	free(results->metrics);
	readings_free(&results->sockets);
	readings_free(&results->socket_intervals);
	free(results->socket_events);
	free(results->units);
	free(results->intervals);
	free(results->events);
	free(results->runs);
	free(results->locations);
	free(results->inlinings);
	free(results->stacks);
	free(results->remarks);
	table_free(&results->inlining_index);
	table_free(&results->remark_index);
	table_free(&results->run_index);
	table_free(&results->periods);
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

size_t location_frames(const struct results *results, const struct location *location,
		       struct frame frames[MAX_INLINED + 1])
{
	const char *file = location->file;
	uint32_t line = location->line;
	size_t count = 0;

	for (uint32_t next = location->inlined; next && count < MAX_INLINED;) {
		const struct inlining *const call = &results->inlinings[next - 1];

		frames[count++] = (struct frame){ call->function, line ? file : NULL, line, true };
		file = call->file;
		line = call->line;
		next = call->outer;
	}
	frames[count] = (struct frame){ location_name(location), line ? file : NULL, line, false };
	return count + 1;
}

bool module_is_kernel(const char *module)
{
	const size_t length = strlen(KERNEL_MODULE);

	return !strncmp(module, KERNEL_MODULE, length) &&
	       (!module[length] || module[length] == '[');
}

uint64_t location_offset(const struct location *location)
{
	return location->symbol ? location->symbol_offset : location->file_address;
}
