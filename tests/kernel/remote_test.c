// SPDX-License-Identifier: GPL-2.0
/* Monitoring another thread, which no test here puts in a ptrace stop. */
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

FIXTURE(remote)
{
	struct worker *worker;
	int fd;
};

FIXTURE_VARIANT(remote)
{
	int cpu;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(remote, same_cpu) { .cpu = 0 };
FIXTURE_VARIANT_ADD(remote, other_cpu) { .cpu = 1 };
/* clang-format on */

FIXTURE_SETUP(remote)
{
	pin_to_cpu(0);
	self->worker = worker_create(variant->cpu);
	self->fd = counting_context(0);
}

FIXTURE_TEARDOWN(remote)
{
}

TEST_F(remote, counts_the_target_alone_and_only_while_started)
{
	count_on(self->fd, 0, 1, BRANCHES, USER);
	MUST(load_on(self->fd, self->worker->pid));
	worker_run(self->worker, 700);
	MUST(pfm_start(self->fd, NULL));
	worker_run(self->worker, 100000);
	MUST(pfm_stop(self->fd));
	worker_run(self->worker, 900);
	EXPECT_COUNT(JOB_INSTRUCTIONS(100000), read_pmd(self->fd, 0, 0));
	EXPECT_COUNT(JOB_BRANCHES(100000), read_pmd(self->fd, 0, 1));
}

TEST_F(remote, reads_of_a_running_target_are_live)
{
	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, FOREVER);
	for (int i = 0; i < 5; i++) {
		__u64 before, count;

		worker_await_progress(self->worker);
		before = worker_progress(self->worker);
		count = read_pmd(self->fd, 0, 0);
		EXPECT_LE(before, JOB_PROGRESS(count));
		if (pmu_is_exact())
			EXPECT_GE(worker_progress(self->worker), JOB_PROGRESS(count));
	}
	worker_halt(self->worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(worker_progress(self->worker)), read_pmd(self->fd, 0, 0));
}

TEST_F(remote, running_target_can_be_loaded_started_and_stopped)
{
	__u64 outer, inner, count;

	worker_release(self->worker, FOREVER);
	worker_await_progress(self->worker);
	outer = -(__u64)worker_progress(self->worker);
	monitor(self->fd, self->worker->pid);
	inner = -(__u64)worker_progress(self->worker);
	worker_await_progress(self->worker);
	inner += worker_progress(self->worker);
	ASSERT_EQ(0, pfm_stop(self->fd));
	outer += worker_progress(self->worker);

	count = read_pmd(self->fd, 0, 0);
	EXPECT_LT(4 * (inner - 1), count);
	EXPECT_GT(4 * (outer + 1) + (pmu_is_exact() ? 0 : COUNT_SLACK), count);
	worker_await_progress(self->worker);
	EXPECT_EQ(count, read_pmd(self->fd, 0, 0));
}

TEST_F(remote, pmc_write_takes_effect_at_once)
{
	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	count_on(self->fd, 0, 1, BRANCHES, USER);
	worker_run(self->worker, 2000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(2000), read_pmd(self->fd, 0, 0));
	EXPECT_COUNT(JOB_BRANCHES(2000), read_pmd(self->fd, 0, 1));
}

TEST_F(remote, pmc_write_on_a_running_target_loses_no_count)
{
	__u32 rounds;

	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, FOREVER);
	for (int i = 0; i < 4; i++) {
		worker_await_progress(self->worker);
		count_on(self->fd, 0, 1, i % 2 ? BRANCHES : CYCLES, USER);
	}
	rounds = worker_halt(self->worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds), read_pmd(self->fd, 0, 0));
}

TEST_F(remote, running_target_is_masked_and_restarted)
{
	count_on(self->fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(self->fd, 0, 0, 10000, PFM_REGFL_OVFL_NOTIFY));
	forbid_preemption(0);
	forbid_preemption(self->worker->pid);
	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, FOREVER);
	for (int i = 1; i <= 5; i++) {
		const struct pfarg_msg msg = await_message(self->fd);

		EXPECT_EQ(self->worker->pid, msg.msg_ovfl_pid);
		EXPECT_EQ(self->worker->pid, msg.msg_ovfl_tid);
		EXPECT_EQ(variant->cpu, msg.msg_ovfl_cpu);
		worker_await_progress(self->worker);
		EXPECT_COUNT(i * 10000, read_pmd(self->fd, 0, 1));
		ASSERT_EQ(0, pfm_restart(self->fd));
	}
	allow_preemption(self->worker->pid);
}

TEST_F(remote, values_stay_readable_after_exit)
{
	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	worker_exit(self->worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + EXIT_INSTRUCTIONS, read_pmd(self->fd, 0, 0));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(self->fd).state);
}

TEST_F(remote, values_are_final_when_end_arrives)
{
	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, 0);
	ASSERT_EQ(PFM_MSG_END, await_message(self->fd).msg_type);
	EXPECT_COUNT(EXIT_INSTRUCTIONS, read_pmd(self->fd, 0, 0));
}

static int watch(struct worker **worker, int fd)
{
	*worker = worker_create(ANY_CPU);
	monitor(fd, (*worker)->pid);
	return fd;
}

TEST(exit_leaves_the_errors_of_an_unloaded_context)
{
	struct worker *worker;
	const int fd = watch(&worker, counting_context(0));

	worker_exit(worker);
	EXPECT_EQ(-EINVAL, pfm_start(fd, NULL));
	EXPECT_EQ(-EINVAL, pfm_stop(fd));
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
	EXPECT_EQ(0, pfm_unload_context(fd));
}

TEST(count_continues_on_the_next_target)
{
	struct worker *worker;
	const int fd = counting_context(0);
	struct pfarg_msg msg;

	for (int i = 1; i <= 3; i++) {
		watch(&worker, fd);
		EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
		worker_run(worker, 1000);
		worker_exit(worker);
		EXPECT_COUNT(i * (JOB_INSTRUCTIONS(1000) + EXIT_INSTRUCTIONS), read_pmd(fd, 0, 0));
	}
}

TEST(end_follows_the_overflows)
{
	struct worker *worker;
	const int fd = watch(&worker, notifying_context(0, 1000));

	worker_run(worker, 1000);
	worker_exit(worker);
	EXPECT_EQ(PFM_MSG_OVFL, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
	EXPECT_EQ(-EBUSY, pfm_restart(fd));
}

TEST(end_is_queued_and_signalled_despite_no_msg)
{
	struct worker *worker;
	const int fd = watch(&worker, counting_context(PFM_FL_OVFL_NO_MSG));
	struct pfarg_msg msg;
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	block_signal(SIGRTMIN, true);
	request_signal(fd, SIGRTMIN);
	worker_exit(worker);
	ASSERT_EQ(SIGRTMIN, sigwaitinfo(&set, &info));
	EXPECT_EQ(fd, info.si_fd);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(PFM_MSG_END, msg.msg_type);
}

TEST(end_needs_no_counter_and_no_start)
{
	struct worker *worker = worker_create(ANY_CPU);
	struct pollfd ready = { .fd = MUST(create_context(0)), .events = POLLIN };

	MUST(load_on(ready.fd, worker->pid));
	kill(worker->pid, SIGKILL);
	ASSERT_EQ(1, poll(&ready, 1, -1));
	EXPECT_EQ(POLLIN, ready.revents);
	EXPECT_EQ(PFM_MSG_END, await_message(ready.fd).msg_type);
}

TEST(no_end_after_unload)
{
	struct worker *worker;
	const int fd = watch(&worker, counting_context(0));
	struct pfarg_msg msg;

	MUST(pfm_unload_context(fd));
	worker_exit(worker);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
}

TEST(no_end_for_a_thread_that_loaded_itself)
{
	const int fd = counting_context(0);
	const pid_t child = MUST(or_errno(fork()));
	struct pfarg_msg msg;

	if (!child)
		_exit(load_self(fd) || run_counted(fd, loop_short, 1000, NULL));
	ASSERT_EQ(0, wait_for(child));
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(fd).state);
	EXPECT_COUNT(SHORT_INSTRUCTIONS(1000), read_pmd(fd, 0, 0));
}

TEST(missing_thread_is_esrch)
{
	struct worker *worker = worker_create(ANY_CPU);

	worker_exit(worker);
	EXPECT_EQ(-ESRCH, load_on(counting_context(0), worker->pid));
	EXPECT_EQ(-ESRCH, load_on(counting_context(0), 0));
	EXPECT_EQ(-ESRCH, load_on(counting_context(0), -1));
}

TEST(thread_without_an_address_space_is_eperm)
{
	const pid_t kthreadd = 2;
	struct worker *worker = worker_create(ANY_CPU);
	siginfo_t info;

	worker_release(worker, 0);
	ASSERT_EQ(0, waitid(P_PID, worker->pid, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(-EPERM, load_on(counting_context(0), worker->pid));
	EXPECT_EQ(-EPERM, load_on(counting_context(0), kthreadd));
}

TEST(thread_with_no_place_left_is_eexist)
{
	struct worker *worker;
	const int first = watch(&worker, counting_context(0)), second = counting_context(0);

	take_places(worker->pid, 0, PLACES - 1);
	EXPECT_EQ(-EEXIST, load_on(second, worker->pid));
	MUST(pfm_unload_context(first));
	EXPECT_EQ(0, load_on(second, worker->pid));
}

static pthread_barrier_t turn;
static pid_t sibling_tid;

static void *sibling(void *fd)
{
	sibling_tid = gettid();
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
	MUST(run_counted(*(int *)fd, loop_nops, 105, NULL));
	return NULL;
}

TEST(thread_of_the_same_process_is_remote_too)
{
	int fd = default_context(0, PAGE, 1000);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);
	pthread_t thread;

	pthread_barrier_init(&turn, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, sibling, &fd));
	pthread_barrier_wait(&turn);
	MUST(load_on(fd, sibling_tid));
	pthread_barrier_wait(&turn);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
	EXPECT_SAMPLES(10, hdr->hdr_count);
	EXPECT_EQ(sibling_tid, default_entry(hdr, 0, 0)->pid);
	EXPECT_EQ(getpid(), default_entry(hdr, 0, 0)->tgid);
}

TEST(remote_restart_is_complete_when_it_returns)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = default_context(0, 512, 1000);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	monitor(fd, worker->pid);
	worker_run(worker, 5000);
	ASSERT_EQ(0, pfm_restart(fd));
	EXPECT_EQ(0, hdr->hdr_count);
	EXPECT_EQ(-1000ULL, read_pmd(fd, 0, 0));
	EXPECT_EQ(PFM_STATE_LOADED, status_of(fd).state);
}

TEST(full_queue_keeps_restarts_and_the_end)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = notifying_context(0, 1000);

	monitor(fd, worker->pid);
	for (int i = 0; i < 10; i++) {
		worker_run(worker, 300);
		ASSERT_EQ(0, pfm_restart(fd));
	}
	worker_exit(worker);
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(PFM_MSG_OVFL, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
	EXPECT_EQ(PFM_MSG_END, await_message(fd).msg_type);
}

TEST(close_detaches_from_a_sleeping_target_at_once)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = counting_context(0);

	monitor(fd, worker->pid);
	close(fd);
	EXPECT_EQ(0, read_number(SYSFS "task_sessions_count"));
	EXPECT_EQ(0, load_on(counting_context(0), worker->pid));
}

TEST_HARNESS_MAIN
