// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/perfmon, and the statistics in debugfs. */
#include <sys/stat.h>

#include "lib/self.h"
#include "../kselftest_harness.h"

#define STATISTICS "/sys/kernel/debug/perfmon/"
#define PERIOD 10000

static const char *register_file(const char *kind, int reg, const char *file)
{
	static char path[128];

	snprintf(path, sizeof(path), SYSFS "pmu_desc/%s%d/%s", kind, reg, file);
	return path;
}

static int mode_of(const char *path)
{
	struct stat file;

	return stat(path, &file) ? -errno : file.st_mode & 07777;
}

static void check_refused(struct __test_metadata *_metadata, const char *path, const char *text)
{
	char *before = strdup(read_text(path));

	/* In case the write gets through. */
	change_setting(path, before);
	EXPECT_EQ(-EINVAL, write_text(path, text))
	TH_LOG("'%s' to %s", text, path);
	EXPECT_STREQ(before, read_text(path));
	free(before);
}

TEST(identity)
{
	EXPECT_STREQ("2.9", read_text(SYSFS "version"));
	EXPECT_STREQ("1000", read_text(SYSFS "syscall"));
	EXPECT_STREQ("ready", read_text(SYSFS "state"));
	EXPECT_STREQ("1.0", read_text(SYSFS "formats/default/version"));
	EXPECT_STREQ("1.0", read_text(SYSFS "formats/ring/version"));
}

/* PAPI's configure asks with access(2), and programs for perfmon2 with open(2). */
TEST(version_opens_but_fails_access)
{
	EXPECT_EQ(-EACCES, or_errno(access(SYSFS "version", R_OK)));
	become_ordinary_user();
	EXPECT_EQ(-EACCES, or_errno(access(SYSFS "version", R_OK)));
	EXPECT_EQ(0, access(SYSFS "syscall", R_OK));
	EXPECT_STREQ("2.9", read_text(SYSFS "version"));
}

TEST(features)
{
	static const char *const names[] = {
		"ovfl_vector", "status",  "inherit", "user_read", "rearm",	   "totals",
		"cloexec",     "ioctl",	  "pause",   "rotate",	  "start_on_exec", "strict",
		"events",      "several", "follow",  "stack",
	};
	char lines[512], line[32];

	snprintf(lines, sizeof(lines), "\n%.500s\n", read_text(SYSFS "features"));
	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(line, sizeof(line), "\n%s\n", names[i]);
		EXPECT_NE(NULL, strstr(lines, line))
		TH_LOG("%s is missing", names[i]);
	}
}

TEST(defaults)
{
	EXPECT_STREQ("-1", read_text(SYSFS "task_group"));
	EXPECT_STREQ("-1", read_text(SYSFS "sys_group"));
	EXPECT_STREQ("4096", read_text(SYSFS "arg_mem_max"));
	EXPECT_STREQ("18446744073709551615", read_text(SYSFS "smpl_buffer_mem_max"));
	EXPECT_STREQ("0", read_text(SYSFS "smpl_buffer_mem_cur"));
	EXPECT_STREQ("0", read_text(SYSFS "debug"));
	EXPECT_STREQ("0", read_text(SYSFS "reset_stats"));
}

TEST(modes)
{
	EXPECT_EQ(0444, mode_of(SYSFS "version"));
	EXPECT_EQ(0444, mode_of(SYSFS "syscall"));
	EXPECT_EQ(0444, mode_of(SYSFS "task_sessions_count"));
	EXPECT_EQ(0644, mode_of(SYSFS "debug"));
	EXPECT_EQ(0644, mode_of(SYSFS "ovfl_vector"));
	EXPECT_EQ(0644, mode_of(SYSFS "arg_mem_max"));
	EXPECT_EQ(-ENOENT, mode_of(SYSFS "mode"));
	/* pfdbg would take it for an older kernel's. */
	EXPECT_EQ(-ENOENT, mode_of("/proc/perfmon"));
}

TEST(the_model_fits_showreginfos_buffer)
{
	char model[64];
	const ssize_t size = read(open(SYSFS "pmu_desc/model", O_RDONLY), model, sizeof(model));

	ASSERT_LT(1, size);
	EXPECT_GE(31, size);
	EXPECT_EQ('\n', model[size - 1]);
}

TEST(every_available_register_is_described)
{
	static const char *const files[] = { "name", "width", "addr", "dfl_val", "rsvd_msk" };
	const struct pfarg_setinfo info = set_info(MUST(create_context(0)), 0);

	for (int reg = 0; reg < 64; reg++) {
		for (int i = 0; i < ARRAY_SIZE(files); i++) {
			if (info.set_avail_pmcs[0] & BIT(reg))
				EXPECT_STRNE("", read_text(register_file("pmc", reg, files[i])));
			if (info.set_avail_pmds[0] & BIT(reg))
				EXPECT_STRNE("", read_text(register_file("pmd", reg, files[i])));
		}
	}
}

TEST(a_selectors_description)
{
	const char *amd_msr = pmu()->nr_general > 4 ? "0xc0010202" : "0xc0010001";

	EXPECT_STREQ(pmu()->intel ? "PERFEVTSEL1" : "PERFSEL1",
		     read_text(register_file("pmc", 1, "name")));
	EXPECT_STREQ("0x100000", read_text(register_file("pmc", 1, "dfl_val")));
	EXPECT_STREQ("64", read_text(register_file("pmc", 1, "width")));
	EXPECT_EQ(SEL_INTERRUPT, read_number(register_file("pmc", 1, "rsvd_msk")) &
					 (SEL_INTERRUPT | SEL_ENABLE | 0xff03ffff));
	EXPECT_STREQ(pmu()->intel ? "0x187" : amd_msr, read_text(register_file("pmc", 1, "addr")));
}

TEST(loaded_contexts_are_counted)
{
	const long long before = read_number(SYSFS "task_sessions_count");
	const int fd = counting_context(0);

	EXPECT_EQ(before, read_number(SYSFS "task_sessions_count"));
	ASSERT_EQ(0, load_self(fd));
	EXPECT_EQ(before + 1, read_number(SYSFS "task_sessions_count"));
	ASSERT_EQ(0, pfm_unload_context(fd));
	EXPECT_EQ(before, read_number(SYSFS "task_sessions_count"));
	ASSERT_EQ(0, load_self(fd));
	close(fd);
	EXPECT_EQ(before, read_number(SYSFS "task_sessions_count"));
}

TEST(arg_mem_max_moves_the_limit)
{
	static struct pfarg_pmd pmds[47];
	const int fd = counting_context(0);

	change_setting(SYSFS "arg_mem_max", "8192");
	pmds[45].reg_value = 9;
	EXPECT_EQ(0, pfm_write_pmds(fd, pmds, 46));
	EXPECT_EQ(0, pfm_read_pmds(fd, pmds, 46));
	EXPECT_EQ(9, pmds[0].reg_value);
	EXPECT_EQ(-E2BIG, pfm_write_pmds(fd, pmds, 47));
}

TEST(bad_debug)
{
	check_refused(_metadata, SYSFS "debug", "4");
	check_refused(_metadata, SYSFS "debug", "-1");
	check_refused(_metadata, SYSFS "debug", "on");
	check_refused(_metadata, SYSFS "debug", "\n");
}

TEST(bad_ovfl_vector)
{
	check_refused(_metadata, SYSFS "ovfl_vector", "1");
	check_refused(_metadata, SYSFS "ovfl_vector", "pmds");
	check_refused(_metadata, SYSFS "ovfl_vector", "pm");
}

TEST(bad_limits)
{
	check_refused(_metadata, SYSFS "arg_mem_max", "4095");
	check_refused(_metadata, SYSFS "arg_mem_max", "4194305");
	check_refused(_metadata, SYSFS "arg_mem_max", "8192k");
	check_refused(_metadata, SYSFS "smpl_buffer_mem_max", "4095");
	check_refused(_metadata, SYSFS "smpl_buffer_mem_max", "18446744073709551616");
}

TEST(bad_groups)
{
	check_refused(_metadata, SYSFS "task_group", "wheel");
	check_refused(_metadata, SYSFS "task_group", "-2");
	check_refused(_metadata, SYSFS "sys_group", "-2");
	check_refused(_metadata, SYSFS "sys_group", "4294967296");
}

/* Linux 2.6's perfmon2 had it, to lift the checks on registers. */
TEST(there_is_no_expert_mode)
{
	EXPECT_EQ(-ENOENT, write_text(SYSFS "mode", "1"));
}

TEST(bad_reset_stats)
{
	check_refused(_metadata, SYSFS "reset_stats", "yes");
}

TEST(statistics_count_by_cpu_and_reset)
{
	const int fd = notifying_context(0, PERIOD);

	pin_to_cpu(1);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, write_text(SYSFS "reset_stats", "1"));
	for (int i = 0; i < 3; i++) {
		overflow_once(fd, PERIOD);
		ASSERT_EQ(0, pfm_restart(fd));
	}
	EXPECT_EQ(3, read_number(STATISTICS "cpu1/ovfl_notify_count"));
	EXPECT_EQ(3, read_number(STATISTICS "cpu1/ovfl_intr_regular_count"));
	EXPECT_EQ(3, read_number(STATISTICS "cpu1/pfm_restart_count"));
	EXPECT_EQ(0, read_number(STATISTICS "cpu0/ovfl_notify_count"));
	ASSERT_EQ(0, write_text(SYSFS "reset_stats", "1"));
	EXPECT_EQ(0, read_number(STATISTICS "cpu1/ovfl_notify_count"));
}

TEST_HARNESS_MAIN
