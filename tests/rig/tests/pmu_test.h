/* SPDX-License-Identifier: GPL-2.0 */
/* What the proofs of the emulated PMU share. They use stock perf_event and nothing of perfmon. */
#ifndef PMU_TEST_H
#define PMU_TEST_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest_harness.h"
#include "../totals.h"

enum model {
	CORE2 = 1,
	SKYLAKE = 2,
	K10 = 4,
	ZEN = 8,
	INTEL = CORE2 | SKYLAKE,
	AMD = K10 | ZEN
};

/* In pmu_loops.S. Only run_counted() may call a loop. */
typedef void loop_fn(void);
loop_fn loop_nops, loop_branches, loop_memory, loop_string, loop_faults, loop_syscalls;
void run_counted(int fd, loop_fn *loop, uint64_t rounds, void *memory);

#define NOPS_LENGTH 101 /* instructions in one round of loop_nops */
#define INSTRUCTIONS_BEFORE_LOOP 2
#define INSTRUCTIONS_AROUND_LOOP 7

static inline enum model this_model(void)
{
	if (__builtin_cpu_is("amd"))
		return __builtin_cpu_is("amdfam10h") ? K10 : ZEN;
	return __builtin_cpu_is("core2") ? CORE2 : SKYLAKE;
}

static inline struct perf_event_attr user_event(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.disabled = 1,
		.exclude_kernel = 1,
	};
}

static inline int open_event(const struct perf_event_attr *attr, pid_t pid, int leader)
{
	return syscall(SYS_perf_event_open, attr, pid, -1, leader, 0);
}

/* UINT64_MAX, which no test expects, if the read fails. */
static inline uint64_t read_count(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : UINT64_MAX;
}

static inline int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

#endif
