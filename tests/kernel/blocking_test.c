// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_NOTIFY_BLOCK: the target sleeps from a notification until the restart. */
#include <pthread.h>
#include <sys/time.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define PERIOD 10000ULL
/* Ten periods and a half. */
#define ROUNDS 26250

FIXTURE(blocked)
{
	struct worker *worker;
	int fd;
};

FIXTURE_SETUP(blocked)
{
	self->worker = worker_create(ANY_CPU);
	self->fd = notifying_context(PFM_FL_NOTIFY_BLOCK, PERIOD);
	count_on(self->fd, 0, 1, INSTRUCTIONS, USER);
	forbid_preemption(self->worker->pid);
	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, ROUNDS);
	ASSERT_EQ(PFM_MSG_OVFL, await_message(self->fd).msg_type);
	worker_await_sleep(self->worker);
}

FIXTURE_TEARDOWN(blocked)
{
}

TEST_F(blocked, target_runs_nothing_between_overflow_and_restart)
{
	for (int i = 1; i < 10; i++) {
		worker_await_sleep(self->worker);
		EXPECT_COUNT(JOB_PROGRESS(i * PERIOD), worker_progress(self->worker));
		ASSERT_EQ(0, pfm_restart(self->fd));
		await_message(self->fd);
	}
}

TEST_F(blocked, prompt_restarts_are_not_lost)
{
	allow_preemption(self->worker->pid);
	for (int i = 1; i < 10; i++) {
		ASSERT_EQ(0, pfm_restart(self->fd));
		await_message(self->fd);
	}
	ASSERT_EQ(0, pfm_restart(self->fd));
	worker_wait(self->worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(ROUNDS), read_pmd(self->fd, 0, 1));
	EXPECT_EQ(0, status_of(self->fd).broken_blocks);
}

TEST_F(blocked, stop_does_not_release_but_a_restart_then_does)
{
	MUST(pfm_stop(self->fd));
	worker_await_sleep(self->worker);
	EXPECT_COUNT(JOB_PROGRESS(PERIOD), worker_progress(self->worker));
	ASSERT_EQ(0, pfm_restart(self->fd));
	worker_wait(self->worker);
	EXPECT_COUNT(PERIOD, read_pmd(self->fd, 0, 1));
}

TEST_F(blocked, unload_releases)
{
	MUST(pfm_unload_context(self->fd));
	worker_wait(self->worker);
	EXPECT_EQ(ROUNDS, worker_progress(self->worker));
}

TEST_F(blocked, last_close_releases)
{
	close(self->fd);
	worker_wait(self->worker);
	EXPECT_EQ(ROUNDS, worker_progress(self->worker));
}

TEST_F(blocked, target_can_be_killed)
{
	kill(self->worker->pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, wait_for(self->worker->pid));
	EXPECT_EQ(PFM_MSG_END, await_message(self->fd).msg_type);
	EXPECT_COUNT(PERIOD, read_pmd(self->fd, 0, 1));
	EXPECT_EQ(0, status_of(self->fd).broken_blocks);
}

static void stop_and_continue(struct worker *worker)
{
	kill(worker->pid, SIGSTOP);
	worker_wait(worker);
	kill(worker->pid, SIGCONT);
}

TEST_F(blocked, signal_breaks_the_block_and_that_is_counted)
{
	stop_and_continue(self->worker);
	worker_wait(self->worker);
	EXPECT_EQ(ROUNDS, worker_progress(self->worker));
	EXPECT_COUNT(PERIOD, read_pmd(self->fd, 0, 1));
	EXPECT_EQ(1, status_of(self->fd).broken_blocks);
}

/* A start would find the target running, and masked. */
TEST_F(blocked, so_it_is_while_the_context_is_stopped)
{
	MUST(pfm_stop(self->fd));
	stop_and_continue(self->worker);
	worker_wait(self->worker);
	EXPECT_EQ(1, status_of(self->fd).broken_blocks);
}

/* The block begins only once the system call is over. */
TEST(overflow_in_the_kernel_is_a_broken_block)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = counting_context(PFM_FL_NOTIFY_BLOCK);

	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	MUST(arm_pmd(fd, 0, 0, 10, PFM_REGFL_OVFL_NOTIFY));
	monitor(fd, worker->pid);
	worker_release(worker, ROUNDS);
	await_message(fd);
	worker_await_sleep(worker);
	EXPECT_EQ(0, worker_progress(worker));
	EXPECT_EQ(1, status_of(fd).broken_blocks);
}

/* The samples that fill the smallest ring to three quarters. */
#define BATCH (SMALLEST_RING * 3 / 4 / sizeof(struct pfm_ring_entry) + 1)

static int blocking_ring(struct worker *worker)
{
	const int fd = ring_context(PFM_FL_NOTIFY_BLOCK, SMALLEST_RING, 0, PERIOD);

	MUST(arm_pmd(fd, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	monitor(fd, worker->pid);
	return fd;
}

TEST(signals_wait_for_the_end_of_a_rings_block)
{
	const __u32 rounds = (3 * BATCH + 7) * PERIOD / 4 + PERIOD / 8;
	struct pfm_ring_hdr *rings;
	struct worker *worker;
	int fd;

	handle_signal(SIGALRM, tallying_handler);
	worker = worker_create(1);
	fd = blocking_ring(worker);
	rings = map_rings(fd);
	worker_release(worker, rounds);
	for (int i = 0; i < 3; i++) {
		await_message(fd);
		worker_await_sleep(worker);
		kill(worker->pid, SIGALRM);
		sleep_ms(10);
		EXPECT_EQ(BATCH, ring_drain(rings, 1));
		ASSERT_EQ(0, pfm_restart(fd));
	}
	worker_wait(worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds) + 3 * TALLY_INSTRUCTIONS, read_pmd(fd, 0, 1));
	EXPECT_SAMPLES(7, ring_drain(rings, 1));
	EXPECT_EQ(0, status_of(fd).broken_blocks);
}

TEST(sigstop_cannot_wait_and_breaks_a_rings_block)
{
	struct worker *worker = worker_create(1);
	const int fd = blocking_ring(worker);

	worker_release(worker, FOREVER);
	await_message(fd);
	worker_await_sleep(worker);
	stop_and_continue(worker);
	worker_await_progress(worker);
	EXPECT_EQ(1, status_of(fd).broken_blocks);
}

static void start_interval_timer(void)
{
	const struct itimerval timer = { .it_interval.tv_usec = 20000, .it_value.tv_usec = 20000 };

	MUST(or_errno(setitimer(ITIMER_REAL, &timer, NULL)));
}

TEST(rings_block_holds_under_an_interval_timer_but_not_sigkill)
{
	struct worker *worker;
	__u32 progress;
	int fd;

	handle_signal(SIGALRM, tallying_handler);
	MUST(-pthread_atfork(NULL, NULL, start_interval_timer));
	worker = worker_create(1);
	fd = blocking_ring(worker);
	worker_release(worker, FOREVER);
	await_message(fd);
	worker_await_sleep(worker);
	progress = worker_progress(worker);
	sleep_ms(100);
	EXPECT_EQ(progress, worker_progress(worker));

	kill(worker->pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, wait_for(worker->pid));
	EXPECT_COUNT(BATCH * PERIOD, read_pmd(fd, 0, 1));
	EXPECT_EQ(0, status_of(fd).broken_blocks);
}

TEST(saturation_does_not_block)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = counting_context(PFM_FL_NOTIFY_BLOCK);

	MUST(arm_pmd(fd, 0, 0, PERIOD, 0));
	monitor(fd, worker->pid);
	worker_run(worker, ROUNDS);
	EXPECT_EQ(PFM_STATE_MASKED, status_of(fd).state);
}

TEST(small_buffer_misses_no_sample)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = default_context(PFM_FL_NOTIFY_BLOCK, PAGE, 1000);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);
	__u64 samples = 0;

	forbid_preemption(worker->pid);
	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	for (int i = 0; i < 5; i++) {
		await_message(fd);
		worker_await_sleep(worker);
		samples += hdr->hdr_count;
		EXPECT_COUNT(JOB_PROGRESS(samples * 1000), worker_progress(worker));
		ASSERT_EQ(0, pfm_restart(fd));
	}
	allow_preemption(worker->pid);
}

TEST(cpu_cannot_block)
{
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE));
}

TEST(restart_works_after_a_signal_has_ended_the_block)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(PFM_FL_NOTIFY_BLOCK, 10000);

	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	await_message(fd);
	worker_await_sleep(worker);
	kill(worker->pid, SIGSTOP);
	worker_wait(worker);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
	kill(worker->pid, SIGCONT);
	await_message(fd);
	worker_await_sleep(worker);
	EXPECT_COUNT(JOB_PROGRESS(20000), worker_progress(worker));
}

TEST_HARNESS_MAIN
