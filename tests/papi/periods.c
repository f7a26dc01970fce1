// SPDX-License-Identifier: MIT
/* A period is so much of the program's work: stops do not end it, and handlers add nothing. */
#include <unistd.h>

#include "sampling.h"

/* In instructions, of which a round has two. */
#define PERIOD 1000000LL
#define HALF_A_PERIOD (PERIOD / 4)
#define THREADS 4

static __thread long long values[2];

static void run_halves(int set, int halves)
{
	for (int i = 0; i < halves; i++) {
		measure(set, HALF_A_PERIOD, values);
		COUNTED(values[0], PERIOD / 2, SLACK);
	}
}

static void a_partial_period_survives_a_stop(void)
{
	run_halves(overflowing_set("PAPI_TOT_INS", PERIOD, count_call), 40);
	CHECK_EQ(calls, 20);
	NO_WARNING();
}

static void so_does_that_of_a_profile(void)
{
	struct histogram histogram = { 0 };

	run_halves(profiled_set("PAPI_TOT_INS", PERIOD, &histogram), 40);
	CHECK_EQ(samples_in_spin(&histogram), 20);
	NO_WARNING();
}

static void sets_that_take_turns_keep_their_own(void)
{
	struct histogram histogram = { 0 };
	const int first = overflowing_set("PAPI_TOT_INS", PERIOD, count_call);
	const int second = overflowing_set("PAPI_TOT_INS", 2 * PERIOD, count_call);
	const int third = profiled_set("PAPI_TOT_INS", PERIOD, &histogram);
	const int plain = SET("PAPI_TOT_INS");

	for (int i = 1; i <= 8; i++) {
		run_halves(first, 1);
		CHECK_EQ(calls, i / 2 + (i - 1) / 4);
		run_halves(second, 1);
		CHECK_EQ(calls, i / 2 + i / 4);
		run_halves(third, 1);
		CHECK_EQ(samples_in_spin(&histogram), i / 2);
		run_halves(plain, 1);
	}
}

static void each_event_keeps_its_own(void)
{
	const int set = SET("PAPI_TOT_INS", "PAPI_BR_INS");

	OK(arm_with(set, "PAPI_TOT_INS", PERIOD, 0, count_call));
	OK(arm_with(set, "PAPI_BR_INS", PERIOD, 0, count_call));
	run_halves(set, 12);
	CHECK_EQ(calls, 6 + 3);
}

static void a_partial_period_survives_a_fork(void)
{
	const int set = overflowing_set("PAPI_TOT_INS", PERIOD, count_call);

	for (int i = 0; i < 10; i++) {
		const pid_t child = fork();

		if (!child)
			_exit(0);
		run_halves(set, 1);
		expect_clean_exit(child);
	}
	CHECK_EQ(calls, 5);
}

static void a_new_threshold_begins_a_new_period(void)
{
	const int set = overflowing_set("PAPI_TOT_INS", 100 * PERIOD, count_call);

	run_halves(set, 3);
	OK(arm_with(set, "PAPI_TOT_INS", PERIOD, 0, count_call));
	run_halves(set, 1);
	CHECK_EQ(calls, 0);
	run_halves(set, 1);
	CHECK_EQ(calls, 1);
}

/* Most of these periods end inside PAPI_start() or PAPI_stop(), whose last steps are not read. */
static void no_overflow_is_lost_at_the_edge_of_a_region(void)
{
	const int period = 1009, regions = 1000;
	const int set = overflowing_set("PAPI_TOT_INS", period, count_call);
	long long sum = 0;

	for (int i = 0; i < regions; i++) {
		measure(set, 1 + i % 50, values);
		sum += values[0];
	}
	COUNTED(calls, sum / period, regions * SIGNAL_SLACK / period);
	NO_WARNING();
}

static __thread long handler_rounds;

static void work_in_handler(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	spin(handler_rounds);
}

static void expect_periods(int period, int periods, long rounds_in_handler)
{
	const int set = SET("PAPI_TOT_INS", "PAPI_BR_INS");
	const long long work = (long long)periods * period;

	handler_rounds = rounds_in_handler;
	OK(arm_with(set, "PAPI_TOT_INS", period, 0, work_in_handler));
	measure(set, work / 2, values);
	CHECK_EQ(calls, periods);
	COUNTED(values[0], work, SLACK + periods * SIGNAL_SLACK);
	COUNTED(values[1], work / 2, SLACK);
	NO_WARNING();
}

static void the_handler_is_in_no_count_or_period(void)
{
	expect_periods(PERIOD, 20, HALF_A_PERIOD);
}

static void nor_is_one_that_outlasts_the_period(void)
{
	expect_periods(PERIOD / 10, 20, HALF_A_PERIOD);
}

static void nor_does_it_skew_multiplexed_counts(void)
{
	const long rounds = 6 * PERIOD;
	const int set = make_multiplexed_set();
	long long counts[10];

	OK(PAPI_add_event(set, PAPI_TOT_INS));
	add_idle_events(set, COUNT(counts) - 2);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	handler_rounds = HALF_A_PERIOD / 5;
	OK(arm_with(set, "PAPI_TOT_INS", PERIOD / 5, 0, work_in_handler));
	measure(set, rounds, counts);
	CHECK_RANGE(calls, 10, 60);
	ESTIMATED(counts[0], 2 * rounds);
	ESTIMATED(counts[COUNT(counts) - 1], rounds);
}

static void *sample_in_thread(void *number)
{
	OK(PAPI_register_thread());
	expect_periods(PERIOD / 10, 20, (1 + (long)number) * HALF_A_PERIOD / 10);
	OK(PAPI_unregister_thread());
	return NULL;
}

static void one_threads_handler_pauses_no_other(void)
{
	pthread_t threads[THREADS];

	OK(PAPI_thread_init(pthread_self));
	for (long i = 0; i < THREADS; i++)
		threads[i] = spawn(sample_in_thread, (void *)i);
	for (int i = 0; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
}

static void read_in_handler(int set, void *address, long long vector, void *context)
{
	long long before, after;

	count_call(set, address, vector, context);
	OK(PAPI_read(set, &before));
	spin(HALF_A_PERIOD);
	OK(PAPI_read(set, &after));
	COUNTED(before, calls * PERIOD, SLACK);
	CHECK_EQ(after, before);
}

static void a_read_in_the_handler_gives_the_programs_count(void)
{
	measure(overflowing_set("PAPI_TOT_INS", PERIOD, read_in_handler), 11 * HALF_A_PERIOD,
		values);
	CHECK_EQ(calls, 5);
	COUNTED(values[0], 11 * PERIOD / 2, SLACK);
	NO_WARNING();
}

static void restart_in_handler(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	OK(PAPI_stop(set, values));
	spin(HALF_A_PERIOD);
	OK(PAPI_start(set));
}

static void a_handler_may_stop_and_start_its_set(void)
{
	measure(overflowing_set("PAPI_TOT_INS", PERIOD, restart_in_handler), 11 * HALF_A_PERIOD,
		values);
	CHECK_EQ(calls, 5);
	CHECK_RANGE(values[0], PERIOD / 2 - SLACK, PERIOD / 2 + 5 * SLACK);
	NO_WARNING();
}

static void stop_in_handler(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	OK(PAPI_stop(set, values));
}

static void expect_thread_to_be_free(int plain)
{
	measure(plain, PERIOD / 100, values);
	COUNTED(values[0], PERIOD / 50, SLACK);
}

/* One of these periods ends at each instruction of the way back from PAPI_start(). */
static void it_may_stop_it_before_the_start_has_returned(void)
{
	const int plain = SET("PAPI_TOT_INS"), set = SET("PAPI_TOT_INS");

	for (int period = 2; period < 100; period++) {
		calls = 0;
		OK(arm_with(set, "PAPI_TOT_INS", period, 0, stop_in_handler));
		OK(PAPI_start(set));
		spin(SLACK);
		CHECK_EQ(calls, 1);
		expect_thread_to_be_free(plain);
	}
}

static void restart_at_once(int set, void *address, long long vector, void *context)
{
	stop_in_handler(set, address, vector, context);
	OK(PAPI_start(set));
}

/* And one of these at each instruction of the way into PAPI_stop(). */
static void or_restart_it_in_the_middle_of_a_stop(void)
{
	const int plain = SET("PAPI_TOT_INS"), set = SET("PAPI_TOT_INS");

	for (int period = SLACK; period < SLACK + 400; period += 2) {
		OK(arm_with(set, "PAPI_TOT_INS", period, 0, restart_at_once));
		measure(set, SLACK / 2, values);
		expect_thread_to_be_free(plain);
	}
	CHECK_RANGE(calls, 50, 199);
}

static int sets_in_turn[2];

static void switch_in_handler(int set, void *address, long long vector, void *context)
{
	stop_in_handler(set, address, vector, context);
	OK(PAPI_start(sets_in_turn[calls % 2]));
}

static void it_may_switch_to_another_set(void)
{
	for (int i = 0; i < COUNT(sets_in_turn); i++)
		sets_in_turn[i] = overflowing_set("PAPI_TOT_INS", PERIOD, switch_in_handler);
	OK(PAPI_start(sets_in_turn[0]));
	spin(9 * HALF_A_PERIOD);
	OK(PAPI_stop(sets_in_turn[0], values));
	CHECK_EQ(calls, 4);
	CHECK_RANGE(values[0], PERIOD / 2 - SLACK, PERIOD / 2 + SLACK);
	NO_WARNING();
}

static void reset_in_handler(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	OK(PAPI_reset(set));
	spin(HALF_A_PERIOD);
}

static void a_handler_may_reset_its_set(void)
{
	measure(overflowing_set("PAPI_TOT_INS", PERIOD, reset_in_handler), 11 * HALF_A_PERIOD,
		values);
	CHECK_EQ(calls, 5);
	CHECK_RANGE(values[0], PERIOD / 2 - SIGNAL_SLACK, PERIOD / 2 + SLACK);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_partial_period_survives_a_stop),
		TEST(so_does_that_of_a_profile),
		TEST(sets_that_take_turns_keep_their_own),
		TEST(each_event_keeps_its_own),
		TEST(a_partial_period_survives_a_fork),
		TEST(a_new_threshold_begins_a_new_period),
		TEST(no_overflow_is_lost_at_the_edge_of_a_region),
		TEST(the_handler_is_in_no_count_or_period),
		TEST(nor_is_one_that_outlasts_the_period),
		FAST_KERNEL_TEST(nor_does_it_skew_multiplexed_counts),
		TEST(one_threads_handler_pauses_no_other),
		TEST(a_read_in_the_handler_gives_the_programs_count),
		TEST(a_handler_may_stop_and_start_its_set),
		TEST(it_may_stop_it_before_the_start_has_returned),
		TEST(or_restart_it_in_the_middle_of_a_stop),
		TEST(it_may_switch_to_another_set),
		TEST(a_handler_may_reset_its_set),
	};

	return run_tests(tests, COUNT(tests));
}
