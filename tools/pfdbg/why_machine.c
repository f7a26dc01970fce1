// SPDX-License-Identifier: MIT
/* Causes that lie in the kernel, the CPU or the permission settings. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/capability.h>

#include "setting.h"
#include "why.h"

#define UNAVAILABLE "unavailable: "

bool why_no_interface(void)
{
	char state[256];

	if (access("/sys/kernel", F_OK)) {
		printf("no sysfs: programs find perfmon through %s; mount sysfs on /sys.\n",
		       PERFMON_SYSFS);
		return true;
	}
	if (setting_read(PERFMON_SYSFS "/state", state, sizeof(state))) {
		printf("no perfmon in this kernel: %s/state cannot be read (%s); boot a kernel built with CONFIG_PERFMON=y.\n",
		       PERFMON_SYSFS, strerror(errno));
		return true;
	}
	if (strncmp(state, UNAVAILABLE, strlen(UNAVAILABLE)) == 0) {
		printf("no PMU: the kernel says \"%s\"; use a supported CPU, and in a virtual machine have the host expose its PMU (QEMU: -cpu host).\n",
		       state + strlen(UNAVAILABLE));
		return true;
	}
	return false;
}

/* Capabilities count only in the first user namespace, which maps every id to itself. */
static bool in_first_user_namespace(pid_t pid)
{
	char path[64], map[128];

	snprintf(path, sizeof(path), "/proc/%d/uid_map", pid);
	return setting_read(path, map, sizeof(map)) || strstr(map, " 4294967295");
}

/* A hexadecimal field of /proc/PID/status, or 0. */
static unsigned long long status_field(pid_t pid, const char *label)
{
	unsigned long long value = 0;
	char path[64], line[256];
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	status = fopen(path, "re");
	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, label, strlen(label)) == 0)
			value = strtoull(line + strlen(label), NULL, 16);
	fclose(status);
	return value;
}

static bool has_capability(pid_t pid, unsigned int capability)
{
	return (status_field(pid, "CapEff:") >> capability & 1) && in_first_user_namespace(pid);
}

/* The level as it applies to this process: -1 if it is exempt. */
static long paranoia_level(pid_t pid)
{
	long level;

	if (setting_read_number(KERNEL_SYSCTL "/perf_event_paranoid", &level) ||
	    has_capability(pid, CAP_SYS_ADMIN) || (level < 3 && has_capability(pid, CAP_PERFMON)))
		return -1;
	return level;
}

bool why_forbidden(pid_t pid)
{
	const long level = paranoia_level(pid);

	if (level >= 3)
		printf("paranoia level: kernel.perf_event_paranoid is %ld, which forbids all monitoring without CAP_SYS_ADMIN; as root, run sysctl kernel.perf_event_paranoid=2.\n",
		       level);
	return level >= 3;
}

/* The process may be in a container, with a /dev of its own. */
bool why_no_device(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root" PFM_DEVICE, pid);
	if (!status_field(pid, "Seccomp:") || !access(path, R_OK))
		return false;
	printf("no device: under its seccomp filter, process %d needs %s (%s); install perfmon's udev rule, and pass the device to a container (--device %s).\n",
	       pid, PFM_DEVICE, strerror(errno), PFM_DEVICE);
	return true;
}

static void mention_group(const char *path, const char *kind)
{
	long group;

	if (!setting_read_number(path, &group) && group != -1)
		printf("note: only members of group %ld may create %s contexts; write -1 to %s to let everyone.\n",
		       group, kind, path);
}

void why_restricted(pid_t pid)
{
	const long level = paranoia_level(pid);

	if (level == 1 || level == 2)
		printf("note: kernel.perf_event_paranoid is %ld; without CAP_PERFMON, monitoring a whole CPU needs 0%s.\n",
		       level, level == 2 ? " and counting the kernel needs 1" : "");
	mention_group(PERFMON_SYSFS "/task_group", "per-thread");
	mention_group(PERFMON_SYSFS "/sys_group", "system-wide");
}
