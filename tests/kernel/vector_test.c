// SPDX-License-Identifier: GPL-2.0
/* The two forms of the overflow vector, and the programming rounds that give positions. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define SETTING SYSFS "ovfl_vector"

/* The register that PAPI would pick for cycles: one whose number is no position. */
static int high_pmd(void)
{
	return pmu()->nr_fixed ? PMD_FIXED : pmu()->nr_general - 1;
}

/* Programs PMCs only, so that the test decides the order of the PMDs. */
static int programmed_context(__u32 flags)
{
	const int fd = MUST(create_context(flags));

	for (int reg = 0; reg < pmu()->nr_general; reg++)
		MUST(write_pmc(fd, 0, reg, selector(INSTRUCTIONS, USER)));
	if (pmu()->nr_fixed)
		MUST(write_pmc(fd, 0, PMC_FIXED, fixed_control(PMD_FIXED, USER)));
	return fd;
}

static void arm(int fd, int reg)
{
	MUST(arm_pmd(fd, 0, reg, PERIOD, PFM_REGFL_OVFL_NOTIFY));
}

/* One session as PAPI runs it.  The PMDs are left a whole period from their wraps. */
static __u64 next_vector(int fd)
{
	__u64 vector;

	MUST(load_self(fd));
	vector = overflow_once(fd, PERIOD).msg_ovfl_pmds[0];
	MUST(pfm_restart(fd));
	MUST(pfm_unload_context(fd));
	return vector;
}

static __u64 lone_vector(int fd)
{
	arm(fd, high_pmd());
	return next_vector(fd);
}

TEST(the_default_is_index)
{
	EXPECT_STREQ("index", read_text(SETTING));
	EXPECT_EQ(BIT(0), lone_vector(programmed_context(0)));
}

TEST(the_setting_picks_pmd)
{
	change_setting(SETTING, "pmd\n");
	EXPECT_STREQ("pmd", read_text(SETTING));
	EXPECT_EQ(BIT(high_pmd()), lone_vector(programmed_context(0)));
}

TEST(the_setting_acts_at_creation)
{
	const int fd = programmed_context(0);

	change_setting(SETTING, "pmd");
	EXPECT_EQ(BIT(0), lone_vector(fd));
}

TEST(the_pmd_flag_beats_the_setting)
{
	EXPECT_EQ(BIT(high_pmd()), lone_vector(programmed_context(PFM_FL_OVFL_PMD)));
}

TEST(the_index_flag_beats_the_setting)
{
	change_setting(SETTING, "pmd");
	EXPECT_EQ(BIT(0), lone_vector(programmed_context(PFM_FL_OVFL_INDEX)));
}

TEST(set_info_has_register_numbers)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	arm(fd, high_pmd());
	ASSERT_EQ(0, load_self(fd));
	overflow_once(fd, PERIOD);
	EXPECT_EQ(BIT(high_pmd()), set_info(fd, 0).set_ovfl_pmds[0]);
}

TEST(positions_follow_first_writes_across_calls)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, write_pmd(fd, 0, high_pmd(), 0));
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	ASSERT_EQ(0, write_pmd(fd, 0, 1, 0));
	arm(fd, 0);
	EXPECT_EQ(BIT(1), next_vector(fd));
}

TEST(a_pmd_that_is_only_named_takes_no_position)
{
	const struct pfarg_pmd first = { .reg_num = high_pmd(), .reg_smpl_pmds = { BIT(1) } };
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, pfm_write_pmds(fd, &first, 1));
	arm(fd, 0);
	EXPECT_EQ(BIT(1), next_vector(fd));
}

TEST(wrapping_together_sets_each_position)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	arm(fd, high_pmd());
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	arm(fd, 1);
	EXPECT_EQ(BIT(0) | BIT(2), next_vector(fd));
}

TEST(positions_are_keyed_by_set)
{
	const struct pfarg_setdesc other = { .set_id = 1 };
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, pfm_create_evtsets(fd, &other, 1));
	ASSERT_EQ(0, write_pmd(fd, 1, 0, 0));
	arm(fd, 0);
	EXPECT_EQ(BIT(1), next_vector(fd));
}

/* Leaves the next free position at the given one. */
static int context_with_positions_taken(__u32 flags, int positions)
{
	const int fd = programmed_context(flags);

	for (int i = 0; i < positions; i++) {
		const struct pfarg_setdesc set = { .set_id = 1 + i / 2 };

		if (i % 2 == 0)
			MUST(pfm_create_evtsets(fd, &set, 1));
		MUST(write_pmd(fd, set.set_id, i % 2, 0));
	}
	return fd;
}

TEST(the_last_position_fits_and_the_next_cannot_notify)
{
	const int fd = context_with_positions_taken(PFM_FL_OVFL_INDEX, PFM_MAX_PMDS - 1);

	arm(fd, 0);
	EXPECT_EQ(-EINVAL, arm_pmd(fd, 0, 1, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	EXPECT_EQ(0, write_pmd(fd, 0, 1, 0));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(BIT(63), overflow_once(fd, PERIOD).msg_ovfl_pmds[PFM_PMD_BV - 1]);
}

TEST(the_pmd_form_has_no_limit_on_positions)
{
	const int fd = context_with_positions_taken(PFM_FL_OVFL_PMD, PFM_MAX_PMDS);

	arm(fd, 1);
	EXPECT_EQ(BIT(1), next_vector(fd));
}

TEST(a_write_after_an_unload_starts_a_round)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	arm(fd, 1);
	EXPECT_EQ(BIT(1), next_vector(fd));
	arm(fd, 1);
	EXPECT_EQ(BIT(0), next_vector(fd));
}

TEST(a_reload_without_a_write_keeps_the_round)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	arm(fd, 1);
	EXPECT_EQ(BIT(1), next_vector(fd));
	EXPECT_EQ(BIT(1), next_vector(fd));
}

TEST(a_write_while_loaded_keeps_the_round)
{
	const int fd = programmed_context(PFM_FL_OVFL_INDEX);

	ASSERT_EQ(0, write_pmd(fd, 0, 1, 0));
	ASSERT_EQ(0, load_self(fd));
	arm(fd, 0);
	EXPECT_EQ(BIT(1), overflow_once(fd, PERIOD).msg_ovfl_pmds[0]);
}

static void check_stale_register(struct __test_metadata *_metadata, __u32 form, __u64 vector)
{
	const int fd = programmed_context(form);
	struct pfarg_msg msg;

	arm(fd, 0);
	next_vector(fd);
	ASSERT_EQ(0, arm_pmd(fd, 0, 1, 3 * PERIOD, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, load_self(fd));
	msg = overflow_once(fd, 3 * PERIOD);
	EXPECT_EQ(vector, msg.msg_ovfl_pmds[0]);
	EXPECT_ADDRESS(nops_address(3 * PERIOD), msg.msg_ovfl_ip);
	EXPECT_COUNT(2 * PERIOD, read_pmd(fd, 0, 0));
	EXPECT_EQ(1, status_of(fd).ignored_wraps);
}

TEST(a_stale_register_counts_and_wraps_unreported_index)
{
	check_stale_register(_metadata, PFM_FL_OVFL_INDEX, BIT(0));
}

TEST(a_stale_register_counts_and_wraps_unreported_pmd)
{
	check_stale_register(_metadata, PFM_FL_OVFL_PMD, BIT(1));
}

TEST(a_position_that_is_another_register_is_no_cause_for_doubt)
{
	const int fd = programmed_context(0);
	const int kmsg = kmsg_open();

	arm(fd, high_pmd());
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	EXPECT_EQ(BIT(0), next_vector(fd));
	EXPECT_FALSE(status_of(fd).flags & PFM_STATUS_VECTOR_IN_DOUBT);
	EXPECT_EQ(NULL, kmsg_find(kmsg, "ovfl_vector"));
}

TEST_HARNESS_MAIN
