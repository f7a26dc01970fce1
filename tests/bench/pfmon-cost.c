// SPDX-License-Identifier: MIT
/*
 * usage: pfmon-cost COMMAND...
 * Prints the instructions that the whole guest ran meanwhile, and the peak memory in KiB.
 */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../rig/totals.h"

static void move_to(const cpu_set_t *cpus)
{
	if (sched_setaffinity(0, sizeof(*cpus), cpus))
		err(1, "cannot change CPUs");
}

static uint64_t instructions(void)
{
	cpu_set_t all, one;
	uint64_t sum = 0;

	sched_getaffinity(0, sizeof(all), &all);
	for (int cpu = 0; cpu < CPU_COUNT(&all); cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		move_to(&one);
		sum += rig_total(RIG_USER_INSTRUCTIONS) + rig_total(RIG_KERNEL_INSTRUCTIONS);
	}
	move_to(&all);
	return sum;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	uint64_t start;
	pid_t child;
	int status;

	if (argc < 2 || !rig_has_totals())
		errx(2, "needs a command, and the rig");
	start = instructions();
	child = fork();
	if (!child) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) != child || status)
		errx(1, "%s failed", argv[1]);
	printf("%" PRIu64 " %ld\n", instructions() - start, usage.ru_maxrss);
	return 0;
}
