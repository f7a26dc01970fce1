/* SPDX-License-Identifier: MIT */
#ifndef DIFFERENTIAL_JUDGE_H
#define DIFFERENTIAL_JUDGE_H

#include "run.h"

/* The first thing that is wrong with a run. */
enum fault {
	NO_FAULT,
	COUNT_LOW,
	COUNT_HIGH,
	CALLS_FEW,
	CALLS_MANY,
	WRONG_ADDRESSES,
	REFUSAL,
	LEAK,
	ACCIDENT,
	NO_WARNING,
	FALSE_WARNING,
	NR_FAULTS
};

extern const char *const fault_names[NR_FAULTS];

/* A program, what it must give, and what it gave with each library. */
struct trial {
	struct expectation expected[MAX_STEPS];
	const struct run *runs[2];
};

/* How sharp the checks of our library were. */
struct figures {
	long steps, counts, counts_within_1_percent, estimates, estimates_bounded,
		counts_right_by_peer;
	long call_totals, call_totals_exact, refusals;
};

void run_trial(struct trial *trial, struct program *program);
enum fault judge(const struct trial *trial, enum library library);
void print_trial(const struct trial *trial);
void add_figures(struct figures *figures, const struct trial *trial);

#endif
