// SPDX-License-Identifier: GPL-2.0
/* For a kernel booted with trace_event=perfmon, and with tracefs mounted. */
#include "lib/self.h"
#include "../kselftest_harness.h"

#define TRACE "/sys/kernel/tracing/trace"
#define PERIOD 10000
#define ONE_OVERFLOW "shut,mask,unmask,open,"

static void clear_trace(void)
{
	close(MUST(or_errno(open(TRACE, O_WRONLY | O_TRUNC))));
}

/* The last word of each of the event's lines, with a comma after it.  The buffer is reused. */
static const char *last_words(const char *event)
{
	FILE *trace = fopen(TRACE, "r");
	static char words[1024];
	char line[512];
	int length = 0;

	if (!trace)
		fail("cannot read " TRACE ": %m");
	words[0] = '\0';
	while (fgets(line, sizeof(line), trace) && length < sizeof(words)) {
		*strchrnul(line, '\n') = '\0';
		if (strstr(line, event))
			length += snprintf(words + length, sizeof(words) - length, "%s,",
					   strrchr(line, ' ') + 1);
	}
	fclose(trace);
	return words;
}

TEST(a_refusal_has_its_cause)
{
	const int fd = counting_context(0);
	struct pfm_status status;
	char expected[64];

	clear_trace();
	ASSERT_EQ(-EINVAL, pfm_stop(fd));
	status = status_of(fd);
	snprintf(expected, sizeof(expected), "%s,", strrchr(status.refusal, ' ') + 1);
	EXPECT_STREQ(expected, last_words("perfmon_refusal:"));
	EXPECT_STREQ(expected, last_words(status.refusal));
}

TEST(each_overflow_has_its_changes_of_state_and_its_signal)
{
	const int fd = notifying_context(0, PERIOD);

	pin_to_cpu(0);
	record_overflows(fd);
	ASSERT_EQ(0, load_self(fd));
	clear_trace();
	ASSERT_EQ(0, run_counted(fd, loop_nops, 350, NULL));
	EXPECT_EQ(3, nr_records);
	EXPECT_STREQ("notified,notified,notified,", last_words("perfmon_overflow:"));
	EXPECT_STREQ("count=1,count=1,count=1,", last_words("perfmon_signal:"));
	EXPECT_STREQ("open,start," ONE_OVERFLOW ONE_OVERFLOW ONE_OVERFLOW "stop,shut,",
		     last_words("perfmon_state:"));
}

TEST_HARNESS_MAIN
