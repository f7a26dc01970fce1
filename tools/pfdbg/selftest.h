/* SPDX-License-Identifier: MIT */
/* The self-test: one known loop, measured in several ways through perfmon and perf_event. */
#ifndef PFDBG_SELFTEST_H
#define PFDBG_SELFTEST_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/perf_event.h>

#include "why.h"

/*
 * The loop ends half-way through a period, so that a few stray events change no count of
 * overflows.  Where perf's rate limit is low, both are stretched alike.
 */
#define LOOP_PERIODS 30
#define LOOP_BRANCHES 15250000
#define LOOP_INSTRUCTIONS (2 * LOOP_BRANCHES)
#define BRANCH_PERIOD 500000
#define INSTRUCTION_PERIOD (2 * BRANCH_PERIOD)
#define FAULT_PERIOD 100
#define LOOP_FAULTS (LOOP_PERIODS * FAULT_PERIOD + FAULT_PERIOD / 2)

struct loop_event {
	const char *name; /* libpfm-glue's */
	uint64_t perf_config; /* perf's own, so that a wrong encoding shows as a difference */
	uint64_t period;
	uint64_t rounds; /* of the loop */
	bool is_software; /* then each round is a page fault */
};

struct reading {
	bool taken;
	uint64_t value;
	char remark[512]; /* why it was not taken, or what else was seen */
};

struct readings {
	struct reading perfmon, perf;
};

/* Runs in a process of its own, so it frees nothing and may exit. */
typedef void measure_fn(const struct loop_event *event, struct readings *readings);

/* selftest.c */
enum verdict selftest(void);

/* selftest_costs.c */
void report_costs(bool has_pmu, struct readings *shared);

/* selftest_judge.c */
enum judgement {
	AGREES,
	UNCHECKED,
	BOTH_OFF,
	FAILED
};

enum judgement judge(const struct readings *readings, uint64_t expected, double tolerance);

/* selftest_loop.c */
void run_loop(uint64_t rounds);
void run_work(const struct loop_event *event);
bool is_in_loop(uint64_t address);

/* selftest_machine.c */
void describe_machine(void);

/* selftest_pace.c */
uint64_t stretch_for(uint64_t period_ns, uint64_t tick_ns, uint64_t max_sample_rate);
uint64_t stretch_needed_now(void);

/* selftest_perfmon.c */
measure_fn perfmon_count, perfmon_count_beside_perf, perfmon_count_on_all, perfmon_count_by_rdpmc;
measure_fn perfmon_count_twice, perfmon_overflows, perfmon_count_over_restarts,
	perfmon_rearmed_overflows;
measure_fn perfmon_paused_overflows, perfmon_samples, perfmon_sum_of_sets, perfmon_scaled_set;

/* selftest_perf.c */
measure_fn perf_count, perf_samples;
struct perf_event_attr perf_attributes(const struct loop_event *event, uint64_t period);
int perf_begin(const struct loop_event *event, struct reading *reading);
void perf_end(int fd, struct reading *reading);

/* selftest_reading.c */
void measure_apart(measure_fn *measure, const struct loop_event *event, struct readings *shared,
		   struct reading *reading);
void print_figure(bool known, uint64_t value);
void print_remarks(const struct readings *readings);
int remark_errno(struct reading *reading, const char *action);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

#endif
