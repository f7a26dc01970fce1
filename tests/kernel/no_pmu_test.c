// SPDX-License-Identifier: GPL-2.0
/* For a machine without a PMU. */
#include "lib/events.h"
#include "../kselftest_harness.h"

#define UNAVAILABLE "unavailable: "

static void __attribute__((constructor(101))) run_without_a_pmu(void)
{
	pmu_is_needed = false;
}

TEST(creation_fails_with_enosys)
{
	EXPECT_STREQ("ENOSYS", strerrorname_np(-create_context(0)) ?: "none");
}

TEST(a_strict_context_is_offered_no_register)
{
	const struct pfarg_setinfo info = set_info(MUST(create_context(PFM_FL_STRICT)), 0);

	for (int word = 0; word < PFM_PMD_BV; word++)
		EXPECT_EQ(0, info.set_avail_pmcs[word] | info.set_avail_pmds[word]);
}

TEST(a_strict_context_refuses_hardware_and_says_why)
{
	const int fd = MUST(create_context(PFM_FL_STRICT));
	const char *cause = read_text(SYSFS "state") + strlen(UNAVAILABLE);

	EXPECT_EQ(-EINVAL, write_pmc(fd, 0, 0, selector(INSTRUCTIONS, USER)));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, cause));
	EXPECT_EQ(-ENODEV, write_event(fd, core_event(0, 0, INSTRUCTIONS)));
	EXPECT_NE(NULL, strstr(status_of(fd).refusal, cause));
	EXPECT_EQ(-EINVAL, write_pmd(fd, 0, 0, 0));
}

TEST(the_other_calls_are_there)
{
	EXPECT_EQ(-EBADF, pfm_stop(STDERR_FILENO));
}

/* Without these, libpfm would make other system calls than ours. */
TEST(version_and_call_number_are_there)
{
	EXPECT_STREQ("2.9", read_text(SYSFS "version"));
	EXPECT_EQ(1000, read_number(SYSFS "syscall"));
}

TEST(state_and_trace_name_the_cause)
{
	const int kmsg = kmsg_open();
	const char *state;
	char line[256];

	change_setting(SYSFS "debug", "1");
	state = read_text(SYSFS "state");
	ASSERT_EQ(state, strstr(state, UNAVAILABLE));
	ASSERT_LT(strlen(UNAVAILABLE), strlen(state));
	snprintf(line, sizeof(line), "perfmon: call: pfm_create_context() = -38: %s",
		 state + strlen(UNAVAILABLE));
	create_context(0);
	EXPECT_EQ(1, kmsg_count(kmsg, line));
}

TEST_HARNESS_MAIN
