// SPDX-License-Identifier: MIT
/* What a bug report must say about the machine.  None of it names the host or a user. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <pfm-glue.h>

#include "selftest.h"
#include "setting.h"

#define GENERAL_PMDS 0xffffULL

/* The first CPU's value for a key of /proc/cpuinfo.  It lasts until the next call. */
static const char *cpu_info(const char *key)
{
	static char value[8192];

	return setting_read_entry("/proc/cpuinfo", key, value, sizeof(value)) ? "unknown" : value;
}

static void describe_cpu(void)
{
	static const char *const keys[] = { "cpu family", "model", "stepping", "microcode" };

	printf("cpu:      %s\n          ", cpu_info("model name"));
	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		printf("%s %s, ", keys[i], cpu_info(keys[i]));
	printf("%ld online%s\n", sysconf(_SC_NPROCESSORS_ONLN),
	       strstr(cpu_info("flags"), " hypervisor") ? ", under a hypervisor" : "");
}

static void describe_pmu(void)
{
	const struct pfg_pmu *pmu = pfg_pmu(NULL);

	if (!pmu)
		return;
	if (pmu->pmds)
		printf("pmu:      %s, with %d general and %d fixed counters offered\n", pmu->model,
		       __builtin_popcountll(pmu->pmds & GENERAL_PMDS),
		       __builtin_popcountll(pmu->pmds & ~GENERAL_PMDS));
	else
		printf("pmu:      none\n");
	printf("perfmon:  interface %s, features %#x, event table %s\n", pmu->version,
	       pmu->features, pmu->table);
}

static void describe_settings(void)
{
	static const char *const paths[] = {
		KERNEL_SYSCTL "/perf_event_paranoid",
		KERNEL_SYSCTL "/perf_event_max_sample_rate",
		KERNEL_SYSCTL "/nmi_watchdog",
		"/sys/bus/event_source/devices/cpu/rdpmc",
	};
	static const char *const variables[] = { "LIBPFM_FORCE_PMU", "PFG_ENTRY" };
	char text[32];

	printf("settings:");
	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++)
		if (!pfg_read_text(paths[i], text, sizeof(text)))
			printf(" %s=%s", strrchr(paths[i], '/') + 1, text);
	for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++) {
		const char *value = getenv(variables[i]);

		if (value)
			printf(" %s=%s", variables[i], value);
	}
	printf("\n");
}

void describe_machine(void)
{
	struct utsname system;

	if (!uname(&system))
		printf("kernel:   %s %s\n", system.release, system.version);
	describe_cpu();
	describe_pmu();
	describe_settings();
}
