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

/* Until race_end(), another process switches the trace bits on and off. */
void race_begin(void);
/* Closes every descriptor, and fails unless all sessions and buffers are then gone. */
void race_end(void);

/* A perf event on this thread that fork() has to copy, while it walks the thread's groups. */
void perf_open_inheritable(void);

/* How many samples without values fill the buffer. */
__u64 default_capacity(const struct pfm_dfl_smpl_hdr *hdr);

/* Becomes a program that has no handlers, runs so many rounds of loop_nops and exits with 0. */
void __noreturn exec_spinner(unsigned int rounds);

#endif
