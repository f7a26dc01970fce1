// SPDX-License-Identifier: GPL-2.0
/* A context that is not started leaves the counters to perf. */
#include <linux/perf_event.h>
#include <sys/sysinfo.h>

#include "lib/cgroup.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define ROUNDS 1000
#define PERIOD 10000
#define IDLE_MS 60 /* several times as long as a CPU's stopped context keeps its counters */
#define NAPS 12

/* Takes every counter that can count instructions. */
static int greedy_context(void)
{
	const int fd = MUST(create_context(0));

	pin_to_cpu(0);
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		count_on(fd, 0, reg, INSTRUCTIONS, USER);
	if (pmu()->nr_fixed) {
		MUST(write_pmc(fd, 0, PMC_FIXED, fixed_control(PMD_FIXED, USER)));
		MUST(write_pmd(fd, 0, PMD_FIXED, 0));
	}
	MUST(load_self(fd));
	return fd;
}

/* In naps on two CPUs, ending on CPU 0: a host that stalls the kernel's work then stalls us too. */
static void outlast_idle_limit(void)
{
	const int cpus = get_nprocs() > 1 ? 2 : 1;

	for (int nap = NAPS - 1; nap >= 0; nap--) {
		pin_to_cpu(nap % cpus);
		sleep_ms(IDLE_MS / NAPS);
	}
}

static bool perf_can_count(void)
{
	const int event = MUST(perf_open_instructions(0, -1));
	__u64 count;

	loop_nops(ROUNDS, NULL);
	MUST(or_errno(read(event, &count, sizeof(count))));
	close(event);
	if (count && count < ROUNDS * NOPS_LENGTH)
		fail("perf counted only %llu instructions", count);
	return count;
}

TEST(a_started_context_keeps_its_counters)
{
	ASSERT_EQ(0, pfm_start(greedy_context(), NULL));
	outlast_idle_limit();
	EXPECT_FALSE(perf_can_count());
}

TEST(a_context_never_started_gives_them_back)
{
	greedy_context();
	outlast_idle_limit();
	EXPECT_TRUE(perf_can_count());
}

TEST(a_stopped_context_gives_them_back)
{
	ASSERT_EQ(0, run_counted(greedy_context(), loop_nops, ROUNDS, NULL));
	outlast_idle_limit();
	EXPECT_TRUE(perf_can_count());
}

TEST(an_unloaded_context_gives_them_back)
{
	const int fd = greedy_context();

	ASSERT_EQ(0, pfm_start(fd, NULL));
	ASSERT_EQ(0, pfm_unload_context(fd));
	outlast_idle_limit();
	EXPECT_TRUE(perf_can_count());
}

/* With no sleep in between, in which a timer could do it. */
TEST(perf_gets_them_as_soon_as_it_asks)
{
	ASSERT_EQ(0, run_counted(greedy_context(), loop_nops, ROUNDS, NULL));
	EXPECT_TRUE(perf_can_count());
}

TEST(so_does_a_pinned_event_of_the_thread)
{
	__u64 count;
	int event;

	ASSERT_EQ(0, run_counted(greedy_context(), loop_nops, ROUNDS, NULL));
	event = MUST(perf_open_branches(0, -1, true));
	loop_nops(ROUNDS, NULL);
	ASSERT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	EXPECT_LE(ROUNDS, count);
}

FIXTURE(cgroup)
{
	int directory;
};

FIXTURE_SETUP(cgroup)
{
	cgroup_enter();
	MUST(write_text(CGROUP_ROOT "cgroup.procs", "0"));
	self->directory = MUST(or_errno(open(CGROUP, O_RDONLY)));
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	cgroup_remove();
}

/* perf schedules those without taking the thread's groups off first. */
TEST_F(cgroup, so_does_a_pinned_event_of_a_cgroup_that_the_thread_enters)
{
	const struct perf_event_attr attr = { .size = sizeof(attr),
					      .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					      .pinned = 1,
					      .exclude_kernel = 1 };
	const int event = MUST(or_errno(syscall(SYS_perf_event_open, &attr, self->directory, 0, -1,
						PERF_FLAG_PID_CGROUP)));
	__u64 count;

	ASSERT_EQ(0, run_counted(greedy_context(), loop_nops, ROUNDS, NULL));
	MUST(write_text(CGROUP "cgroup.procs", "0"));
	loop_nops(ROUNDS, NULL);
	ASSERT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	EXPECT_LE(ROUNDS, count);
}

/* The thread never sleeps, so it is perf's rotation that finds the context idle. */
TEST(an_event_that_was_waiting_gets_them_after_the_stop)
{
	const int fd = greedy_context();
	__u64 count = 0;
	int event;

	ASSERT_EQ(0, pfm_start(fd, NULL));
	event = MUST(perf_open_instructions(0, -1));
	loop_nops(ROUNDS, NULL);
	ASSERT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	ASSERT_EQ(0, count);
	ASSERT_EQ(0, pfm_stop(fd));
	while (!count)
		MUST(or_errno(read(event, &count, sizeof(count))));
	ASSERT_EQ(0, pfm_write_pmds(fd, &(struct pfarg_pmd){ .reg_num = 0 }, 1));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(counts_are_exact_whether_or_not_they_were_kept)
{
	const int fd = greedy_context();

	for (int naps = 0; naps < 6; naps++) {
		ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
		for (int nap = 0; nap < naps; nap++)
			sleep_ms(1);
	}
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		EXPECT_COUNT(6 * NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, reg));
}

TEST(a_start_regains_them_from_perf)
{
	const int fd = greedy_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	outlast_idle_limit();
	ASSERT_LE(0, perf_open_instructions(0, -1));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		EXPECT_COUNT(2 * NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, reg));
}

TEST(a_period_survives_idleness)
{
	const int fd = notifying_context(0, PERIOD);

	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 10, NULL));
	outlast_idle_limit();
	EXPECT_ADDRESS(nops_address(PERIOD - NOPS_INSTRUCTIONS(10)),
		       overflow_once(fd, PERIOD).msg_ovfl_ip);
}

TEST(a_start_that_cannot_regain_them_fails_and_can_be_retried)
{
	const int fd = greedy_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	outlast_idle_limit();
	perf_take_counters(0);
	EXPECT_EQ(-EBUSY, pfm_start(fd, NULL));
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_STARTED);
	perf_release_counters();
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(2 * NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(perf_passing_by_during_a_short_stop_loses_nothing)
{
	const int fd = greedy_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	perf_take_counters(0);
	perf_release_counters();
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(2 * NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(a_reload_that_cannot_regain_them_fails)
{
	const int fd = greedy_context();

	ASSERT_EQ(0, pfm_unload_context(fd));
	perf_take_counters(0);
	EXPECT_EQ(-EBUSY, load_self(fd));
	perf_release_counters();
	EXPECT_EQ(0, load_self(fd));
}

TEST_HARNESS_MAIN
