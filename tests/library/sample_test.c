// SPDX-License-Identifier: MIT
/* Sampling sessions, which rest on notification that re-arms itself. */
#include "tally.h"

#include <semaphore.h>

#define ROUNDS 1000000
#define PERIOD 20000

static void every_period_gives_one_sample(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "branches,instructions@20k");
	errno = 0;
	count_spin(tally.session, ROUNDS);
	CHECK_EQ(errno, 0);
	CHECK_RANGE(exact_count(tally.session, 1), 2 * ROUNDS, 2 * ROUNDS + 2 * OVERHEAD);
	CHECK_EQ(tally.samples[1], exact_count(tally.session, 1) / PERIOD);
	CHECK_EQ(tally.in_spin, tally.samples[1]);
	CHECK_EQ(tally.period, PERIOD);
	CHECK_EQ(tally.samples[0], 0);
	CHECK_EQ(missed(&tally), 0);
}

static void *sample_two_events(void *unused)
{
	struct tally tally = { 0 };

	open_tally(&tally, "cycles@3e4,branches@0x4000");
	for (int i = 0; i < 4; i++)
		count_spin(tally.session, ROUNDS / 8);
	CHECK_EQ(tally.samples[0], exact_count(tally.session, 0) / 30000);
	CHECK_EQ(tally.samples[1], exact_count(tally.session, 1) / 0x4000);
	CHECK_EQ(missed(&tally), 0);
	pfg_close(tally.session);
	return unused;
}

static void threads_get_their_own_samples(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = spawn(sample_two_events, NULL);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
}

static void a_slow_handler_does_not_starve_the_program(void)
{
	struct tally tally = { .delay = 3 * PERIOD };

	open_tally(&tally, "branches@20000");
	count_spin(tally.session, ROUNDS / 4);
	CHECK_EQ(missed(&tally), 0);
	CHECK_EQ(tally.samples[0], ROUNDS / 4 / PERIOD);
	CHECK_RANGE(exact_count(tally.session, 0), ROUNDS / 4, ROUNDS / 4 + OVERHEAD);
}

/* The signal's own entry and return are longer than this period. */
static void the_shortest_period_does_not_either(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "branches@1");
	count_spin(tally.session, 20);
	CHECK(tally.samples[0] > 0);
	CHECK_EQ(tally.samples[0] + missed(&tally), exact_count(tally.session, 0));
}

/* The pause for a callback ends a throttle, so the signal is blocked. */
static void a_throttled_count_says_so(void)
{
	struct tally tally = { 0 };
	struct pfg_value value;

	open_tally(&tally, "branches@20");
	mask_signals(SIG_BLOCK);
	count_spin(tally.session, ROUNDS / 10);
	OK(pfg_read(tally.session, &value, 1, &error));
	CHECK_EQ(value.state, PFG_THROTTLED);
}

static void samples_missed_while_blocked_are_counted(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "branches@20000");
	mask_signals(SIG_BLOCK);
	count_spin(tally.session, ROUNDS);
	CHECK_EQ(missed(&tally), ROUNDS / PERIOD);
	mask_signals(SIG_UNBLOCK);
	CHECK_EQ(tally.samples[0], PFM_VIEW_MSGS);
	CHECK_EQ(missed(&tally), ROUNDS / PERIOD - PFM_VIEW_MSGS);
}

static void read_and_stop(const struct pfg_sample *sample, void *arg)
{
	struct tally *const tally = arg;

	tally->last_count = exact_count(tally->session, sample->event);
	if (++tally->samples[0] == 3)
		OK(pfg_stop(tally->session, &error));
}

static void a_handler_may_read_and_stop(void)
{
	struct tally tally = { 0 };

	tally.session = open_session("branches@20000", OPTIONS(.on_sample = read_and_stop,
							       .arg = &tally, .signal = SIGUSR1));
	count_spin(tally.session, ROUNDS);
	CHECK_EQ(tally.samples[0], 3);
	CHECK_RANGE(tally.last_count, 3 * PERIOD, 3 * PERIOD + 100);
	CHECK_EQ(exact_count(tally.session, 0), tally.last_count);
}

static void a_child_samples_on_its_own(void)
{
	struct tally tally = { 0 };
	pid_t child;

	open_tally(&tally, "branches@20000");
	OK(pfg_start(tally.session, &error));
	child = fork();
	if (!child) {
		spin(ROUNDS);
		raise(SIGRTMIN + 6);
		CHECK_EQ(tally.samples[0], 0);
		pfg_close(tally.session);
		every_period_gives_one_sample();
		_exit(0);
	}
	CHECK_EQ(wait_for(child), 0);
	count_spin(tally.session, ROUNDS);
	CHECK_EQ(tally.samples[0], ROUNDS / PERIOD);
}

static void exec_survives_an_open_session(void)
{
	struct tally tally = { 0 };

	/* With no throttle, the period must exceed what an overflow costs the debug kernel. */
	open_tally(&tally, "instructions:u:k@200k");
	OK(pfg_start(tally.session, &error));
	execlp("true", "true", NULL);
	FAIL("exec: %s", strerror(errno));
}

static sem_t opened;
static atomic_bool closed;

static void *sample_until_closed(void *arg)
{
	struct tally *const tally = arg;
	uint64_t at_close;

	open_tally(tally, "branches@20000");
	OK(pfg_start(tally->session, &error));
	sem_post(&opened);
	while (!closed)
		spin(1000);
	at_close = tally->samples[0];
	spin(5 * PERIOD);
	CHECK_EQ(tally->samples[0], at_close);
	return NULL;
}

static void another_thread_may_close(void)
{
	sem_init(&opened, 0, 0);
	for (int round = 0; round < 5; round++) {
		struct tally tally = { .delay = PERIOD / 2 };
		pthread_t thread;

		closed = false;
		thread = spawn(sample_until_closed, &tally);
		sem_wait(&opened);
		while (tally.samples[0] < 3)
			usleep(100);
		pfg_close(tally.session);
		closed = true;
		pthread_join(thread, NULL);
	}
}

static void other_handler(int signo)
{
	(void)signo;
}

static void what_cannot_be_sampled_is_refused(void)
{
	signal(SIGUSR1, other_handler);
	CHECK_REFUSED("cycles@1M", OPTIONS(.on_sample = take_sample, .signal = SIGUSR1), EBUSY,
		      "has a handler already");
	CHECK_REFUSED("cycles@1M", OPTIONS(.on_sample = take_sample, .signal = SIGKILL), EINVAL,
		      "cannot be caught");
	CHECK_REFUSED(strcat(branch_events(TOO_MANY_BRANCHES - 1), ",branches@1M"),
		      OPTIONS(.on_sample = take_sample, .flags = PFG_MULTIPLEX), ENOSPC,
		      "cannot take turns");
	every_period_gives_one_sample();
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--throttled")) {
		RUN(a_throttled_count_says_so);
		return finish_tests();
	}
	RUN(every_period_gives_one_sample);
	RUN(threads_get_their_own_samples);
	RUN(a_slow_handler_does_not_starve_the_program);
	RUN(the_shortest_period_does_not_either);
	RUN(samples_missed_while_blocked_are_counted);
	RUN(a_handler_may_read_and_stop);
	RUN(a_child_samples_on_its_own);
	RUN(exec_survives_an_open_session);
	RUN(another_thread_may_close);
	RUN(what_cannot_be_sampled_is_refused);
	return finish_tests();
}
