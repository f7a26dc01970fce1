// SPDX-License-Identifier: GPL-2.0
/* PFM_FL_TOTALS: a PMD reads as its written value plus every event since. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define ROUNDS 1000
#define TOTAL NOPS_INSTRUCTIONS(ROUNDS)

static int restarted_context(void)
{
	const int fd = notifying_context(PFM_FL_TOTALS, PERIOD);

	record_overflows(fd);
	MUST(load_self(fd));
	return fd;
}

TEST(across_long_resets)
{
	const int fd = restarted_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(expected_records(TOTAL, PERIOD), nr_records);
	EXPECT_COUNT(TOTAL + nr_records * RESTART_INSTRUCTIONS, read_pmd(fd, 0, 0) + PERIOD);
}

TEST(across_random_and_companion_resets)
{
	const struct pfarg_pmd pmd = {
		.reg_flags = PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM,
		.reg_value = -PERIOD,
		.reg_long_reset = -PERIOD,
		.reg_random_mask = 0xfff,
		.reg_reset_pmds = { BIT(1) },
	};
	const int fd = restarted_context();

	count_on(fd, 0, 1, BRANCHES, USER);
	ASSERT_EQ(0, pfm_write_pmds(fd, &pmd, 1));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_LE(TOTAL / (PERIOD + 0xfff), nr_records);
	EXPECT_COUNT(TOTAL + nr_records * RESTART_INSTRUCTIONS, read_pmd(fd, 0, 0) + PERIOD);
	EXPECT_COUNT(LOOP_BRANCHES(ROUNDS) + nr_records * RESTART_BRANCHES, read_pmd(fd, 0, 1));
}

TEST(across_short_resets_for_a_buffer)
{
	const struct pfarg_ctx ctx = { .ctx_flags = PFM_FL_TOTALS };
	const struct pfm_dfl_smpl_arg arg = { .buf_size = 4096 };
	const int fd = MUST(pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &arg, sizeof(arg)));

	count_on(fd, 0, 0, INSTRUCTIONS, USER);
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, PERIOD, 0));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_SAMPLES(TOTAL / PERIOD, status_of(fd).overflows);
	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 0) + PERIOD);
}

TEST(across_reloads)
{
	const int fd = restarted_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_COUNT(TOTAL + nr_records * RESTART_INSTRUCTIONS, read_pmd(fd, 0, 0) + PERIOD);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	EXPECT_COUNT(2 * TOTAL + nr_records * RESTART_INSTRUCTIONS, read_pmd(fd, 0, 0) + PERIOD);
}

TEST(a_write_starts_afresh)
{
	const int fd = restarted_context();

	ASSERT_EQ(0, run_counted(fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 5));
	EXPECT_EQ(5, read_pmd(fd, 0, 0));
}

TEST_HARNESS_MAIN
