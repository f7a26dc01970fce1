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

/* The interval timer is the process's, so a set of any thread counts. */
static bool timer_runs_to(bool multiplex)
{
	const DynamicArray_t *const map = &_papi_hwi_system_info.global_eventset_map;
	bool found = false;

	_papi_hwi_lock(INTERNAL_LOCK);
	for (int i = 0; !found && i < map->totalSlots; i++) {
		EventSetInfo_t *const info = map->dataSlotArray[i];

		if (info && info->state & PAPI_RUNNING)
			found = _papi_hwi_is_sw_multiplex(info) ?
					multiplex :
					!multiplex && uses_software_overflow(info);
	}
	_papi_hwi_unlock(INTERNAL_LOCK);
	return found;
}

/* PAPI has one timer and one handler for it, and the first set to stop would end it. */
int polling_claim_timer(EventSetInfo_t *info)
{
	const bool multiplexes = _papi_hwi_is_sw_multiplex(info);

	if (timer_runs_to(!multiplexes))
		return report_refusal(
			PAPI_EISRUN,
			"PAPI's timer cannot serve PAPI_MULTIPLEX_FORCE_SW together with PAPI_OVERFLOW_FORCE_SW or PAPI_PROFIL_FORCE_SW");
	if (multiplexes)
		return PAPI_OK;
	if (polled_set())
		return report_refusal(PAPI_EISRUN,
				      "a thread runs one event set at a time by PAPI's timer");
	polled = info->EventSetIndex;
	return PAPI_OK;
}

/* As PAPI_stop() would, but with no lock.  PAPI installs the handler only for a first user. */
void polling_abandon_timer(void)
{
	_papi_hwi_stop_timer(_papi_os_info.itimer_num, _papi_os_info.itimer_sig);
	__atomic_fetch_sub(&_papi_hwi_using_signal[_papi_os_info.itimer_sig], 1, __ATOMIC_RELAXED);
}

static void count_again(void *hold)
{
	const uint64_t mask = pfg_signals_block();

	pfg_hold_end(hold);
	pfg_signals_restore(mask);
}

/* PAPI's interval timer is the whole process's, so its signal can reach any thread. */
void polling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted)
{
	_papi_hwi_context_t context = { details, interrupted };
	struct eventset *const set = polled_set();
	struct _pthread_cleanup_buffer cleanup;
	const int saved_errno = errno;
	ThreadInfo_t *owner;
	struct pfg_hold hold;
	uint64_t mask;

	if (!set)
		return;
	/* PAPI looks for the set there, and the thread may have started or stopped another since. */
	owner = set->info->master;
	owner->running_eventset[0] = set->info;

	/* The handler's work is not the program's. */
	mask = pfg_hold_begin(&hold, signal);
	pfg_hold_add_all(&hold, NULL);
	_pthread_cleanup_push(&cleanup, count_again, &hold);
	pfg_signals_restore(mask);
	_papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0,
					   &owner, 0);
	count_again(&hold);
	_pthread_cleanup_pop(&cleanup, false);
	errno = saved_errno;
}
