// SPDX-License-Identifier: GPL-2.0
/* The counters in debugfs.  Nothing else may be using perfmon. */
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

static __u64 statistic_of(int cpu, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/kernel/debug/perfmon/cpu%d/%s", cpu, name);
	return read_number(path);
}

static __u64 statistic(const char *name)
{
	return statistic_of(1, name);
}

/* clang-format off */
FIXTURE(stats) {};
/* clang-format on */

FIXTURE_SETUP(stats)
{
	pin_to_cpu(1);
	MUST(write_text(SYSFS "reset_stats", "1"));
}

FIXTURE_TEARDOWN(stats)
{
}

static void notify_and_restart(int times)
{
	const int fd = notifying_context(0, 1000);

	MUST(load_self(fd));
	for (int i = 0; i < times; i++) {
		MUST(run_counted(fd, loop_nops, 15, NULL));
		MUST(pfm_restart(fd));
	}
}

TEST_F(stats, notifications_are_counted_on_their_cpu)
{
	notify_and_restart(5);
	EXPECT_EQ(5, statistic("ovfl_intr_regular_count"));
	EXPECT_EQ(5, statistic("ovfl_notify_count"));
	EXPECT_EQ(5, statistic("pfm_restart_count"));
	EXPECT_EQ(5, statistic("reset_pmds_count"));
	EXPECT_EQ(5 + statistic("ovfl_intr_spurious_count"), statistic("ovfl_intr_all_count"));
	EXPECT_EQ(0, statistic("fmt_handler_calls"));
	EXPECT_EQ(0, statistic_of(0, "ovfl_intr_all_count"));
}

TEST_F(stats, reset_zeroes_every_cpu)
{
	notify_and_restart(1);
	pin_to_cpu(0);
	ASSERT_EQ(0, write_text(SYSFS "reset_stats", "0"));
	EXPECT_EQ(0, statistic("ovfl_notify_count"));
	EXPECT_EQ(0, statistic("ovfl_intr_all_count"));
}

TEST_F(stats, interrupt_behind_a_stop_is_spurious)
{
	const int fd = notifying_context(0, 10000);

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 10, NULL));
	loop_nops(1000, NULL);
	EXPECT_EQ(0, statistic("ovfl_intr_regular_count"));
	EXPECT_EQ(statistic("ovfl_intr_all_count"), statistic("ovfl_intr_spurious_count"));
	EXPECT_GE(2, statistic("ovfl_intr_spurious_count"));
}

TEST_F(stats, samples_are_counted)
{
	const int fd = default_context(0, PAGE, 1000);

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 205, NULL));
	EXPECT_SAMPLES(20, statistic("fmt_handler_calls"));
	EXPECT_SAMPLES(20, statistic("reset_pmds_count"));
	EXPECT_EQ(0, statistic("ovfl_notify_count"));
}

TEST_F(stats, overflow_switches_are_counted)
{
	const int fd = MUST(create_context(0));

	add_overflow_set(fd, 0, 10000);
	add_overflow_set(fd, 1, 10000);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 1050, NULL));
	EXPECT_SAMPLES(10, statistic("set_switch_count"));
	EXPECT_LT(0, statistic("set_switch_ns"));
	EXPECT_EQ(0, statistic("handle_timeout_count"));
}

TEST_F(stats, timeouts_are_counted)
{
	const int fd = MUST(create_context(0));

	add_timed_set(fd, 0, MILLISECOND);
	add_timed_set(fd, 1, MILLISECOND);
	MUST(create_set(fd, 2, 0, 0));
	monitor(fd, gettid());
	while (!set_info(fd, 2).set_runs)
		loop_nops(1000, NULL);
	EXPECT_EQ(2, statistic("handle_timeout_count"));
	EXPECT_EQ(2, statistic("set_switch_count"));
}

TEST_F(stats, blocking_is_counted)
{
	struct worker *worker = worker_create(1);
	const int fd = notifying_context(PFM_FL_NOTIFY_BLOCK, 1000);

	monitor(fd, worker->pid);
	worker_release(worker, 450);
	await_message(fd);
	worker_await_sleep(worker);
	MUST(pfm_restart(fd));
	worker_wait(worker);
	EXPECT_EQ(1, statistic("handle_work_count"));
}

TEST_HARNESS_MAIN
