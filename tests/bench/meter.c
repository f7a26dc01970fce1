// SPDX-License-Identifier: MIT
#include "meter.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "../rig/totals.h"

#define WARM_UP 8
#define CALL_SLACK 2000 /* user instructions that the calls around a loop may add */

static bool in_rig;

void meter_init(void)
{
	cpu_set_t cpus;

	in_rig = rig_has_totals();
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

static int64_t now(void)
{
	uint64_t cycles;

	if (in_rig)
		return rig_total(RIG_USER_INSTRUCTIONS) + rig_total(RIG_KERNEL_INSTRUCTIONS);

	_mm_lfence();
	cycles = __rdtsc();
	_mm_lfence();
	return cycles;
}

static int64_t total(enum rig_total which)
{
	return in_rig ? rig_total(which) : 0;
}

static int compare(const void *a, const void *b)
{
	const int64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static int64_t percentile(int64_t *values, unsigned int count, unsigned int percent)
{
	qsort(values, count, sizeof(*values), compare);
	return values[(count - 1) * percent / 100];
}

/*
 * The profile script logs between the calls of the first, and keeps what is between those of the
 * second.  Stopping the machine raises interrupts, which must be over by then.
 */
static __attribute__((noipa)) void profile_breakpoint(void)
{
}

static __attribute__((noipa)) void profile_mark(void)
{
}

struct repetition {
	const struct job *job;
	bool profiled;
	bool valid;
	struct cost cost;
};

static __attribute__((noipa)) void *meter(void *argument)
{
	struct repetition *const repetition = argument;
	const struct job *const job = repetition->job;
	int64_t start, rdmsrs, wrmsrs, cost;
	uint64_t samples;

	if (job->before)
		job->before();
	samples = job->samples ? job->samples() : 0;

	if (repetition->profiled)
		profile_mark();
	rdmsrs = total(RIG_RDMSRS);
	wrmsrs = total(RIG_WRMSRS);
	start = now();
	job->operation();
	cost = now() - start;
	repetition->cost = (struct cost){ cost, cost, total(RIG_RDMSRS) - rdmsrs,
					  total(RIG_WRMSRS) - wrmsrs };
	if (repetition->profiled)
		profile_mark();

	repetition->valid = !job->samples || job->samples() == samples + 1;
	if (job->after)
		job->after();
	return NULL;
}

static void meter_in_new_thread(struct repetition *repetition)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, meter, repetition) ?: pthread_join(thread, NULL);
	if (errno)
		err(1, "running a thread");
}

static void meter_shared(const void *repetition)
{
	meter((void *)repetition);
}

static void meter_in_new_process(struct repetition *repetition)
{
	struct repetition *const shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		err(1, "mmap");
	*shared = *repetition;
	isolate("a repetition", meter_shared, shared);
	*repetition = *shared;
	munmap(shared, sizeof(*shared));
}

static struct cost repeat(const struct job *job, bool is_baseline)
{
	static int64_t costs[REPETITIONS], reads[REPETITIONS], writes[REPETITIONS];
	const unsigned int wanted = job->repetitions ?: REPETITIONS;
	/* A profile logs each instruction, and a new process has very many. */
	const unsigned int first_logged = job->new_process ? WARM_UP : WARM_UP / 2;
	unsigned int kept = 0;

	for (unsigned int round = 0; kept < wanted; round++) {
		struct repetition repetition = { job,
						 .profiled = round == WARM_UP && !is_baseline };

		if (round > 2 * wanted + WARM_UP)
			errx(1, "only %u of %u repetitions took exactly one sample", kept, round);
		if (!is_baseline && (round == first_logged || round == WARM_UP + 1))
			profile_breakpoint();

		if (job->new_thread)
			meter_in_new_thread(&repetition);
		else if (job->new_process)
			meter_in_new_process(&repetition);
		else
			meter(&repetition);
		costs[kept] = repetition.cost.median;
		reads[kept] = repetition.cost.rdmsrs;
		writes[kept] = repetition.cost.wrmsrs;
		kept += round >= WARM_UP && repetition.valid;
	}
	return (struct cost){ percentile(costs, kept, 50), percentile(costs, kept, 99),
			      percentile(reads, kept, 50), percentile(writes, kept, 50) };
}

struct cost measure_once(void (*operation)(void))
{
	struct repetition repetition = { .job = &(struct job){ .operation = operation } };

	meter(&repetition);
	return repetition.cost;
}

static void nothing(void)
{
}

static struct cost less_meter(struct cost cost)
{
	return cost_less(cost, repeat(&(struct job){ .operation = nothing }, true));
}

struct cost measure(const struct job *job)
{
	return less_meter(repeat(job, false));
}

struct cost measure_baseline(void (*operation)(void))
{
	return less_meter(repeat(&(struct job){ .operation = operation }, true));
}

struct cost measure_call(void (*operation)(void))
{
	return measure(&(struct job){ .operation = operation });
}

static uint64_t periods_spun;

static void spin_period(void)
{
	spin(PERIOD);
	periods_spun++;
}

struct cost measure_loop(void)
{
	return repeat(&(struct job){ .operation = spin_period }, true);
}

struct cost measure_sample(uint64_t (*samples)(void), struct cost loop)
{
	const uint64_t first = samples();
	struct cost cost;
	uint64_t taken;

	periods_spun = 0;
	cost = repeat(&(struct job){ .operation = spin_period, .samples = samples }, false);
	taken = samples() - first;
	if (taken < periods_spun || taken > periods_spun * 3 / 2)
		errx(1, "%" PRIu64 " samples in %" PRIu64 " periods", taken, periods_spun);
	return cost_less(cost, loop);
}

struct cost measure_period(struct cost loop)
{
	return cost_less(repeat(&(struct job){ .operation = spin_period }, false), loop);
}

static void print(const char *row, const char *side, const char *unit, struct cost cost)
{
	printf("%s %s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", row, side, unit,
	       cost.median, cost.p99, cost.rdmsrs, cost.wrmsrs);
	if (fflush(stdout))
		err(1, "standard output");
}

void record(const char *row, const char *side, struct cost cost)
{
	print(row, side, in_rig ? "instructions" : "cycles", cost);
}

void record_bytes(const char *row, const char *side, int64_t bytes)
{
	print(row, side, "bytes", (struct cost){ .median = bytes, .p99 = bytes });
}

extern const char spin_loop[], spin_end[];

__attribute__((noipa)) void spin(uint64_t instructions)
{
	__asm__ volatile("spin_loop: sub $2, %0; jg spin_loop; spin_end:" : "+r"(instructions));
}

bool is_in_spin(uint64_t address)
{
	return address >= (uintptr_t)spin_loop && address <= (uintptr_t)spin_end;
}

void check_counts(const uint64_t *before, const uint64_t *after, unsigned int nr_events)
{
	static const struct {
		const char *name;
		uint64_t least, most;
	} expected[NR_EVENTS] = {
		[INSTRUCTIONS] = { "instructions", CHECKED_SPIN, CHECKED_SPIN + CALL_SLACK },
		[CYCLES] = { "cycles", CHECKED_SPIN / 8, CHECKED_SPIN * 8 },
		[BRANCHES] = { "branches", CHECKED_SPIN / 2, CHECKED_SPIN / 2 + CALL_SLACK },
	};

	for (unsigned int i = 0; i < nr_events; i++) {
		const uint64_t count = after[i] - before[i];

		if (count < expected[i].least || count > expected[i].most)
			errx(1, "counted %" PRIu64 " %s in a loop of %d instructions", count,
			     expected[i].name, CHECKED_SPIN);
	}
}

void check_addresses(uint64_t in_spin, uint64_t samples)
{
	if (!samples || in_spin < samples / 2)
		errx(1, "only %" PRIu64 " of %" PRIu64 " samples are in the loop", in_spin,
		     samples);
}

void isolate(const char *name, void (*run)(const void *argument), const void *argument)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		run(argument);
		exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) != child)
		err(1, "running %s", name);
	if (status)
		errx(1, "%s failed, with wait status %#x", name, status);
}

bool is_wanted(char *const *argv, const char *row, const char *side)
{
	char both[64];

	snprintf(both, sizeof(both), "%s:%s", row, side);
	for (char *const *pattern = argv + 1; *pattern; pattern++)
		if (!fnmatch(*pattern, row, 0) || !fnmatch(*pattern, both, 0))
			return true;
	return !argv[1];
}
