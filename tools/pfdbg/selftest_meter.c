// SPDX-License-Identifier: MIT
/* Timing by the time-stamp counter, which needs no counter of the PMU and no system call. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "selftest_costs.h"

#define MOST_TIMINGS 301
/* A slow operation gets fewer, so that the report takes about as long on any machine. */
#define FEWEST_TIMINGS 5
#define BUDGET_MS 250
/* As between two regions of a job: long enough for the kernel to take the counters for idle. */
#define PAUSE_US 30000
/* Of the loop, between two looks at the time. */
#define STEP_ROUNDS 250
#define PERIODS_OF_PATIENCE 4

static int (*timed_call)(void);
static struct loop_event step;
static const volatile sig_atomic_t *overflows;
static uint64_t most_steps;

int stay_on_this_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t *const cpus = cpu < 0 ? NULL : CPU_ALLOC(cpu + 1);
	const size_t size = CPU_ALLOC_SIZE(cpu + 1);
	int result;

	if (!cpus)
		return -1;
	CPU_ZERO_S(size, cpus);
	CPU_SET_S(cpu, size, cpus);
	result = sched_setaffinity(0, size, cpus);
	CPU_FREE(cpus);
	return result;
}

static int64_t stamp(void)
{
	uint64_t cycles;

	_mm_lfence();
	cycles = __rdtsc();
	_mm_lfence();
	return cycles;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int compare(const void *a, const void *b)
{
	const int64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static int64_t median(int64_t (*time_once)(void))
{
	const int64_t deadline = now_ms() + BUDGET_MS;
	int64_t timings[MOST_TIMINGS];
	size_t count = 0;

	while (count < FEWEST_TIMINGS || (count < MOST_TIMINGS && now_ms() < deadline)) {
		timings[count] = time_once();
		if (timings[count++] < 0)
			return -1;
	}
	qsort(timings, count, sizeof(*timings), compare);
	return timings[count / 2];
}

static int64_t time_call(void)
{
	const int64_t start = stamp();

	return timed_call() ? -1 : stamp() - start;
}

static int64_t time_call_after_pause(void)
{
	usleep(PAUSE_US);
	return time_call();
}

/* One overflow can come late, so this times only the step of the loop that it falls in. */
static int64_t time_step_with_overflow(void)
{
	const sig_atomic_t seen = *overflows;
	int64_t start, end = stamp();
	uint64_t steps = 0;

	do {
		if (steps++ == most_steps) {
			errno = ETIME;
			return -1;
		}
		start = end;
		run_work(&step);
		end = stamp();
	} while (*overflows == seen);
	return stamp() - start;
}

static int nothing(void)
{
	return 0;
}

static int take_step(void)
{
	run_work(&step);
	return 0;
}

static int64_t median_of(int64_t (*time_once)(void), int (*call)(void))
{
	timed_call = call;
	return median(time_once);
}

static int64_t less(int64_t cost, int64_t baseline)
{
	if (cost < 0)
		return cost;
	return cost > baseline ? cost - baseline : 0;
}

int64_t cost_of_call(int (*call)(void))
{
	const int64_t timing = median_of(time_call, nothing);

	return less(median_of(time_call, call), timing);
}

int64_t cost_after_pause(int (*call)(void))
{
	const int64_t timing = median_of(time_call, nothing);

	return less(median_of(time_call_after_pause, call), timing);
}

/* Starts the events.  ETIME: no overflow came. */
int64_t cost_of_overflow(const struct interface *interface, const struct loop_event *event,
			 uint64_t period)
{
	int64_t plain_step;

	step = *event;
	step.rounds = event->is_software ? 1 : STEP_ROUNDS;
	most_steps = PERIODS_OF_PATIENCE * period / step.rounds;
	overflows = interface->overflows;
	plain_step = median_of(time_call, take_step) + median_of(time_call, nothing);
	return interface->start() ? -1 : less(median(time_step_with_overflow), plain_step);
}
