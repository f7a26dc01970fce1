// SPDX-License-Identifier: MIT
/* PAPI_OVERFLOW_FORCE_SW and PAPI_PROFIL_FORCE_SW: PAPI compares the counts at a timer's ticks. */
#include <errno.h>

#include "component.h"
#include "extras.h"

/* The event set that this thread last started so; its number, since any thread may free it. */
static __thread int polled __attribute__((tls_model("initial-exec"))) = PAPI_NULL;

void polling_begin(const struct eventset *set)
{
	polled = set->info->EventSetIndex;
}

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
	if (!set->is_counting || pfg_context_is_parents(&set->context))
		return NULL;
	return set->context.opener == pfg_thread_id() || !is_private(&set->options) ? set : NULL;
}

/* The user's handler may have stopped or freed the event set. */
static void count_again(void *unused)
{
	struct eventset *const set = polled_set();

	(void)unused;
	if (set && is_private(&set->options))
		pfg_context_start(&set->context, NULL);
}

/* PAPI's interval timer is the whole process's, so its signal can reach any thread. */
void polling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted)
{
	_papi_hwi_context_t context = { details, interrupted };
	struct eventset *const set = polled_set();
	struct _pthread_cleanup_buffer cleanup;
	const int saved_errno = errno;
	ThreadInfo_t *owner;

	(void)signal;
	if (!set)
		return;
	owner = set->info->master;

	/* The handler's work is not the program's. */
	if (is_private(&set->options))
		pfg_context_stop(&set->context, NULL);
	_pthread_cleanup_push(&cleanup, count_again, NULL);
	_papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0,
					   &owner, 0);
	_pthread_cleanup_pop(&cleanup, true);
	errno = saved_errno;
}
