// SPDX-License-Identifier: GPL-2.0
/* Contexts on CPUs.  The exact counts need CPU 1 to run no other program. */
#include <sys/sysinfo.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

FIXTURE(cpu)
{
	struct worker *worker;
	int fd;
};

FIXTURE_SETUP(cpu)
{
	pin_to_cpu(0);
	self->worker = worker_create(1);
	self->fd = counting_context(PFM_FL_SYSTEM_WIDE);
	await_quiet();
}

FIXTURE_TEARDOWN(cpu)
{
}

TEST_F(cpu, counts_from_its_own_cpu)
{
	pin_to_cpu(1);
	MUST(load_on(self->fd, 1));
	MUST(run_counted(self->fd, loop_nops, 1000, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(1000), read_pmd(self->fd, 0, 0));
}

TEST_F(cpu, counts_every_task_there_and_none_elsewhere)
{
	struct worker *second = worker_create(1), *elsewhere = worker_create(0);

	monitor(self->fd, 1);
	worker_run(self->worker, 1000);
	worker_run(elsewhere, 2000);
	worker_run(second, 4000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(4000), read_pmd(self->fd, 0, 0));
}

TEST_F(cpu, is_stopped_rewritten_and_unloaded_from_another_cpu)
{
	monitor(self->fd, 1);
	ASSERT_EQ(0, pfm_stop(self->fd));
	worker_run(self->worker, 1000);
	EXPECT_EQ(0, read_pmd(self->fd, 0, 0));
	count_on(self->fd, 0, 0, BRANCHES, USER);
	MUST(write_pmd(self->fd, 0, 0, 50));
	ASSERT_EQ(0, pfm_start(self->fd, NULL));
	worker_run(self->worker, 2000);
	ASSERT_EQ(0, pfm_unload_context(self->fd));
	worker_run(self->worker, 4000);
	EXPECT_COUNT(50 + JOB_BRANCHES(2000), read_pmd(self->fd, 0, 0));
}

TEST_F(cpu, message_names_the_interrupted_task)
{
	MUST(arm_pmd(self->fd, 0, 0, 1000, PFM_REGFL_OVFL_NOTIFY));
	count_on(self->fd, 0, 1, INSTRUCTIONS, USER);
	monitor(self->fd, 1);
	for (int i = 1; i <= 3; i++) {
		struct pfarg_msg msg;

		worker_run(self->worker, 1000);
		msg = await_message(self->fd);
		EXPECT_EQ(self->worker->pid, msg.msg_ovfl_pid);
		EXPECT_EQ(self->worker->pid, msg.msg_ovfl_tid);
		EXPECT_EQ(1, msg.msg_ovfl_cpu);
		EXPECT_COUNT(i * 1000, read_pmd(self->fd, 0, 1));
		ASSERT_EQ(0, pfm_restart(self->fd));
	}
}

TEST_F(cpu, samples_name_each_task)
{
	struct worker *second = worker_create(1);
	const int fd = default_context(PFM_FL_SYSTEM_WIDE, PAGE, 1000);
	const struct pfm_dfl_smpl_hdr *hdr = map_default(fd, PAGE);

	monitor(fd, 1);
	worker_run(self->worker, 2600);
	worker_run(second, 5000);
	EXPECT_SAMPLES(30, hdr->hdr_count);
	for (int i = 0; i < 30; i++)
		EXPECT_EQ(i < 10 ? self->worker->pid : second->pid, default_entry(hdr, i, 0)->pid);
}

TEST_F(cpu, sets_switch_by_overflow)
{
	add_overflow_set(self->fd, 0, 1000);
	add_overflow_set(self->fd, 1, 3000);
	monitor(self->fd, 1);
	worker_run(self->worker, 10100);
	EXPECT_COUNT(JOB_INSTRUCTIONS(10100) - 30000, read_pmd(self->fd, 0, 1));
	EXPECT_COUNT(30000, read_pmd(self->fd, 1, 1));
}

TEST_F(cpu, counts_beside_a_thread_context)
{
	struct worker *unwatched = worker_create(1);
	const int thread = counting_context(0);

	monitor(thread, self->worker->pid);
	monitor(self->fd, 1);
	worker_run(self->worker, 1000);
	worker_run(unwatched, 2000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(thread, 0, 0));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(2000), read_pmd(self->fd, 0, 0));
}

TEST_F(cpu, one_context_too_many_is_ebusy_until_another_closes)
{
	const int second = counting_context(PFM_FL_SYSTEM_WIDE);

	MUST(load_on(self->fd, 1));
	take_places(1, PFM_FL_SYSTEM_WIDE, PLACES - 1);
	EXPECT_EQ(-EBUSY, load_on(second, 1));
	EXPECT_EQ(0, load_on(counting_context(PFM_FL_SYSTEM_WIDE), 0));
	close(self->fd);
	EXPECT_EQ(0, load_on(second, 1));
}

TEST_F(cpu, impossible_number_is_einval)
{
	EXPECT_EQ(-EINVAL, load_on(self->fd, get_nprocs_conf()));
	EXPECT_EQ(-EINVAL, load_on(self->fd, INT32_MAX));
	EXPECT_EQ(-EINVAL, load_on(self->fd, -1));
}

TEST_F(cpu, context_outlives_the_thread_that_loaded_it)
{
	const pid_t child = MUST(or_errno(fork()));

	if (!child)
		_exit(load_on(self->fd, 1));
	ASSERT_EQ(0, wait_for(child));
	ASSERT_EQ(0, pfm_start(self->fd, NULL));
	worker_run(self->worker, 1000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(self->fd, 0, 0));
}

TEST_F(cpu, going_offline_unloads_and_keeps_the_count)
{
	struct pfarg_msg msg;

	monitor(self->fd, 1);
	worker_run(self->worker, 1000);
	change_setting(CPU1_ONLINE, "0");
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(self->fd).state);
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_TARGET_GONE);
	EXPECT_EQ(1, status_of(self->fd).cpu_offlines);
	EXPECT_EQ(0, read_number(SYSFS "sys_sessions_count"));
	EXPECT_EQ(-EAGAIN, take_message(self->fd, &msg));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(self->fd, 0, 0));
	EXPECT_EQ(-EINVAL, pfm_start(self->fd, NULL));
	EXPECT_EQ(-EINVAL, load_on(self->fd, 1));
}

TEST_F(cpu, going_offline_costs_a_stopped_context_nothing)
{
	monitor(self->fd, 1);
	ASSERT_EQ(0, pfm_stop(self->fd));
	change_setting(CPU1_ONLINE, "0");
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_TARGET_GONE);
	EXPECT_EQ(0, status_of(self->fd).cpu_offlines);
}

/* Whether or not it was loaded then, the context holds events that died with the CPU. */
TEST_F(cpu, counts_again_after_coming_back)
{
	for (int unload_first = 0; unload_first <= 1; unload_first++) {
		struct worker *worker;

		monitor(self->fd, 1);
		if (unload_first)
			MUST(pfm_unload_context(self->fd));
		change_setting(CPU1_ONLINE, "0");
		MUST(write_text(CPU1_ONLINE, "1"));
		worker = worker_create(1);
		MUST(write_pmd(self->fd, 0, 0, 0));
		monitor(self->fd, 1);
		worker_run(worker, 1000);
		MUST(pfm_unload_context(self->fd));
		EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(self->fd, 0, 0));
		EXPECT_EQ(1, status_of(self->fd).cpu_offlines);
	}
}

TEST_F(cpu, thread_context_follows_its_thread_off_a_dying_cpu)
{
	const int fd = counting_context(0);
	__u32 rounds;

	monitor(fd, self->worker->pid);
	worker_release(self->worker, FOREVER);
	worker_await_progress(self->worker);
	change_setting(CPU1_ONLINE, "0");
	worker_await_progress(self->worker);
	rounds = worker_halt(self->worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds), read_pmd(fd, 0, 0));
	EXPECT_EQ(0, status_of(fd).cpu_offlines);
}

TEST(cpu_and_thread_contexts_do_not_exclude_each_other)
{
	MUST(load_on(counting_context(PFM_FL_SYSTEM_WIDE), 0));
	EXPECT_EQ(0, load_self(counting_context(0)));
	EXPECT_EQ(0, load_on(counting_context(PFM_FL_SYSTEM_WIDE), 1));
}

TEST(context_that_was_never_loaded_holds_no_counter)
{
	const int idle = MUST(create_context(PFM_FL_SYSTEM_WIDE)), fd = MUST(create_context(0));

	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		count_on(idle, 0, reg, BRANCHES, USER);
		count_on(fd, 0, reg, BRANCHES, USER);
	}
	ASSERT_EQ(0, load_self(fd));
	MUST(run_counted(fd, loop_short, 1000, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(1000), read_pmd(fd, 0, 0));
}

TEST_HARNESS_MAIN
