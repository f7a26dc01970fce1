// SPDX-License-Identifier: GPL-2.0
/* Beside the NMI watchdog, which must be on at the start. */
#include "worker.h"
#include "../kselftest_harness.h"

#define WATCHDOG SYSCTL "nmi_watchdog"
#define ROUNDS 1000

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

TEST(highest_general_counter_is_withheld)
{
	const int with = MUST(create_context(0)), withheld = first_missing(with);
	int without;

	ASSERT_EQ(1, read_number(WATCHDOG));
	change_setting(WATCHDOG, "0");
	without = MUST(create_context(0));
	EXPECT_EQ(available_pmds(with) | BIT(withheld), available_pmds(without));
	EXPECT_EQ(BIT(withheld),
		  set_info(with, 0).set_avail_pmcs[0] ^ set_info(without, 0).set_avail_pmcs[0]);
}

TEST(withheld_counter_is_refused_and_the_watchdog_named)
{
	const int fd = MUST(create_context(0));

	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, first_missing(fd), 0));
	EXPECT_EQ(-EINVAL, write_pmc(fd, 0, first_missing(fd), selector(BRANCHES, USER)));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, "watchdog"));
}

TEST(every_offered_register_counts_at_once)
{
	const int fd = MUST(create_context(0));

	ASSERT_EQ(1, read_number(WATCHDOG));
	ASSERT_LE(pmu()->intel ? 3 : 0, pmu()->nr_fixed);
	use_every_counter(fd);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	for (int reg = 0; reg < pmu()->nr_general; reg++)
		EXPECT_COUNT(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, reg));
	for (int reg = PMD_FIXED; reg < PMD_FIXED + pmu()->nr_fixed; reg++) {
		/* The emulator retires one instruction in each cycle. */
		if (reg == PMD_FIXED || pmu_is_exact())
			EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), read_pmd(fd, 0, reg));
		EXPECT_LT(0, read_pmd(fd, 0, reg));
	}
}

TEST(every_offered_register_fits_on_a_cpu)
{
	struct worker *worker = worker_create(1);
	const int fd = MUST(create_context(PFM_FL_SYSTEM_WIDE));

	pin_to_cpu(0);
	use_every_counter(fd);
	monitor(fd, 1);
	worker_run(worker, ROUNDS);
	EXPECT_COUNT(JOB_BRANCHES(ROUNDS), read_pmd(fd, 0, 0));
}

TEST(watchdog_switched_on_in_mid_run_is_a_reported_loss)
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

TEST_HARNESS_MAIN
