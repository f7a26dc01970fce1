/* SPDX-License-Identifier: MIT */
/* TAP for the library's tests.  Each test runs in a process of its own. */
#ifndef CHECK_H
#define CHECK_H

#include <inttypes.h>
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

static inline int wait_for(pid_t child)
{
	int status = -1;

	CHECK_EQ(waitpid(child, &status, 0), child);
	return status;
}

/* variant, if not NULL, is added to the name. */
static inline void run_test(const char *name, const char *variant, void (*test)(void))
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	if (!child) {
		test();
		exit(0);
	}
	status = wait_for(child);
	if (WIFSIGNALED(status))
		printf("# killed by signal %d\n", WTERMSIG(status));
	tests_failed += status != 0;
	printf("%sok %d - %s%s%s\n", status ? "not " : "", ++tests_run, name, variant ? " " : "",
	       variant ? variant : "");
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
