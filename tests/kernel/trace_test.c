// SPDX-License-Identifier: GPL-2.0
/* The debug file, which has to work with and without dynamic debug. */
#include "lib/trace.h"
#include "../kselftest_harness.h"

#define PERIOD 10000

static const char *next_line(int kmsg, const char *needle)
{
	return kmsg_find(kmsg, needle) ?: "no such line";
}

static void check_overflow_line(struct __test_metadata *_metadata, int kmsg, const char *rest)
{
	char line[128];

	snprintf(line, sizeof(line), "perfmon: overflow: tid=%d set=0 %s", gettid(), rest);
	EXPECT_STREQ(line, next_line(kmsg, "perfmon: overflow:"));
	EXPECT_EQ(0, kmsg_count(kmsg, "perfmon: overflow:"));
}

static int pmd1_context(__u32 flags, __u32 pmd_flags)
{
	const int fd = MUST(create_context(flags));

	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(arm_pmd(fd, 0, 1, PERIOD, pmd_flags));
	MUST(load_self(fd));
	return fd;
}

TEST(each_value_traces_what_it_reads_as)
{
	static const char *const values[] = { "0", "1", "2", "3", "3\n", "1", "0" };

	trace_freely("0");
	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		ASSERT_EQ(0, write_text(DEBUG_FILE, values[i]));
		EXPECT_EQ(atoi(values[i]), read_number(DEBUG_FILE));
		EXPECT_EQ(atoi(values[i]), traced_bits());
	}
}

TEST(every_call_has_a_line_whatever_the_rate_limit)
{
	static const char *const names[] = {
		"create_context", "write_pmcs",	     "write_pmds",     "read_pmds",
		"load_context",	  "start",	     "stop",	       "restart",
		"create_evtsets", "getinfo_evtsets", "delete_evtsets", "unload_context",
	};
	static char zeroes[256];
	const int kmsg = kmsg_open();
	char line[128];
	int fd;

	change_setting(DEBUG_FILE, "1");
	fd = counting_context(0);
	snprintf(line, sizeof(line), "perfmon: call: pfm_create_context() = %d", fd);
	EXPECT_STREQ(line, next_line(kmsg, "perfmon: call: pfm_"));
	EXPECT_EQ(2, kmsg_count(kmsg, "perfmon: call: pfm_"));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(1, kmsg_count(kmsg, "perfmon: call: pfm_"));
	for (int call = PFM_CALL_WRITE_PMCS; call <= PFM_CALL_UNLOAD_CONTEXT; call++) {
		const long result = or_errno(syscall(pfm_number(call), fd, zeroes, 1));

		snprintf(line, sizeof(line), "perfmon: call: pfm_%s(%d) = %ld", names[call], fd,
			 result);
		EXPECT_EQ(1, kmsg_count(kmsg, line))
		TH_LOG("%s", line);
	}
}

TEST(a_refusal_has_its_reason)
{
	const struct pfarg_pmc pmcs[] = { { .reg_num = 0 }, { .reg_num = 200 } };
	const int fd = MUST(create_context(0));
	const int kmsg = kmsg_open();
	char line[128];

	trace_freely("1");
	ASSERT_EQ(-EINVAL, pfm_write_pmcs(fd, pmcs, 2));
	snprintf(line, sizeof(line),
		 "perfmon: call: pfm_write_pmcs(%d) = -22: element 1: PMC200 is not available", fd);
	EXPECT_STREQ(line, next_line(kmsg, "perfmon: call: pfm_"));
}

TEST(a_refused_format_is_named)
{
	const struct pfarg_ctx ctx = {};
	const int kmsg = kmsg_open();

	trace_freely("1");
	ASSERT_EQ(-EINVAL, pfm_create_context(&ctx, "pebs", NULL, 0));
	EXPECT_NE(NULL, strstr(next_line(kmsg, "pfm_create_context() = -22: "), "PEBS"));
}

TEST(a_users_text_cannot_forge_a_line)
{
	const struct pfarg_ctx ctx = {};
	const int kmsg = kmsg_open();
	const char *line;

	trace_freely("1");
	ASSERT_EQ(-EINVAL, pfm_create_context(&ctx, "a\nb", NULL, 0));
	line = kmsg_find(kmsg, "pfm_create_context() = -22: ");
	ASSERT_NE(NULL, line);
	/* This is how /dev/kmsg shows a line break. */
	EXPECT_EQ(NULL, strstr(line, "a\\x0ab"));
}

TEST(an_overflow_shows_registers_and_vector)
{
	const int kmsg = kmsg_open();

	trace_freely("2");
	overflow_once(pmd1_context(PFM_FL_OVFL_INDEX, PFM_REGFL_OVFL_NOTIFY), PERIOD);
	check_overflow_line(_metadata, kmsg, "pmds=0x2 vector=0x1 notified");
}

TEST(an_overflow_shows_the_pmd_form)
{
	const int kmsg = kmsg_open();

	trace_freely("2");
	overflow_once(pmd1_context(PFM_FL_OVFL_PMD, PFM_REGFL_OVFL_NOTIFY), PERIOD);
	check_overflow_line(_metadata, kmsg, "pmds=0x2 vector=0x2 notified");
}

TEST(saturation_is_traced)
{
	const int kmsg = kmsg_open();

	trace_freely("2");
	ASSERT_EQ(0, run_counted(pmd1_context(PFM_FL_OVFL_PMD, 0), loop_nops, 200, NULL));
	EXPECT_NE(NULL, strstr(next_line(kmsg, "set=0 pmds=0x2"), " saturated"));
}

TEST(an_ignored_wrap_is_traced)
{
	const int fd = pmd1_context(0, PFM_REGFL_OVFL_NOTIFY);
	const int kmsg = kmsg_open();

	trace_freely("2");
	ASSERT_EQ(0, pfm_unload_context(fd));
	ASSERT_EQ(0, write_pmd(fd, 0, 0, 0));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_nops, 200, NULL));
	check_overflow_line(_metadata, kmsg, "pmds=0x2 ignored: not written in this round");
}

static void overflow_often(int fd, int times)
{
	while (times--) {
		overflow_once(fd, PERIOD);
		MUST(pfm_restart(fd));
	}
}

TEST(without_a_rate_limit_every_overflow_has_a_line)
{
	const int kmsg = kmsg_open();

	trace_freely("2");
	overflow_often(pmd1_context(0, PFM_REGFL_OVFL_NOTIFY), 25);
	EXPECT_EQ(25, kmsg_count(kmsg, "perfmon: overflow: tid"));
}

TEST(the_rate_limit_says_how_many_lines_it_dropped)
{
	const int fd = pmd1_context(0, PFM_REGFL_OVFL_NOTIFY);
	const int kmsg = kmsg_open();
	int printed = 0, dropped = 0, number;
	const char *line;

	change_setting(SYSCTL "printk_ratelimit", "1");
	change_setting(SYSCTL "printk_ratelimit_burst", "3");
	change_setting(DEBUG_FILE, "2");
	overflow_often(fd, 25);
	sleep_ms(1100);
	overflow_often(fd, 1);
	while ((line = kmsg_find(kmsg, "perfmon: overflow:"))) {
		if (sscanf(line, "perfmon: overflow: %d lines dropped", &number) == 1)
			dropped += number;
		else
			printed++;
	}
	EXPECT_LT(0, dropped);
	EXPECT_EQ(26, printed + dropped);
}

TEST_HARNESS_MAIN
