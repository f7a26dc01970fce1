// SPDX-License-Identifier: MIT
#include "report/calltree.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/report.h"

/* The tree is walked by recursion.  Deeper calls count for their caller. */
#define DEEPEST 4096

struct builder {
	const struct results *results;
	struct table by_name; /* (name, the caller's number) to a call */
	struct table numbers; /* a call to its number */
	struct table by_stack; /* (stack, event) to a call */
	struct call *root;
	bool name_events;
	bool name_programs;
};

static struct call *callee(struct builder *builder, struct call *caller, const char *name,
			   const char *module)
{
	struct slot *const number = table_get(&builder->numbers, (uintptr_t)caller, 0);
	struct slot *slot;

	if (!number->number)
		number->number = builder->numbers.count;
	if (caller->depth == DEEPEST)
		return caller;
	slot = table_get(&builder->by_name, (uintptr_t)name, number->number);
	if (!slot->pointer) {
		struct call *const call = allocate(1, sizeof(*call));

		*call = (struct call){ .name = name,
				       .module = module,
				       .caller = caller,
				       .depth = caller->depth + 1,
				       .inlined = module };
		slot->pointer = *APPEND(caller->callees, caller->nr_callees) = call;
	}
	return slot->pointer;
}

/* Not inlined, so that its array is not on the stack once for each caller. */
static __attribute__((noinline)) struct call *enter(struct builder *builder, struct call *call,
						    const struct location *location)
{
	struct frame frames[MAX_INLINED + 1];

	for (size_t i = location_frames(builder->results, location, frames); i--;) {
		call = callee(builder, call, frames[i].function, location->module);
		call->inlined &= frames[i].inlined;
	}
	return call;
}

static struct call *call_of(struct builder *builder, uint32_t index, uint32_t event)
{
	const struct results *const results = builder->results;
	const struct stack *const stack = &results->stacks[index];
	const struct slot *const known = table_find(&builder->by_stack, index, event);
	struct call *call = builder->root;

	if (known)
		return known->pointer;
	if (stack->caller != NONE) {
		call = enter(builder, call_of(builder, stack->caller, event),
			     &results->locations[stack->location]);
	} else {
		if (builder->name_events)
			call = callee(builder, call, results->events[event].name, NULL);
		if (builder->name_programs)
			call = callee(builder, call, stack->program, NULL);
		if (stack->end >= END_CUT)
			call = callee(builder, call, intern("[cut]"), NULL);
	}
	table_get(&builder->by_stack, index, event)->pointer = call;
	return call;
}

static int compare_calls(const void *a, const void *b)
{
	return strcmp((*(struct call *const *)a)->name, (*(struct call *const *)b)->name);
}

static uint64_t finish(struct call *call)
{
	sort(call->callees, call->nr_callees, sizeof(struct call *), compare_calls);
	call->total = call->self;
	for (size_t i = 0; i < call->nr_callees; i++) {
		call->total = add_counts(call->total, finish(call->callees[i]));
		for (size_t side = 0; side < ARRAY_SIZE(call->sides); side++)
			tally_add(&call->sides[side], call->callees[i]->sides[side]);
	}
	return call->total;
}

static struct call *end_tree(struct builder *builder)
{
	table_free(&builder->by_name);
	table_free(&builder->numbers);
	table_free(&builder->by_stack);
	finish(builder->root);
	return builder->root;
}

struct call *calltree_build(const struct results *results)
{
	struct builder builder = { .results = results,
				   .root = allocate(1, sizeof(struct call)),
				   .name_programs = true };
	struct unit *const total = results_total(results);
	size_t sampled = 0;

	for (size_t i = 0; i < results->nr_events; i++)
		sampled += results->events[i].period != 0;
	builder.name_events = sampled > 1;
	table_for_each(slot, &total->profile) {
		struct call *const call = call_of(&builder, slot->key, slot->subkey);

		call->self = add_counts(call->self, slot->number);
	}
	unit_free(total);
	return end_tree(&builder);
}

static void add_side(struct builder *builder, size_t side, uint32_t event)
{
	const struct results *const results = builder->results;
	const size_t trials = results_trials(results);

	for (size_t i = 0; i < results->nr_units; i++) {
		const double period = results_period(results, results->units[i]->run, event);
		struct table scratch;
		const struct table *const profile = unit_profile(results->units[i], &scratch);

		table_for_each(slot, profile) {
			const struct tally tally = { slot->number, slot->number * period };
			struct call *call;

			if (slot->subkey != event)
				continue;
			call = call_of(builder, slot->key, event);
			call->self =
				add_counts(call->self,
					   (uint64_t)fmin(ceil(tally.events / trials), 0x1p62));
			tally_add(&call->sides[side], tally);
		}
		table_free(&scratch);
	}
	table_free(&builder->by_stack);
}

struct call *calltree_compare(const struct results sides[2], const uint32_t events[2])
{
	struct builder builder = { .root = allocate(1, sizeof(struct call)) };

	for (size_t side = 0; side < 2; side++) {
		builder.results = &sides[side];
		add_side(&builder, side, events[side]);
	}
	return end_tree(&builder);
}

void calltree_free(struct call *call)
{
	for (size_t i = 0; i < call->nr_callees; i++)
		calltree_free(call->callees[i]);
	free(call->callees);
	free(call);
}

static void fold_path(FILE *file, const struct call *call)
{
	if (call->caller->name) {
		fold_path(file, call->caller);
		fputc(';', file);
	}
	/* The format has no way to quote its separator. */
	for (const char *next = call->name; *next; next++)
		fputc(*next == ';' ? ':' : *next, file);
}

static void fold(FILE *file, const struct call *call)
{
	if (call->self) {
		fold_path(file, call);
		fprintf(file, " %" PRIu64 "\n", call->self);
	}
	for (size_t i = 0; i < call->nr_callees; i++)
		fold(file, call->callees[i]);
}

void folded_write(FILE *file, const struct results *results)
{
	struct call *const root = calltree_build(results);

	fold(file, root);
	calltree_free(root);
}
