// SPDX-License-Identifier: MIT
#include "report/calltree.h"

#include <inttypes.h>
#include <string.h>

#include "report/report.h"

struct builder {
	const struct results *results;
	struct table by_name; /* (name, the caller's number) to a call */
	struct table numbers; /* a call to its number */
	struct table by_stack; /* (stack, event) to a call */
	struct call *root;
	bool name_events;
};

static struct call *callee(struct builder *builder, struct call *caller, const char *name,
			   const char *module)
{
	struct slot *const number = table_get(&builder->numbers, (uintptr_t)caller, 0);
	struct slot *slot;

	if (!number->number)
		number->number = builder->numbers.count;
	slot = table_get(&builder->by_name, (uintptr_t)name, number->number);
	if (!slot->pointer) {
		struct call *const call = allocate(1, sizeof(*call));

		*call = (struct call){ .name = name, .module = module, .caller = caller };
		slot->pointer = *APPEND(caller->callees, caller->nr_callees) = call;
	}
	return slot->pointer;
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
		const struct location *const location = &results->locations[stack->location];

		call = callee(builder, call_of(builder, stack->caller, event),
			      location_name(location), location->module);
	} else {
		if (builder->name_events)
			call = callee(builder, call, results->events[event].name, NULL);
		call = callee(builder, call, stack->program, NULL);
		if (stack->cut)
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
	for (size_t i = 0; i < call->nr_callees; i++)
		call->total = add_counts(call->total, finish(call->callees[i]));
	return call->total;
}

struct call *calltree_build(const struct results *results)
{
	struct builder builder = { .results = results, .root = allocate(1, sizeof(struct call)) };
	size_t sampled = 0;

	for (size_t i = 0; i < results->nr_events; i++)
		sampled += results->events[i].period != 0;
	builder.name_events = sampled > 1;
	for (size_t i = 0; i < results->nr_units; i++) {
		table_for_each(slot, &results->units[i]->profile) {
			struct call *const call = call_of(&builder, slot->key, slot->subkey);

			call->self = add_counts(call->self, slot->number);
		}
	}
	table_free(&builder.by_name);
	table_free(&builder.numbers);
	table_free(&builder.by_stack);
	finish(builder.root);
	return builder.root;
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
