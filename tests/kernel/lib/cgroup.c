// SPDX-License-Identifier: GPL-2.0
/* A memory cgroup for one test at a time. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "cgroup.h"

/* kfree_rcu() gathers objects for five seconds. */
#define NAP_MS 200
#define MAX_NAPS 100

void cgroup_enter(void)
{
	cgroup_remove();
	MUST(write_text(CGROUP_ROOT "cgroup.subtree_control", "+memory"));
	MUST(or_errno(mkdir(CGROUP, 0755)));
	MUST(or_errno(mlockall(MCL_CURRENT)));
	MUST(write_text(CGROUP "cgroup.procs", "0"));
}

void cgroup_remove(void)
{
	/* The test's children may still be dying. */
	for (int naps = 0; rmdir(CGROUP) && errno != ENOENT; naps++) {
		if (errno != EBUSY || naps == MAX_NAPS)
			fail("cannot remove " CGROUP ": %m");
		sleep_ms(NAP_MS);
	}
}

/* Each CPU charges some pages ahead, and gives them back when memory.high is exceeded. */
static void drain_cpu_stocks(void)
{
	const int high = MUST(or_errno(open(CGROUP "memory.high", O_WRONLY)));

	MUST(or_errno(write(high, "0", 1)));
	MUST(or_errno(write(high, "max", 3)));
	close(high);
}

long long cgroup_charge(void)
{
	const int current = MUST(or_errno(open(CGROUP "memory.current", O_RDONLY)));
	char text[32] = "";

	/* The first read allocates a buffer. */
	MUST(or_errno(read(current, text, 1)));
	drain_cpu_stocks();
	MUST(or_errno(pread(current, text, sizeof(text) - 1, 0)));
	close(current);
	return atoll(text);
}

long long cgroup_excess_over(long long charge)
{
	long long excess;

	for (int naps = 0; (excess = cgroup_charge() - charge) > CHARGE_SLACK; naps++) {
		if (naps == MAX_NAPS)
			return excess;
		sleep_ms(NAP_MS);
	}
	return 0;
}
