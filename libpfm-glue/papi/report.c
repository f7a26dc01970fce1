// SPDX-License-Identifier: MIT
/* Causes and losses, for which PAPI's return codes have no room. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "component.h"
#include "libpfm-glue/internal.h"

bool report_is_wanted(void)
{
	return (_papi_hwi_error_level != PAPI_QUIET && !_perfmon_is_defining_presets()) ||
	       getenv("PAPI_VERBOSE");
}

/* A launcher can put another libpapi ahead of this one, so let the user see which it is. */
void report_arrival(const PAPI_component_info_t *component)
{
	if (!getenv("PAPI_VERBOSE"))
		return;
	if (component->initialized && !perfmon_pmu->pmds)
		fprintf(stderr,
			"PAPI: perfmon: counting software events only, and no presets: %s\n",
			pfg_why_no_counters(perfmon_pmu));
	else if (component->initialized)
		fprintf(stderr, "PAPI: perfmon: counting on the PMU \"%s\"\n", perfmon_pmu->model);
	else
		fprintf(stderr, "PAPI: perfmon: disabled: %s\n", component->disabled_reason);
}

void report_stand_in(const char *reason)
{
	if (getenv("PAPI_VERBOSE"))
		fprintf(stderr, "PAPI: perfmon: counting through perf_event instead: %s\n", reason);
}

int report_refusal(int code, const char *reason)
{
	PAPIERROR("perfmon: %s", reason);
	return code;
}

static int papi_code(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return PAPI_EPERM;
	case EBUSY:
	case EEXIST:
	case ENOSPC:
		return PAPI_ECNFLCT;
	case EINVAL:
		return PAPI_EINVAL;
	case ENOENT:
		return PAPI_ENOEVNT;
	case ENOMEM:
		return PAPI_ENOMEM;
	case EOPNOTSUPP:
		return PAPI_ENOSUPP;
	default:
		return PAPI_ESYS;
	}
}

int report_error(const struct pfg_error *error)
{
	const int code = report_refusal(papi_code(error->code), error->text);

	errno = error->code;
	return code;
}

/* Once in a process, whatever the debug level.  Signal-safe. */
static void warn(_Atomic uint64_t *warned_in, const char *text, const char *consequence)
{
	const char *const parts[] = { "PAPI Warning: perfmon: ", text, consequence, "\n" };
	const uint64_t process = *pfg_process_word(NULL);
	const int saved_errno = errno;
	struct iovec line[4];

	if (atomic_exchange(warned_in, process) == process)
		return;
	for (size_t i = 0; i < sizeof(line) / sizeof(*line); i++)
		line[i] = (struct iovec){ (void *)parts[i], strlen(parts[i]) };
	(void)!writev(STDERR_FILENO, line, sizeof(line) / sizeof(*line));
	errno = saved_errno;
}

void report_loss(enum loss loss)
{
	static const char *const warnings[NR_LOSSES] = {
		[LOSS_MISSED] =
			"overflows were missed, as they came too fast, or while SIGRTMIN+2 was blocked or ignored; raise the threshold",
		[LOSS_UNDELIVERED] =
			"an event set was stopped before its handler had been called for every overflow, as SIGRTMIN+2 is blocked, ignored or has another handler",
		[LOSS_NEVER_RAN] =
			"a multiplexed event was read before it had a turn, so its 0 is no count; measure for longer or use fewer events",
		[LOSS_KERNEL_LEVEL] =
			"PAPI_DOM_ALL counts only user level here, as counting the kernel needs CAP_PERFMON or kernel.perf_event_paranoid at 1",
		[LOSS_FORKED] =
			"an event set was read in a forked child, which it does not count, so its 0 is no count; stop it and start it again",
		[LOSS_CUT_OFF] =
			"PAPI_shutdown or PAPI_unregister_thread has ended an event set that was still sampling; if it is a profiler's, such as hpcrun's, the profile ends here",
		[LOSS_SOCKET_SHARED] =
			"a socket has more events than counters, so their values are estimates, and the 0 of one that had no turn is no count",
		[LOSS_SOCKET_FORKED] =
			"a socket's events were read in a forked child, and have counted only while the parent's event set ran; stop it and start it again",
	};
	static _Atomic uint64_t warned_in[NR_LOSSES];

	warn(&warned_in[loss], warnings[loss], "");
}

void report_share(double coverage)
{
	static _Atomic uint64_t warned_in;
	struct pfg_error share;

	pfg_describe(&share, 0, ", so its counts are estimates from as little as %u%% of the time",
		     (unsigned int)(100 * coverage));
	warn(&warned_in, "an event set that observes a thread or CPU had to yield counters",
	     coverage ? share.text :
			", and an event that never had one reads 0, which is no count");
}

void report_causes(uint32_t causes)
{
	static _Atomic uint64_t warned_in[32];

	for (; causes; causes &= causes - 1) {
		const char *consequence = ", so counts are low";

		if ((causes & -causes) == PFG_CAUSE_THROTTLED)
			consequence =
				", so counts and samples are low; raise the threshold or kernel.perf_event_max_sample_rate";
		else if ((causes & -causes) == PFG_CAUSE_COUNTERS_TAKEN)
			consequence = " for a time, so multiplexed counts are rough or low";
		else if ((causes & -causes) == PFG_CAUSE_YIELDED)
			consequence = ", so counts are estimates";
		warn(&warned_in[__builtin_ctz(causes)], pfg_cause_text(causes), consequence);
	}
}
