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
	CHECK_EQ(PAPI_start(second), PAPI_EISRUN);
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
	CHECK_EQ(PAPI_start(second), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("counters"), true);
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
	CHECK_EQ(PAPI_start(sets[16]), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("16"), true);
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
	CHECK_EQ(samples_in_spin(&histogram), 11);
	OK(PAPI_stop(calling, &value));
	COUNTED(value, ROUNDS, LIBC_SLACK);
	CHECK_EQ(calls, 16);
	NO_WARNING();
}

static void filling_a_histogram_at_the_stop_is_in_no_count(void)
{
	struct histogram histogram = { 0 };
	const int profiling = profiled_set("branches", 10000, &histogram);
	const int counting = SET("branches");

	OK(PAPI_start(profiling));
	OK(PAPI_start(counting));
	spin(3 * ROUNDS);
	OK(PAPI_stop(profiling, &value));
	OK(PAPI_stop(counting, &value));
	COUNTED(value, 3 * ROUNDS, SLACK);
	CHECK_RANGE(samples_in_spin(&histogram), 299, 300);
}

static void the_timer_serves_its_set_whatever_ran_last(void)
{
	const int polled = SET("branches"), rival = SET("branches"), counting = SET("branches");

	OK(arm_with(polled, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, slow_call));
	OK(arm_with(rival, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, slow_call));
	OK(PAPI_start(polled));
	CHECK_EQ(PAPI_start(rival), PAPI_EISRUN);
	calls = 0;
	measure(counting, 4 * ROUNDS, &value);
	CHECK_RANGE(calls, 4, 8);
	COUNTED(value, 4 * ROUNDS, SLACK + calls * ROUND_SLACK);
}

static int multiplexed_by_the_timer(void)
{
	const int set = SET(NULL);

	OK(PAPI_multiplex_init());
	OK(PAPI_set_opt(PAPI_MULTIPLEX,
			&(PAPI_option_t){ .multiplex = { set, 0, PAPI_MULTIPLEX_FORCE_SW } }));
	OK(PAPI_add_named_event(set, "branches"));
	OK(PAPI_add_named_event(set, "instructions"));
	return set;
}

static void the_timer_stays_with_overflow(void)
{
	const int polled = SET("branches");

	OK(arm_with(polled, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, count_call));
	OK(PAPI_start(polled));
	CHECK_EQ(PAPI_start(multiplexed_by_the_timer()), PAPI_EISRUN);
	CHECK_EQ(stderr_has("timer"), true);
	calls = 0;
	spin(4 * ROUNDS);
	CHECK_RANGE(calls, 4, 8);
}

static void or_with_multiplexing(void)
{
	const int polled = SET("branches"), multiplexed = multiplexed_by_the_timer();
	long long values[2];

	OK(arm_with(polled, "branches", 1000, PAPI_OVERFLOW_FORCE_SW, count_call));
	OK(PAPI_start(multiplexed));
	CHECK_EQ(PAPI_start(polled), PAPI_EISRUN);
	CHECK_EQ(stderr_has("timer"), true);
	spin(10 * ROUNDS);
	OK(PAPI_stop(multiplexed, values));
	ROUGHLY(values[0], 10 * ROUNDS);
	ROUGHLY(values[1], 20 * ROUNDS);
	measure(polled, 4 * ROUNDS, &value);
	CHECK_RANGE(calls, 4, 8);
}

/* Branches come first and last.  The second turn leaves all the counters free but one. */
static int uneven_turns(int *last)
{
	const int set = make_multiplexed_set();

	*last = __builtin_cpu_is("intel") ? 4 : 5;
	OK(PAPI_add_named_event(set, "branches"));
	add_idle_events(set, *last - 1);
	OK(PAPI_add_named_event(set, "branches:u"));
	return set;
}

static void stop_and_estimate(int set, int last, long long rounds)
{
	long long values[7];

	OK(PAPI_stop(set, values));
	ROUGHLY(values[0], rounds);
	ROUGHLY(values[last], rounds);
}

/* A turn lasts for about an eighth of ROUNDS. */
static void turns_make_way_for_a_later_set_at_any_time(void)
{
	const int sampler = overflowing_set("branches", ROUNDS, count_call);
	int last;

	for (int i = 0; i < 4; i++) {
		const int turns = uneven_turns(&last);
		const long long before = 1 + i * ROUNDS / 14;

		OK(PAPI_start(turns));
		spin(before);
		measure(sampler, 6 * ROUNDS, &value);
		COUNTED(value, 6 * ROUNDS, SLACK);
		stop_and_estimate(turns, last, before + 6 * ROUNDS);
	}
	CHECK_EQ(calls, 24);
	NO_WARNING();
}

static void but_not_for_one_that_leaves_them_nothing(void)
{
	const int greedy = set_that_fills_the_counters();
	int last;
	const int turns = uneven_turns(&last);

	OK(PAPI_start(turns));
	for (int i = 0; i < 12; i++) {
		spin(ROUNDS / 2);
		CHECK_EQ(PAPI_start(greedy), PAPI_ECNFLCT);
	}
	CHECK_EQ(stderr_has("turns"), true);
	stop_and_estimate(turns, last, 6 * ROUNDS);
	NO_WARNING();
}

static void two_multiplexed_sets_share_the_counters(void)
{
	int last;
	const int first = uneven_turns(&last), second = uneven_turns(&last);

	OK(PAPI_start(first));
	spin(2 * ROUNDS / 3);
	OK(PAPI_start(second));
	spin(10 * ROUNDS);
	stop_and_estimate(second, last, 10 * ROUNDS);
	stop_and_estimate(first, last, 10 * ROUNDS + 2 * ROUNDS / 3);
	NO_WARNING();
}

#define CLOCK_PERIOD 500000

static void expect_the_clock(int set, void *address, long long vector, void *context)
{
	int index, count = 1;

	OK(PAPI_get_overflow_event_index(set, vector, &index, &count));
	CHECK_EQ(index, PAPI_num_events(set) - 1);
	count_call(set, address, vector, context);
}

/* Each of the two turns has a period of its own under way. */
static void a_software_event_overflows_in_every_turn(void)
{
	long long values[7];
	int last;
	const int set = uneven_turns(&last);

	OK(PAPI_add_named_event(set, "task-clock"));
	OK(arm_with(set, "task-clock", CLOCK_PERIOD, 0, expect_the_clock));
	measure(set, 4 * ROUNDS, values);
	CHECK_RANGE(values[last + 1], 8 * ROUNDS, 100 * ROUNDS);
	CHECK_RANGE(calls, values[last + 1] / CLOCK_PERIOD - 1, values[last + 1] / CLOCK_PERIOD);
	NO_WARNING();
}

static void and_is_profiled_in_every_turn(void)
{
	struct histogram histogram = { 0 };
	long long values[8];
	int last;
	const int set = uneven_turns(&last);

	OK(PAPI_add_named_event(set, "task-clock"));
	OK(PAPI_add_named_event(set, "page-faults"));
	OK(profile(set, "task-clock", &histogram, CLOCK_PERIOD, 0));
	measure(set, 8 * ROUNDS, values);
	ROUGHLY(samples_in_spin(&histogram), values[last + 1] / CLOCK_PERIOD);
}

static void or_is_refused_where_it_would_wait_for_its_own(void)
{
	int last;
	const int set = uneven_turns(&last);

	OK(PAPI_add_named_event(set, "task-clock"));
	OK(arm_with(set, "task-clock", CLOCK_PERIOD, 0, count_call));
	OK(PAPI_start(SET("branches")));
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("an event set of its own"), true);
}

static void a_set_attached_to_its_own_thread_leaves_handlers_out(void)
{
	const int attached = SET("branches");

	OK(PAPI_attach(attached, gettid()));
	measure(attached, 1, &value);
	OK(PAPI_start(overflowing_set("branches", 60000, slow_call)));
	measure(attached, ROUNDS, &value);
	CHECK_EQ(calls, 16);
	COUNTED(value, ROUNDS, 17 * ROUND_SLACK);
}

static void a_shutdown_tells_that_it_ends_a_sampler(void)
{
	OK(PAPI_start(overflowing_set("branches", 60000, count_call)));
	PAPI_shutdown();
	CHECK_EQ(warned_of("still sampling"), true);
}

static void *sample_and_unregister(void *unused)
{
	OK(PAPI_register_thread());
	OK(PAPI_start(SET("branches")));
	OK(PAPI_unregister_thread());
	NO_WARNING();
	OK(PAPI_register_thread());
	OK(PAPI_start(overflowing_set("branches", 60000, count_call)));
	OK(PAPI_unregister_thread());
	CHECK_EQ(warned_of("still sampling"), true);
	return unused;
}

static void so_does_a_thread_that_unregisters(void)
{
	OK(PAPI_thread_init(pthread_self));
	OK(pthread_join(spawn(sample_and_unregister, NULL), NULL));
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
		CHECK_EQ(calls, 16);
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
	CHECK_EQ(calls, 16);
	CHECK_EQ(samples, 11);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(regions_can_overlap),
		TEST(a_set_that_does_not_fit_waits_for_the_first_to_stop),
		TEST(any_number_of_sets_can_run_in_turn),
		TEST(a_handler_a_profile_and_a_count_leave_each_other_alone),
		TEST(filling_a_histogram_at_the_stop_is_in_no_count),
		FAST_KERNEL_TEST(the_timer_serves_its_set_whatever_ran_last),
		FAST_KERNEL_TEST(the_timer_stays_with_overflow),
		FAST_KERNEL_TEST(or_with_multiplexing),
		FAST_KERNEL_TEST(turns_make_way_for_a_later_set_at_any_time),
		FAST_KERNEL_TEST(but_not_for_one_that_leaves_them_nothing),
		FAST_KERNEL_TEST(two_multiplexed_sets_share_the_counters),
		FAST_KERNEL_TEST(a_software_event_overflows_in_every_turn),
		FAST_KERNEL_TEST(and_is_profiled_in_every_turn),
		TEST(or_is_refused_where_it_would_wait_for_its_own),
		TEST(a_set_attached_to_its_own_thread_leaves_handlers_out),
		TEST(a_shutdown_tells_that_it_ends_a_sampler),
		TEST(so_does_a_thread_that_unregisters),
		TEST(a_child_runs_both_sets_anew),
		TEST(a_session_samples_beside_papi),
	};

	return run_tests(tests, COUNT(tests));
}
