/* SPDX-License-Identifier: MIT */
/* Each test runs in a process of its own, with PAPI initialised, and gives one line of TAP. */
#ifndef COMPONENT_HARNESS_H
#define COMPONENT_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include <papi.h>

struct test {
	const char *name;
	void (*run)(void);
	bool needs_fast_kernel;
};

#define TEST(function)                             \
	{                                          \
		.name = #function, .run = function \
	}
/* One that bounds the kernel's own time or instructions.  SLOW_KERNEL=1 leaves these out. */
#define FAST_KERNEL_TEST(function)                                            \
	{                                                                     \
		.name = #function, .run = function, .needs_fast_kernel = true \
	}
#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

int run_tests(const struct test *tests, int count);

void expect_between(long long value, long long low, long long high, const char *text, int line);
void expect_equal(long long value, long long expected, const char *text, int line);

#define BETWEEN(value, low, high) expect_between(value, low, high, #value, __LINE__)
#define EQUAL(value, expected) expect_equal(value, expected, #value, __LINE__)
#define OK(call) EQUAL(call, PAPI_OK)

/* More than the user-level instructions that PAPI itself adds to a measurement. */
#define SLACK 2000

/* Each round is two instructions, the second a branch.  The code lies between the two labels. */
void spin(long rounds);
extern const char spin_begin[], spin_end[];

/* An event set of component 0 with these events, up to a NULL. */
int make_set(const char *first, ...);
#define SET(...) make_set(__VA_ARGS__, NULL)

/* Add events that differ, but that all count 0 in the emulator. */
void add_idle_events(int set, int count);

/* This process's open contexts. */
int count_contexts(void);

/* Whether anything that this test wrote to standard error so far contains the text. */
bool stderr_has(const char *text);

/* From here on a system call other than sigreturn or exit kills the test. */
void forbid_system_calls(void);

void pin_to(int cpu);
void expect_clean_exit(pid_t child);

#endif
