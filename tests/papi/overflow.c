// SPDX-License-Identifier: MIT
/* PAPI_overflow(), by hardware and by timer. */
#include <linux/perfmon.h>
#include <signal.h>
#include <string.h>

#include "sampling.h"

#define PERIOD 100000LL
#define FIRST_CALL 1000

static long long values[128];
static volatile long long samples[128], strays;

static void count_sample(int set, void *address, long long vector, void *context)
{
	int indices[8], count = COUNT(indices);

	(void)context;
	OK(PAPI_get_overflow_event_index(set, vector, indices, &count));
	CHECK_EQ(count, 1);
	samples[indices[0]]++;
	strays += (char *)address < spin_begin || (char *)address >= spin_end;
}

static int arm(int set, const char *name, int period)
{
	return arm_with(set, name, period, 0, count_sample);
}

/* Spins for so many periods of branches, and a quarter. */
static void run(int set, int periods)
{
	memset((void *)samples, 0, sizeof(samples));
	OK(PAPI_start(set));
	spin(periods * PERIOD + PERIOD / 4);
	OK(PAPI_stop(set, values));
}

static void each_event_gets_its_samples_and_a_true_total(void)
{
	const int set = SET("cycles", "branches", "instructions");

	OK(arm(set, "instructions", PERIOD));
	OK(arm(set, "branches", PERIOD));
	for (int again = 0; again < 2; again++) {
		run(set, 20);
		CHECK_EQ(samples[0], 0);
		CHECK_EQ(samples[1], 20);
		/* Each run leaves half a period. */
		CHECK_EQ(samples[2], 40 + again);
		CHECK_EQ(strays, 0);
		COUNTED(values[1], 20 * PERIOD + PERIOD / 4, SLACK / 2);
		COUNTED(values[2], 40 * PERIOD + PERIOD / 2, SLACK);
	}
	CHECK_EQ(stderr_has("Warning"), false);
}

static void events_that_wrap_together_get_a_call_each(void)
{
	const int set = SET("instructions", "instructions:u");

	OK(arm(set, "instructions", PERIOD));
	OK(arm(set, "instructions:u", PERIOD));
	run(set, 10);
	CHECK_EQ(samples[0], 20);
	CHECK_EQ(samples[1], 20);
}

static void the_handlers_one_system_call_ends_the_pause(void)
{
	const int set = SET("branches");

	OK(arm(set, "branches", PERIOD));
	OK(PAPI_start(set));
	forbid_system_calls_but(FIRST_CALL + PFM_CALL_RESTART);
	spin(10 * PERIOD + PERIOD / 2);
	CHECK_EQ(samples[0], 10);
}

static void thresholds_change_between_runs(void)
{
	const int set = SET("cycles", "instructions", "branches"), other = SET("cycles");

	run(set, 1);
	OK(arm(set, "instructions", PERIOD));
	OK(arm(set, "branches", 2 * PERIOD));
	run(set, 4);
	CHECK_EQ(samples[1] * 100 + samples[2], 802);
	run(other, 4);
	CHECK_EQ(samples[0] + samples[1] + samples[2], 0);
	OK(arm(set, "instructions", 0));
	OK(arm(set, "branches", PERIOD));
	run(set, 4);
	CHECK_EQ(samples[1] * 100 + samples[2], 4);
	OK(PAPI_remove_named_event(set, "cycles"));
	run(set, 4);
	CHECK_EQ(samples[0] * 100 + samples[1], 4);
	OK(arm(set, "branches", 0));
	run(set, 4);
	CHECK_EQ(samples[0] + samples[1], 0);
	CHECK_RANGE(values[1] - 4 * PERIOD, PERIOD / 4, PERIOD / 4 + SLACK);
}

static void reset_leaves_the_period_alone(void)
{
	const int set = SET("branches");

	OK(arm(set, "branches", PERIOD));
	OK(PAPI_start(set));
	for (int i = 0; i < 21; i++) {
		OK(PAPI_reset(set));
		spin(PERIOD / 2);
	}
	OK(PAPI_stop(set, values));
	CHECK_EQ(samples[0], 10);
	CHECK_RANGE(values[0], PERIOD / 2, PERIOD / 2 + SLACK);
}

static void stop_and_clean_up(int set, void *address, long long vector, void *context)
{
	count_sample(set, address, vector, context);
	OK(PAPI_stop(set, values));
	OK(PAPI_cleanup_eventset(set));
}

static void the_handler_may_end_its_event_set(void)
{
	const int set = SET("branches");

	OK(arm_with(set, "branches", PERIOD, 0, stop_and_clean_up));
	OK(PAPI_start(set));
	spin(3 * PERIOD);
	CHECK_EQ(samples[0], 1);
	CHECK_RANGE(values[0], PERIOD, PERIOD + SLACK);
}

/* The program discards the signal after its stop, as hpcrun does. */
static void calls_that_a_stop_leaves_are_told_and_come_after_the_next_start(void)
{
	const int set = SET("branches");
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN + 2);
	OK(arm(set, "branches", PERIOD));
	OK(sigprocmask(SIG_BLOCK, &signals, NULL));
	run(set, 5);
	CHECK_RANGE(values[0] - 5 * PERIOD, PERIOD / 4, PERIOD / 4 + SLACK);
	CHECK_EQ(warned_of("before its handler had been called"), true);
	CHECK_EQ(samples[0], 0);
	CHECK_EQ(sigtimedwait(&signals, NULL, &(struct timespec){ 0 }), SIGRTMIN + 2);
	OK(sigprocmask(SIG_UNBLOCK, &signals, NULL));
	run(set, 5);
	CHECK_EQ(samples[0], 10);
}

static void position_63_overflows_and_64_is_refused(void)
{
	const int set = SET(NULL);

	OK(PAPI_multiplex_init());
	OK(PAPI_set_opt(PAPI_MULTIPLEX,
			&(PAPI_option_t){ .multiplex = { .eventset = set, .ns = 200000 } }));
	add_idle_events(set, 63);
	OK(PAPI_add_named_event(set, "branches"));
	OK(PAPI_add_named_event(set, "instructions"));
	OK(arm(set, "branches", PERIOD / 10));
	CHECK_EQ(arm(set, "instructions", PERIOD), PAPI_ECNFLCT);
	CHECK_EQ(stderr_has("64 bits"), true);
	run(set, 100);
	CHECK_RANGE(samples[63], 1, 1000);
	CHECK_EQ(samples[0] + samples[64], 0);

	OK(arm(set, "branches", 0));
	OK(arm_with(set, "instructions", PERIOD, PAPI_OVERFLOW_FORCE_SW, count_sample));
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);
}

static void an_inherited_set_cannot_overflow(void)
{
	const int set = SET("branches");

	inherit(set);
	OK(arm(set, "branches", PERIOD));
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);
}

/* The timer notices a period a little late, and the next begins there.  A run has 2.75. */
static void software_overflow_works_in_every_run(void)
{
	const int set = SET("instructions", "branches");

	OK(arm_with(set, "branches", 400 * PERIOD, PAPI_OVERFLOW_FORCE_SW, count_sample));
	for (int again = 0; again < 2; again++) {
		run(set, 1100);
		CHECK_EQ(samples[0], 0);
		CHECK_EQ(samples[1], 2 + again);
		CHECK_EQ(strays, 0);
	}
}

int main(void)
{
	static const struct test tests[] = {
		TEST(each_event_gets_its_samples_and_a_true_total),
		TEST(events_that_wrap_together_get_a_call_each),
		TEST(the_handlers_one_system_call_ends_the_pause),
		TEST(thresholds_change_between_runs),
		TEST(reset_leaves_the_period_alone),
		TEST(the_handler_may_end_its_event_set),
		TEST(calls_that_a_stop_leaves_are_told_and_come_after_the_next_start),
		TEST(position_63_overflows_and_64_is_refused),
		TEST(an_inherited_set_cannot_overflow),
		TEST(software_overflow_works_in_every_run),
	};

	return run_tests(tests, COUNT(tests));
}
