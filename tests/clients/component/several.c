// SPDX-License-Identifier: MIT
/* Several event sets with which one thread measures itself, beside the NMI watchdog. */
#include <cpuid.h>
#include <pfm-glue.h>
#include <stdlib.h>
#include <unistd.h>

#include "sampling.h"

#define ROUNDS 1000000LL

/* More branches than a signal adds to a set on a thread that has several */
#define ROUND_SLACK 150

static long long value;

static void regions_can_overlap(void)
{
	const int first = SET("branches"), second = SET("branches");

	measure(second, 1, &value);
	OK(PAPI_start(first));
	spin(ROUNDS);
	OK(PAPI_start(second));
	spin(2 * ROUNDS);
	OK(PAPI_stop(first, &value));
	COUNTED(value, 3 * ROUNDS, SLACK);
	EQUAL(PAPI_start(second), PAPI_EISRUN);
	spin(3 * ROUNDS);
	OK(PAPI_stop(second, &value));
	COUNTED(value, 5 * ROUNDS, SLACK);
}

/* The general ones that the watchdog leaves. */
static int counters(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	return __builtin_cpu_is("intel") ? eax >> 8 & 0xff : 5;
}

static int set_that_fills_the_counters(void)
{
	const int set = SET("branches");

	add_idle_events(set, counters() - 1);
	return set;
}

static void a_set_that_does_not_fit_waits_for_the_first_to_stop(void)
{
	const int first = set_that_fills_the_counters(), second = set_that_fills_the_counters();
	long long values[8];

	OK(PAPI_start(first));
	EQUAL(PAPI_start(second), PAPI_ECNFLCT);
	EQUAL(stderr_has("counters"), true);
	spin(ROUNDS);
	OK(PAPI_stop(first, values));
	COUNTED(values[0], ROUNDS, LIBC_SLACK);
	for (int i = 0; i < 4; i++) {
		measure(i % 2 ? first : second, ROUNDS, values);
		COUNTED(values[0], ROUNDS, SLACK);
	}
}

static void any_number_of_sets_can_run_in_turn(void)
{
	int sets[40];

	for (int i = 0; i < COUNT(sets); i++)
		sets[i] = SET("task-clock");
	for (int i = 0; i < 2 * COUNT(sets); i++)
		measure(sets[i % COUNT(sets)], 1, &value);
	for (int i = 0; i < 16; i++)
		OK(PAPI_start(sets[i]));
	EQUAL(PAPI_start(sets[16]), PAPI_ECNFLCT);
	EQUAL(stderr_has("16"), true);
}

static void slow_call(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	spin(ROUNDS / 20);
}

static void a_handler_a_profile_and_a_count_leave_each_other_alone(void)
{
	struct histogram histogram = { 0 };
	const int calling = overflowing_set("branches", 60000, slow_call);
	const int profiling = profiled_set("branches", 90000, &histogram);
	const int counting = SET("branches");

	measure(counting, 1, &value);
	OK(PAPI_start(calling));
	OK(PAPI_start(profiling));
	measure(counting, ROUNDS, &value);
	COUNTED(value, ROUNDS, 17 * ROUND_SLACK);
	OK(PAPI_stop(profiling, &value));
	EQUAL(samples_in_spin(&histogram), 11);
	OK(PAPI_stop(calling, &value));
	COUNTED(value, ROUNDS, LIBC_SLACK);
	EQUAL(calls, 16);
	NO_WARNING();
}

static void the_timer_serves_its_set_whatever_ran_last(void)
{
	const int polled = SET("branches"), rival = SET("branches"), counting = SET("branches");

	OK(arm_with(polled, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, slow_call));
	OK(arm_with(rival, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, slow_call));
	OK(PAPI_start(polled));
	EQUAL(PAPI_start(rival), PAPI_EISRUN);
	calls = 0;
	measure(counting, 4 * ROUNDS, &value);
	BETWEEN(calls, 4, 8);
	COUNTED(value, 4 * ROUNDS, SLACK + calls * ROUND_SLACK);
}

static void a_child_runs_both_sets_anew(void)
{
	const int calling = overflowing_set("branches", 60000, slow_call),
		  counting = SET("branches");
	pid_t child;

	OK(PAPI_start(calling));
	OK(PAPI_start(counting));
	child = fork();
	if (!child) {
		OK(PAPI_stop(calling, &value));
		OK(PAPI_stop(counting, &value));
		OK(PAPI_start(calling));
		measure(counting, ROUNDS, &value);
		COUNTED(value, ROUNDS, 17 * ROUND_SLACK);
		EQUAL(calls, 16);
		_exit(EXIT_SUCCESS);
	}
	expect_clean_exit(child);
	spin(ROUNDS);
	OK(PAPI_stop(counting, &value));
	COUNTED(value, ROUNDS, LIBC_SLACK);
}

static void count_sample(const struct pfg_sample *sample, void *samples)
{
	(void)sample;
	++*(int *)samples;
}

static void a_session_samples_beside_papi(void)
{
	static int samples;
	const struct pfg_options options = { .size = sizeof(options),
					     .on_sample = count_sample,
					     .arg = &samples };
	struct pfg_session *const session = pfg_open("branches@90000", &options, NULL);
	const int set = overflowing_set("branches", 60000, count_call);

	OK(!session || pfg_start(session, NULL));
	measure(set, ROUNDS, &value);
	OK(pfg_stop(session, NULL));
	COUNTED(value, ROUNDS, (16 + 11) * ROUND_SLACK);
	EQUAL(calls, 16);
	EQUAL(samples, 11);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(regions_can_overlap),
		TEST(a_set_that_does_not_fit_waits_for_the_first_to_stop),
		TEST(any_number_of_sets_can_run_in_turn),
		TEST(a_handler_a_profile_and_a_count_leave_each_other_alone),
		FAST_KERNEL_TEST(the_timer_serves_its_set_whatever_ran_last),
		TEST(a_child_runs_both_sets_anew),
		TEST(a_session_samples_beside_papi),
	};

	return run_tests(tests, COUNT(tests));
}
