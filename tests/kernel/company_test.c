// SPDX-License-Identifier: GPL-2.0
/* Summed and gated contexts on one target. */
#include "lib/family.h"
#include "lib/sampling.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000

FIXTURE(beside)
{
	int summed, gated;
};

FIXTURE_VARIANT(beside)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(beside, inheriting) { PFM_FL_INHERIT };
FIXTURE_VARIANT_ADD(beside, rotating) { PFM_FL_ROTATE };
/* clang-format on */

FIXTURE_SETUP(beside)
{
	self->summed = counting_context(variant->flags);
	self->gated = counting_context(0);
}

FIXTURE_TEARDOWN(beside)
{
}

TEST_F(beside, each_counts_its_own_stretch_whichever_came_first)
{
	const int fds[] = { self->summed, self->gated };

	for (int first = 0; first < 2; first++) {
		struct worker *worker = worker_create(ANY_CPU);
		const int early = fds[first], late = fds[!first];

		MUST(write_pmd(early, 0, 0, 0));
		MUST(write_pmd(late, 0, 0, 0));
		monitor(early, worker->pid);
		worker_run(worker, 1000);
		monitor(late, worker->pid);
		worker_run(worker, 2000);
		ASSERT_EQ(0, pfm_unload_context(early));
		worker_run(worker, 4000);
		ASSERT_EQ(0, pfm_unload_context(late));
		EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(2000),
			     read_pmd(early, 0, 0));
		EXPECT_COUNT(JOB_INSTRUCTIONS(2000) + JOB_INSTRUCTIONS(4000), read_pmd(late, 0, 0));
	}
}

TEST_F(beside, only_the_gated_one_takes_a_place)
{
	take_places(gettid(), 0, PLACES - 1);
	ASSERT_EQ(0, load_self(self->gated));
	ASSERT_EQ(0, load_self(self->summed));
	ASSERT_EQ(0, pfm_unload_context(self->summed));
	EXPECT_EQ(-EEXIST, load_self(counting_context(0)));
}

TEST_F(beside, two_summed_ones_count_and_hear_of_the_end)
{
	const int fds[] = { self->summed, counting_context(PFM_FL_INHERIT) };
	struct worker *worker = worker_create(ANY_CPU);

	for (int i = 0; i < 2; i++)
		monitor(fds[i], worker->pid);
	worker_run(worker, 1000);
	worker_exit(worker);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(PFM_MSG_END, await_message(fds[i]).msg_type);
		EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + EXIT_INSTRUCTIONS, read_pmd(fds[i], 0, 0));
	}
}

TEST_F(beside, masking_the_gated_one_leaves_the_other_counting)
{
	struct worker *worker = worker_create(ANY_CPU);

	MUST(arm_pmd(self->gated, 0, 0, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	monitor(self->summed, worker->pid);
	monitor(self->gated, worker->pid);
	worker_run(worker, PERIOD);
	EXPECT_EQ(PFM_STATE_MASKED, status_of(self->gated).state);
	EXPECT_COUNT(0, read_pmd(self->gated, 0, 0));
	EXPECT_COUNT(JOB_INSTRUCTIONS(PERIOD), read_pmd(self->summed, 0, 0));
}

/* perf swaps the events of a parent and a child that it takes for alike. */
TEST_F(beside, the_gated_one_stays_with_its_thread_among_children)
{
	struct step yield = { .number = SYS_sched_yield, .spin = 1000 };
	struct worker *child;

	pin_to_cpu(0);
	monitor(self->summed, gettid());
	ASSERT_EQ(0, load_self(self->gated));
	child = worker_create(0);
	worker_release(child, FOREVER);
	ASSERT_EQ(0, run_counted(self->gated, loop_syscall, 10, &yield));
	worker_await_progress(child);
	worker_halt(child);
	EXPECT_COUNT(step_instructions(10, 1000), read_pmd(self->gated, 0, 0));
}

static void count_branches_everywhere(int fd)
{
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(fd, 0, reg, BRANCHES, USER);
}

/* A stopped context keeps its counters for a while, in case it is started again. */
TEST_F(beside, a_stopped_one_gives_its_counters_up_at_once)
{
	count_branches_everywhere(self->gated);
	count_branches_everywhere(self->summed);
	ASSERT_EQ(0, load_self(self->gated));
	ASSERT_EQ(0, load_self(self->summed));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, run_counted(self->gated, loop_short, 1000, NULL));
		ASSERT_EQ(0, run_counted(self->summed, loop_short, 2000, NULL));
	}
	EXPECT_COUNT(3 * LOOP_BRANCHES(1000), read_pmd(self->gated, 0, 0));
	EXPECT_COUNT(3 * LOOP_BRANCHES(2000), read_pmd(self->summed, 0, 0));
}

TEST(stopped_contexts_in_descendants_give_theirs_up_too)
{
	const int inheriting = counting_context(PFM_FL_INHERIT);
	struct worker *workers[2];
	int gated[2];

	count_branches_everywhere(inheriting);
	found_workers(inheriting, workers, 2, ANY_CPU);
	for (int i = 0; i < 2; i++) {
		gated[i] = counting_context(0);
		count_branches_everywhere(gated[i]);
		monitor(gated[i], workers[i]->pid);
		worker_run(workers[i], 1000);
	}
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pfm_stop(gated[i]));
	ASSERT_EQ(0, pfm_start(inheriting, NULL));
	for (int i = 0; i < 2; i++)
		worker_run(workers[i], 2000);
	EXPECT_COUNT(2 * JOB_BRANCHES(2000), read_pmd(inheriting, 0, 0));
	for (int i = 0; i < 2; i++)
		EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(gated[i], 0, 0));
}

/* perf decides only when the thread wakes, and by then both are started. */
TEST(a_stopped_one_cannot_take_them_back_while_its_thread_sleeps)
{
	const int inheriting = counting_context(PFM_FL_INHERIT), gated = counting_context(0);
	struct worker *worker = worker_create(0);

	count_branches_everywhere(inheriting);
	count_branches_everywhere(gated);
	monitor(gated, worker->pid);
	worker_run(worker, 1000);
	ASSERT_EQ(0, pfm_stop(gated));
	monitor(inheriting, worker->pid);
	ASSERT_EQ(0, pfm_start(gated, NULL));
	worker_run(worker, 2000);
	EXPECT_COUNT(JOB_BRANCHES(2000), read_pmd(inheriting, 0, 0));
	EXPECT_EQ(-EBUSY, pfm_read_pmds(gated, &(struct pfarg_pmd){}, 1));
}

/* The second context is started while the first has every counter. */
static void check_latecomer(struct __test_metadata *_metadata, int first, int second)
{
	struct step start = { pfm_number(PFM_CALL_START), { second }, 1000 };

	ASSERT_EQ(0, run_counted(first, loop_syscall, 1, &start));
	EXPECT_EQ(-EBUSY, start.result);
	EXPECT_COUNT(RUN_BRANCHES + STEP_BRANCHES + 1000, read_pmd(first, 0, 0));
}

TEST(a_start_that_finds_no_counters_fails_and_harms_nothing)
{
	const int inheriting = counting_context(PFM_FL_INHERIT), gated = counting_context(0);
	const int another = counting_context(PFM_FL_INHERIT);

	count_branches_everywhere(another);
	count_branches_everywhere(inheriting);
	count_branches_everywhere(gated);
	ASSERT_EQ(0, load_self(inheriting));
	ASSERT_EQ(0, load_self(gated));
	ASSERT_EQ(0, load_self(another));
	check_latecomer(_metadata, inheriting, gated);
	check_latecomer(_metadata, gated, inheriting);
	check_latecomer(_metadata, another, inheriting);
}

TEST(rotating_and_gated_contexts_share_a_cpu)
{
	const int rotating = counting_context(PFM_FL_SYSTEM_WIDE | PFM_FL_ROTATE);
	const int gated = counting_context(PFM_FL_SYSTEM_WIDE);
	struct worker *worker = worker_create(1);

	pin_to_cpu(0);
	await_quiet();
	monitor(rotating, 1);
	monitor(gated, 1);
	worker_run(worker, 1000);
	ASSERT_EQ(0, pfm_unload_context(rotating));
	worker_run(worker, 2000);
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000), read_pmd(rotating, 0, 0));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(2000), read_pmd(gated, 0, 0));
}

TEST_HARNESS_MAIN
