// SPDX-License-Identifier: GPL-2.0
/* The registers of zen4, written without perf. */
#include "pmu_msr.h"

#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CTRL 0xc0000301
#define GLOBAL_STATUS_CLEAR 0xc0000302
#define SELECT(n) (0xc0010200 + 2 * (n))
#define COUNTER(n) (SELECT(n) + 1)

#define NR_COUNTERS 6
#define ALL_COUNTERS 0x3f
#define FLOPS (COUNT_IN_USER_MODE | 0xff03)
#define MERGE 0xf004000ffULL

FIXTURE(zen4)
{
	int msrs;
	uint64_t global_ctrl;
};

FIXTURE_SETUP(zen4)
{
	self->msrs = open_msrs();
	ASSERT_GE(self->msrs, 0);
	ASSERT_TRUE(allow_every_rdpmc());
	self->global_ctrl = read_msr(self->msrs, GLOBAL_CTRL);
	ASSERT_TRUE(write_msr(self->msrs, GLOBAL_CTRL, ALL_COUNTERS));
	for (int i = 0; i < NR_COUNTERS; i++)
		ASSERT_TRUE(write_msr(self->msrs, COUNTER(i), 0));
}

FIXTURE_TEARDOWN(zen4)
{
	for (int i = 0; i < NR_COUNTERS; i++)
		write_msr(self->msrs, SELECT(i), 0);
	write_msr(self->msrs, GLOBAL_STATUS_CLEAR, ALL_COUNTERS);
	write_msr(self->msrs, GLOBAL_CTRL, self->global_ctrl);
}

static void sixteen_flops(void)
{
	asm volatile("vfmadd231ps %%ymm2, %%ymm1, %%ymm0" : : : "xmm0");
}

TEST_F(zen4, a_counter_by_itself_takes_15_a_cycle)
{
	ASSERT_TRUE(write_msr(self->msrs, SELECT(2), FLOPS));
	sixteen_flops();
	EXPECT_EQ(15, read_msr(self->msrs, COUNTER(2)));
	ASSERT_TRUE(write_msr(self->msrs, SELECT(3), MERGE));
	sixteen_flops();
	EXPECT_EQ(15 + 16, read_msr(self->msrs, COUNTER(2)));
}

TEST_F(zen4, a_merged_pair_has_64_bits)
{
	ASSERT_TRUE(write_msr(self->msrs, SELECT(5), MERGE));
	ASSERT_TRUE(write_msr(self->msrs, SELECT(4), FLOPS));
	ASSERT_TRUE(write_msr(self->msrs, COUNTER(5), 0xfffe));
	ASSERT_TRUE(write_msr(self->msrs, COUNTER(4), COUNT_MASK));
	sixteen_flops();
	EXPECT_EQ(0xffff00000000000f, read_msr(self->msrs, COUNTER(4)));
	EXPECT_EQ(0xffff00000000000f, __builtin_ia32_rdpmc(4));
	EXPECT_EQ(0, read_msr(self->msrs, GLOBAL_STATUS));

	ASSERT_TRUE(write_msr(self->msrs, COUNTER(4), COUNT_MASK));
	sixteen_flops();
	EXPECT_EQ(15, read_msr(self->msrs, COUNTER(4)));
	EXPECT_EQ(1 << 4, read_msr(self->msrs, GLOBAL_STATUS));
}

TEST_F(zen4, the_global_registers_gate_counters_and_keep_their_overflows)
{
	ASSERT_TRUE(write_msr(self->msrs, GLOBAL_CTRL, 0x25));
	for (int i = 0; i < NR_COUNTERS; i++) {
		ASSERT_TRUE(write_msr(self->msrs, COUNTER(i), COUNT_MASK));
		ASSERT_TRUE(write_msr(self->msrs, SELECT(i), FLOPS));
	}
	sixteen_flops();
	for (int i = 0; i < NR_COUNTERS; i++)
		EXPECT_EQ(0x25 >> i & 1 ? 14 : COUNT_MASK, read_msr(self->msrs, COUNTER(i)));

	EXPECT_EQ(0x25, read_msr(self->msrs, GLOBAL_STATUS));
	EXPECT_FALSE(write_msr(self->msrs, GLOBAL_STATUS, 0));
	ASSERT_TRUE(write_msr(self->msrs, GLOBAL_STATUS_CLEAR, 0x06));
	EXPECT_EQ(0x21, read_msr(self->msrs, GLOBAL_STATUS));
	EXPECT_FALSE(write_msr(self->msrs, GLOBAL_CTRL, ALL_COUNTERS + 1));
}

TEST_HARNESS_MAIN
