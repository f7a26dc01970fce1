// SPDX-License-Identifier: GPL-2.0
/* perf's interrupt throttle on a CPU that has no tick.  Needs nohz_full=1. */
#include "lib/accounts.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define ROOMY (64 * PAGE)
#define TICKLESS_CPU 1
#define SAMPLES 200

static __u64 timer_interrupts(void)
{
	const char *line = strstr(read_text("/proc/interrupts"), "LOC:");
	unsigned long long count;

	if (!line || sscanf(line, "LOC: %*u %llu", &count) != 1)
		fail("/proc/interrupts has no timer interrupts for the second CPU");
	return count;
}

/* clang-format off */
FIXTURE(tickless) {};
/* clang-format on */

FIXTURE_VARIANT(tickless)
{
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(tickless, gated) { 0 };
FIXTURE_VARIANT_ADD(tickless, summed) { PFM_FL_INHERIT | PFM_FL_STRICT };
/* clang-format on */

FIXTURE_SETUP(tickless)
{
	ASSERT_EQ(TICKLESS_CPU, read_number("/sys/devices/system/cpu/nohz_full"));
	set_throttle("5000", "100");
	change_setting(PARANOID, "2");
	become_ordinary_user();
	pin_to_cpu(TICKLESS_CPU);
}

FIXTURE_TEARDOWN(tickless)
{
}

/* On the emulator that is 1,000 a second, and ten times what the limit allows in a tick. */
TEST_F(tickless, a_rate_within_the_limit_is_never_throttled)
{
	const __u64 period = pmu_is_emulated() ? 125000 : 10000000;
	const __u64 rounds = SAMPLES * period / SHORT_LENGTH;
	const int fd = ring_context(variant->flags, ROOMY, 0, period);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	__u64 ticks;

	MUST(load_self(fd));
	ticks = timer_interrupts();
	MUST(run_counted(fd, loop_short, rounds, NULL));
	EXPECT_GT(10, timer_interrupts() - ticks);
	EXPECT_EQ(0, status_of(fd).throttles);
	EXPECT_SAMPLES(SAMPLES, ring_drain(hdr, TICKLESS_CPU));
}

TEST_F(tickless, a_flood_still_is)
{
	const int fd = ring_context(variant->flags, ROOMY, 0, 100);

	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, 5000, NULL));
	EXPECT_LT(0, status_of(fd).throttles);
	EXPECT_GT(NOPS_INSTRUCTIONS(5000) / 200, ring_drain(map_rings(fd), TICKLESS_CPU));
}

TEST_HARNESS_MAIN
