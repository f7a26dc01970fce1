// SPDX-License-Identifier: GPL-2.0
/* Floating-point events, which add several at a time, and on AMD take two counters each. */
#include "lib/arithmetic.h"
#include "lib/sampling.h"
#include "lib/self.h"
#include "../kselftest_harness.h"

#define INTEL_256_BIT_SINGLES 0x20c7
#define AMD_ALL_FLOPS 0x1f03
#define ROUNDS 20000
#define PERIOD 1001

FIXTURE(flops)
{
	__u64 step; /* what one round adds */
	int most; /* events at once */
};

FIXTURE_SETUP(flops)
{
	if (!pmu_is_exact() || !(pmu_is_emulated_spr() || pmu_is_emulated_zen4()))
		SKIP(return, "not an exact emulator that counts floating point");
	self->step = pmu()->intel ? 2 : 16;
	self->most = pmu()->intel ? 8 : 3;
	/* An overflow that is due on the next event would come a whole round late. */
	forbid_preemption(0);
}

FIXTURE_TEARDOWN(flops)
{
}

static void count_flops(int fd, int reg)
{
	const __u64 code = pmu()->intel ? INTEL_256_BIT_SINGLES : AMD_ALL_FLOPS;

	MUST(write_pmc(fd, 0, reg, code | SEL_USER | SEL_INTERRUPT | SEL_ENABLE));
	MUST(write_pmd(fd, 0, reg, 0));
}

static int flops_context(__u32 flags, int nr_events)
{
	const int fd = MUST(create_context(flags));

	for (int reg = 0; reg < nr_events; reg++)
		count_flops(fd, reg);
	return fd;
}

TEST_F(flops, every_pmd_can_count_them)
{
	for (int reg = 0; reg < pmu()->nr_general; reg++) {
		const int fd = MUST(create_context(0));

		count_flops(fd, reg);
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
		EXPECT_EQ(ROUNDS * self->step, read_pmd(fd, 0, reg));
		close(fd);
	}
}

TEST_F(flops, as_many_count_at_once_as_fit)
{
	const int fd = flops_context(0, self->most);

	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
	for (int reg = 0; reg < self->most; reg++)
		EXPECT_EQ(ROUNDS * self->step, read_pmd(fd, 0, reg));

	/* AMD has PMDs to spare, but no counters. */
	ASSERT_EQ(0, pfm_unload_context(fd));
	if (self->most < pmu()->nr_general) {
		count_on(fd, 0, self->most, BRANCHES, USER);
		EXPECT_EQ(-EINVAL, load_self(fd));
	}
}

TEST_F(flops, a_neighbour_keeps_its_own_count)
{
	const int fd = MUST(create_context(0));

	for (int reg = 0; reg < 4; reg += 2) {
		count_on(fd, 0, reg, BRANCHES, USER);
		count_flops(fd, reg + 1);
	}
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
	for (int reg = 0; reg < 4; reg += 2) {
		EXPECT_EQ(LOOP_BRANCHES(ROUNDS), read_pmd(fd, 0, reg));
		EXPECT_EQ(ROUNDS * self->step, read_pmd(fd, 0, reg + 1));
	}
}

TEST_F(flops, the_watchdog_costs_amd_a_whole_pair)
{
	const int left = pmu()->intel ? self->most : self->most - 1;
	int fd;

	change_setting(SYSCTL "nmi_watchdog", "1");
	fd = flops_context(0, left);
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
	for (int reg = 0; reg < left; reg++)
		EXPECT_EQ(ROUNDS * self->step, read_pmd(fd, 0, reg));
	close(fd);
	EXPECT_EQ(pmu()->intel ? 0 : -EBUSY, load_self(flops_context(0, self->most)));
}

TEST_F(flops, a_masked_pmd_shows_how_far_it_stepped_past_zero)
{
	const int fd = flops_context(PFM_FL_OVFL_PMD, 2);
	struct pfarg_msg msg;

	ASSERT_EQ(0, arm_pmd(fd, 0, 1, PERIOD, PFM_REGFL_OVFL_NOTIFY));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
	ASSERT_EQ(0, take_message(fd, &msg));
	EXPECT_EQ(BIT(1), msg.msg_ovfl_pmds[0]);
	EXPECT_EQ((uintptr_t)after_fma, msg.msg_ovfl_ip);
	EXPECT_EQ(self->step - PERIOD % self->step, read_pmd(fd, 0, 1));
	EXPECT_EQ(PERIOD + read_pmd(fd, 0, 1), read_pmd(fd, 0, 0));
}

/* The second period is shorter than AMD's step. */
TEST_F(flops, short_resets_account_for_every_period)
{
	static const __u64 periods[] = { PERIOD, 7 };
	const __u64 rounds = 2000, total = rounds * self->step;

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		const int fd = flops_context(PFM_FL_REARM, 1);
		struct pfm_status status;

		ASSERT_EQ(0, arm_pmd(fd, 0, 0, periods[i], PFM_REGFL_OVFL_NOTIFY));
		ASSERT_EQ(0, load_self(fd));
		ASSERT_EQ(0, run_counted(fd, loop_fma, rounds, NULL));
		EXPECT_EQ(total % periods[i] - periods[i], read_pmd(fd, 0, 0));
		status = status_of(fd);
		EXPECT_EQ(total / periods[i], status.overflows + status.missed_overflows);
		close(fd);
	}
}

TEST_F(flops, each_sample_follows_the_arithmetic)
{
	const int fd = ring_context(0, 16 * PAGE, 0, PERIOD);
	struct pfm_ring_hdr *hdr = map_rings(fd);
	const struct pfm_ring_entry *entry;
	__u64 samples = 0;

	pin_to_cpu(0);
	count_flops(fd, 0);
	ASSERT_EQ(0, arm_pmd(fd, 0, 0, PERIOD, 0));
	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, run_counted(fd, loop_fma, ROUNDS, NULL));
	for (; (entry = ring_take(hdr, 0)); samples++)
		ASSERT_EQ((uintptr_t)after_fma, entry->ip);
	EXPECT_EQ(ROUNDS * self->step / PERIOD, samples);
}

/* RDPMC gives all 64 bits of AMD's pair, where the view speaks of 48. */
TEST_F(flops, the_view_reads_them)
{
	const int fd = flops_context(PFM_FL_USER_READ, 2);
	const struct pfm_view *view = map_view(fd);
	__u64 value;

	ASSERT_EQ(0, load_self(fd));
	ASSERT_EQ(0, pfm_start(fd, NULL));
	loop_fma(ROUNDS, NULL);
	for (int reg = 0; reg < 2; reg++) {
		ASSERT_TRUE(view_read(view, reg, &value));
		EXPECT_EQ(ROUNDS * self->step, value);
	}
}

TEST_HARNESS_MAIN
