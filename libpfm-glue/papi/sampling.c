// SPDX-License-Identifier: MIT
/*
 * Overflows.  The kernel re-arms the counter itself and leaves its message in the view, so the
 * handler makes no system call.  The thresholds stay in PAPI's lists, and each start reads them.
 */
#include <errno.h>

#include "component.h"
#include "extras.h"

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

int sampling_set_overflow(EventSetInfo_t *info, int index, int threshold)
{
	const int result = threshold ? check_position(info, index) : PAPI_OK;

	if (result)
		withdraw(info, index);
	return result;
}

/* At each start, for software overflow too, of which the component is told nothing earlier. */
int sampling_check(const struct eventset *set)
{
	const EventSetInfo_t *info = set->info;
	const EventSetOverflowInfo_t *overflow = &info->overflow;

	if (info->master != _papi_hwi_lookup_thread(0))
		return report_refusal(
			PAPI_EINVAL,
			"an event set that overflows must be started by the thread that created it");
	if ((info->state & PAPI_PROFILING) &&
	    info->profile.event_counter != overflow->event_counter)
		return report_refusal(
			PAPI_ECNFLCT,
			"PAPI cannot both profile and call an overflow handler in one event set");
	for (int i = 0; i < overflow->event_counter; i++) {
		const int result = check_position(info, overflow->EventIndex[i]);

		if (result)
			return result;
		/* The counts begin at 0 again, but PAPI would keep its software deadlines. */
		overflow->deadline[i] = overflow->threshold[i];
	}
	return PAPI_OK;
}

/* The handler is never removed: a signal may still be pending when its event set is gone. */
int sampling_open(struct eventset *set)
{
	const struct sigaction action = { .sa_sigaction = sampling_handle_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	struct pfg_error error;

	if (sigaction(OVERFLOW_SIGNAL, &action, NULL))
		return PAPI_ESYS;
	if (pfg_signal_me(set->fd, OVERFLOW_SIGNAL, &error))
		return report_error(&error);
	return set->flags & PFM_FL_REARM ? PAPI_OK : profile_map(set);
}

void sampling_arm(struct eventset *set)
{
	const EventSetOverflowInfo_t *overflow = &set->info->overflow;

	set->restarts = set->flags & PFM_FL_REARM;
	for (int i = 0; i < overflow->event_counter; i++) {
		struct pfarg_pmd *pmd = &set->pmds[position_of(set->info, overflow->EventIndex[i])];

		pmd->reg_flags = PFM_REGFL_OVFL_NOTIFY;
		pmd->reg_value = -(uint64_t)overflow->threshold[i];
		pmd->reg_short_reset = pmd->reg_value;
		pmd->reg_long_reset = pmd->reg_value;
		set->restarts &= pfg_view_needs_restart(&set->view, overflow->threshold[i]);
	}
	/* Messages of an earlier run, whose signals the program discarded. */
	if (set->flags & PFM_FL_REARM)
		set->view.next_message = set->view.page->msg_head;
	if (set->restarts && set->home)
		pfm_restart(set->fd);
}

void sampling_finish(struct eventset *set)
{
	struct pfm_status status = { 0 };

	if (set->buffer.header)
		profile_drain(set);
	if (set->flags & PFM_FL_REARM) {
		status.missed_overflows = set->view.page->missed + set->view.overwritten;
		status.throttles = set->view.page->throttles;
	} else if (pfg_status(set->fd, &status, NULL)) {
		return;
	}
	if (status.missed_overflows + status.lost_samples != set->missed)
		report_loss(LOSS_MISSED);
	if (status.throttles != set->throttles)
		report_loss(LOSS_THROTTLED);
	set->missed = status.missed_overflows + status.lost_samples;
	set->throttles = status.throttles;
}

static EventSetInfo_t *overflowing_set(const ThreadInfo_t *thread)
{
	EventSetInfo_t *info;

	if (!_perfmon_vector.cmp_info.initialized || !thread)
		return NULL;
	info = thread->running_eventset[0];
	return info && (info->state & PAPI_OVERFLOWING) ? info : NULL;
}

/* One call for each event, as with perf_event: many handlers look at only one bit. */
static void call_handler(const ThreadInfo_t *thread, const struct pfarg_msg *message,
			 void *interrupted)
{
	const EventSetInfo_t *const info = thread->running_eventset[0];
	uint64_t vector = message->msg_ovfl_pmds[0];

	do {
		info->overflow.handler(info->EventSetIndex, (void *)(uintptr_t)message->msg_ovfl_ip,
				       (long long)(vector & -vector), interrupted);
		vector &= vector - 1;
	} while (vector && overflowing_set(thread) == info);
}

static void deliver_overflows(ThreadInfo_t *thread, void *interrupted)
{
	EventSetInfo_t *info;

	/* Looked up each time, as the user's handler may stop the event set, or free it. */
	while ((info = overflowing_set(thread)) && uses_hardware_overflow(info)) {
		struct eventset *set = info->ctl_state;
		struct pfarg_msg message;

		if (!set->is_open || set->process != process_id())
			return;
		if (set->buffer.header)
			profile_drain(set);
		if (!(set->flags & PFM_FL_REARM))
			return;
		if (!pfg_view_next(&set->view, &message)) {
			if (set->restarts)
				pfm_restart(set->fd);
			return;
		}
		call_handler(thread, &message, interrupted);
	}
}

/* PAPI's interval timer is the whole process's, so its signal can reach any thread. */
static void poll_software_overflow(ThreadInfo_t *thread, _papi_hwi_context_t *context)
{
	const EventSetInfo_t *info = overflowing_set(thread);

	if (info && !uses_hardware_overflow(info))
		_papi_hwi_dispatch_overflow_signal(context, GET_OVERFLOW_ADDRESS((*context)), NULL,
						   0, 0, &thread, 0);
}

void sampling_handle_signal(int signal, hwd_siginfo_t *details, void *interrupted)
{
	ThreadInfo_t *thread = _papi_hwi_lookup_thread(0);
	const int saved_errno = errno;

	if (signal == _perfmon_vector.cmp_info.hardware_intr_sig)
		deliver_overflows(thread, interrupted);
	else
		poll_software_overflow(thread, &(_papi_hwi_context_t){ details, interrupted });
	errno = saved_errno;
}
