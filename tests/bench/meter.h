/* SPDX-License-Identifier: MIT */
/*
 * What an operation costs: guest instructions in the rig, time-stamp cycles elsewhere.
 *
 * A program prints one record for each measurement, and report.c makes the tables:
 * ROW SIDE UNIT MEDIAN 99TH-PERCENTILE RDMSRS WRMSRS
 */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define REPETITIONS 1001
#define IDLE_US 30000 /* between two regions of a real job */
#define PERIOD 10000 /* instructions between samples */

/* The events of every row, in this order, at user level.  A row may use only the first few. */
enum {
	INSTRUCTIONS,
	CYCLES,
	BRANCHES,
	NR_EVENTS
};

struct cost {
	int64_t median, p99;
	int64_t rdmsrs, wrmsrs; /* medians */
};

struct job {
	void (*operation)(void);
	void (*before)(void); /* optional, and not measured */
	void (*after)(void); /* likewise */
	uint64_t (*samples)(void); /* if set, a repetition counts only if it adds one to this */
	unsigned int repetitions; /* REPETITIONS if 0, and never more */
	bool new_thread; /* for each repetition */
	bool new_process; /* likewise */
};

/* Pins the caller, and so its descendants, to the CPU that it is on. */
void meter_init(void);

/* These leave out the cost of measuring.  A baseline is never profiled. */
struct cost measure(const struct job *job);
struct cost measure_call(void (*operation)(void));
struct cost measure_baseline(void (*operation)(void));

/* What one sample adds to a loop of PERIOD instructions, whose own cost is given. */
struct cost measure_sample(uint64_t (*samples)(void), struct cost loop);
/* The same, where samples cannot be counted as they come. */
struct cost measure_period(struct cost loop);
struct cost measure_loop(void);

/* One run of something long, with no warming up. */
struct cost measure_once(void (*operation)(void));

static inline struct cost cost_less(struct cost cost, struct cost baseline)
{
	return (struct cost){ cost.median - baseline.median, cost.p99 - baseline.median,
			      cost.rdmsrs - baseline.rdmsrs, cost.wrmsrs - baseline.wrmsrs };
}

void record(const char *row, const char *side, struct cost cost);
void record_bytes(const char *row, const char *side, int64_t bytes);

/* Runs about that many instructions, half of them branches. */
void spin(uint64_t instructions);
bool is_in_spin(uint64_t address);

/* Exit unless the counts are those of one spin(CHECKED_SPIN) and a few calls. */
#define CHECKED_SPIN 200000
void check_counts(const uint64_t *before, const uint64_t *after, unsigned int nr_events);
/* Exit unless most samples point into spin(). */
void check_addresses(uint64_t in_spin, uint64_t samples);

/* Calls run(argument) in a new process, so that no row inherits another's state. */
void isolate(const char *name, void (*run)(const void *argument), const void *argument);

/* Whether a row is among argv[1...], or those are empty.  "ROW:SIDE" names one side. */
bool is_wanted(char *const *argv, const char *row, const char *side);

#endif
