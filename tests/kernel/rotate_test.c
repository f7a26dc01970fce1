// SPDX-License-Identifier: GPL-2.0
/*
 * PFM_FL_ROTATE: perf gives the sets turns on the counters.  It changes them in the kernel, so sets
 * that cannot count at once share out the user-level events exactly.
 */
#include "lib/family.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define MOST_SETS 256

/* Each set counts branches, since no fixed counter can, on so many registers. */
static int rotating_context(__u32 flags, int nr_sets, int width)
{
	const int fd = MUST(create_context(PFM_FL_ROTATE | flags));

	for (int set = 0; set < nr_sets; set++) {
		MUST(create_set(fd, set, 0, 0));
		for (int reg = 0; reg < width; reg++)
			count_on(fd, set, reg, BRANCHES, USER);
	}
	return fd;
}

/* Runs a job until every set has had a turn, and returns its branches. */
static __u64 run_through(int fd, int nr_sets, struct worker *worker)
{
	worker_release(worker, FOREVER);
	for (int set = 0; set < nr_sets; set++)
		while (!read_pmd(fd, set, 0))
			sleep_ms(20);
	worker_await_progress(worker);
	return JOB_BRANCHES(worker_halt(worker));
}

static __u64 sum_of_sets(int fd, int nr_sets, int reg)
{
	__u64 sum = 0;

	for (int set = 0; set < nr_sets; set++)
		sum += read_pmd(fd, set, reg);
	return sum;
}

/* The workers and the rivals are on CPU 1. */
/* clang-format off */
FIXTURE(rotate) {};
/* clang-format on */

FIXTURE_VARIANT(rotate)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(rotate, thread) {};
FIXTURE_VARIANT_ADD(rotate, descendant) { PFM_FL_INHERIT };
FIXTURE_VARIANT_ADD(rotate, cpu) { PFM_FL_SYSTEM_WIDE };
/* clang-format on */

FIXTURE_SETUP(rotate)
{
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(rotate)
{
}

/* Starts the context on a new worker, its ancestor or its CPU. */
static struct worker *monitor_worker(int fd)
{
	const __u32 flags = status_of(fd).ctx_flags;
	struct worker *worker;

	if (flags & PFM_FL_INHERIT) {
		found_workers(fd, &worker, 1, 1);
	} else {
		worker = worker_create(1);
		MUST(load_on(fd, flags & PFM_FL_SYSTEM_WIDE ? 1 : worker->pid));
	}
	await_quiet();
	MUST(pfm_start(fd, NULL));
	return worker;
}

TEST_F(rotate, sets_that_fit_count_all_the_time)
{
	const int fd = rotating_context(variant->flags, 2, 1);
	struct worker *worker;

	count_on(fd, 1, 0, INSTRUCTIONS, USER);
	worker = monitor_worker(fd);
	worker_run(worker, 1000);
	ASSERT_EQ(0, pfm_stop(fd));
	worker_run(worker, 2000);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	worker_run(worker, 4000);
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_COUNT(JOB_BRANCHES(1000) + JOB_BRANCHES(4000), read_pmd(fd, 0, 0));
	EXPECT_COUNT(JOB_INSTRUCTIONS(1000) + JOB_INSTRUCTIONS(4000), read_pmd(fd, 1, 0));
	for (int set = 0; set < 2; set++) {
		const struct pfarg_setinfo info = set_info(fd, set);

		EXPECT_LT(0, info.set_act_duration);
		EXPECT_EQ(info.set_act_duration, info.set_enabled_duration);
	}
}

/* At least two of its sets are waiting for counters when it exits. */
TEST(a_descendant_is_charged_its_last_wait)
{
	const int fd = rotating_context(PFM_FL_INHERIT, 3, pmu()->nr_general);
	struct worker *worker = monitor_worker(fd);
	__u64 counting = 0;

	worker_run(worker, 1000);
	worker_exit(worker);
	ASSERT_EQ(0, pfm_stop(fd));
	for (int set = 0; set < 3; set++)
		counting += set_info(fd, set).set_act_duration;
	EXPECT_LT(0, counting);
	for (int set = 0; set < 3; set++)
		EXPECT_EQ(counting, set_info(fd, set).set_enabled_duration);
}

TEST_F(rotate, sets_that_do_not_fit_share_every_event)
{
	const int width = pmu()->nr_general, fd = rotating_context(variant->flags, 3, width);
	const __u64 branches = run_through(fd, 3, monitor_worker(fd));
	__u64 counting = 0;

	/* The sets stop one by one, and a worker reports its own stop before it leaves its CPU. */
	await_quiet();
	ASSERT_EQ(0, pfm_stop(fd));
	for (int reg = 0; reg < width; reg++)
		EXPECT_COUNT(branches, sum_of_sets(fd, 3, reg));
	for (int set = 0; set < 3; set++) {
		const struct pfarg_setinfo info = set_info(fd, set);

		EXPECT_LT(0, info.set_act_duration);
		EXPECT_LT(info.set_act_duration, info.set_enabled_duration);
		counting += info.set_act_duration;
	}
	/* A CPU's clock runs on while its sets are enabled one after another. */
	for (int set = 0; set < 3 && !(variant->flags & PFM_FL_SYSTEM_WIDE); set++)
		EXPECT_EQ(counting, set_info(fd, set).set_enabled_duration);
}

TEST_F(rotate, sets_share_the_counter_that_pinned_rivals_leave)
{
	const int fd = rotating_context(variant->flags, 3, 1);
	__u64 branches, rivals_count;
	struct worker *worker;
	int rival = -1;

	worker = monitor_worker(fd);
	for (int i = 1; i < pmu()->nr_general; i++)
		rival = MUST(perf_open_branches(-1, 1, true));
	branches = run_through(fd, 3, worker);
	EXPECT_COUNT(branches, sum_of_sets(fd, 3, 0));
	ASSERT_EQ(sizeof(rivals_count), read(rival, &rivals_count, sizeof(rivals_count)));
	EXPECT_COUNT(branches, rivals_count);
}

TEST_F(rotate, set_without_counters_waits_and_its_durations_tell)
{
	const int fd = rotating_context(variant->flags, 1, 1);
	struct worker *worker;

	perf_take_counters(1);
	worker = monitor_worker(fd);
	worker_run(worker, 1000);
	EXPECT_EQ(0, read_pmd(fd, 0, 0));
	EXPECT_EQ(0, set_info(fd, 0).set_act_duration);
	EXPECT_LT(0, set_info(fd, 0).set_enabled_duration);
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_COUNTERS_LOST);

	perf_release_counters();
	/* A CPU's events wait for perf's next rotation. */
	while ((variant->flags & PFM_FL_SYSTEM_WIDE) && !set_info(fd, 0).set_act_duration)
		sleep_ms(5);
	worker_run(worker, 2000);
	EXPECT_COUNT(JOB_BRANCHES(2000), read_pmd(fd, 0, 0));
}

TEST(children_are_left_out_without_inherit)
{
	const int fd = rotating_context(0, 2, 1);
	struct worker *child;

	found_workers(fd, &child, 1, ANY_CPU);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	worker_run(child, 1000);
	EXPECT_EQ(0, sum_of_sets(fd, 2, 0));
}

TEST(living_and_ended_descendants_add_up)
{
	const int fd = rotating_context(PFM_FL_INHERIT, 2, pmu()->nr_general);
	struct worker *workers[2];
	__u64 branches;

	found_workers(fd, workers, 2, ANY_CPU);
	ASSERT_EQ(0, pfm_start(fd, NULL));
	worker_release(workers[0], FOREVER);
	worker_await_progress(workers[0]);
	branches = run_through(fd, 2, workers[1]);
	branches += JOB_BRANCHES(worker_halt(workers[0]));
	kill(workers[0]->pid, SIGKILL);
	wait_for(workers[0]->pid);
	await_quiet();
	EXPECT_COUNT(branches, sum_of_sets(fd, 2, 0));
	EXPECT_EQ(set_info(fd, 0).set_act_duration + set_info(fd, 1).set_act_duration,
		  set_info(fd, 0).set_enabled_duration);
}

TEST(the_targets_exit_is_told_once_and_keeps_the_counts)
{
	const int fd = rotating_context(0, 2, 1);
	struct worker *worker;
	struct pfarg_msg msg;

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	count_on(fd, 1, 0, INSTRUCTIONS, USER);
	worker = monitor_worker(fd);
	worker_run(worker, 1000);
	worker_exit(worker);
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(PFM_MSG_END, msg.msg_type);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
	EXPECT_COUNT(2 * (JOB_INSTRUCTIONS(1000) + EXIT_INSTRUCTIONS), sum_of_sets(fd, 2, 0));
}

TEST(a_cpu_that_was_offline_is_told_once_and_keeps_the_counts)
{
	const int fd = rotating_context(PFM_FL_SYSTEM_WIDE, 2, 1);
	struct worker *worker;

	pin_to_cpu(0);
	worker_run(monitor_worker(fd), 1000);
	change_setting(CPU1_ONLINE, "0");
	MUST(write_text(CPU1_ONLINE, "1"));
	worker = worker_create(1);
	EXPECT_EQ(1, status_of(fd).cpu_offlines);
	EXPECT_TRUE(status_of(fd).flags & PFM_STATUS_TARGET_GONE);
	EXPECT_COUNT(2 * JOB_BRANCHES(1000), sum_of_sets(fd, 2, 0));
	EXPECT_EQ(0, pfm_stop(fd));
	EXPECT_EQ(-EINVAL, pfm_start(fd, NULL));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "offline"));

	ASSERT_EQ(0, pfm_unload_context(fd));
	await_quiet();
	monitor(fd, 1);
	worker_run(worker, 2000);
	EXPECT_COUNT(2 * (JOB_BRANCHES(1000) + JOB_BRANCHES(2000)), sum_of_sets(fd, 2, 0));
	EXPECT_EQ(1, status_of(fd).cpu_offlines);
}

TEST(a_stopped_context_loses_nothing_with_its_cpu)
{
	const int fd = rotating_context(PFM_FL_SYSTEM_WIDE, 2, 1);

	ASSERT_EQ(0, load_on(fd, 1));
	change_setting(CPU1_ONLINE, "0");
	EXPECT_EQ(-EINVAL, pfm_start(fd, NULL));
	EXPECT_EQ(0, status_of(fd).cpu_offlines);
}

TEST(each_of_the_most_sets_has_a_turn)
{
	const int fd = rotating_context(0, MOST_SETS, 1);
	__u64 branches;

	EXPECT_EQ(-ENOSPC, create_set(fd, MOST_SETS, 0, 0));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "at most 256 sets"));
	pin_to_cpu(0);
	branches = run_through(fd, MOST_SETS, monitor_worker(fd));
	ASSERT_EQ(0, pfm_stop(fd));
	EXPECT_COUNT(pmu()->nr_general * branches, sum_of_sets(fd, MOST_SETS, 0));
}

TEST(einval_with_whatever_notifies_or_switches)
{
	const int fd = rotating_context(0, 1, 1);

	EXPECT_EQ(-EINVAL, create_context(PFM_FL_ROTATE | PFM_FL_NOTIFY_BLOCK));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_ROTATE | PFM_FL_USER_READ));
	EXPECT_EQ(-EINVAL, create_context(PFM_FL_ROTATE | PFM_FL_REARM));
	EXPECT_EQ(-EINVAL, create_default(PFM_FL_ROTATE, PAGE));
	EXPECT_EQ(-EINVAL, create_set(fd, 1, PFM_SETFL_TIME_SWITCH, MILLISECOND));
	EXPECT_EQ(-EINVAL, create_set(fd, 1, PFM_SETFL_OVFL_SWITCH, 0));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, 0, -1000));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "PFM_FL_ROTATE"));
}

TEST(ebusy_for_a_new_event_while_loaded)
{
	const int fd = rotating_context(0, 2, 1);
	struct worker *worker = monitor_worker(fd);

	EXPECT_EQ(-EBUSY, write_pmc(fd, 1, 0, selector(INSTRUCTIONS, USER)));
	worker_run(worker, 1000);
	EXPECT_COUNT(JOB_BRANCHES(1000), read_pmd(fd, 1, 0));
}

TEST_HARNESS_MAIN
