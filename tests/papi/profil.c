// SPDX-License-Identifier: MIT
/* PAPI_profil(), through the kernel's buffer and by timer. */
#include <signal.h>

#include "sampling.h"

#define PERIOD 10000LL

/* More samples than the kernel's buffer holds. */
#define MANY 2000

static long long values[2];

static void run(int set, long long periods)
{
	OK(PAPI_start(set));
	spin(periods * PERIOD + PERIOD / 4);
	OK(PAPI_stop(set, values));
}

static void stop_drains_a_partial_buffer_once(void)
{
	const int set = SET("branches");
	struct histogram histogram = { 0 };

	OK(profile(set, "branches", &histogram, PERIOD, 0));
	OK(PAPI_start(set));
	spin(10 * PERIOD + PERIOD / 4);
	CHECK_EQ(samples_in_spin(&histogram), 0);
	OK(PAPI_stop(set, values));
	CHECK_EQ(samples_in_spin(&histogram), 10);
	run(set, 7);
	CHECK_EQ(samples_in_spin(&histogram), 17);
}

static void full_buffers_lose_nothing(void)
{
	const int set = SET("branches");
	struct histogram histogram = { 0 };

	OK(profile(set, "branches", &histogram, PERIOD, 0));
	run(set, MANY);
	CHECK_EQ(samples_in_spin(&histogram), MANY);
	CHECK_RANGE(values[0] - MANY * PERIOD, PERIOD / 4, PERIOD / 4 + SLACK);
	CHECK_EQ(stderr_has("Warning"), false);
}

static void two_events_have_their_own_histograms(void)
{
	const int set = SET("instructions", "branches");
	struct histogram instructions = { 0 }, branches = { 0 };

	/* In step, one would overflow in the few instructions that end the other's signal. */
	OK(profile(set, "branches", &branches, PERIOD + 1, 0));
	OK(profile(set, "instructions", &instructions, PERIOD, 0));
	run(set, 400);
	CHECK_EQ(samples_in_spin(&branches), 400);
	CHECK_EQ(samples_in_spin(&instructions), 800);

	OK(profile(set, "branches", &branches, 0, 0));
	run(set, 10);
	CHECK_EQ(samples_in_spin(&branches), 400);
	CHECK_EQ(samples_in_spin(&instructions), 820);
	OK(profile(set, "instructions", &instructions, 0, 0));
	run(set, 10);
	CHECK_EQ(samples_in_spin(&instructions), 820);
	CHECK_EQ(count_contexts(), 1);
}

static void a_blocked_signal_costs_what_the_buffer_cannot_hold_but_no_count(void)
{
	const int set = SET("branches");
	struct histogram histogram = { 0 };
	sigset_t signals;
	long long kept;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN + 2);
	OK(profile(set, "branches", &histogram, PERIOD, 0));
	OK(sigprocmask(SIG_BLOCK, &signals, NULL));
	run(set, MANY);
	CHECK_EQ(warned_of("missed"), true);
	COUNTED(values[0], MANY * PERIOD + PERIOD / 4, SLACK);
	kept = samples_in_spin(&histogram);
	CHECK_RANGE(kept, 1600, MANY - 1);
	OK(sigprocmask(SIG_UNBLOCK, &signals, NULL));
	run(set, 10);
	CHECK_EQ(samples_in_spin(&histogram), kept + 10);
}

static void ignore(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
}

static void a_handler_beside_a_profile_is_refused(void)
{
	const int set = SET("PAPI_TOT_INS", "branches");
	struct histogram histogram;

	OK(PAPI_overflow(set, PAPI_TOT_INS, PERIOD, 0, ignore));
	OK(profile(set, "branches", &histogram, PERIOD, 0));
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);
}

/* The timer notices a period late, and the next one begins there: 2.75 periods give 2 samples. */
static void forced_software_profiles_by_timer(void)
{
	const int set = SET("branches");
	struct histogram histogram = { 0 };

	OK(profile(set, "branches", &histogram, 4000 * PERIOD, PAPI_PROFIL_FORCE_SW));
	run(set, 11000);
	CHECK_EQ(samples_in_spin(&histogram), 2);
}

static void a_profiled_set_can_be_cleaned_up(void)
{
	const int set = SET("instructions", "branches");
	struct histogram histogram = { 0 };

	OK(profile(set, "instructions", &histogram, PERIOD, 0));
	OK(profile(set, "branches", &histogram, PERIOD, 0));
	run(set, 1);
	OK(PAPI_cleanup_eventset(set));
	CHECK_EQ(count_contexts(), 0);
}

static void removing_an_event_ends_its_profile(void)
{
	const int set = SET("cycles", "instructions", "branches");
	struct histogram instructions = { 0 }, branches = { 0 };
	int state;

	OK(profile(set, "instructions", &instructions, PERIOD, 0));
	OK(profile(set, "branches", &branches, PERIOD, 0));
	OK(PAPI_remove_named_event(set, "instructions"));
	run(set, 10);
	CHECK_EQ(samples_in_spin(&instructions), 0);
	CHECK_EQ(samples_in_spin(&branches), 10);
	OK(PAPI_remove_named_event(set, "branches"));
	OK(PAPI_state(set, &state));
	CHECK_EQ(state, PAPI_STOPPED);
}

static void removing_an_event_ends_its_software_profile(void)
{
	const int set = SET("PAPI_TOT_INS", "branches");
	struct histogram histogram = { 0 };
	int state;

	OK(profile(set, "branches", &histogram, PERIOD, PAPI_PROFIL_FORCE_SW));
	OK(PAPI_remove_named_event(set, "branches"));
	OK(PAPI_state(set, &state));
	CHECK_EQ(state, PAPI_STOPPED);
	OK(PAPI_overflow(set, PAPI_TOT_INS, PERIOD, 0, ignore));
	run(set, 1);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(stop_drains_a_partial_buffer_once),
		FAST_KERNEL_TEST(full_buffers_lose_nothing),
		TEST(two_events_have_their_own_histograms),
		TEST(a_blocked_signal_costs_what_the_buffer_cannot_hold_but_no_count),
		TEST(a_handler_beside_a_profile_is_refused),
		TEST(forced_software_profiles_by_timer),
		TEST(a_profiled_set_can_be_cleaned_up),
		TEST(removing_an_event_ends_its_profile),
		TEST(removing_an_event_ends_its_software_profile),
	};

	return run_tests(tests, COUNT(tests));
}
