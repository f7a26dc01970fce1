// SPDX-License-Identifier: GPL-2.0
/* For a machine whose PMU is advertised and never counts.  no_pmu_test applies there too. */
#include "lib/support.h"
#include "../kselftest_harness.h"

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

TEST(perf_is_taken_in)
{
	const int event = MUST(perf_open_instructions(0, -1));
	__u64 count;

	loop_nops(1000, NULL);
	ASSERT_EQ(sizeof(count), read(event, &count, sizeof(count)));
	EXPECT_EQ(0, count);
}

TEST(no_context_can_be_made)
{
	EXPECT_STREQ("ENOSYS", strerrorname_np(-create_context(0)) ?: "none");
	EXPECT_STREQ("ENOSYS", strerrorname_np(-create_context(PFM_FL_SYSTEM_WIDE)) ?: "none");
}

TEST(state_says_why)
{
	EXPECT_NE(NULL, strstr(read_text(SYSFS "state"), "never counts"));
}

TEST_HARNESS_MAIN
