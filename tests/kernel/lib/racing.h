/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the races and the random tests share.  The environment varies them:
 *
 * PERFMON_SEED		the seed; default 1
 * PERFMON_EFFORT	how much to do, in percent of the default
 * PERFMON_SHARED	if set, other tests run at the same time
 */
#ifndef PERFMON_RACING_H
#define PERFMON_RACING_H

#include "support.h"

bool machine_is_shared(void);
__u64 first_seed(void);
/* Scales by PERFMON_EFFORT, and rounds up. */
__u64 with_effort(__u64 usual);
__u64 random_below(__u64 *seed, __u64 limit);
bool one_in(__u64 *seed, __u64 chances);

/* The rounds of a race, and how many of them are known to have met their rival. */
struct rounds {
	__u64 planned, begun, met;
};

struct rounds plan_rounds(__u64 usual);
/*
 * True until the planned rounds are over and a quarter as many have met.  Meeting takes luck, so
 * there are rounds to spare; the test fails when those run out.
 */
bool next_round(struct rounds *rounds);

/* When something was under way, by CLOCK_MONOTONIC. */
struct span {
	__u64 began, ended;
};

bool spans_overlap(struct span one, struct span other);
/* Without sleeping, for less than 2^bits ns.  Each order of magnitude down to 2^14 is as likely. */
void spin_at_random(__u64 *seed, int bits);

/* Until race_end(), another process switches the trace bits on and off. */
void race_begin(void);
/* Keeps that process, and the caller, to the first two CPUs. */
void race_on_two_cpus(void);
/* Closes every descriptor, and fails unless all sessions and buffers are then gone. */
void race_end(void);

/* Takes the last CPU offline or brings it back, as the end of the test does too. */
void plug_last_cpu(bool online);
int last_cpu(void);

/* A perf event on this thread that fork() has to copy, while it walks the thread's groups. */
void perf_open_inheritable(void);

/* How many samples without values fill the buffer. */
__u64 default_capacity(const struct pfm_dfl_smpl_hdr *hdr);

/* Becomes a program that has no handlers, runs so many rounds of loop_nops and exits with 0. */
void __noreturn exec_spinner(unsigned int rounds);
/* The same, but the program first waits for the end of that pipe. */
void __noreturn exec_waiting_spinner(unsigned int rounds, int input);

#endif
