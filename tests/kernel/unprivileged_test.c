// SPDX-License-Identifier: GPL-2.0
/* What an ordinary user may do to its own thread. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000

static void become_user_at(const char *paranoia)
{
	change_setting(SYSCTL "perf_event_paranoid", paranoia);
	become_ordinary_user();
}

TEST(may_sample_its_user_code)
{
	int fd;

	become_user_at("2");
	fd = notifying_context(0, PERIOD);
	record_overflows(fd);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 1000, NULL));
	EXPECT_SAMPLES(expected_records(NOPS_INSTRUCTIONS(1000), PERIOD), nr_records);
}

TEST(may_not_count_the_kernel)
{
	int fd;

	become_user_at("2");
	fd = counting_context(0);
	EXPECT_EQ(-EACCES, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER_AND_KERNEL)));
	if (pmu()->nr_fixed)
		EXPECT_EQ(-EACCES, write_pmc(fd, 0, PMC_FIXED, fixed_control(PMD_FIXED, KERNEL)));
}

TEST(may_count_the_kernel_at_level_1)
{
	int fd;

	become_user_at("1");
	fd = MUST(create_context(0));
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 1, NULL));
	EXPECT_LT(0, read_pmd(fd, 0, 0));
}

TEST(may_not_reload_what_root_programmed)
{
	const int fd = MUST(create_context(0));

	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, pfm_unload_context(fd));
	become_user_at("2");
	EXPECT_EQ(-EACCES, load_self(fd));
}

TEST(may_not_monitor_a_cpu)
{
	become_user_at("1");
	EXPECT_EQ(-EACCES, create_context(PFM_FL_SYSTEM_WIDE));
}

TEST(may_do_nothing_at_level_3)
{
	const int fd = counting_context(0);

	become_user_at("3");
	EXPECT_EQ(-EACCES, create_context(0));
	EXPECT_EQ(-EACCES, load_self(fd));
}

TEST(may_not_change_the_settings)
{
	become_user_at("2");
	EXPECT_EQ(-EACCES, write_text(SYSFS "debug", "3"));
	EXPECT_EQ(-EACCES, write_text(SYSFS "ovfl_vector", "pmd"));
}

TEST_HARNESS_MAIN
