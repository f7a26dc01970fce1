// SPDX-License-Identifier: GPL-2.0
/* Beside the NMI watchdog. */
#include "lib/sampling.h"
#include "lib/worker.h"
#include "../kselftest_harness.h"

#define WATCHDOG SYSCTL "nmi_watchdog"
#define ROUNDS 1000
#define PERIOD 100000

/* clang-format off */
FIXTURE(watchdog) {};
/* clang-format on */

FIXTURE_SETUP(watchdog)
{
	if (access(WATCHDOG, W_OK))
		SKIP(return, "the kernel has no NMI watchdog");
	change_setting(WATCHDOG, "1");
}

FIXTURE_TEARDOWN(watchdog)
{
}

static __u64 available_pmds(int fd)
{
	return set_info(fd, 0).set_avail_pmds[0];
}

/* The number of the general counter after the last that this context has. */
static int first_missing(int fd)
{
	return __builtin_ctzll(~available_pmds(fd));
}

static void use_every_counter(int fd)
{
	__u64 fixed = 0;

	for (int reg = 0; reg < first_missing(fd); reg++)
		count_on(fd, 0, reg, BRANCHES, USER);
	for (int reg = PMD_FIXED; available_pmds(fd) & BIT(reg); reg++) {
		fixed |= fixed_control(reg, USER);
		MUST(write_pmd(fd, 0, reg, 0));
	}
	if (fixed)
		MUST(write_pmc(fd, 0, PMC_FIXED, fixed));
}

TEST_F(watchdog, highest_general_counter_is_withheld)
{
	const int with = MUST(create_context(0)), withheld = first_missing(with);
	int without;

	change_setting(WATCHDOG, "0");
	without = MUST(create_context(0));
	EXPECT_TRUE(status_of(with).flags & PFM_STATUS_WATCHDOG);
	EXPECT_FALSE(status_of(without).flags & PFM_STATUS_WATCHDOG);
	EXPECT_EQ(available_pmds(with) | BIT(withheld), available_pmds(without));
	EXPECT_EQ(BIT(withheld),
		  set_info(with, 0).set_avail_pmcs[0] ^ set_info(without, 0).set_avail_pmcs[0]);
}

TEST_F(watchdog, withheld_counter_can_be_used)
{
	const int fd = MUST(create_context(0)), withheld = first_missing(fd);

	count_on(fd, 0, withheld, BRANCHES, USER);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, withheld));
}

TEST_F(watchdog, every_general_counter_counts_if_it_has_a_fixed_one)
{
	const int fd = MUST(create_context(0)), withheld = first_missing(fd);

	for (int reg = 0; reg <= withheld; reg++)
		count_on(fd, 0, reg, BRANCHES, USER);
	ASSERT_EQ(pmu()->nr_fixed ? 0 : -EBUSY, load_self(fd));
	if (!pmu()->nr_fixed)
		return;
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int reg = 0; reg <= withheld; reg++)
		EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, reg));
}

TEST_F(watchdog, one_event_too_many_is_refused_and_the_watchdog_named)
{
	const int fd = MUST(create_context(0));

	use_every_counter(fd);
	count_on(fd, 0, first_missing(fd), BRANCHES, USER);
	EXPECT_EQ(-EBUSY, load_self(fd));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "watchdog"));
}

TEST_F(watchdog, every_offered_register_counts_at_once)
{
	const int fd = MUST(create_context(0));

	ASSERT_LE(pmu()->intel ? 3 : 0, pmu()->nr_fixed);
	use_every_counter(fd);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, reg));
	for (int reg = PMD_FIXED; reg < PMD_FIXED + pmu()->nr_fixed; reg++) {
		if (reg == PMD_FIXED || pmu_is_exact())
			EXPECT_COUNT(EMULATED_STEP(reg) * NOPS_INSTRUCTIONS(ROUNDS),
				     read_pmd(fd, 0, reg));
		EXPECT_LT(0, read_pmd(fd, 0, reg));
	}
}

TEST_F(watchdog, every_offered_register_fits_on_a_cpu)
{
	struct worker *worker = worker_create(1);
	const int fd = MUST(create_context(PFM_FL_SYSTEM_WIDE));

	pin_to_cpu(0);
	use_every_counter(fd);
	await_quiet();
	monitor(fd, 1);
	worker_run(worker, ROUNDS);
	EXPECT_COUNT(JOB_BRANCHES(ROUNDS), read_pmd(fd, 0, 0));
}

TEST_F(watchdog, switched_on_in_mid_run_is_a_reported_loss)
{
	struct pfarg_pmd pmd = {};
	int fd;

	change_setting(WATCHDOG, "0");
	fd = MUST(create_context(0));
	use_every_counter(fd);
	monitor(fd, gettid());
	change_setting(WATCHDOG, "1");
	EXPECT_EQ(-EBUSY, pfm_read_pmds(fd, &pmd, 1));
}

TEST_F(watchdog, loss_to_the_watchdog_ends_with_it)
{
	struct worker *worker = worker_create(1);
	struct pfarg_pmd pmd = {};
	int fd;

	change_setting(WATCHDOG, "0");
	fd = MUST(create_context(0));
	use_every_counter(fd);
	monitor(fd, worker->pid);
	worker_run(worker, ROUNDS);
	change_setting(WATCHDOG, "1");
	worker_run(worker, ROUNDS);
	EXPECT_EQ(-EBUSY, pfm_read_pmds(fd, &pmd, 1));
	EXPECT_COUNT(JOB_BRANCHES(ROUNDS), pmd.reg_value);
	MUST(pfm_unload_context(fd));
	EXPECT_EQ(-EBUSY, load_self(fd));

	change_setting(WATCHDOG, "0");
	monitor(fd, worker->pid);
	worker_run(worker, ROUNDS);
	EXPECT_COUNT(2 * JOB_BRANCHES(ROUNDS), read_pmd(fd, 0, 0));
}

/* The watchdog's event is placed first, so ours move to other counters each time. */
TEST_F(watchdog, finding_room_costs_no_event_and_no_sample)
{
	const int fd = ring_context(PFM_FL_TOTALS, SMALLEST_RING, 0, PERIOD);
	struct worker *worker = worker_create(1);
	__u64 truth;

	pin_to_cpu(0);
	count_on(fd, 0, 0, BRANCHES, USER);
	MUST(arm_pmd(fd, 0, 0, PERIOD, 0));
	change_setting(WATCHDOG, "0");
	monitor(fd, worker->pid);
	worker_release(worker, FOREVER);
	for (int i = 1; i <= 5; i++) {
		worker_await_progress(worker);
		MUST(write_text(WATCHDOG, i % 2 ? "1" : "0"));
	}
	truth = JOB_BRANCHES(worker_halt(worker));
	EXPECT_COUNT(truth, read_pmd(fd, 0, 0) + PERIOD);
	EXPECT_SAMPLES(truth / PERIOD, ring_drain(map_rings(fd), 1) + status_of(fd).lost_samples);
}

TEST_HARNESS_MAIN
