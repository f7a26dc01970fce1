/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scene of a race: a child process that spins on the last CPU under a stream of overflows.
 * Its context has two sets.  In each, PMD0 overflows and PMD1 counts the same instructions.
 */
#ifndef PERFMON_SCENE_H
#define PERFMON_SCENE_H

#include <semaphore.h>
#include <stdatomic.h>

#include "racing.h"
#include "sampling.h"

/* No other file gets this number after a close. */
#define SCENE_FD 100
#define SCENE_PERIOD 5000

enum stream {
	STREAM_MESSAGES, /* masks at each overflow; a thread of the monitor restarts it */
	STREAM_BLOCKING, /* the same, and the target sleeps meanwhile */
	STREAM_BUFFER, /* masks when a small buffer is full */
	STREAM_RING, /* never masks */
	STREAM_SETS, /* a ring, with sets that switch by overflow and by time */
	STREAM_CPU, /* a ring, for the target's CPU */
	STREAM_SELF, /* the target loads it, and restarts it from a signal handler */
	NR_STREAMS
};

enum order {
	ORDER_NONE,
	ORDER_FORK,
	ORDER_EXEC,
	ORDER_EXIT
};

enum actor {
	MONITORED_THREAD,
	SIBLING_THREAD
};

enum cast {
	CAST_ALONE,
	CAST_MONITORED_LEADS,
	CAST_SIBLING_LEADS
};

/* Shared with the target. */
struct scene {
	enum stream stream;
	enum cast cast;
	int cpu;
	pid_t process;
	pid_t target; /* what the context is loaded on */
	void *mapping; /* NULL if there is none */
	size_t mapping_size;
	atomic_int orders[2]; /* an enum order for each actor */
	sem_t ready, sibling_called;
	atomic_ulong laps, restarts, overflow_messages, end_messages;
};

/* Once, before any other thread exists.  Starts the thread that answers notifications. */
void scene_init(void);
/* Returns once overflows are coming. */
struct scene *scene_open(enum stream stream, enum cast cast);
/* Kills the target if need be, and lets go of the context. */
void scene_close(struct scene *scene);

/* Unloaded, and as the stream needs it. */
int scene_context(enum stream stream);
/* pfm_restart(), counted. */
int scene_restart(struct scene *scene);
void scene_map(struct scene *scene);
void scene_unmap(struct scene *scene);
/* Returns once the thread has obeyed, or the target has ended. */
void scene_order(struct scene *scene, enum actor actor, enum order order);
/* As wait_for(), but leaves the zombie. */
int scene_await_end(const struct scene *scene);
void scene_await_lap(struct scene *scene);
void scene_await_overflow(void);
/* Returns once no call on the context is under way, and none will follow. */
void scene_quiet(void);
/* Unloads, and says what is wrong with the counts, samples or messages.  NULL if they agree. */
const char *scene_audit(struct scene *scene);

#endif
