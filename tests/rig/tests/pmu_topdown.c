// SPDX-License-Identifier: GPL-2.0
/* Slots and their eight shares on spr.  pmu_count.c has the general counters' view of them. */
#include <sys/param.h>

#include "pmu_test.h"

#define SLOTS 0x0400
#define FIRST_METRIC 0x8000
#define NR_METRICS 8
#define ROUNDS 1000

/* The 255ths of retiring, bad speculation, front end and back end, and then a part of each. */
typedef unsigned int shares[NR_METRICS];

/* A round of loop_branches has 96 slots: 16, 6, 27 and 47; 0, 3, 18 and 4. */
#define BRANCHES_SLOTS (6 * (16 * ROUNDS + INSTRUCTIONS_AROUND_LOOP))
static const shares branches_shares = { 43, 15, 72, 125, 0, 8, 48, 11 };

/*
 * A round of loop_string has 348: 58, 0, 3 and 287; 50, 0, 2 and 50.  The driver restores the
 * registers as it left them, so these add to the shares above.
 */
#define BOTH_SLOTS (BRANCHES_SLOTS + 6 * (58 * ROUNDS + INSTRUCTIONS_AROUND_LOOP))
static const shares both_shares = { 43, 3, 17, 192, 29, 2, 12, 31 };

FIXTURE(metrics)
{
	int slots, metrics[NR_METRICS];
	uint64_t counts[NR_METRICS];
};

FIXTURE_SETUP(metrics)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_RAW, SLOTS);

	/* The driver rounds the shares at each task switch. */
	ASSERT_EQ(0, forbid_preemption());
	self->slots = open_event(&attr, 0, -1);
	ASSERT_GE(self->slots, 0);
	attr.disabled = 0;
	for (int i = 0; i < NR_METRICS; i++) {
		attr.config = FIRST_METRIC + (i << 8);
		self->metrics[i] = open_event(&attr, 0, self->slots);
		ASSERT_GE(self->metrics[i], 0);
	}
}

FIXTURE_TEARDOWN(metrics)
{
	close(self->slots);
}

static void check_shares(struct __test_metadata *_metadata, FIXTURE_DATA(metrics) * self,
			 uint64_t slots, const shares expected)
{
	EXPECT_EQ(slots, read_count(self->slots));
	for (int i = 0; i < NR_METRICS; i++) {
		/* Where rounding has made a count fall, the driver keeps the old one. */
		self->counts[i] = MAX(self->counts[i], slots * expected[i] / 255);
		EXPECT_EQ(self->counts[i], read_count(self->metrics[i]))
		TH_LOG("metric %d", i);
	}
}

TEST_F(metrics, divide_the_slots_so_far)
{
	char memory[64];

	run_counted(self->slots, loop_branches, ROUNDS, NULL);
	check_shares(_metadata, self, BRANCHES_SLOTS, branches_shares);
	run_counted(self->slots, loop_string, ROUNDS, memory);
	check_shares(_metadata, self, BOTH_SLOTS, both_shares);
}

TEST(slots_overflow_in_the_cycle_that_steps_over_zero)
{
	const uint64_t period = 6001, nr_samples = 100;
	struct perf_event_attr attr = user_event(PERF_TYPE_RAW, SLOTS);
	const volatile struct perf_event_mmap_page *page;
	int fd;

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	fd = open_event(&attr, 0, -1);
	ASSERT_GE(fd, 0);
	page = map_ring(fd);
	ASSERT_NE(MAP_FAILED, page);

	run_counted(fd, loop_nops, nr_samples * period / 6 / NOPS_LENGTH + 1, NULL);
	ASSERT_EQ(nr_samples * sizeof(struct sample), page->data_head);
	for (uint64_t i = 0; i < nr_samples; i++)
		ASSERT_EQ(address_after(((i + 1) * period + 5) / 6), samples_of(page)[i].ip);
}

TEST_HARNESS_MAIN
