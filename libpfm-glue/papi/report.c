// SPDX-License-Identifier: MIT
/* Causes and losses, for which PAPI's return codes have no room. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "component.h"

bool report_is_wanted(void)
{
	return _papi_hwi_error_level != PAPI_QUIET || getenv("PAPI_VERBOSE");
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

int report_failed_call(int fd, const char *action)
{
	struct pfg_error error;

	pfg_explain(fd, action, &error);
	return report_error(&error);
}

#define WARNING(text) "PAPI Warning: perfmon: " text "\n"

/* Once in a process for each kind, whatever the debug level.  Signal-safe. */
void report_loss(enum loss loss)
{
	static const char *const warnings[] = {
		[LOSS_MISSED] = WARNING(
			"overflows were missed, as they came faster than the handler ran or while its signal was blocked; raise the threshold"),
		[LOSS_THROTTLED] = WARNING(
			"the kernel throttled an event, so counts and samples are low; raise the threshold or kernel.perf_event_max_sample_rate"),
		[LOSS_MASKED] = WARNING(
			"counting paused while a full profile buffer waited for SIGRTMIN+2, so counts and samples are low; do not block that signal"),
		[LOSS_NEVER_RAN] = WARNING(
			"a multiplexed event was read before it had a turn, so its 0 is no count; measure for longer or use fewer events"),
	};
	static pid_t warned[sizeof(warnings) / sizeof(*warnings)];
	const pid_t process = process_id();

	if (__atomic_exchange_n(&warned[loss], process, __ATOMIC_RELAXED) != process)
		(void)!write(STDERR_FILENO, warnings[loss], strlen(warnings[loss]));
}
