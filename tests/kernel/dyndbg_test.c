// SPDX-License-Identifier: GPL-2.0
/* The debug file and dynamic_debug/control drive the same switches. */
#include "lib/trace.h"
#include "../kselftest_harness.h"

#define CONTROL "/proc/dynamic_debug/control"
#define CALLS "module perfmon format \"call:\" "
#define OVERFLOWS "module perfmon format \"overflow:\" "

/* How many of our sites with this text the control file shows as printing, or as silent. */
static int sites(const char *text, bool printing)
{
	FILE *control = fopen(CONTROL, "r");
	char line[512];
	int count = 0;

	if (!control)
		fail("cannot read " CONTROL ": %m");
	while (fgets(line, sizeof(line), control))
		if (strstr(line, "[perfmon]") && strstr(line, text))
			count += printing == !!strstr(line, " =p");
	fclose(control);
	return count;
}

static void check_bits(struct __test_metadata *_metadata, int bits)
{
	EXPECT_EQ(bits, read_number(DEBUG_FILE));
	EXPECT_EQ(bits, traced_bits());
}

TEST(the_control_file_shows_what_the_debug_file_did)
{
	trace_freely("1");
	EXPECT_LT(0, sites("call:", true));
	EXPECT_EQ(0, sites("call:", false));
	EXPECT_EQ(0, sites("overflow:", true));
	ASSERT_EQ(0, write_text(DEBUG_FILE, "2"));
	EXPECT_LT(0, sites("overflow:", true));
	EXPECT_EQ(0, sites("overflow:", false));
	EXPECT_EQ(0, sites("call:", true));
}

TEST(the_whole_module_switches_both_bits)
{
	trace_freely("0");
	ASSERT_EQ(0, write_text(CONTROL, "module perfmon +p"));
	check_bits(_metadata, TRACE_CALLS | TRACE_OVERFLOWS);
	ASSERT_EQ(0, write_text(CONTROL, "module perfmon -p"));
	check_bits(_metadata, 0);
}

TEST(a_format_switches_one_bit)
{
	trace_freely("0");
	ASSERT_EQ(0, write_text(CONTROL, OVERFLOWS "+p"));
	check_bits(_metadata, TRACE_OVERFLOWS);
	ASSERT_EQ(0, write_text(CONTROL, CALLS "+p"));
	ASSERT_EQ(0, write_text(CONTROL, OVERFLOWS "-p"));
	check_bits(_metadata, TRACE_CALLS);
}

TEST(the_same_value_again_undoes_the_control_file)
{
	trace_freely("3");
	ASSERT_EQ(0, write_text(CONTROL, "module perfmon -p"));
	ASSERT_EQ(0, write_text(DEBUG_FILE, "3"));
	check_bits(_metadata, TRACE_CALLS | TRACE_OVERFLOWS);
}

TEST(zero_silences_what_the_control_file_switched_on)
{
	trace_freely("0");
	ASSERT_EQ(0, write_text(CONTROL, "module perfmon +p"));
	ASSERT_EQ(0, write_text(DEBUG_FILE, "0"));
	check_bits(_metadata, 0);
}

TEST(a_bit_reads_as_clear_once_any_of_its_lines_is_off)
{
	trace_freely("3");
	ASSERT_EQ(0, write_text(CONTROL, "module perfmon format \"element\" -p"));
	EXPECT_EQ(TRACE_OVERFLOWS, read_number(DEBUG_FILE));
}

TEST_HARNESS_MAIN
