// SPDX-License-Identifier: MIT
/* Causes that lie in the kernel, the CPU or the permission settings. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/capability.h>
#include <pfm-glue.h>

#include "libpfm-glue/create.h"
#include "setting.h"
#include "why.h"

#define UNAVAILABLE "unavailable: "

bool why_no_interface(void)
{
	char state[256];

	if (access("/sys/kernel", F_OK)) {
		printf("no sysfs: programs find perfmon through %s; mount sysfs on /sys.\n",
		       PFG_SYSFS);
		return true;
	}
	if (pfg_read_text(PFG_SYSFS "state", state, sizeof(state))) {
		printf("no perfmon in this kernel: %sstate cannot be read (%s); boot a kernel built with CONFIG_PERFMON=y.\n",
		       PFG_SYSFS, strerror(errno));
		return true;
	}
	return false;
}

bool why_no_pmu(bool is_only_a_note)
{
	char state[256];

	if (pfg_read_text(PFG_SYSFS "state", state, sizeof(state)) ||
	    strncmp(state, UNAVAILABLE, strlen(UNAVAILABLE)) != 0)
		return false;
	printf("%sno PMU: the kernel says \"%s\"; only software events such as task-clock count here, and for others use a supported CPU, or in a virtual machine have the host expose its PMU (QEMU: -cpu host).\n",
	       is_only_a_note ? "note: " : "", state + strlen(UNAVAILABLE));
	return !is_only_a_note;
}

/* Capabilities count only in the first user namespace, which maps every id to itself. */
static bool in_first_user_namespace(pid_t pid)
{
	char path[64], map[128];

	snprintf(path, sizeof(path), "/proc/%d/uid_map", pid);
	return pfg_read_text(path, map, sizeof(map)) || strstr(map, " 4294967295");
}

/* A hexadecimal field of /proc/PID/status, or 0. */
static unsigned long long status_field(pid_t pid, const char *key)
{
	char path[64], text[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return setting_read_entry(path, key, text, sizeof(text)) ? 0 : strtoull(text, NULL, 16);
}

static bool has_capability(pid_t pid, unsigned int capability)
{
	return (status_field(pid, "CapEff") >> capability & 1) && in_first_user_namespace(pid);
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

static bool is_filtered(pid_t pid)
{
	return status_field(pid, "Seccomp");
}

/* The process may be in a container, with a /dev of its own. */
static bool lacks_device(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root" PFM_DEVICE, pid);
	return is_filtered(pid) && access(path, R_OK);
}

bool why_no_device(pid_t pid)
{
	if (!lacks_device(pid))
		return false;
	printf("no device: under its seccomp filter, process %d needs %s (%s); install perfmon's udev rule, and pass the device to a container (--device %s).\n",
	       pid, PFM_DEVICE, strerror(errno), PFM_DEVICE);
	return true;
}

/* Creation fails with EPERM for two reasons only, and the other is task_group. */
static bool own_filter_denies(void)
{
	long group;

	if (!is_filtered(getpid()) || lacks_device(getpid()) ||
	    setting_read_number(PFG_SYSFS "task_group", &group) ||
	    (group != -1 && !group_member((gid_t)group)))
		return false;
	return pfg_try_thread_context(NULL) == -EPERM;
}

/* Only the kernel can run a filter, and only its caller's.  In a container the two are alike. */
bool why_filtered(pid_t pid)
{
	if (!is_filtered(pid) || !own_filter_denies())
		return false;
	printf("seccomp filter: the one on pfdbg denies perf_event_open, and with it every context%s; have it allow that call (Docker: --cap-add PERFMON).\n",
	       pid == getpid() ? "" : ", and that process has a filter too");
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
	if (pid != getpid() && is_filtered(pid))
		printf("note: process %d has a seccomp filter, and gets no context if that denies perf_event_open; pfdbg --why, run under the same filter, tells whether it does.\n",
		       pid);
	mention_group(PFG_SYSFS "task_group", "per-thread");
	mention_group(PFG_SYSFS "sys_group", "system-wide");
}
