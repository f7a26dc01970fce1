// SPDX-License-Identifier: GPL-2.0
/* Overflows have no skid, and RDPMC and the rig's totals agree with the counters. */
#include <sys/ioctl.h>

#include "pmu_test.h"

#define NR_SAMPLES 1000

FIXTURE(pmu)
{
	int fd;
	const volatile struct perf_event_mmap_page *page;
};

FIXTURE_SETUP(pmu)
{
	ASSERT_TRUE(rig_has_totals());
	ASSERT_EQ(0, pin_to_cpu(sched_getcpu()));
	/* Preempted one event before an overflow, we would come back to a counter loaded with 2. */
	if (!geteuid())
		ASSERT_EQ(0, forbid_preemption());
}

FIXTURE_TEARDOWN(pmu)
{
	close(self->fd);
}

static void open_ring(struct __test_metadata *_metadata, FIXTURE_DATA(pmu) * self, uint64_t config,
		      uint64_t period)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, config);

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	self->fd = open_event(&attr, 0, -1);
	ASSERT_GE(self->fd, 0);
	self->page = map_ring(self->fd);
	ASSERT_NE(MAP_FAILED, self->page);
}

static void check_period(struct __test_metadata *_metadata, FIXTURE_DATA(pmu) * self,
			 uint64_t config, uint64_t period)
{
	const uint64_t rounds = NR_SAMPLES * period / NOPS_LENGTH + 1;
	const uint64_t pmis = rig_total(RIG_PMIS);

	open_ring(_metadata, self, config, period);
	run_counted(self->fd, loop_nops, rounds, NULL);

	EXPECT_EQ(rounds * NOPS_LENGTH + INSTRUCTIONS_AROUND_LOOP, read_count(self->fd));
	EXPECT_EQ(NR_SAMPLES, rig_total(RIG_PMIS) - pmis);
	ASSERT_EQ(NR_SAMPLES * sizeof(struct sample), self->page->data_head);
	for (int i = 0; i < NR_SAMPLES; i++) {
		ASSERT_EQ(address_after((i + 1) * period), samples_of(self->page)[i].ip)
		TH_LOG("sample %d", i);
	}
}

TEST_F(pmu, ten_million_instructions_give_1000_predicted_samples)
{
	check_period(_metadata, self, PERF_COUNT_HW_INSTRUCTIONS, 10000);
}

TEST_F(pmu, cycles_give_predicted_samples)
{
	check_period(_metadata, self, PERF_COUNT_HW_CPU_CYCLES, 997);
}

TEST_F(pmu, branch_samples_land_on_the_target)
{
	const uint64_t period = 10;

	/* The call into the loop is a branch too, so every sample follows a taken one. */
	open_ring(_metadata, self, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, period);
	run_counted(self->fd, loop_nops, NR_SAMPLES * period, NULL);

	ASSERT_EQ(NR_SAMPLES * sizeof(struct sample), self->page->data_head);
	for (int i = 0; i < NR_SAMPLES; i++)
		ASSERT_EQ((uintptr_t)loop_nops, samples_of(self->page)[i].ip);
}

/* The difference between two RDPMCs that have two more instructions between them. */
static uint32_t rdpmc_twice(uint32_t index)
{
	uint32_t first, second;

	asm volatile("rdpmc; mov %%eax, %0; nop; rdpmc"
		     : "=&r"(first), "=&a"(second)
		     : "c"(index)
		     : "edx");
	return second - first;
}

TEST_F(pmu, rdpmc_is_exact_inside_a_block)
{
	open_ring(_metadata, self, PERF_COUNT_HW_INSTRUCTIONS, 0);
	ASSERT_EQ(0, ioctl(self->fd, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_NE(0, self->page->index);
	EXPECT_EQ(this_model() == CORE2 ? 40 : 48, self->page->pmc_width);
	EXPECT_EQ(3, rdpmc_twice(self->page->index - 1));
}

TEST_F(pmu, totals_need_no_counter)
{
	self->fd = -1;
	EXPECT_EQ(3, rdpmc_twice(RIG_TOTALS_RDPMC_BASE + RIG_USER_INSTRUCTIONS));
	EXPECT_EQ(0, rdpmc_twice(RIG_TOTALS_RDPMC_BASE + RIG_RDPMCS));
}

/* A timer tick can only add to a total, so the least of some tries is the true cost. */
static uint64_t least_cost(enum rig_total which, int fd, bool run)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		const uint64_t before = rig_total(which);
		uint64_t cost;

		if (run)
			run_counted(fd, loop_nops, 1, NULL);
		cost = rig_total(which) - before;
		if (cost < least)
			least = cost;
	}
	return least;
}

TEST_F(pmu, totals_see_the_kernel_drive_a_counter)
{
	open_ring(_metadata, self, PERF_COUNT_HW_INSTRUCTIONS, 0);
	EXPECT_EQ(0, least_cost(RIG_KERNEL_INSTRUCTIONS, self->fd, false));
	EXPECT_LT(0, least_cost(RIG_KERNEL_INSTRUCTIONS, self->fd, true));
	EXPECT_EQ(0, least_cost(RIG_WRMSRS, self->fd, false));
	EXPECT_LT(0, least_cost(RIG_WRMSRS, self->fd, true));
	EXPECT_EQ(1, least_cost(RIG_RDPMCS, self->fd, true));
}

TEST_HARNESS_MAIN
