// SPDX-License-Identifier: GPL-2.0
/* Each test needs the boot parameter that it names; pick them with -t. */
#include <sys/klog.h>

#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000
#define SYSLOG_ACTION_READ_ALL 3

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

static __u64 vector_of_pmd1(void)
{
	const int fd = MUST(create_context(0));

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 1, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	MUST(load_self(fd));
	return overflow_once(fd, PERIOD).msg_ovfl_pmds[0];
}

/* perfmon.ovfl_vector=pmd */
TEST(ovfl_vector_pmd)
{
	EXPECT_STREQ("pmd", read_text(SYSFS "ovfl_vector"));
	EXPECT_EQ(BIT(1), vector_of_pmd1());
}

/* perfmon.debug=2 */
TEST(debug_2)
{
	const int kmsg = kmsg_open();

	EXPECT_EQ(2, read_number(SYSFS "debug"));
	vector_of_pmd1();
	EXPECT_EQ(1, kmsg_count(kmsg, "perfmon: overflow:"));
}

/* perfmon.ovfl_vector=bits perfmon.debug=4 */
TEST(bad_values)
{
	static char log[1 << 20];

	EXPECT_STREQ("index", read_text(SYSFS "ovfl_vector"));
	EXPECT_EQ(0, read_number(SYSFS "debug"));
	ASSERT_LT(0, klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof(log) - 1));
	EXPECT_NE(NULL, strstr(log, "ignoring ovfl_vector=bits: it must be index or pmd"));
	EXPECT_NE(NULL, strstr(log, "ignoring debug=4: it must be 0 to 3"));
}

/* perfmon_debug */
TEST(perfmon_debug)
{
	const int kmsg = kmsg_open();

	EXPECT_EQ(1, read_number(SYSFS "debug"));
	create_context(0);
	EXPECT_EQ(1, kmsg_count(kmsg, "perfmon: call: pfm_create_context()"));
}

TEST_HARNESS_MAIN
