/* SPDX-License-Identifier: GPL-2.0 */
/* What the proofs of the emulated PMU share. They use stock perf_event and nothing of perfmon. */
#ifndef PMU_TEST_H
#define PMU_TEST_H

#include <cpuid.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest_harness.h"
#include "../totals.h"

#define PAGE_SIZE 4096
#define RING_SIZE (16 * PAGE_SIZE)
#define PMUS "/sys/bus/event_source/devices/"

enum model {
	CORE2 = 1,
	SKYLAKE = 2,
	K10 = 4,
	ZEN = 8,
	SPR = 16,
	ZEN4 = 32,
	INTEL = CORE2 | SKYLAKE | SPR,
	AMD = K10 | ZEN | ZEN4
};

/* In pmu_loops.S. Only run_counted() may call a loop. */
typedef void loop_fn(void);
loop_fn loop_nops, loop_branches, loop_memory, loop_string, loop_faults, loop_syscalls;
loop_fn loop_streams;
void run_counted(int fd, loop_fn *loop, uint64_t rounds, void *memory);

#define NOPS_LENGTH 101 /* instructions in one round of loop_nops */
#define INSTRUCTIONS_BEFORE_LOOP 2
#define INSTRUCTIONS_AROUND_LOOP 7

/* Where loop_nops stands once @retired instructions have been counted. */
static inline uint64_t address_after(uint64_t retired)
{
	const uint64_t index = (retired - INSTRUCTIONS_BEFORE_LOOP) % NOPS_LENGTH;

	/* Every instruction has one byte, but for the DEC before the last one, which has three. */
	return (uintptr_t)loop_nops + index + (index == NOPS_LENGTH - 1 ? 2 : 0);
}

static inline enum model this_model(void)
{
	unsigned int signature, ebx, ecx, edx;

	__cpuid(1, signature, ebx, ecx, edx);
	if (signature >> 4 == 0x806f)
		return SPR;
	if (signature >> 4 == 0xa10f1)
		return ZEN4;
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

/* What PERF_SAMPLE_IP alone records. */
struct sample {
	struct perf_event_header header;
	uint64_t ip;
};

static inline const volatile struct perf_event_mmap_page *map_ring(int fd)
{
	return mmap(NULL, PAGE_SIZE + RING_SIZE, PROT_READ, MAP_SHARED, fd, 0);
}

static inline const struct sample *samples_of(const volatile struct perf_event_mmap_page *page)
{
	return (const struct sample *)((uintptr_t)page + PAGE_SIZE);
}

/* Needs root, and lasts until the machine stops. */
static inline bool allow_every_rdpmc(void)
{
	FILE *setting = fopen(PMUS "cpu/rdpmc", "w");

	return setting && fputs("2", setting) >= 0 && !fclose(setting);
}

static inline int forbid_preemption(void)
{
	const struct sched_param urgent = { .sched_priority = 1 };

	return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent);
}

static inline int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

#endif
