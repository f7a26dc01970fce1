/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of a context, as Documentation/userspace-api/perfmon.rst describes it.  It
 * makes no system call.  Its counters are off or count user instructions, and it has one software
 * PMD, for faults.  It leaves out time and a shortage of counters.
 */
#ifndef PERFMON_ORACLE_H
#define PERFMON_ORACLE_H

#include "events.h"

#define ORACLE_SETS 3
#define ORACLE_COUNTERS 3
/* The model keeps PMD_SOFT in the place after the counters. */
#define ORACLE_SOFT ORACLE_COUNTERS
#define ORACLE_REGS (ORACLE_COUNTERS + 1)
#define ORACLE_QUEUE 8

enum oracle_format {
	FORMAT_NONE,
	FORMAT_DEFAULT,
	FORMAT_RING
};

struct oracle_pmd {
	struct pfarg_pmd written;
	__u64 value;
	__u64 total;
	__u64 last_reset;
	__u64 switch_left;
	bool draw_unknown; /* value and last_reset lack the random part of the period */
	int position; /* -1 if it is not of this round */
	bool in_use;
	struct pfarg_event event;
};

struct oracle_set {
	bool exists;
	bool has_software;
	__u32 flags;
	__u64 runs;
	__u64 pmcs[ORACLE_REGS];
	__u64 resets_due;
	struct oracle_pmd pmds[ORACLE_REGS];
};

struct oracle {
	/* The fields that the model predicts; all others stay 0. */
	struct pfm_status status;
	__u64 signals;
	__u64 waiting_signals; /* of those, from a call's own instruction, and sent at its return */
	__u64 faults; /* that it has counted */
	__u64 draws, lengthened; /* random periods that it has learnt, and those not 0 */
	__u64 stored; /* samples in the buffer, samples ever put in a ring, messages in the view */

	enum oracle_format format;
	__u64 capacity; /* of the default format, in samples */
	int nr_regs; /* counters */
	pid_t task_on_cpu; /* the only one that runs user code there */
	bool round_over;
	int next_position;
	int next_set; /* -1 if no switch is due */
	__u64 held_pmds;
	struct oracle_set sets[ORACLE_SETS];

	struct pfarg_msg queue[ORACLE_QUEUE];
	int queued;
	bool end_queued;

	/* No counter is loaded with less than 2, so this overflow, counted from 1, comes 1 late. */
	int late_overflow;
	/* A thread's switch waits for its fault's end unless a call comes first.  A bit each. */
	unsigned int early_switches, nr_open_switches;
};

/* What the caller knows of a load's target. */
enum oracle_target {
	TARGET_IS_CALLER = 1,
	TARGET_IS_MISSING = 2
};

static inline int oracle_register(int place)
{
	return place == ORACLE_SOFT ? PMD_SOFT : place;
}

int oracle_create(struct oracle *ctx, __u32 flags, enum oracle_format format, int nr_regs);
/* Notes a failure in the status, and returns it. */
int oracle_refuse(struct oracle *ctx, int error, int element);
/* Any call with an array.  It fills in what the kernel should. */
int oracle_array_call(struct oracle *ctx, enum pfm_call call, void *array, int n);
int oracle_write_events(struct oracle *ctx, const struct pfarg_event *events, int n);
int oracle_load(struct oracle *ctx, const struct pfarg_load *load, enum oracle_target target);
int oracle_start(struct oracle *ctx, const struct pfarg_start *start);
int oracle_stop(struct oracle *ctx);
int oracle_restart(struct oracle *ctx);
int oracle_unload(struct oracle *ctx);
/* With O_NONBLOCK. */
int oracle_read(struct oracle *ctx, struct pfarg_msg *msg);

/*
 * Takes the random part of a period from what the kernel has read, if it is within the mask.
 * From then on the PMD is exact again.  It must not come near its wrap before that.
 */
void oracle_learn_draw(struct oracle *ctx, const struct pfarg_pmd *read);
bool oracle_lacks_a_draw(const struct oracle *ctx);

/* The target runs user code.  If it blocks it is restarted, and the result says how often. */
int oracle_run(struct oracle *ctx, __u64 instructions);
/* The same for a minor fault. */
int oracle_fault(struct oracle *ctx);
void oracle_target_exits(struct oracle *ctx);

#endif
