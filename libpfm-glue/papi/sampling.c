// SPDX-License-Identifier: MIT
/*
 * PAPI_overflow() and PAPI_profil() by the counters' interrupts.  The kernel re-arms the counter
 * itself, so a period goes on across a stop and start, until the thresholds change.
 */
#include <errno.h>

#include "component.h"
#include "extras.h"
#include "libpfm-glue/internal.h"

/* The kernel signals when it is half full: once for about 800 samples. */
#define BUFFER_SIZE 65536

static int check_position(const EventSetInfo_t *info, int index)
{
	if (position_of(info, index) < VECTOR_BITS)
		return PAPI_OK;
	return report_refusal(
		PAPI_ECNFLCT,
		"the overflow vector has 64 bits, so only the first 64 native events of a set can overflow");
}

/* PAPI appends the event to its lists before it asks, and leaves it there if it is refused. */
static void withdraw(EventSetInfo_t *info, int index)
{
	EventSetOverflowInfo_t *overflow = &info->overflow;
	EventSetProfileInfo_t *profile = &info->profile;

	if (overflow->event_counter && overflow->EventIndex[overflow->event_counter - 1] == index)
		overflow->event_counter--;
	if (profile->event_counter && profile->EventIndex[profile->event_counter - 1] == index)
		profile->event_counter--;
	if (overflow->event_counter)
		overflow->flags |= PAPI_OVERFLOW_HARDWARE;
}

/* PAPI_start() repeats the thresholds whenever the thread last used another event set. */
int sampling_set_overflow(EventSetInfo_t *info, int index, int threshold)
{
	struct eventset *set = info->ctl_state;
	const int result = threshold ? check_position(info, index) : PAPI_OK;

	if (result)
		withdraw(info, index);
	else if (!threshold ||
		 pfg_plan_period(&set->plan, position_of(info, index)) != (uint64_t)threshold)
		set->has_new_periods = true;
	return result;
}

/* At each start, for software overflow too, of which the component is told nothing earlier. */
int sampling_check(const EventSetInfo_t *info)
{
	const EventSetOverflowInfo_t *overflow = &info->overflow;

	if ((info->state & PAPI_PROFILING) &&
	    info->profile.event_counter != overflow->event_counter)
		return report_refusal(
			PAPI_ECNFLCT,
			"PAPI cannot both profile and call an overflow handler in one event set");
	for (int i = 0; i < overflow->event_counter; i++) {
		const int result = check_position(info, overflow->EventIndex[i]);

		if (result)
			return result;
	}
	return PAPI_OK;
}

/* One call for each event, as with perf_event: many handlers look at only one bit. */
static void call_handler(const struct pfg_sample *sample, void *arg)
{
	const EventSetInfo_t *const info = arg;

	info->overflow.handler(info->EventSetIndex, (void *)(uintptr_t)sample->ip,
			       (long long)(1ULL << sample->event), sample->ucontext);
}

/* Two profiled presets can be one native event. */
static void add_to_profile(const struct pfg_sample *sample, void *arg)
{
	EventSetInfo_t *const info = arg;

	for (int i = 0; i < info->profile.event_counter; i++)
		if (position_of(info, info->profile.EventIndex[i]) == (int)sample->event)
			_papi_hwi_dispatch_profile(info, (vptr_t)(uintptr_t)sample->ip, 0, i);
}

static void plan_periods(struct eventset *set)
{
	const EventSetOverflowInfo_t *overflow = &set->info->overflow;

	for (size_t i = 0; i < set->plan.count; i++)
		pfg_plan_arm(&set->plan, i, &(struct pfg_period){ 0 });
	for (int i = 0; i < overflow->event_counter; i++)
		pfg_plan_arm(&set->plan, position_of(set->info, overflow->EventIndex[i]),
			     &(struct pfg_period){ .events = overflow->threshold[i],
						   .notify = true });
	set->has_new_periods = false;
}

static int open_with_buffer(struct eventset *set, struct pfg_setup setup, size_t buffer_size,
			    struct pfg_error *error)
{
	setup.buffer_size = buffer_size;
	pfg_listener_prepare(&setup);
	return pfg_context_open(&set->context, &set->plan, &setup, error);
}

/* Beside a rival each event has turns of its own, so this one would overflow only in those. */
static int check_software_events(const struct pfg_plan *plan, struct pfg_error *error)
{
	for (size_t i = 0; plan->layout == PFG_APART && plan->nr_sets > 1 && i < plan->count; i++) {
		if (pfg_event_is_software(&plan->events[i]) && pfg_plan_period(plan, i))
			return pfg_fail(
				error, ENOSPC,
				"%s cannot overflow in a multiplexed event set that shares the counters; give it an event set of its own",
				plan->events[i].name);
	}
	return 0;
}

int sampling_open(struct eventset *set, const struct pfg_setup *setup, struct pfg_error *error)
{
	const bool profiling = set->purpose == PROFILING;
	int result = pfg_listener_install(OVERFLOW_SIGNAL, true, error);

	plan_periods(set);
	if (!result)
		result = check_software_events(&set->plan, error);
	if (!result)
		result = open_with_buffer(set, *setup, profiling ? BUFFER_SIZE : 0, error);
	/* A signal for each sample costs more, but needs no locked memory. */
	if (result == -ENOMEM && profiling)
		result = open_with_buffer(set, *setup, 0, error);
	if (result)
		return result;

	result = pfg_listener_open(&set->context, OVERFLOW_SIGNAL,
				   profiling ? add_to_profile : call_handler, set->info, error);
	if (result) {
		pfg_roster_unregister(&set->context);
		pfg_context_close(&set->context);
	}
	return result;
}

static int begin_new_periods(struct eventset *set, struct pfg_error *error)
{
	int result = pfg_listener_install(OVERFLOW_SIGNAL, true, error);
	struct pfg_sample outdated;

	while (pfg_next_sample(&set->context, &outdated))
		;
	plan_periods(set);
	if (!result)
		result = check_software_events(&set->plan, error);
	return result ? result : pfg_context_arm(&set->context, error);
}

int sampling_resume(struct eventset *set, struct pfg_error *error)
{
	const int result = set->has_new_periods ? begin_new_periods(set, error) : 0;

	if (!result)
		pfg_listener_resume(&set->context);
	return result;
}

/* The context has stopped.  A handler is not called for a stopped event set. */
void sampling_suspend(struct eventset *set)
{
	struct pfg_context *const context = &set->context;

	if (set->purpose == PROFILING)
		pfg_listener_drain(context);
	else
		pfg_listener_prompt(context);
	pfg_listener_suspend(context);
	if (pfg_samples_wait(context) && !context->being_served)
		report_loss(LOSS_UNDELIVERED);
	counts_tell_losses(set);
}
