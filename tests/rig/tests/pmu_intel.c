// SPDX-License-Identifier: GPL-2.0
/* The registers of spr, written without perf. */
#include "pmu_msr.h"

#define LEGACY_COUNTER0 0xc1
#define SELECT0 0x186
#define SLOTS_COUNTER 0x30c
#define METRICS 0x329
#define CAPABILITIES 0x345
#define FIXED_CTRL 0x38d
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CTRL 0x38f
#define GLOBAL_STATUS_RESET 0x390
#define FULL_WIDTH_COUNTER0 0x4c1
#define PACKAGE_ENERGY 0x611

#define NR_GENERAL 8
#define SLOTS_IN_USER_MODE 0x2000 /* in FIXED_CTRL */
#define SLOTS_BIT (1ULL << 35)
#define METRICS_BIT (1ULL << 48)

FIXTURE(spr)
{
	int msrs;
	uint64_t global_ctrl;
};

FIXTURE_SETUP(spr)
{
	self->msrs = open_msrs();
	ASSERT_GE(self->msrs, 0);
	ASSERT_TRUE(allow_every_rdpmc());
	self->global_ctrl = read_msr(self->msrs, GLOBAL_CTRL);
}

FIXTURE_TEARDOWN(spr)
{
	for (int i = 0; i < NR_GENERAL; i++)
		write_msr(self->msrs, SELECT0 + i, 0);
	write_msr(self->msrs, FIXED_CTRL, 0);
	write_msr(self->msrs, GLOBAL_STATUS_RESET, SLOTS_BIT | METRICS_BIT);
	write_msr(self->msrs, GLOBAL_CTRL, self->global_ctrl);
}

/* What a counter adds over a load and a branch that is not taken. */
static uint32_t count_load_and_branch(uint32_t index)
{
	uint32_t first, second;

	asm volatile("rdpmc; mov %%eax, %0; mov (%%rsp), %%eax; xor %%eax, %%eax; jnz 1f; 1: rdpmc"
		     : "=&r"(first), "=&a"(second)
		     : "c"(index)
		     : "edx", "cc");
	return second - first;
}

TEST_F(spr, an_event_on_a_wrong_counter_counts_nothing)
{
	static const struct {
		uint64_t event;
		unsigned int counters, count;
	} events[] = {
		{ 0x00c4, 0xff, 1 }, /* branches */
		{ 0x003c, 0xff, 5 }, /* cycles */
		{ 0x81d0, 0x0f, 1 }, /* loads */
		{ 0x01800148, 0x0f, 5 }, /* cycles without a pending miss of the L1 */
		{ 0x04a4, 0x01, 2 }, /* slots of bad speculation */
	};

	ASSERT_TRUE(write_msr(self->msrs, GLOBAL_CTRL, 0xff));
	for (size_t e = 0; e < ARRAY_SIZE(events); e++) {
		for (int i = 0; i < NR_GENERAL; i++) {
			ASSERT_TRUE(write_msr(self->msrs, FULL_WIDTH_COUNTER0 + i, 0));
			ASSERT_TRUE(write_msr(self->msrs, SELECT0 + i,
					      COUNT_IN_USER_MODE | events[e].event));
			EXPECT_EQ(events[e].counters >> i & 1 ? events[e].count : 0,
				  count_load_and_branch(i))
			TH_LOG("event %#lx on counter %d", events[e].event, i);
		}
	}
}

TEST_F(spr, only_the_new_addresses_take_a_full_width)
{
	for (int i = 0; i < NR_GENERAL; i++) {
		ASSERT_TRUE(write_msr(self->msrs, FULL_WIDTH_COUNTER0 + i, 0x123487654321 + i));
		EXPECT_EQ(0x123487654321 + i, read_msr(self->msrs, LEGACY_COUNTER0 + i));
		ASSERT_TRUE(write_msr(self->msrs, LEGACY_COUNTER0 + i, 0x123487654321));
		EXPECT_EQ(0xffff87654321, read_msr(self->msrs, FULL_WIDTH_COUNTER0 + i));
		EXPECT_FALSE(write_msr(self->msrs, FULL_WIDTH_COUNTER0 + i, COUNT_MASK + 1));
	}
}

TEST_F(spr, some_registers_cannot_be_written)
{
	EXPECT_EQ(0xa000, read_msr(self->msrs, CAPABILITIES));
	EXPECT_FALSE(write_msr(self->msrs, CAPABILITIES, 0xa000));
	EXPECT_FALSE(write_msr(self->msrs, PACKAGE_ENERGY, 0));
}

/* The shares are all in bad speculation and mispredictions, which the code then dilutes. */
static void run_from(struct __test_metadata *_metadata, int msrs, uint64_t slots, uint64_t enabled)
{
	ASSERT_TRUE(write_msr(msrs, GLOBAL_CTRL, 0));
	ASSERT_TRUE(write_msr(msrs, SLOTS_COUNTER, slots));
	ASSERT_TRUE(write_msr(msrs, METRICS, 0x0000ff000000ff00));
	ASSERT_TRUE(write_msr(msrs, FIXED_CTRL, SLOTS_IN_USER_MODE));
	ASSERT_TRUE(write_msr(msrs, GLOBAL_CTRL, enabled));
	run_counted(-1, loop_nops, 10000, NULL);
	ASSERT_TRUE(write_msr(msrs, GLOBAL_CTRL, 0));
}

TEST_F(spr, metrics_go_on_from_what_was_written)
{
	/* Half of the slots are old, and of a round's 606, 101 retire and 3 are the front end's. */
	run_from(_metadata, self->msrs, 6 * NOPS_LENGTH * 10000, SLOTS_BIT | METRICS_BIT);
	EXPECT_EQ(0x00007f006a008015, read_msr(self->msrs, METRICS));
	EXPECT_EQ(0x00007f006a008015, __builtin_ia32_rdpmc(1 << 29));
}

TEST_F(spr, metrics_stand_still_without_their_global_bit)
{
	run_from(_metadata, self->msrs, 1000, SLOTS_BIT);
	EXPECT_EQ(0x0000ff000000ff00, read_msr(self->msrs, METRICS));
}

TEST_F(spr, metrics_overflow_with_the_slots)
{
	run_from(_metadata, self->msrs, COUNT_MASK - 1000, SLOTS_BIT | METRICS_BIT);
	EXPECT_EQ(SLOTS_BIT | METRICS_BIT, read_msr(self->msrs, GLOBAL_STATUS));
}

TEST_HARNESS_MAIN
