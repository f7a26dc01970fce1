// SPDX-License-Identifier: MIT
/*
 * Multiplexed presets that are differences, on Skylake.  Terms that ran at different times can give
 * less than 0.  BR_UCN is BR_INS less BR_CN, and BR_TKN is BR_CN less BR_NTK.
 */
#include "harness.h"

#define ROUNDS 2000000LL
#define RCU_US 100000
#define MOST_FILLERS 5

static long long values[16];

/* Fillers move the terms across the boundary between two turns. */
static int set_after_fillers(int fillers, int *presets, int count)
{
	const int set = make_multiplexed_set();

	add_idle_events(set, fillers);
	OK(PAPI_add_events(set, presets, count));
	OK(PAPI_add_event(set, PAPI_LD_INS));
	OK(PAPI_add_event(set, PAPI_SR_INS));
	/* Or the kernel would free the last set's events in one of this one's turns, and lengthen it. */
	usleep(RCU_US);
	return set;
}

/* The loop's branch is conditional and taken, so only PAPI's own are in the other two presets. */
static void expect_loop(int preset, long long value)
{
	if (preset == PAPI_BR_UCN || preset == PAPI_BR_NTK)
		CHECK_RANGE(value, 0, SLACK);
	else
		ROUGHLY(value, ROUNDS);
}

static void try_at_every_place(int *presets, int count)
{
	for (int fillers = 0; fillers <= MOST_FILLERS; fillers++) {
		const int set = set_after_fillers(fillers, presets, count);

		measure(set, ROUNDS, values);
		for (int i = 0; i < count; i++)
			expect_loop(presets[i], values[fillers + i]);
		/* Too short for every event to have a turn */
		measure(set, ROUNDS / 400, values);
		for (int i = 0; i < count; i++)
			CHECK_RANGE(values[fillers + i], 0, ROUNDS / 400 + SLACK);
		OK(PAPI_cleanup_eventset(set));
	}
}

#define TRY(...) try_at_every_place((int[]){ __VA_ARGS__ }, COUNT(((int[]){ __VA_ARGS__ })))

static void a_difference_is_never_negative(void)
{
	TRY(PAPI_BR_UCN);
	TRY(PAPI_BR_TKN);
}

static void nor_is_one_whose_term_was_added_before(void)
{
	TRY(PAPI_BR_CN, PAPI_BR_NTK, PAPI_BR_UCN);
	TRY(PAPI_BR_NTK, PAPI_BR_INS, PAPI_BR_TKN);
}

static void nor_are_two_that_share_a_term(void)
{
	TRY(PAPI_BR_UCN, PAPI_BR_TKN);
	TRY(PAPI_BR_NTK, PAPI_BR_INS, PAPI_BR_TKN, PAPI_BR_UCN);
}

static void terms_stay_together_after_a_removal(void)
{
	for (int fillers = 0; fillers <= MOST_FILLERS; fillers++) {
		const int set = set_after_fillers(fillers, (int[]){ PAPI_BR_NTK, PAPI_BR_UCN }, 2);

		OK(PAPI_remove_event(set, PAPI_BR_NTK));
		measure(set, ROUNDS, values);
		expect_loop(PAPI_BR_UCN, values[fillers]);
	}
}

static void and_in_a_set_that_inherits(void)
{
	for (int fillers = 0; fillers <= MOST_FILLERS; fillers++) {
		const int set = set_after_fillers(fillers, (int[]){ PAPI_BR_UCN }, 1);

		inherit(set);
		measure(set, ROUNDS, values);
		expect_loop(PAPI_BR_UCN, values[fillers]);
		OK(PAPI_cleanup_eventset(set));
	}
}

int main(void)
{
	static const struct test tests[] = {
		FAST_KERNEL_TEST(a_difference_is_never_negative),
		FAST_KERNEL_TEST(nor_is_one_whose_term_was_added_before),
		FAST_KERNEL_TEST(nor_are_two_that_share_a_term),
		FAST_KERNEL_TEST(terms_stay_together_after_a_removal),
		FAST_KERNEL_TEST(and_in_a_set_that_inherits),
	};

	return run_tests(tests, COUNT(tests));
}
