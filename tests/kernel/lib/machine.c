// SPDX-License-Identifier: GPL-2.0
/* Before any test: skip a machine that cannot run them, and make a server as quiet as they need. */
#include <sys/sysinfo.h>

#include "support.h"

#define NO_THROTTLE "100000000"

bool pmu_is_needed = true;

static void __noreturn skip_all(const char *reason)
{
	printf("TAP version 13\n1..0 # SKIP %s\n", reason);
	exit(KSFT_SKIP);
}

void set_throttle(const char *rate, const char *percent)
{
	/* The rate cannot be written while the percentage is 0. */
	change_setting(SYSCTL "perf_cpu_time_max_percent", "25");
	change_setting(SYSCTL "perf_event_max_sample_rate", rate);
	change_setting(SYSCTL "perf_cpu_time_max_percent", percent);
}

/* The tests expect every counter, and every interrupt that they ask for. */
static void __attribute__((constructor)) prepare_machine(void)
{
	/* Whoever boots the exact emulator has chosen its settings. */
	if (pmu_is_exact())
		return;

	if (access(SYSFS "state", R_OK))
		skip_all("the kernel has no perfmon");
	if (pmu_is_needed && strcmp(read_text(SYSFS "state"), "ready"))
		skip_all(read_text(SYSFS "state"));
	if (geteuid())
		skip_all("the tests change settings, and so must start as root");
	if (get_nprocs() < 2)
		skip_all("the tests need two CPUs");

	if (!access(SYSCTL "nmi_watchdog", R_OK) && read_number(SYSCTL "nmi_watchdog"))
		change_setting(SYSCTL "nmi_watchdog", "0");
	if (read_number(SYSCTL "perf_cpu_time_max_percent"))
		set_throttle(NO_THROTTLE, "0");
	keep_settings();
}
