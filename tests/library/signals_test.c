// SPDX-License-Identifier: MIT
/* Programs that block, ignore or take the signal, and callbacks that do not return. */
#include "tally.h"

#include <setjmp.h>

#define EVENT "branches@10000"
#define PERIOD 10000
#define TAIL (PERIOD / 4)

/* Of the guest's time; then SIGALRM ends a test that hangs. */
#define PATIENCE_SECONDS 2

static struct tally tally;

static void check_count(uint64_t rounds)
{
	CHECK_RANGE(exact_count(tally.session, 0), rounds,
		    rounds + OVERHEAD + tally.samples[0] * SIGNAL_OVERHEAD / 5);
}

static void check_a_new_session_samples(void)
{
	tally = (struct tally){ 0 };
	open_tally(&tally, EVENT);
	count_spin(tally.session, 10 * PERIOD + TAIL);
	CHECK_EQ(tally.samples[0], 10);
	check_count(10 * PERIOD + TAIL);
	pfg_close(tally.session);
}

static void blocked_stretches_cost_no_count(void)
{
	open_tally(&tally, EVENT);
	OK(pfg_start(tally.session, &error));
	for (int i = 1; i <= 5; i++) {
		mask_signals(SIG_BLOCK);
		spin(50 * PERIOD);
		CHECK_RANGE(exact_count(tally.session, 0), i * 50 * PERIOD,
			    i * (50 * PERIOD + OVERHEAD / 2));
		mask_signals(SIG_UNBLOCK);
	}
	OK(pfg_stop(tally.session, &error));
	CHECK_RANGE(exact_count(tally.session, 0), 250 * PERIOD, 250 * PERIOD + 3 * OVERHEAD);
	CHECK_EQ(tally.samples[0], 5 * PFM_VIEW_MSGS);
	CHECK_EQ(tally.samples[0] + missed(&tally), 250);
}

/* Real-time signals queue, and all of a user's processes share one limit. */
static void stops_do_not_pile_up_blocked_signals(void)
{
	sigset_t all;
	int pending = 0;

	open_tally(&tally, EVENT);
	mask_signals(SIG_BLOCK);
	for (int i = 0; i < 20; i++)
		count_spin(tally.session, PERIOD);
	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		pending++;
	CHECK_EQ(pending, 1);
}

static void run_without_the_signal(void (*disposition)(int), int periods)
{
	open_tally(&tally, EVENT);
	OK(pfg_start(tally.session, &error));
	spin(5 * PERIOD + TAIL);
	signal(SAMPLE_SIGNAL, disposition);
	spin(periods * PERIOD);
	OK(pfg_stop(tally.session, &error));
	CHECK_RANGE(exact_count(tally.session, 0), (5 + periods) * PERIOD + TAIL,
		    (5 + periods) * PERIOD + TAIL + OVERHEAD);
	CHECK_EQ(tally.samples[0], 5);
	CHECK_EQ(missed(&tally), periods);
}

static void an_ignored_signal_costs_samples_but_no_count(void)
{
	run_without_the_signal(SIG_IGN, 200);
}

static void a_single_missed_sample_is_counted(void)
{
	run_without_the_signal(SIG_IGN, 1);
}

static void foreign_handler(int signo)
{
	(void)signo;
}

static void so_are_those_that_another_handler_takes(void)
{
	run_without_the_signal(foreign_handler, 200);
}

static void be_slow(struct tally *unused)
{
	static volatile int depth;

	(void)unused;
	CHECK_EQ(++depth, 1);
	spin(5 * PERIOD);
	depth--;
}

static void a_slow_callback_is_not_reentered_under_sa_nodefer(void)
{
	struct sigaction action;

	tally.then = be_slow;
	open_tally(&tally, EVENT);
	CHECK(!sigaction(SAMPLE_SIGNAL, NULL, &action));
	action.sa_flags |= SA_NODEFER;
	CHECK(!sigaction(SAMPLE_SIGNAL, &action, NULL));
	count_spin(tally.session, 20 * PERIOD + TAIL);
	CHECK_EQ(tally.samples[0], 20);
	check_count(20 * PERIOD + TAIL);
}

static sigjmp_buf escape;

static void jump_out_three_times(struct tally *unused)
{
	(void)unused;
	if (tally.samples[0] <= 3)
		siglongjmp(escape, 1);
}

/* Returns by the first jump, with the session running. */
static void sample_until_a_jump(bool restores_mask)
{
	alarm(PATIENCE_SECONDS);
	tally.then = jump_out_three_times;
	open_tally(&tally, EVENT);
	if (!sigsetjmp(escape, restores_mask))
		count_spin(tally.session, 2 * PERIOD);
	CHECK_EQ(tally.samples[0], 1);
}

static void close_returns_after_siglongjmp(void)
{
	sample_until_a_jump(true);
	pfg_close(tally.session);
	check_a_new_session_samples();
}

/* As after longjmp() */
static void or_after_a_jump_that_leaves_the_signal_blocked(void)
{
	sample_until_a_jump(false);
	pfg_close(tally.session);
	mask_signals(SIG_UNBLOCK);
	check_a_new_session_samples();
}

static void *close_session(void *unused)
{
	pfg_close(tally.session);
	return unused;
}

static void another_thread_may_close_after_siglongjmp(void)
{
	sample_until_a_jump(true);
	CHECK(!pthread_join(spawn(close_session, NULL), NULL));
	check_a_new_session_samples();
}

/* Each jump comes at the end of a period, and begins the loop again. */
static void sampling_goes_on_after_siglongjmp(void)
{
	tally.then = jump_out_three_times;
	open_tally(&tally, EVENT);
	OK(pfg_start(tally.session, &error));
	sigsetjmp(escape, true);
	spin(10 * PERIOD + TAIL);
	OK(pfg_stop(tally.session, &error));
	CHECK_EQ(tally.samples[0], 13);
	CHECK_EQ(missed(&tally), 0);
	check_count(13 * PERIOD + TAIL);
}

static void exit_thread(struct tally *unused)
{
	pthread_exit(unused);
}

static void *sample_until_exit(void *unused)
{
	tally.then = exit_thread;
	open_tally(&tally, EVENT);
	count_spin(tally.session, 2 * PERIOD);
	return unused;
}

static void a_callback_may_end_its_thread(void)
{
	void *result;

	alarm(PATIENCE_SECONDS);
	CHECK(!pthread_join(spawn(sample_until_exit, NULL), &result));
	CHECK(result == &tally);
	/* The rest is the C library's work to end the thread. */
	CHECK_RANGE(exact_count(tally.session, 0), PERIOD, 2 * PERIOD - 1);
	pfg_close(tally.session);
	check_a_new_session_samples();
}

int main(void)
{
	RUN(blocked_stretches_cost_no_count);
	RUN(stops_do_not_pile_up_blocked_signals);
	RUN(an_ignored_signal_costs_samples_but_no_count);
	RUN(a_single_missed_sample_is_counted);
	RUN(so_are_those_that_another_handler_takes);
	RUN(a_slow_callback_is_not_reentered_under_sa_nodefer);
	RUN(close_returns_after_siglongjmp);
	RUN(or_after_a_jump_that_leaves_the_signal_blocked);
	RUN(another_thread_may_close_after_siglongjmp);
	RUN(sampling_goes_on_after_siglongjmp);
	RUN(a_callback_may_end_its_thread);
	return finish_tests();
}
