// SPDX-License-Identifier: MIT
/* PAPI_OVERFLOW_FORCE_SW and PAPI_PROFIL_FORCE_SW: PAPI compares the counts at a timer's ticks. */
#include <errno.h>

#include "component.h"
#include "extras.h"

/* The event set that this thread last started so; its number, since any thread may free it. */
static __thread int polled __attribute__((tls_model("initial-exec"))) = PAPI_NULL;

/* The counts in sw_stop are about to become 0, and PAPI would keep its deadlines as they are. */
void polling_carry_deadlines(EventSetInfo_t *info)
{
	const EventSetOverflowInfo_t *overflow = &info->overflow;

	for (int i = 0; i < overflow->event_counter; i++)
		overflow->deadline[i] -= info->sw_stop[overflow->EventIndex[i]];
}

static struct eventset *polled_set(void)
{
	const EventSetInfo_t *info;
	struct eventset *set;

	if (!_perfmon_vector.cmp_info.initialized || perfmon_is_ending)
		return NULL;
	info = _papi_hwi_lookup_EventSet(polled);
	if (!info || info->CmpIdx != 0 || !uses_software_overflow(info))
		return NULL;
	set = info->ctl_state;
	if (!set->context.is_started || pfg_context_is_parents(&set->context))
		return NULL;
	return set->context.opener == pfg_thread_id() || !is_private(&set->options) ? set : NULL;
}

/* PAPI has one timer, and the first set to stop would end it. */
int polling_begin(const struct eventset *set)
{
	if (polled_set())
		return report_refusal(PAPI_EISRUN,
				      "a thread runs one event set at a time by PAPI's timer");
	polled = set->info->EventSetIndex;
	return PAPI_OK;
}

static void count_again(void *held)
{
	pfg_roster_release(*(uint32_t *)held);
}

/* PAPI's interval timer is the whole process's, so its signal can reach any thread. */
void polling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted)
{
	_papi_hwi_context_t context = { details, interrupted };
	struct eventset *const set = polled_set();
	struct _pthread_cleanup_buffer cleanup;
	const int saved_errno = errno;
	ThreadInfo_t *owner;
	uint32_t held;

	(void)signal;
	if (!set)
		return;
	/* PAPI looks for the set there, and the thread may have started or stopped another since. */
	owner = set->info->master;
	owner->running_eventset[0] = set->info;

	/* The handler's work is not the program's. */
	held = pfg_roster_hold_all();
	_pthread_cleanup_push(&cleanup, count_again, &held);
	_papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0,
					   &owner, 0);
	_pthread_cleanup_pop(&cleanup, true);
	errno = saved_errno;
}
