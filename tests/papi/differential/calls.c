// SPDX-License-Identifier: MIT
/* The interpreter's calls of PAPI, and its overflow handler. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include <papi.h>

#include "loop.h"
#include "run.h"

/* PAPI_accum() must add to what it is given. */
#define ACCUMULATED 1000000007

/* PAPI_profil() takes the buckets for every 128 KiB; with offset 0, the least is one for all. */
#define SCALE_FOR_LOOP (131072 / LOOP_SIZE)
#define SCALE_FOR_ALL 2

static struct slot {
	int handle;
	bool refused, running;
	pthread_t starter;
	int nr_events, events[MAX_EVENTS];
	const struct step *handler;
	long long taken[MAX_EVENTS]; /* what the handler has read and reset, by position */
	struct samples samples;
} slots[MAX_SLOTS];

static int codes[MAX_EVENTS];

int calls_init(void)
{
	int error = PAPI_library_init(PAPI_VER_CURRENT);

	if (error != PAPI_VER_CURRENT)
		return error;
	memset(slots, 0, sizeof(slots));
	error = PAPI_thread_init(pthread_self) ?: PAPI_multiplex_init();
	/* Here, because looking up a name would outweigh the loops. */
	for (int i = 0; !error && i < this_machine()->nr_events; i++)
		error = PAPI_event_name_to_code(event_at(i)->name, &codes[i]);
	return error;
}

void calls_enter_child(void)
{
	for (struct slot *slot = slots; slot < slots + MAX_SLOTS; slot++) {
		slot->samples = (struct samples){ 0 };
		if (slot->running)
			memset(slot->taken, 0, sizeof(slot->taken));
	}
}

static bool is_in(void (*loop)(long), const void *address)
{
	return (uintptr_t)address - (uintptr_t)loop < LOOP_SIZE;
}

static void add_values(const struct slot *slot, long long *sums, const long long *values)
{
	for (int i = 0; i < slot->nr_events; i++)
		sums[i] += values[i];
}

/* It changes the set only if it has interrupted the loop, as PAPI is not reentrant. */
static int act_in_handler(struct slot *slot, const ucontext_t *interrupted)
{
	const bool may_change = is_in(work, (void *)interrupted->uc_mcontext.gregs[REG_RIP]);
	const enum handler_kind kind = slot->handler->kind;
	long long values[MAX_EVENTS] = { 0 };
	int error = PAPI_OK;

	if (kind == HANDLER_READS)
		error = PAPI_read(slot->handle, values);
	else if (kind == HANDLER_ACCUMULATES && may_change)
		error = PAPI_accum(slot->handle, slot->taken);
	else if (kind == HANDLER_RESTARTS && may_change)
		error = PAPI_stop(slot->handle, values);
	handler_work(slot->handler->rounds);
	if (error || kind != HANDLER_RESTARTS || !may_change)
		return error;
	add_values(slot, slot->taken, values);
	return PAPI_start(slot->handle);
}

static void handle_overflow(int handle, void *address, long long vector, void *context)
{
	int positions[MAX_EVENTS], count = MAX_EVENTS;
	struct slot *slot = slots;

	while (slot->handle != handle || !slot->handler)
		if (++slot == slots + MAX_SLOTS)
			abandon("the handler was called for a set that has none");
	if (!context || !pthread_equal(slot->starter, pthread_self()))
		abandon("the handler was called in the wrong thread, or without a context");
	if (is_in(handler_work, address))
		abandon("the handler's own work overflowed");
	if (PAPI_get_overflow_event_index(handle, vector, positions, &count) || !count)
		abandon("the handler's vector names no event");
	for (int i = 0; i < count; i++) {
		slot->samples.calls[slot->events[positions[i]]]++;
		slot->samples.in_loop[slot->events[positions[i]]] += is_in(work, address);
	}
	if (act_in_handler(slot, context))
		abandon("a call was refused in the handler");
}

static int remove_event(struct slot *slot, int event)
{
	int kept = 0;

	for (int i = 0; i < slot->nr_events; i++)
		if (slot->events[i] != event)
			slot->events[kept++] = slot->events[i];
	slot->nr_events = kept;
	slot->samples.calls[event] = 0;
	slot->samples.in_loop[event] = 0;
	return PAPI_remove_event(slot->handle, codes[event]);
}

static int profile(struct slot *slot, const struct step *step)
{
	unsigned long long *bucket = &slot->samples.calls[step->event];
	const bool loop = step->kind == PROFILE_LOOP;

	return PAPI_profil(bucket, sizeof(*bucket), loop ? (void *)work : NULL,
			   loop ? SCALE_FOR_LOOP : SCALE_FOR_ALL, slot->handle, codes[step->event],
			   step->period, PAPI_PROFIL_POSIX | PAPI_PROFIL_BUCKET_64);
}

static int accumulate(const struct slot *slot, long long *values)
{
	int error;

	for (int i = 0; i < slot->nr_events; i++)
		values[i] = ACCUMULATED;
	error = PAPI_accum(slot->handle, values);
	for (int i = 0; i < slot->nr_events; i++)
		values[i] -= ACCUMULATED;
	return error;
}

/* Other sets expect the work, so it is done even if this one is refused. */
static int run_regions(const struct slot *slot, const struct step *step, long long *sums)
{
	int error = slot->refused ? PAPI_EMISC : PAPI_OK;
	long long values[MAX_EVENTS] = { 0 };

	for (int region = 0; region < step->times; region++) {
		error = error ?: PAPI_start(slot->handle);
		work(step->rounds);
		error = error ?: PAPI_stop(slot->handle, values);
		add_values(slot, sums, values);
	}
	return error;
}

static int change(struct slot *slot, const struct step *step, const pid_t *thread_ids)
{
	PAPI_option_t option;

	switch (step->op) {
	case OP_CREATE:
		*slot = (struct slot){ .handle = PAPI_NULL };
		return PAPI_create_eventset(&slot->handle) ?:
			       PAPI_assign_eventset_component(slot->handle, 0);
	case OP_DESTROY:
		return PAPI_cleanup_eventset(slot->handle) ?: PAPI_destroy_eventset(&slot->handle);
	case OP_ADD:
		slot->events[slot->nr_events++] = step->event;
		return PAPI_add_event(slot->handle, codes[step->event]);
	case OP_REMOVE:
		return remove_event(slot, step->event);
	case OP_MULTIPLEX:
		return PAPI_set_multiplex(slot->handle);
	case OP_INHERIT:
		option.inherit = (PAPI_inherit_option_t){ slot->handle, PAPI_INHERIT_ALL };
		return PAPI_set_opt(PAPI_INHERIT, &option);
	case OP_ATTACH:
		return PAPI_attach(slot->handle, thread_ids[step->other]);
	case OP_DETACH:
		return PAPI_detach(slot->handle);
	case OP_DOMAIN:
		option.domain = (PAPI_domain_option_t){ 0, slot->handle, step->kind };
		return PAPI_set_opt(PAPI_DOMAIN, &option);
	case OP_OVERFLOW:
		if (step->period)
			slot->handler = step;
		return PAPI_overflow(slot->handle, codes[step->event], step->period, 0,
				     handle_overflow);
	default:
		return profile(slot, step);
	}
}

static int call(struct slot *slot, const struct step *step, long long *values,
		const pid_t *thread_ids)
{
	switch (step->op) {
	case OP_START:
		return PAPI_start(slot->handle);
	case OP_RESET:
		return PAPI_reset(slot->handle);
	case OP_STOP:
		return PAPI_stop(slot->handle, values);
	case OP_READ:
	case OP_PEEK:
		return PAPI_read(slot->handle, values);
	case OP_ACCUM:
		return accumulate(slot, values);
	case OP_REGIONS:
		return run_regions(slot, step, values);
	default:
		return change(slot, step, thread_ids);
	}
}

/* After a refusal the program leaves that set alone, and goes on with the others. */
void calls_take_step(const struct step *step, struct outcome *outcome, const pid_t *thread_ids)
{
	struct slot *slot = &slots[step->slot];

	if (slot->refused && step->op != OP_CREATE) {
		if (step->op == OP_REGIONS)
			run_regions(slot, step, outcome->values);
		outcome->state = SKIPPED;
		return;
	}
	if (step->op == OP_START || step->op == OP_REGIONS)
		slot->starter = pthread_self();
	if (step->op == OP_START || step->op == OP_REGIONS || step->op == OP_RESET)
		memset(slot->taken, 0, sizeof(slot->taken));
	if (step->op == OP_START || step->op == OP_STOP)
		slot->running = step->op == OP_START;
	outcome->error = call(slot, step, outcome->values, thread_ids);
	slot->refused = outcome->error != PAPI_OK;
	if (!gives_values(step))
		return;
	outcome->samples = slot->samples;
	if (slot->handler)
		add_values(slot, outcome->values, slot->taken);
	if (step->op == OP_ACCUM)
		memset(slot->taken, 0, sizeof(slot->taken));
}
