// SPDX-License-Identifier: MIT
/*
 * The NMI watchdog counts cycles: on a fixed counter of Skylake, which leaves all 4 general ones,
 * and on one of Zen's 6.  The tests switch it, so they need root; the last one leaves it on.
 */
#include "harness.h"

#define ROUNDS 100000LL

static long long values[16];

static void switch_on(void)
{
	write_setting("/proc/sys/kernel/nmi_watchdog", "1");
}

static void switch_off(void)
{
	write_setting("/proc/sys/kernel/nmi_watchdog", "0");
}

static int general_counters_left(void)
{
	return __builtin_cpu_is("intel") ? 4 : 5;
}

/* The first event and the last count branches. */
static int widest_set(void)
{
	const int set = SET("PAPI_BR_INS");

	add_idle_events(set, general_counters_left() - 2);
	OK(PAPI_add_event(set, PAPI_BR_CN));
	return set;
}

static void expect_branches(long long rounds)
{
	COUNTED(values[0], rounds, SLACK);
	COUNTED(values[general_counters_left() - 1], rounds, SLACK);
	NO_WARNING();
}

static void expect_to_count(int set)
{
	measure(set, ROUNDS, values);
	expect_branches(ROUNDS);
}

static void every_other_counter_is_usable(void)
{
	expect_to_count(widest_set());
}

static void it_may_come_after_the_library_started(void)
{
	switch_on();
	expect_to_count(widest_set());
}

static void it_may_come_between_two_runs(void)
{
	const int set = widest_set();

	expect_to_count(set);
	switch_on();
	expect_to_count(set);
}

static void it_may_come_and_go_during_a_run(void)
{
	const int set = widest_set();

	OK(PAPI_start(set));
	spin(ROUNDS);
	switch_on();
	spin(ROUNDS);
	switch_off();
	spin(ROUNDS);
	OK(PAPI_stop(set, values));
	expect_branches(3 * ROUNDS);
}

static void a_multiplexed_set_makes_room_for_it(void)
{
	const long long rounds = 50 * ROUNDS;
	const int set = make_multiplexed_set();

	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	add_idle_events(set, 10);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	measure(set, ROUNDS, values);
	switch_on();
	measure(set, rounds, values);
	ROUGHLY(values[0], 2 * rounds);
	ROUGHLY(values[11], rounds);
}

static void its_counter_is_free_once_it_has_gone(void)
{
	const int set = widest_set();

	switch_off();
	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	expect_to_count(set);
	COUNTED(values[general_counters_left()], 2 * ROUNDS, SLACK);
}

static void a_start_that_it_prevents_names_it(void)
{
	const int set = widest_set();

	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	switch_on();
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("watchdog"), true);
}

static void an_event_that_it_crowds_out_names_it(void)
{
	const int set = widest_set();

	CHECK_EQ(PAPI_add_event(set, PAPI_TOT_CYC), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("watchdog"), true);
	expect_to_count(set);
}

/* It is a sum of four general events, which the emulator leaves at 0. */
static void skylake_counts_flops_beside_it(void)
{
	measure(SET("PAPI_DP_OPS", "PAPI_TOT_INS"), ROUNDS, values);
	CHECK_EQ(values[0], 0);
	COUNTED(values[1], 2 * ROUNDS, SLACK);
	NO_WARNING();
}

int main(void)
{
	static const struct test tests[] = {
		PREPARED_TEST(switch_on, every_other_counter_is_usable),
		PREPARED_TEST(switch_off, it_may_come_after_the_library_started),
		PREPARED_TEST(switch_off, it_may_come_between_two_runs),
		PREPARED_TEST(switch_off, it_may_come_and_go_during_a_run),
		PREPARED_TEST(switch_off, a_multiplexed_set_makes_room_for_it),
		PREPARED_TEST(switch_on, its_counter_is_free_once_it_has_gone),
		PREPARED_TEST(switch_off, a_start_that_it_prevents_names_it),
		PREPARED_TEST(switch_on, an_event_that_it_crowds_out_names_it),
		PREPARED_TEST(switch_on, skylake_counts_flops_beside_it),
	};

	return run_tests(tests, COUNT(tests) - !__builtin_cpu_is("intel"));
}
