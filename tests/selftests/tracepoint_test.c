// SPDX-License-Identifier: GPL-2.0
/* For a kernel booted with trace_event=perfmon and tp_printk, which logs the tracepoints. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define PERIOD 10000

TEST(a_refusal_has_its_cause)
{
	const int fd = counting_context(0), kmsg = kmsg_open();
	const char *line;

	ASSERT_EQ(-EINVAL, pfm_stop(fd));
	line = kmsg_find(kmsg, "perfmon_refusal:");
	ASSERT_NE(NULL, line);
	EXPECT_NE(NULL, strstr(line, status_of(fd).refusal));
	EXPECT_EQ(0, kmsg_count(kmsg, "perfmon_refusal:"));
}

TEST(each_overflow_has_its_changes_of_state_and_its_signal)
{
	const int fd = notifying_context(0, PERIOD);
	int overflows, signals, states;

	record_overflows(fd);
	ASSERT_EQ(0, load_self(fd));
	overflows = kmsg_open();
	signals = kmsg_open();
	states = kmsg_open();
	ASSERT_EQ(0, run_counted(fd, loop_nops, 350, NULL));
	EXPECT_EQ(3, nr_records);
	EXPECT_EQ(3, kmsg_count(overflows, "perfmon_overflow:"));
	EXPECT_EQ(3, kmsg_count(signals, "perfmon_signal:"));
	/* A start and a stop, and between them each overflow masks and each restart unmasks. */
	EXPECT_EQ(2 + 2 * 3, kmsg_count(states, "perfmon_state:"));
}

TEST_HARNESS_MAIN
