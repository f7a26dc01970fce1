// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/perfmon/pmu_desc, against the vendors' manuals and the registers on offer. */
#include <cpuid.h>

#include "lib/support.h"
#include "../kselftest_harness.h"

#define AMD_CORE_COUNTER_EXTENSIONS BIT(23)

static const char *path_of(const char *kind, int reg, const char *file)
{
	static char path[96];

	snprintf(path, sizeof(path), SYSFS "pmu_desc/%s%d/%s", kind, reg, file);
	return path;
}

/* The five files of a register, joined by spaces. */
static const char *describe(const char *kind, int reg)
{
	static const char *const files[] = { "name", "addr", "dfl_val", "rsvd_msk", "width" };
	static char text[256];
	int length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		length += snprintf(text + length, sizeof(text) - length, "%s%.40s", i ? " " : "",
				   read_text(path_of(kind, reg, files[i])));
	return text;
}

static unsigned int intel_leaf(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	return eax;
}

static bool amd_has_six_counters(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0x80000001, eax, ebx, ecx, edx);
	return ecx & AMD_CORE_COUNTER_EXTENSIONS;
}

static unsigned long long intel_counter_reserved(void)
{
	return ~0ULL << (intel_leaf() >> 16 & 0xff);
}

TEST(model_names_the_vendor_in_a_short_line)
{
	const char *vendor = pmu()->intel ? "Intel " : "AMD64";
	const int fd = open(SYSFS "pmu_desc/model", O_RDONLY);
	char text[31];
	const ssize_t size = read(fd, text, sizeof(text));

	ASSERT_LT(5, size);
	EXPECT_EQ('\n', text[size - 1]);
	EXPECT_EQ(0, strncmp(vendor, text, strlen(vendor)));
}

TEST(directories_match_the_available_registers)
{
	const struct pfarg_setinfo info = set_info(MUST(create_context(0)), 0);

	for (int reg = 0; reg < 64; reg++) {
		const bool has_pmc = !access(path_of("pmc", reg, "name"), R_OK);
		const bool has_pmd = !access(path_of("pmd", reg, "name"), R_OK);

		EXPECT_EQ(info.set_avail_pmcs[0] >> reg & 1, has_pmc);
		EXPECT_EQ(info.set_avail_pmds[0] >> reg & 1, has_pmd);
	}
}

TEST(selectors_are_described)
{
	const bool any_thread = !(read_number(path_of("pmc", 0, "rsvd_msk")) & SEL_ANY_THREAD);
	char text[128];

	if (pmu_is_exact())
		EXPECT_EQ(pmu()->intel && (intel_leaf() & 0xff) >= 3, any_thread);
	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		if (pmu()->intel)
			sprintf(text, "PERFEVTSEL%d %#x 0x100000 0xffffffff00%d00000 64", reg,
				0x186 + reg, any_thread ? 1 : 3);
		else
			sprintf(text, "PERFSEL%d %#x 0x100000 0xfffffcf000300000 64", reg,
				amd_has_six_counters() ? 0xc0010200 + 2 * reg : 0xc0010000 + reg);
		EXPECT_STREQ(text, describe("pmc", reg));
	}
}

TEST(counters_are_described)
{
	char text[128];

	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		if (pmu()->intel)
			sprintf(text, "PMC%d %#x 0x0 %#llx 31", reg, 0xc1 + reg,
				intel_counter_reserved());
		else
			sprintf(text, "PERFCTR%d %#x 0x0 0xffff000000000000 47", reg,
				amd_has_six_counters() ? 0xc0010201 + 2 * reg : 0xc0010004 + reg);
		EXPECT_STREQ(text, describe("pmd", reg));
	}
	for (int i = 0; i < pmu()->nr_fixed; i++) {
		sprintf(text, "FIXED_CTR%d %#x 0x0 %#llx 31", i, 0x309 + i,
			intel_counter_reserved());
		EXPECT_STREQ(text, describe("pmd", PMD_FIXED + i));
	}
	if (pmu()->nr_fixed) {
		sprintf(text, "FIXED_CTRL 0x38d 0x%.*s ", pmu()->nr_fixed, "8888");
		EXPECT_EQ(describe("pmc", PMC_FIXED), strstr(describe("pmc", PMC_FIXED), text));
	}
}

TEST(formats_have_versions)
{
	EXPECT_STREQ("1.0", read_text(SYSFS "formats/default/version"));
	EXPECT_STREQ("1.0", read_text(SYSFS "formats/ring/version"));
}

TEST_HARNESS_MAIN
