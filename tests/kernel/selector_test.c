// SPDX-License-Identifier: GPL-2.0
/* Selectors that perf would accept, and then count as nothing or as something else. */
#include <cpuid.h>

#include "lib/accounts.h"
#include "../kselftest_harness.h"

#define INTEL_REFERENCE_CYCLES 0x0300
#define INTEL_SLOTS 0x0400
#define INTEL_VIRTUAL_LBR 0x1b00
#define INTEL_RETIRING_METRIC 0x8000
#define SEL_EDGE BIT(18)

#define FIXED_ANY_THREAD BIT(2)
#define AMD_MERGE 0xf000000ffULL
#define AMD_FAMILY_ZEN 0x17

static bool is_zen(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return !pmu()->intel && (eax >> 8 & 0xf) + (eax >> 20 & 0xff) >= AMD_FAMILY_ZEN;
}

static int select_code(int fd, __u64 code)
{
	return write_pmc(fd, 0, 0, code | SEL_USER | SEL_ENABLE);
}

TEST(event_0_must_name_a_fixed_counter_on_intel)
{
	const __u64 codes[] = { INTEL_VIRTUAL_LBR, INTEL_RETIRING_METRIC,
				INTEL_REFERENCE_CYCLES | SEL_EDGE };
	const int fd = MUST(create_context(0));

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		const int result = select_code(fd, codes[i]);
		const struct pfm_status status = status_of(fd);

		EXPECT_EQ(pmu()->intel ? -EINVAL : 0, result);
		EXPECT_EQ(pmu()->intel, !!strstr(status.refusal, "names no fixed counter"));
	}
}

TEST(fixed_counters_can_be_named_where_they_exist)
{
	const int fd = MUST(create_context(0));

	EXPECT_EQ(pmu()->nr_fixed == 3 ? -EINVAL : 0, select_code(fd, INTEL_SLOTS));

	/* A hypervisor may withhold this one, and its PMD is offered all the same. */
	if (pmu_is_exact())
		EXPECT_EQ(0, select_code(fd, INTEL_REFERENCE_CYCLES));
}

TEST(merging_is_left_to_the_kernel_on_zen)
{
	const int fd = MUST(create_context(0));
	const int result = select_code(fd, AMD_MERGE);
	const struct pfm_status status = status_of(fd);

	EXPECT_EQ(is_zen() ? -EINVAL : 0, result);
	EXPECT_EQ(is_zen(), !!strstr(status.refusal, "Merge event"));
}

static bool any_thread_is_deprecated(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	return pmu()->intel && (eax & 0xff) >= 5 && (edx & BIT(15));
}

/* Where the bit is reserved it is cleared, and there is nothing to refuse. */
TEST(any_thread_is_privileged)
{
	const bool reserved = read_number(SYSFS "pmu_desc/pmc0/rsvd_msk") & SEL_ANY_THREAD;
	const __u64 value = selector(CYCLES, USER) | SEL_ANY_THREAD;
	const int fd = counting_context(0);

	change_setting(PARANOID, "1");
	/* A CPU that would ignore the bit refuses it to everyone. */
	if (any_thread_is_deprecated()) {
		EXPECT_EQ(-EINVAL, write_pmc(fd, 0, 0, value));
		EXPECT_NE(NULL, strstr(status_of(fd).refusal, "no any-thread mode"));
		EXPECT_EQ(-EINVAL, write_pmc(fd, 0, PMC_FIXED, FIXED_ANY_THREAD | USER));
		return;
	}
	EXPECT_EQ(0, write_pmc(fd, 0, 0, value));
	become_ordinary_user();
	EXPECT_EQ(reserved ? 0 : -EACCES, write_pmc(fd, 0, 1, value));
	EXPECT_EQ(reserved ? 0 : -EACCES, load_self(fd));
}

TEST_HARNESS_MAIN
