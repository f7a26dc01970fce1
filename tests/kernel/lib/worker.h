/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A child process to monitor from outside.  It stops itself between jobs, with no tracer, so the
 * user-level length of a job is known to the instruction.
 */
#ifndef PERFMON_WORKER_H
#define PERFMON_WORKER_H

#include "support.h"

#define JOB_INSTRUCTIONS(rounds) (4 * (__u64)(rounds) + 6)
#define JOB_BRANCHES(rounds) ((__u64)(rounds) + 3)
/* The value of done once a job has retired so many instructions. */
#define JOB_PROGRESS(instructions) (((instructions) + 3) / 4 - 1)
#define EXIT_INSTRUCTIONS 6

#define ANY_CPU (-1)
#define FOREVER UINT32_MAX

struct worker {
	__u32 limit;
	__u32 done;
	pid_t pid;
};

/* Stopped.  It dies with the calling thread. */
struct worker *worker_create(int cpu);
struct worker *worker_create_as(uid_t account);

/* Begins a job; waits for its end; does both. */
void worker_release(struct worker *worker, __u32 rounds);
void worker_wait(struct worker *worker);
void worker_run(struct worker *worker, __u32 rounds);

__u32 worker_progress(const struct worker *worker);
/* Returns once the job has gone further. */
void worker_await_progress(const struct worker *worker);
/* Returns once the worker sleeps in the middle of a job. */
void worker_await_sleep(const struct worker *worker);
/* Cuts the job short, and returns the rounds that it had. */
__u32 worker_halt(struct worker *worker);
/* Makes a stopped worker exit, and reaps it. */
void worker_exit(struct worker *worker);

/* Loads the context on the thread or CPU, and starts it. */
void monitor(int fd, pid_t thread_or_cpu);
/* Sleeps until there is one. */
struct pfarg_msg await_message(int fd);

#endif
