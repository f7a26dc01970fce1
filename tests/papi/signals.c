// SPDX-License-Identifier: MIT
/* Programs that block, ignore or take the overflow signal, and handlers that misbehave. */
#include <semaphore.h>
#include <setjmp.h>
#include <unistd.h>

#include "sampling.h"

/* In branches, one to a round.  A stretch lasts 8 ms. */
#define PERIOD 10000LL
#define STRETCH (50 * PERIOD)
#define STRETCHES 20
#define KEPT_CALLS 32
#define TAIL (PERIOD / 4)

/* SIGNAL_SLACK is in instructions, and few of those are branches. */
#define BRANCH_SLACK(signals) (SLACK + (signals)*SIGNAL_SLACK / 5)

static long long value;

/* The reads come while the signals are blocked. */
static void run_blocked_stretches(int set, int stretches, long rounds)
{
	OK(PAPI_start(set));
	for (int i = 1; i <= stretches; i++) {
		block_signals();
		spin(rounds);
		OK(PAPI_read(set, &value));
		unblock_signals();
		COUNTED(value, i * rounds, BRANCH_SLACK(2 * i));
	}
	spin(TAIL);
	OK(PAPI_stop(set, &value));
	COUNTED(value, stretches * rounds + TAIL, BRANCH_SLACK(2 * stretches));
}

static void a_profile_is_whole_across_blocked_stretches(void)
{
	struct histogram histogram = { 0 };

	run_blocked_stretches(profiled_set("PAPI_BR_INS", PERIOD, &histogram), STRETCHES, STRETCH);
	CHECK_EQ(samples_in_spin(&histogram), STRETCHES * STRETCH / PERIOD);
	NO_WARNING();
}

static void overflows_wait_for_the_end_of_a_blocked_stretch(void)
{
	run_blocked_stretches(overflowing_set("PAPI_BR_INS", PERIOD, count_call), STRETCHES,
			      KEPT_CALLS * PERIOD);
	CHECK_EQ(calls, STRETCHES * KEPT_CALLS);
	NO_WARNING();
}

static void those_of_a_longer_one_are_told_as_missed(void)
{
	run_blocked_stretches(overflowing_set("PAPI_BR_INS", PERIOD, count_call), 1, STRETCH);
	CHECK_EQ(calls, KEPT_CALLS);
	CHECK_EQ(warned_of("missed"), true);
}

/* Real-time signals queue, and all of a user's processes share one limit. */
static void regions_do_not_pile_up_blocked_signals(void)
{
	const int set = overflowing_set("PAPI_BR_INS", PERIOD, count_call);
	sigset_t all;
	int pending = 0;

	block_signals();
	for (int i = 0; i < 20; i++)
		measure(set, PERIOD, &value);
	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		pending++;
	CHECK_EQ(pending, 1);
}

/* As in the workers of a program that leaves signals to one thread. */
static void a_profile_needs_no_signal_for_a_thousand_samples(void)
{
	struct histogram histogram = { 0 };
	const int set = profiled_set("PAPI_BR_INS", PERIOD, &histogram);

	block_signals();
	measure(set, 1000 * PERIOD + TAIL, &value);
	COUNTED(value, 1000 * PERIOD + TAIL, SLACK);
	CHECK_EQ(samples_in_spin(&histogram), 1000);
	NO_WARNING();
}

static void run_without_the_signal(void (*disposition)(int))
{
	const int set = overflowing_set("PAPI_BR_INS", PERIOD, count_call);

	OK(PAPI_start(set));
	spin(5 * PERIOD + TAIL);
	signal(OVERFLOW_SIGNAL, disposition);
	spin(200 * PERIOD);
	OK(PAPI_read(set, &value));
	COUNTED(value, 205 * PERIOD + TAIL, BRANCH_SLACK(205));
	OK(PAPI_stop(set, &value));
	CHECK_EQ(calls, 5);
	CHECK_EQ(warned_of("missed"), true);
	CHECK_EQ(signal(OVERFLOW_SIGNAL, SIG_IGN) == disposition, true);
}

static void an_ignored_signal_costs_calls_but_no_counts(void)
{
	run_without_the_signal(SIG_IGN);
}

static void foreign_handler(int signal)
{
	(void)signal;
}

static void so_does_one_that_another_handler_takes(void)
{
	run_without_the_signal(foreign_handler);
}

static void a_single_missed_call_is_told(void)
{
	const int set = overflowing_set("PAPI_BR_INS", PERIOD, count_call);

	OK(PAPI_start(set));
	signal(OVERFLOW_SIGNAL, SIG_IGN);
	spin(PERIOD + TAIL);
	OK(PAPI_stop(set, &value));
	COUNTED(value, PERIOD + TAIL, SLACK);
	CHECK_EQ(calls, 0);
	CHECK_EQ(warned_of("ignored"), true);
}

static void a_profile_outlives_an_ignored_signal(void)
{
	struct histogram histogram = { 0 };
	const int set = profiled_set("PAPI_BR_INS", PERIOD, &histogram);

	OK(PAPI_start(set));
	signal(OVERFLOW_SIGNAL, SIG_IGN);
	spin(1000 * PERIOD + TAIL);
	OK(PAPI_stop(set, &value));
	COUNTED(value, 1000 * PERIOD + TAIL, SLACK);
	CHECK_EQ(samples_in_spin(&histogram), 1000);
}

static void be_slow(int set, void *address, long long vector, void *context)
{
	static volatile int depth;

	CHECK_EQ(++depth, 1);
	count_call(set, address, vector, context);
	spin(5 * PERIOD);
	depth--;
}

static void a_slow_handler_is_not_reentered_under_sa_nodefer(void)
{
	const int set = overflowing_set("PAPI_BR_INS", PERIOD, be_slow);
	struct sigaction action;

	OK(PAPI_start(set));
	OK(sigaction(OVERFLOW_SIGNAL, NULL, &action));
	action.sa_flags |= SA_NODEFER;
	OK(sigaction(OVERFLOW_SIGNAL, &action, NULL));
	spin(20 * PERIOD + TAIL);
	OK(PAPI_stop(set, &value));
	CHECK_EQ(calls, 20);
	COUNTED(value, 20 * PERIOD + TAIL, BRANCH_SLACK(20));
}

/* Each is shorter than the way into a handler and out again. */
static void tiny_thresholds_let_the_program_finish(void)
{
	static const int periods[] = { 1, 2, 7, 30, 100 };
	const long rounds = 500;
	struct histogram histogram = { 0 };

	for (int i = 0; i < COUNT(periods); i++) {
		const int set = overflowing_set("PAPI_TOT_INS", periods[i], count_call);
		long long calls_counted;

		calls = 0;
		OK(PAPI_start(set));
		spin(rounds);
		/* PAPI_stop() reads first, and what it does afterwards brings more calls. */
		calls_counted = calls;
		OK(PAPI_stop(set, &value));
		CHECK_RANGE(calls_counted, 1, value / periods[i]);
		CHECK_EQ(calls >= 2 * rounds / periods[i] || warned_of(""), true);
		measure(profiled_set("PAPI_TOT_INS", periods[i], &histogram), rounds, &value);
	}
	CHECK_RANGE(samples_in_spin(&histogram), 1, COUNT(periods) * 2 * rounds);
}

static sigjmp_buf escape;

static void jump_out(int set, void *address, long long vector, void *context)
{
	count_call(set, address, vector, context);
	if (calls <= 3)
		siglongjmp(escape, 1);
}

/* Each jump comes at the end of a period, and begins the loop again. */
static void sampling_goes_on_after_siglongjmp(void)
{
	const int set = overflowing_set("PAPI_BR_INS", PERIOD, jump_out);

	OK(PAPI_start(set));
	sigsetjmp(escape, true);
	spin(10 * PERIOD + TAIL);
	OK(PAPI_stop(set, &value));
	CHECK_EQ(calls, 13);
	CHECK_RANGE(value, 13 * PERIOD + TAIL - SLACK, 13 * PERIOD + TAIL + SLACK);
	NO_WARNING();
	OK(PAPI_cleanup_eventset(set));
	PAPI_shutdown();
}

static void exit_thread(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
	pthread_exit(&value);
}

static void *sample_until_exit(void *unused)
{
	OK(PAPI_register_thread());
	measure(overflowing_set("PAPI_BR_INS", PERIOD, exit_thread), 2 * PERIOD, &value);
	return unused;
}

static void a_handler_may_end_its_thread(void)
{
	void *result;

	OK(PAPI_thread_init(pthread_self));
	OK(pthread_join(spawn(sample_until_exit, NULL), &result));
	CHECK_EQ(result == &value, true);
	measure(overflowing_set("PAPI_BR_INS", PERIOD, count_call), 10 * PERIOD + TAIL, &value);
	CHECK_EQ(calls, 10);
	COUNTED(value, 10 * PERIOD + TAIL, SLACK);
	PAPI_shutdown();
	CHECK_EQ(count_contexts(), 0);
}

static sem_t in_handler;
static volatile int handlers_done;

static void ask_papi_slowly(int set, void *address, long long vector, void *context)
{
	int index, count = 1;

	(void)address, (void)context;
	sem_post(&in_handler);
	usleep(100000);
	OK(PAPI_get_overflow_event_index(set, vector, &index, &count));
	handlers_done++;
}

static void *sample_for_ever(void *unused)
{
	OK(PAPI_register_thread());
	OK(PAPI_start(overflowing_set("PAPI_BR_INS", PERIOD, ask_papi_slowly)));
	for (;;)
		spin(PERIOD);
	return unused;
}

/* As at the exit of a program whose pool of threads is never joined. */
static void shutdown_waits_for_another_threads_handler(void)
{
	OK(PAPI_thread_init(pthread_self));
	OK(sem_init(&in_handler, 0, 0));
	spawn(sample_for_ever, NULL);
	OK(sem_wait(&in_handler));
	PAPI_shutdown();
	CHECK_EQ(handlers_done, 1);
	usleep(5000);
	CHECK_EQ(sem_trywait(&in_handler), -1);
	CHECK_EQ(count_contexts(), 0);
}

static volatile int programs_signals;

static void count_programs_signal(int signo)
{
	(void)signo;
	programs_signals++;
}

static void shutdown_leaves_the_programs_handler_no_signal_of_ours(void)
{
	signal(OVERFLOW_SIGNAL, count_programs_signal);
	block_signals();
	measure(overflowing_set("PAPI_BR_INS", PERIOD, count_call), 2 * PERIOD, &value);
	PAPI_shutdown();
	unblock_signals();
	CHECK_EQ(programs_signals, 0);
	OK(raise(OVERFLOW_SIGNAL));
	CHECK_EQ(programs_signals, 1);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_profile_is_whole_across_blocked_stretches),
		TEST(overflows_wait_for_the_end_of_a_blocked_stretch),
		TEST(those_of_a_longer_one_are_told_as_missed),
		TEST(regions_do_not_pile_up_blocked_signals),
		TEST(a_profile_needs_no_signal_for_a_thousand_samples),
		TEST(an_ignored_signal_costs_calls_but_no_counts),
		TEST(so_does_one_that_another_handler_takes),
		TEST(a_single_missed_call_is_told),
		TEST(a_profile_outlives_an_ignored_signal),
		TEST(a_slow_handler_is_not_reentered_under_sa_nodefer),
		TEST(sampling_goes_on_after_siglongjmp),
		TEST(a_handler_may_end_its_thread),
		TEST(shutdown_waits_for_another_threads_handler),
		TEST(shutdown_leaves_the_programs_handler_no_signal_of_ours),
		TEST(tiny_thresholds_let_the_program_finish),
	};

	return run_tests(tests, COUNT(tests));
}
