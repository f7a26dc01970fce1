/* SPDX-License-Identifier: MIT */
/* Runs each test with PAPI initialised and standard error kept, and has what they share. */
#ifndef COMPONENT_HARNESS_H
#define COMPONENT_HARNESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include <papi.h>

#include "../check.h"

struct test {
	const char *name;
	void (*run)(void);
	void (*prepare)(void);
	bool needs_fast_kernel;
};

#define TEST(function)                             \
	{                                          \
		.name = #function, .run = function \
	}
/* One with a step that comes before PAPI_library_init(). */
#define PREPARED_TEST(step, function)                               \
	{                                                           \
		.name = #function, .run = function, .prepare = step \
	}
/* One that bounds the kernel's own time or instructions.  SLOW_KERNEL=1 leaves these out. */
#define FAST_KERNEL_TEST(function)                                            \
	{                                                                     \
		.name = #function, .run = function, .needs_fast_kernel = true \
	}
#define COUNT(array) ((int)COUNT_OF(array))

int run_tests(const struct test *tests, int count);

#define OK(call) CHECK_EQ(call, PAPI_OK)
/* A count of known work, to which PAPI or the C library adds at most slack. */
#define COUNTED(value, work, slack) CHECK_RANGE(value, work, (work) + (slack))
/* An estimate from multiplexing, of steady work. */
#define ESTIMATED(value, work) CHECK_RANGE(value, (work) - (work) / 50, (work) + (work) / 50)
/* One from a few dozen turns, or from perf's, which are longer.  Some include a start or stop. */
#define ROUGHLY(value, work) CHECK_RANGE(value, (work) - (work) / 20, (work) + (work) / 20)

/* More than the user-level instructions that PAPI itself adds to a measurement. */
#define SLACK 2000
/* Covers the C library's work to start and end a thread or a process. */
#define LIBC_SLACK 20000

/* Each round is two instructions, the second a branch.  The code lies between the two labels. */
void spin(long rounds);
extern const char spin_begin[], spin_end[];

/* An event set of component 0 with these events, up to a NULL. */
int make_set(const char *first, ...);
#define SET(...) make_set(__VA_ARGS__, NULL)

/* An empty one that multiplexes, with the default turns. */
int make_multiplexed_set(void);

void inherit(int set);
int attach_cpu(int set, unsigned int cpu);

/* Starts the set, spins and stops it.  The same instructions every time, but for the rounds. */
void measure(int set, long rounds, long long *counts);

/* Add events that differ, but that all count 0 in the emulator. */
void add_idle_events(int set, int count);

/* This process's open contexts. */
int count_contexts(void);

/* Whether anything that this test wrote to standard error so far contains the text. */
bool stderr_has(const char *text);

void clear_stderr(void);

/* Unsets PAPI_VERBOSE, which tests otherwise have. */
void be_quiet(void);

/* Whether a warning has the text.  Unlike the causes of errors, these need no PAPI_VERBOSE. */
bool warned_of(const char *text);
#define NO_WARNING() CHECK_EQ(warned_of(""), false)

/* From here on a system call other than this one, sigreturn or exit kills the test. */
void forbid_system_calls_but(int number);
#define forbid_system_calls() forbid_system_calls_but(-1)

/* To a file of /proc or /sys. */
void write_setting(const char *path, const char *value);

pthread_t spawn(void *(*function)(void *), void *argument);
void pin_to(int cpu);
void expect_clean_exit(pid_t child);

#endif
