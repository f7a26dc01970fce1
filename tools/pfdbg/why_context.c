// SPDX-License-Identifier: MIT
/* Causes that lie in one context. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include <pfm-glue.h>

#include "libpfm-glue/verdict.h"
#include "why.h"

struct inquiry {
	const char *subject;
	const struct context *context;
	const struct pfm_status *status;
	/* A working sampler is often masked, with a message waiting, but not for long. */
	bool stuck_masked;
	bool stuck_unread;
	bool beside_sampler;
	bool answered;
};

__attribute__((format(printf, 2, 3))) static void answer(struct inquiry *inquiry,
							 const char *format, ...)
{
	va_list arguments;

	printf("%s: ", inquiry->subject);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(".\n");
	inquiry->answered = true;
}

/* EBUSY has other causes too, such as a restart that is not owed. */
static bool was_refused_counters(const struct pfm_status *status)
{
	return status->refusal_errno == EBUSY && strstr(status->refusal, "counters") &&
	       !(status->flags & PFM_STATUS_STARTED);
}

static bool was_one_too_many(const struct pfm_status *status)
{
	const int code = status->ctx_flags & PFM_FL_SYSTEM_WIDE ? EBUSY : EEXIST;

	return status->refusal_errno == code && status->state == PFM_STATE_UNLOADED &&
	       strstr(status->refusal, "contexts, which is the limit");
}

static void check_start(struct inquiry *inquiry)
{
	const struct pfm_status *status = inquiry->status;

	if (status->refusal_errno == EACCES && !(status->flags & PFM_STATUS_STARTED))
		answer(inquiry,
		       "paranoia level: the kernel said \"%s\"; count user level only, grant CAP_PERFMON, or lower kernel.perf_event_paranoid (a security module can refuse too)",
		       status->refusal);
	else if (status->refusal_errno == EPERM && strstr(status->refusal, "seccomp") &&
		 !(status->flags & PFM_STATUS_STARTED))
		answer(inquiry,
		       "seccomp filter: the program has taken on one that denies perf_event_open, and with it new events; have it allow that call");
	else if (status->refusal_errno == ENODEV && !(status->flags & PFM_STATUS_STARTED))
		answer(inquiry,
		       "no PMU: the context was refused a hardware event; use a software event such as task-clock");
	else if (was_one_too_many(status))
		answer(inquiry,
		       "too many contexts: the target carries all that it can; unload or close one that is not in use");
	else if ((status->flags & PFM_STATUS_COUNTERS_LOST) || was_refused_counters(status))
		answer(inquiry,
		       "counters taken: another user of the PMU holds counters that this context needs; end it (a pinned perf event, another context on the thread or CPU, the NMI watchdog) or use fewer events, then load the context again");
	else if ((status->flags & PFM_STATUS_TARGET_GONE) &&
		 !(status->flags & PFM_STATUS_DESCENDANTS))
		answer(inquiry,
		       "target gone: %d exited, gained privilege or went offline; load the context on a live target",
		       status->target);
	else if (inquiry->beside_sampler && !context_samples(inquiry->context))
		return;
	else if (!(status->flags & PFM_STATUS_EVER_STARTED))
		answer(inquiry, "never started: %s (in PAPI, PAPI_start)",
		       status->state == PFM_STATE_UNLOADED ?
			       "the context is not even loaded; call pfm_load_context, then pfm_start" :
			       "the context is loaded, but loading does not start it; call pfm_start");
	else if (!(status->flags & PFM_STATUS_STARTED))
		answer(inquiry, "stopped: the context ran, and is now %s",
		       status->state == PFM_STATE_UNLOADED ?
			       "unloaded; call pfm_load_context, then pfm_start" :
			       "stopped; call pfm_start");
}

static void check_registers(struct inquiry *inquiry)
{
	const struct context *context = inquiry->context;

	if (context->disabled.count)
		answer(inquiry,
		       "nothing armed on a counting register: PMD%u of set %u has a period, but its PMC does not make it count; write the PMC with its enable bit and a privilege level",
		       context->disabled.reg, context->disabled.set);
	else if (!context_samples(context) && !inquiry->beside_sampler)
		answer(inquiry,
		       "nothing armed: no PMD will report an overflow, so the context only counts; write -PERIOD to one with PFM_REGFL_OVFL_NOTIFY (in PAPI, call PAPI_overflow before PAPI_start)");

	if (context->left_out.count)
		answer(inquiry,
		       "register left out of the round: PMD%u of set %u was not written again after the last unload, so its overflows are ignored (%llu so far); write every PMD that should sample before each load",
		       context->left_out.reg, context->left_out.set,
		       inquiry->status->ignored_wraps);
}

static void check_delivery(struct inquiry *inquiry)
{
	const struct pfm_status *status = inquiry->status;
	/* Other programs may wait in read(2) or poll(2), and need no signal. */
	const bool needs_signal = inquiry->stuck_unread ||
				  (status->ctx_flags & (PFM_FL_OVFL_NO_MSG | PFM_FL_REARM));

	if (status->flags & PFM_STATUS_SIGNALS_ENDED)
		answer(inquiry,
		       "no signal owner: signals ended when the owner called exec or closed its descriptor; set O_ASYNC again");
	else if (inquiry->context->notifying.count && needs_signal &&
		 !(status->flags & PFM_STATUS_SIGNALS_ON))
		answer(inquiry,
		       "no signal owner: overflows signal nobody; set O_ASYNC and F_SETOWN on the descriptor with fcntl");

	if (inquiry->stuck_unread || status->lost_messages)
		answer(inquiry,
		       "messages unread: %u waiting, and %llu lost to a full queue; read one from the descriptor for each overflow, and do not leave the signal blocked",
		       status->unread_messages, status->lost_messages);

	if (inquiry->stuck_masked && (status->ctx_flags & PFM_FL_PAUSE))
		answer(inquiry,
		       "masked and never restarted: counting paused for the overflow signal's handler, which has not finished; see whether the handler hangs, or a debugger holds the signal back");
	else if (inquiry->stuck_masked && (status->flags & PFM_STATUS_RESTART_OWED))
		answer(inquiry,
		       "masked and never restarted: an overflow froze the counters; call pfm_restart after each notification");
	else if (inquiry->stuck_masked)
		answer(inquiry,
		       "masked and never restarted: a PMD that does not notify overflowed or filled the buffer, which freezes the counters until the next load; give it PFM_REGFL_OVFL_NOTIFY and call pfm_restart");
}

/* @cause is one of the library's PFG_CAUSE_* bits. */
static void explain_loss(struct inquiry *inquiry, uint32_t cause)
{
	const struct pfm_status *status = inquiry->status;

	switch (cause) {
	case PFG_CAUSE_NOT_STARTED:
	case PFG_CAUSE_MASKED:
		/* check_start() and check_delivery() know when these are faults. */
		break;
	case PFG_CAUSE_COUNTERS_TAKEN:
		if (!(status->flags & PFM_STATUS_COUNTERS_LOST))
			answer(inquiry,
			       "counters taken: another user of the PMU held them earlier, for %llu ns; end it, and measure again",
			       status->time_without_counters);
		break;
	case PFG_CAUSE_THROTTLED:
		answer(inquiry,
		       "throttled: counting paused (pauses: %llu), as a counter interrupted too often or a set switch had to wait; use a longer period, raise kernel.perf_event_max_sample_rate, or switch sets on a user-level event",
		       status->throttles);
		break;
	case PFG_CAUSE_BROKEN_BLOCK:
		answer(inquiry,
		       "block broken: the target ran on unmeasured when it was to wait for a restart (times: %llu), as a signal woke it or it overflowed in a system call; count user level only, and restart sooner or sample into a ring, whose wait outlasts handled signals",
		       status->broken_blocks);
		break;
	case PFG_CAUSE_PRIVILEGED_EXEC:
		answer(inquiry,
		       "privileged exec: a measured thread ran a set-user-ID or unreadable program (times: %llu), which may not be measured; run the measurement as that program's owner, or measure whole CPUs",
		       status->privileged_execs);
		break;
	case PFG_CAUSE_CPU_OFFLINE:
		answer(inquiry,
		       "CPU offline: the measured CPU went offline (times: %llu), which ends counting; load the context again once it is back",
		       status->cpu_offlines);
		break;
	case PFG_CAUSE_YIELDED:
		answer(inquiry,
		       "counters yielded: the target needed them to measure itself, for %llu ns in which this context saw nothing; use fewer events, or PFM_FL_ROTATE with a set for each",
		       status->time_yielded);
		break;
	default:
		answer(inquiry, "events missed: %s", pfg_cause_text(cause));
	}
}

static void check_losses(struct inquiry *inquiry)
{
	const struct pfm_status *status = inquiry->status;

	for (uint32_t causes = pfg_causes(status); causes; causes &= causes - 1)
		explain_loss(inquiry, causes & -causes);
	if (status->lost_samples)
		answer(inquiry,
		       "samples lost: the buffer had no room for %llu; use a larger buffer or a longer period",
		       status->lost_samples);
	if (status->missed_overflows)
		answer(inquiry,
		       "overflows missed: %llu came too fast to report, or while the signal was blocked; use a longer period or a quicker handler",
		       status->missed_overflows);
	if (status->lost_records)
		answer(inquiry,
		       "records lost: the rings had no room for %llu of mappings, names and threads, so some samples cannot be named; use larger rings, or drain them sooner",
		       status->lost_records);
	if (status->lost_threads)
		answer(inquiry,
		       "thread counts lost: %llu did not fit the queue, though the sums are whole; read it with PFM_IOC_READ_THREADS while the program runs",
		       status->lost_threads);
}

static void mention_software_events(const struct inquiry *inquiry)
{
	uint32_t left = inquiry->context->software_events;
	struct pfg_event_info info;

	if (!left)
		return;
	printf("%s: note: it counts", inquiry->subject);
	for (int index = 0; !pfg_event_info(index, -1, &info, NULL); index++) {
		if (info.flags & PFG_INFO_SOFTWARE && left & 1U << info.code) {
			left &= ~(1U << info.code);
			printf(" %s%s", info.name, left ? "," : "");
		}
	}
	printf(" in software%s.\n",
	       inquiry->context->nr_core_events ? ", beside hardware events" : "");
}

bool why_context(const struct context *earlier, const struct context *now, const char *subject,
		 bool beside_sampler)
{
	const struct pfm_status *before = &earlier->status, *status = &now->status;
	const bool idle = before->overflows == status->overflows;
	struct inquiry inquiry = {
		.subject = subject,
		.context = now,
		.status = status,
		.beside_sampler = beside_sampler,
		.stuck_masked = idle && before->state == PFM_STATE_MASKED &&
				status->state == PFM_STATE_MASKED,
		.stuck_unread = idle && before->unread_messages && status->unread_messages,
	};

	check_start(&inquiry);
	check_registers(&inquiry);
	check_delivery(&inquiry);
	check_losses(&inquiry);
	mention_software_events(&inquiry);
	if (status->skipped_tasks)
		printf("%s: note: it was told not to follow %llu new threads or children.\n",
		       subject, status->skipped_tasks);

	if (!inquiry.answered && !context_samples(now))
		printf("%s: note: %s.\n", subject,
		       now->nr_pmds ? "it only counts" : "it has no events");
	else if (!inquiry.answered)
		printf("%s: no cause found: it is armed and running, with %llu overflows so far%s.\n",
		       subject, status->overflows,
		       status->overflows ? "" : "; the event may be rare, so try a shorter period");
	else if (status->refusal_errno)
		printf("%s: note: the last call to fail got %s, \"%s\".\n", subject,
		       strerror(status->refusal_errno), status->refusal);
	return inquiry.answered;
}
