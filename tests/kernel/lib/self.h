/* SPDX-License-Identifier: GPL-2.0 */
/* Ways for a thread to watch its own overflows and counters. */
#ifndef PERFMON_SELF_H
#define PERFMON_SELF_H

#include "support.h"

#define OVERFLOW_SIGNAL (SIGRTMIN + 2)
#define MAX_RECORDS 256

/* What the handler saw of one notification, before it restarted the context. */
struct record {
	struct pfarg_msg msg;
	__u64 resumes_at;
	__u64 last_reset; /* of PMD0, if record_resets is set */
};

extern struct record records[MAX_RECORDS];
extern int nr_records;
extern bool record_resets;

/* From now on each signal adds a record, which fails the test if no message is waiting. */
void record_overflows(int fd);
/* How many that makes of so many instructions, and where each is among them, from 0. */
int expected_records(__u64 instructions, __u64 period);
__u64 record_position(int index, __u64 period);

/* Runs loop_nops for at least so many instructions.  It must cause just one message. */
struct pfarg_msg overflow_once(int fd, __u64 instructions);

const struct pfm_view *map_view(int fd);
/* False if the view says to ask the kernel. */
bool view_read(const struct pfm_view *view, int reg, __u64 *value);
__u64 rdpmc(__u32 counter);

/* Two steps that move the thread to one CPU and then to another. */
void migration_steps(struct step steps[2], __u64 spin);
/* What run_counted() counts for loop_script or loop_syscall. */
__u64 step_instructions(__u64 rounds, __u64 spin);

#endif
