/* SPDX-License-Identifier: MIT */
/*
 * What the library's tests share in the guest, where user-level counts are exact.  The library's
 * own instructions are counted too, so most tests compare a run with a shorter one.
 */
#ifndef GUEST_H
#define GUEST_H

#include "../check.h"

#include <errno.h>
#include <fcntl.h>
#include <pfm-glue.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#define SPIN_INSTRUCTIONS 2 /* in a round, of which one is a branch */
#define SPIN_BYTES 64

/* More than the library and a test's own code add to a count */
#define OVERHEAD 2000

/* One more than any emulated PMU can count at once */
#define TOO_MANY_BRANCHES 9

#define NOBODY 65534

#define OPTIONS(...) (&(struct pfg_options){ .size = sizeof(struct pfg_options), __VA_ARGS__ })

static __thread struct pfg_error error;

#define OK(call)                                           \
	do {                                               \
		if (call)                                  \
			FAIL("%s: %s", #call, error.text); \
	} while (0)

#define CHECK_REFUSED(events, options, expected, says)     \
	do {                                               \
		CHECK(!pfg_open(events, options, &error)); \
		CHECK_HAS(error.text, says);               \
		CHECK_EQ(error.code, expected);            \
	} while (0)

/* rounds must not be 0. */
static __attribute__((noinline, unused)) void spin(uint64_t rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc", "memory");
}

static inline struct pfg_session *open_session(const char *events,
					       const struct pfg_options *options)
{
	struct pfg_session *const session = pfg_open(events, options, &error);

	OK(!session);
	return session;
}

static inline struct pfg_session *start_session(const char *events,
						const struct pfg_options *options)
{
	struct pfg_session *const session = open_session(events, options);

	OK(pfg_start(session, &error));
	return session;
}

static inline uint64_t exact_count(const struct pfg_session *session, size_t event)
{
	struct pfg_value values[PFG_SET_PMCS];

	OK(pfg_read(session, values, event + 1, &error));
	CHECK_EQ(values[event].state, PFG_EXACT);
	CHECK(values[event].coverage == 1 && values[event].raw == values[event].count);
	return values[event].count;
}

/* The first count events each stand for so much steady work, and took turns. */
static inline void check_estimates(const struct pfg_session *session, size_t count, int64_t work)
{
	struct pfg_value values[PFG_SET_PMCS];

	OK(pfg_read(session, values, count, &error));
	for (size_t i = 0; i < count; i++) {
		CHECK_EQ(values[i].state, PFG_SCALED);
		CHECK_RANGE(values[i].count, work - work / 20, work + work / 20);
	}
}

/* "branches" so many times.  The next call overwrites the list. */
static inline char *branch_events(int count)
{
	static char list[512];

	strcpy(list, "branches");
	while (--count)
		strcat(list, ",branches");
	return list;
}

/* The same instructions every time, but for the rounds. */
static __attribute__((noinline, unused)) void count_spin(struct pfg_session *session,
							 uint64_t rounds)
{
	OK(pfg_start(session, &error));
	spin(rounds);
	OK(pfg_stop(session, &error));
}

static inline void move_to_cpu(pid_t tid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	CHECK(!sched_setaffinity(tid, sizeof(cpus), &cpus));
}

static inline pthread_t spawn(void *(*function)(void *), void *arg)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, function, arg));
	return thread;
}

/* To a file of /proc or /sys */
static inline void write_setting(const char *path, const char *value)
{
	const int fd = open(path, O_WRONLY);

	CHECK_EQ(write(fd, value, strlen(value)), strlen(value));
	close(fd);
}

static inline void give_up_root(void)
{
	CHECK(!setgid(NOBODY) && !setuid(NOBODY) && !prctl(PR_SET_DUMPABLE, 1));
}

static inline void send_byte(const int pipe_ends[2])
{
	CHECK_EQ(write(pipe_ends[1], "", 1), 1);
}

static inline void await_byte(const int pipe_ends[2])
{
	char byte;

	CHECK_EQ(read(pipe_ends[0], &byte, 1), 1);
}

#endif
