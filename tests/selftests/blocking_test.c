// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_NOTIFY_BLOCK: the target sleeps from a notification until the restart. */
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

TEST_HARNESS_MAIN
