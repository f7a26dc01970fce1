/* SPDX-License-Identifier: MIT */
/*
 * The harness of all C tests but the kernel's, which use kselftest.  It prints TAP.  RUN() gives a
 * test a process of its own, and ONLY=text in the environment picks those whose names contain it.
 */
#ifndef CHECK_H
#define CHECK_H

#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define FAIL(format, ...)                                                         \
	do {                                                                      \
		printf("# %s:%d: " format "\n", __FILE__, __LINE__, __VA_ARGS__); \
		fflush(stdout);                                                   \
		_exit(1);                                                         \
	} while (0)

#define CHECK(condition)                        \
	do {                                    \
		if (!(condition))               \
			FAIL("%s", #condition); \
	} while (0)

#define CHECK_RANGE(got, low, high)                                                               \
	do {                                                                                      \
		const int64_t got_ = (got), low_ = (low), high_ = (high);                         \
		if (got_ < low_ || got_ > high_)                                                  \
			FAIL("%s is %" PRId64 " (%#" PRIx64 "), not %" PRId64 "..%" PRId64, #got, \
			     got_, got_, low_, high_);                                            \
	} while (0)

#define CHECK_EQ(got, expected)                         \
	do {                                            \
		const int64_t expected_ = (expected);   \
		CHECK_RANGE(got, expected_, expected_); \
	} while (0)

#define CHECK_HAS(text, part)                                \
	do {                                                 \
		if (!strstr(text, part))                     \
			FAIL("'%s' lacks '%s'", text, part); \
	} while (0)

static int tests_run, tests_failed;
static pid_t running_test;
/* If set, a test that takes longer fails alone, and the rest still run. */
static unsigned int test_seconds;

static inline int wait_for(pid_t child)
{
	int status = -1;

	CHECK_EQ(waitpid(child, &status, 0), child);
	return status;
}

/* For a check that needs no process of its own. */
static inline void report_test(bool passed, const char *name)
{
	tests_failed += !passed;
	printf("%sok %d - %s\n", passed ? "" : "not ", ++tests_run, name);
	fflush(stdout);
}

static inline void kill_running_test(int signal __attribute__((unused)))
{
	kill(running_test, SIGKILL);
}

/* variant, if not NULL, is added to the name.  Returns false if the test ran and failed. */
static inline bool run_test(const char *name, const char *variant, void (*test)(void))
{
	char whole_name[256];
	int status;

	snprintf(whole_name, sizeof(whole_name), "%s%s%s", name, variant ? " " : "", variant ?: "");
	if (!strstr(whole_name, getenv("ONLY") ?: ""))
		return true;

	fflush(stdout);
	running_test = fork();
	if (!running_test) {
		test();
		exit(0);
	}
	signal(SIGALRM, kill_running_test);
	alarm(test_seconds);
	status = wait_for(running_test);
	alarm(0);
	signal(SIGALRM, SIG_DFL);
	if (WIFSIGNALED(status))
		printf("# killed by signal %d\n", WTERMSIG(status));
	report_test(!status, whole_name);
	return !status;
}

#define RUN(test) run_test(#test, NULL, test)

static inline int finish_tests(void)
{
	printf("1..%d\n", tests_run);
	return tests_failed != 0;
}

/* splitmix64, from a fixed seed */
static inline uint64_t random64(void)
{
	static uint64_t state = 20090901;
	uint64_t z = state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

#endif
