// SPDX-License-Identifier: GPL-2.0
/* Sharing the PMU with perf.  A count that is short because of it never passes for whole. */
#include "lib/family.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

/* Branches, since no fixed counter can count them.  The worker and the rivals are on CPU 1. */
FIXTURE(rivals)
{
	struct worker *worker;
	int fd;
};

FIXTURE_SETUP(rivals)
{
	pin_to_cpu(0);
	self->worker = worker_create(1);
	self->fd = MUST(create_context(0));
	count_on(self->fd, 0, 0, BRANCHES, USER);
}

FIXTURE_TEARDOWN(rivals)
{
}

static int try_read(int fd)
{
	struct pfarg_pmd pmd = {};

	return pfm_read_pmds(fd, &pmd, 1);
}

TEST_F(rivals, perf_and_perfmon_count_the_same_thread)
{
	const int event = MUST(perf_open_instructions(self->worker->pid, -1));
	__u64 count;

	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	ASSERT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), count);
	EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(self->fd, 0, 0));
}

/* So many that each counter is wanted.  Returns the last. */
static int open_rivals(pid_t thread, int cpu, bool pinned)
{
	int last = -1;

	for (int i = 0; i < pmu()->nr_general; i++)
		last = MUST(perf_open_branches(thread, cpu, pinned));
	return last;
}

TEST_F(rivals, ordinary_events_give_way_whether_earlier_or_later)
{
	open_rivals(-1, 1, false);
	open_rivals(self->worker->pid, -1, false);
	monitor(self->fd, self->worker->pid);
	worker_release(self->worker, FOREVER);
	worker_await_progress(self->worker);
	open_rivals(-1, 1, false);
	open_rivals(self->worker->pid, -1, false);
	/* Long enough for perf to rotate them a few times. */
	sleep_ms(20);
	EXPECT_COUNT(JOB_BRANCHES(worker_halt(self->worker)), read_pmd(self->fd, 0, 0));
}

TEST_F(rivals, earlier_pinned_events_of_the_thread_win)
{
	const int last = open_rivals(0, -1, true);

	EXPECT_EQ(-EBUSY, load_self(self->fd));
	EXPECT_NE(NULL, strstr(status_of(self->fd).refusal, "holds the counters"));
	close(last);
	ASSERT_EQ(0, load_self(self->fd));
	MUST(run_counted(self->fd, loop_short, 1000, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(1000), read_pmd(self->fd, 0, 0));
}

TEST_F(rivals, later_pinned_events_of_the_thread_lose)
{
	__u64 count;
	int last;

	monitor(self->fd, self->worker->pid);
	last = open_rivals(self->worker->pid, -1, true);
	worker_run(self->worker, 1000);
	EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(self->fd, 0, 0));
	EXPECT_EQ(0, read(last, &count, sizeof(count)));
}

TEST_F(rivals, loss_in_a_descendant_is_reported)
{
	const int fd = MUST(create_context(PFM_FL_INHERIT));

	count_on(fd, 0, 0, BRANCHES, USER);
	perf_take_counters(1);
	monitor(fd, gettid());
	EXPECT_EQ(0, try_read(fd));
	worker_exit(worker_create(1));
	EXPECT_EQ(-EBUSY, try_read(fd));
}

/* A new load would leave the descendant behind. */
TEST_F(rivals, inheriting_context_goes_on_once_every_short_pmd_is_rewritten)
{
	const int fd = MUST(create_context(PFM_FL_INHERIT));
	struct worker *descendant;

	count_on(fd, 0, 0, BRANCHES, USER);
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	found_workers(fd, &descendant, 1, 1);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	worker_run(descendant, 1000);
	perf_take_counters(1);
	worker_run(descendant, 2000);
	perf_release_counters();

	/* While it is started, the values are short again at once. */
	MUST(write_pmd(fd, 0, 0, 0));
	MUST(write_pmd(fd, 0, 1, 0));
	EXPECT_EQ(-EBUSY, try_read(fd));
	ASSERT_EQ(0, pfm_stop(fd));
	MUST(write_pmd(fd, 0, 0, 5));
	EXPECT_EQ(-EBUSY, pfm_start(fd, NULL));
	EXPECT_EQ(-EBUSY, try_read(fd));
	MUST(write_pmd(fd, 0, 1, 7));
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_COUNTERS_LOST);

	ASSERT_EQ(0, pfm_start(fd, NULL));
	worker_run(descendant, 4000);
	EXPECT_COUNT(5 + JOB_BRANCHES(4000), read_pmd(fd, 0, 0));
	EXPECT_COUNT(7 + JOB_INSTRUCTIONS(4000), read_pmd(fd, 0, 1));
}

TEST_F(rivals, refused_pmc_write_leaves_the_measurement_and_the_old_pmcs)
{
	const struct pfarg_pmc pmcs[] = {
		{ .reg_num = 0, .reg_value = selector(BRANCHES, USER_AND_KERNEL) },
		{ .reg_num = 1, .reg_value = selector(BRANCHES, USER) },
	};
	struct step write = { pfm_number(PFM_CALL_WRITE_PMCS), { self->fd, (long)pmcs, 2 }, 1000 };
	const __u64 branches = RUN_BRANCHES + 3 * (STEP_BRANCHES + 1000);
	int rival = -1;

	for (int i = 1; i < pmu()->nr_general; i++)
		rival = MUST(perf_open_branches(-1, 0, true));
	MUST(write_pmd(self->fd, 0, 1, 0));
	ASSERT_EQ(0, load_self(self->fd));
	ASSERT_EQ(0, run_counted(self->fd, loop_syscall, 3, &write));
	EXPECT_EQ(-EBUSY, write.result);
	EXPECT_COUNT(branches, read_pmd(self->fd, 0, 0));

	/* There would now be room for the new values, had they stayed. */
	close(rival);
	MUST(pfm_unload_context(self->fd));
	ASSERT_EQ(0, load_self(self->fd));
	ASSERT_EQ(0, run_counted(self->fd, loop_short, 1000, NULL));
	EXPECT_COUNT(branches + LOOP_BRANCHES(1000), read_pmd(self->fd, 0, 0));
	EXPECT_EQ(0, read_pmd(self->fd, 0, 1));
}

TEST_F(rivals, load_on_self_fails_and_leaves_no_trace)
{
	perf_take_counters(0);
	EXPECT_EQ(-EBUSY, load_self(self->fd));
	EXPECT_EQ(PFM_STATE_UNLOADED, status_of(self->fd).state);
	perf_release_counters();
	ASSERT_EQ(0, load_self(self->fd));
	MUST(run_counted(self->fd, loop_short, 1000, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(1000), read_pmd(self->fd, 0, 0));
}

TEST_F(rivals, load_on_a_running_thread_fails)
{
	perf_take_counters(1);
	worker_release(self->worker, FOREVER);
	worker_await_progress(self->worker);
	/* If the worker happened to be off its CPU, the next call after it has run must tell. */
	if (load_on(self->fd, self->worker->pid) != -EBUSY) {
		worker_await_progress(self->worker);
		EXPECT_EQ(-EBUSY, try_read(self->fd));
	}
}

TEST_F(rivals, load_on_a_cpu_fails)
{
	const int fd = MUST(create_context(PFM_FL_SYSTEM_WIDE));

	count_on(fd, 0, 0, BRANCHES, USER);
	perf_take_counters(1);
	EXPECT_EQ(-EBUSY, load_on(fd, 1));
	EXPECT_EQ(0, load_on(fd, 0));
}

TEST_F(rivals, sleeping_target_fails_every_call_once_it_has_run)
{
	perf_take_counters(1);
	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	EXPECT_EQ(-EBUSY, try_read(self->fd));
	EXPECT_EQ(-EBUSY, pfm_start(self->fd, NULL));
	EXPECT_EQ(-EBUSY, pfm_stop(self->fd));
	EXPECT_EQ(0, pfm_unload_context(self->fd));
}

TEST_F(rivals, loss_is_reported_until_the_next_load)
{
	struct pfarg_pmd pmd = {};

	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	perf_take_counters(1);
	worker_run(self->worker, 2000);
	perf_release_counters();

	EXPECT_EQ(-EBUSY, pfm_read_pmds(self->fd, &pmd, 1));
	EXPECT_COUNT(JOB_BRANCHES(1000), pmd.reg_value);
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_COUNTERS_LOST);
	EXPECT_LT(0, status_of(self->fd).time_without_counters);
	EXPECT_EQ(0, pfm_stop(self->fd));
	EXPECT_EQ(-EBUSY, pfm_start(self->fd, NULL));
	EXPECT_EQ(0, pfm_unload_context(self->fd));
	EXPECT_EQ(-EBUSY, try_read(self->fd));

	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 4000);
	EXPECT_COUNT(JOB_BRANCHES(1000) + JOB_BRANCHES(4000), read_pmd(self->fd, 0, 0));
	EXPECT_FALSE(status_of(self->fd).flags & PFM_STATUS_COUNTERS_LOST);
}

TEST_F(rivals, brief_loss_between_two_calls_is_reported)
{
	monitor(self->fd, gettid());
	perf_take_counters(0);
	perf_release_counters();
	EXPECT_EQ(-EBUSY, try_read(self->fd));
}

TEST_F(rivals, loss_is_reported_after_the_targets_exit)
{
	monitor(self->fd, self->worker->pid);
	worker_run(self->worker, 1000);
	perf_take_counters(1);
	worker_exit(self->worker);
	EXPECT_EQ(-EBUSY, try_read(self->fd));
}

TEST_F(rivals, later_rival_does_not_displace_a_cpu_context)
{
	const int fd = MUST(create_context(PFM_FL_SYSTEM_WIDE));

	count_on(fd, 0, 0, BRANCHES, USER);
	await_quiet();
	monitor(fd, 1);
	perf_take_counters(1);
	worker_run(self->worker, 1000);
	EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(fd, 0, 0));
}

TEST_F(rivals, loss_while_masked_fails_the_restart)
{
	MUST(arm_pmd(self->fd, 0, 0, 100, PFM_REGFL_OVFL_NOTIFY));
	monitor(self->fd, gettid());
	loop_short(1000, NULL);
	perf_take_counters(0);
	EXPECT_EQ(-EBUSY, pfm_restart(self->fd));
	EXPECT_TRUE(status_of(self->fd).flags & PFM_STATUS_COUNTERS_LOST);
}

TEST_F(rivals, set_that_finds_no_counters_at_its_turn_is_reported)
{
	MUST(create_set(self->fd, 1, PFM_SETFL_TIME_SWITCH, MILLISECOND));
	perf_take_counters(0);
	ASSERT_EQ(0, load_set_on(self->fd, 1, gettid()));
	ASSERT_EQ(0, pfm_start(self->fd, NULL));
	while (status_of(self->fd).active_set == 1)
		loop_nops(1000, NULL);
	EXPECT_EQ(-EBUSY, try_read(self->fd));
}

TEST_F(rivals, cpu_context_that_takes_every_counter_is_a_rival_too)
{
	const int fd = MUST(create_context(PFM_FL_SYSTEM_WIDE));

	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(fd, 0, reg, BRANCHES, USER);
	await_quiet();
	monitor(self->fd, self->worker->pid);
	monitor(fd, 1);
	worker_run(self->worker, 1000);
	EXPECT_EQ(-EBUSY, try_read(self->fd));
	EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(fd, 0, 0));
}

TEST_HARNESS_MAIN
