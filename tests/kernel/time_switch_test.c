// SPDX-License-Identifier: GPL-2.0
/* Sets that switch by time: what holds however unevenly time passes. */
#include <sched.h>

#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define NR_SETS 3
#define SLICE (2 * MILLISECOND)
#define HOUR (3600 * SECOND)

static int timed_context(__u32 flags, __u64 timeout)
{
	const int fd = MUST(create_context(flags));

	for (int set = 0; set < NR_SETS; set++)
		add_timed_set(fd, set, timeout);
	return fd;
}

static __u64 total_count(int fd)
{
	__u64 total = 0;

	for (int set = 0; set < NR_SETS; set++)
		total += read_pmd(fd, set, 0);
	return total;
}

static void await_runs(int fd, __u64 runs)
{
	while (set_info(fd, NR_SETS - 1).set_runs < runs)
		sleep_ms(1);
}

TEST(sets_sum_to_the_exact_total)
{
	const int fd = timed_context(0, SLICE);
	__u64 total = 0;
	struct pfarg_msg msg;

	MUST(load_self(fd));
	while (set_info(fd, NR_SETS - 1).set_runs < 5) {
		MUST(run_counted(fd, loop_nops, 3000, NULL));
		total += NOPS_INSTRUCTIONS(3000);
	}
	EXPECT_COUNT(total, total_count(fd));
	EXPECT_GE(1, set_info(fd, 0).set_runs - set_info(fd, NR_SETS - 1).set_runs);
	EXPECT_EQ(-EAGAIN, take_message(fd, &msg));
}

TEST(sets_of_a_migrating_thread_sum_to_the_exact_total)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = timed_context(0, SLICE);
	__u32 rounds;

	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	for (int lap = 1; lap <= 6; lap++) {
		cpu_set_t cpus = {};

		CPU_SET(lap % 2, &cpus);
		ASSERT_EQ(0, sched_setaffinity(worker->pid, sizeof(cpus), &cpus));
		await_runs(fd, lap);
	}
	rounds = worker_halt(worker);
	worker_exit(worker);
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds) + EXIT_INSTRUCTIONS, total_count(fd));
}

TEST(slice_is_used_up_by_counting)
{
	const int fd = timed_context(0, HOUR);
	struct pfarg_setinfo info;

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	info = set_info(fd, 0);
	EXPECT_LT(0, info.set_act_duration);
	EXPECT_EQ(HOUR, info.set_timeout + info.set_act_duration);
}

/* In a debug kernel, a switch between full sets takes far longer than the shortest slice. */
static void run_with_full_sets(struct __test_metadata *_metadata, int fd, int nr_sets)
{
	__u64 expected = 0, total = 0;

	for (int set = 0; set < nr_sets; set++)
		for (int reg = 1; reg < pmu()->nr_general; reg++)
			count_on(fd, set, reg, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	/* A slice is at least as long as the switch before it, so one run may miss a set. */
	while (set_info(fd, nr_sets - 1).set_runs < 3) {
		MUST(run_counted(fd, loop_nops, 30000, NULL));
		expected += NOPS_INSTRUCTIONS(30000);
	}
	for (int set = 0; set < nr_sets; set++)
		total += read_pmd(fd, set, 1);
	EXPECT_COUNT(expected, total);
}

TEST(shortest_slices_leave_the_thread_time)
{
	run_with_full_sets(_metadata, timed_context(0, 1), NR_SETS);
}

TEST(so_do_those_that_follow_an_overflow)
{
	const int fd = MUST(create_context(0));

	add_timed_set(fd, 0, 1);
	add_overflow_set(fd, 1, 100);
	run_with_full_sets(_metadata, fd, 2);
}

TEST(longest_timeout_never_fires)
{
	const int fd = timed_context(0, UINT64_MAX);

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
}

TEST(time_stands_still_while_stopped)
{
	const int fd = timed_context(0, 100 * MICROSECOND);

	MUST(load_self(fd));
	loop_nops(5000, NULL);
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
	EXPECT_EQ(0, set_info(fd, 0).set_act_duration);
}

TEST(time_stands_still_while_masked)
{
	const int fd = timed_context(0, HOUR);
	struct pfarg_setinfo before;

	MUST(arm_pmd(fd, 0, 0, 1000, PFM_REGFL_OVFL_NOTIFY));
	monitor(fd, gettid());
	loop_nops(100, NULL);
	before = set_info(fd, 0);
	loop_nops(5000, NULL);
	EXPECT_EQ(before.set_act_duration, set_info(fd, 0).set_act_duration);
	EXPECT_EQ(before.set_timeout, set_info(fd, 0).set_timeout);
}

TEST(time_stands_still_off_the_cpu)
{
	struct worker *worker = worker_create(0);
	const int fd = timed_context(0, SLICE);

	pin_to_cpu(0);
	await_quiet();
	monitor(fd, worker->pid);
	sleep_ms(3 * SLICE / MILLISECOND);
	EXPECT_EQ(0, set_info(fd, 0).set_act_duration);
	EXPECT_EQ(0, set_info(fd, 1).set_runs);
}

/* No job is as long as a slice, so a timer that began anew with each would never fire. */
static __u64 first_slice_of_short_jobs(struct __test_metadata *_metadata, __u64 slice)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = timed_context(0, slice);
	__u64 total = 0;

	monitor(fd, worker->pid);
	while (!set_info(fd, 1).set_runs) {
		ASSERT_GT(SECOND, set_info(fd, 0).set_act_duration);
		worker_run(worker, 20000);
		total += JOB_INSTRUCTIONS(20000);
	}
	EXPECT_COUNT(total, total_count(fd));
	return set_info(fd, 0).set_act_duration;
}

/*
 * At each task switch, perf stops the thread's clock a moment before its timer.  A host can take
 * the CPU away in that moment, hence the second try.
 */
TEST(remainder_carries_across_sleeps)
{
	const __u64 slice = 10 * MILLISECOND, least = slice - 100 * MICROSECOND;

	if (first_slice_of_short_jobs(_metadata, slice) < least)
		EXPECT_LE(least, first_slice_of_short_jobs(_metadata, slice));
}

TEST(timed_and_overflow_sets_mix)
{
	struct worker *worker = worker_create(ANY_CPU);
	const int fd = timed_context(0, SLICE);
	__u32 rounds;

	add_overflow_set(fd, 1, 1000);
	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	await_runs(fd, 3);
	rounds = worker_halt(worker);
	MUST(pfm_stop(fd));
	EXPECT_COUNT(JOB_INSTRUCTIONS(rounds),
		     read_pmd(fd, 0, 0) + read_pmd(fd, 1, 1) + read_pmd(fd, 2, 0));
	EXPECT_SAMPLES(set_info(fd, 2).set_runs, read_pmd(fd, 1, 1) / 1000);
}

TEST(idle_cpu_switches_by_elapsed_time)
{
	const int fd = timed_context(PFM_FL_SYSTEM_WIDE, SLICE);

	pin_to_cpu(0);
	monitor(fd, 1);
	await_runs(fd, 3);
	MUST(pfm_stop(fd));
	EXPECT_LE(3 * SLICE, set_info(fd, 0).set_act_duration);
}

TEST(timeouts_have_a_floor)
{
	const int fd = MUST(create_context(0));
	struct pfarg_setinfo info;

	add_timed_set(fd, 0, 1);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	info = set_info(fd, 0);
	EXPECT_COUNT(NOPS_INSTRUCTIONS(3000), read_pmd(fd, 0, 0));
	EXPECT_GE(info.set_act_duration / (100 * MICROSECOND) + 1, info.set_runs);
}

TEST(duration_is_counting_time_and_timeouts_are_per_set)
{
	const int fd = MUST(create_context(0));
	__u64 duration;

	add_timed_set(fd, 0, 100 * SECOND);
	add_timed_set(fd, 1, 500 * SECOND);
	monitor(fd, gettid());
	duration = set_info(fd, 0).set_act_duration;
	EXPECT_LT(duration, set_info(fd, 0).set_act_duration);
	EXPECT_EQ(500 * SECOND, set_info(fd, 1).set_timeout);
	MUST(pfm_stop(fd));
	duration = set_info(fd, 0).set_act_duration;
	loop_nops(1000, NULL);
	MUST(pfm_stop(fd));
	EXPECT_EQ(duration, set_info(fd, 0).set_act_duration);
}

TEST(timed_set_after_an_overflow_set_gets_its_whole_slice)
{
	const int fd = MUST(create_context(0));

	add_overflow_set(fd, 0, 1000);
	add_timed_set(fd, 1, 100 * SECOND);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 3000, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(3000) - 1000, read_pmd(fd, 1, 0));
	EXPECT_EQ(1, set_info(fd, 0).set_runs);
}

TEST_HARNESS_MAIN
