// SPDX-License-Identifier: GPL-2.0
/* Events that only some counters can count.  A PMD's number does not bind it to a counter. */
#include "lib/arithmetic.h"
#include "../kselftest_harness.h"

#define ROUNDS 1000

/* Of Sapphire Rapids' eight counters, the lower four take the first, and only one the second. */
#define LOADS 0x81d0
#define BAD_SPECULATION_SLOTS 0x04a4
#define NR_LOWER 4

FIXTURE(spr)
{
	int fd;
};

FIXTURE_SETUP(spr)
{
	if (!pmu_is_emulated_spr())
		SKIP(return, "not the emulated Sapphire Rapids");
	self->fd = MUST(create_context(0));
}

FIXTURE_TEARDOWN(spr)
{
	close(self->fd);
}

static void count_code(int fd, int reg, __u64 code)
{
	MUST(write_pmc(fd, 0, reg, code | SEL_USER | SEL_ENABLE));
	MUST(write_pmd(fd, 0, reg, 0));
}

/* What so many more rounds add, which leaves out the way into the loop and out of it. */
static __u64 count_of_rounds(int fd, int reg)
{
	__u64 counts[3] = { read_pmd(fd, 0, reg) };

	for (int run = 1; run <= 2; run++) {
		MUST(run_counted(fd, loop_load, run * ROUNDS, NULL));
		counts[run] = read_pmd(fd, 0, reg);
	}
	return (counts[2] - counts[1]) - (counts[1] - counts[0]);
}

TEST_F(spr, the_upper_pmds_count_what_only_lower_counters_can)
{
	const int last = pmu()->nr_general - 1;

	for (int reg = 0; reg < NR_LOWER; reg++)
		count_on(self->fd, 0, reg, BRANCHES, USER);
	for (int reg = NR_LOWER; reg < last; reg++)
		count_code(self->fd, reg, LOADS);
	count_code(self->fd, last, BAD_SPECULATION_SLOTS);
	ASSERT_EQ(0, load_self(self->fd));

	for (int reg = 0; reg < NR_LOWER; reg++)
		EXPECT_EQ(2 * ROUNDS, count_of_rounds(self->fd, reg));
	for (int reg = NR_LOWER; reg < last; reg++)
		EXPECT_EQ(ROUNDS, count_of_rounds(self->fd, reg));
	/* The emulator wastes two slots on each branch that is not taken. */
	EXPECT_EQ(2 * ROUNDS, count_of_rounds(self->fd, last));
}

TEST_F(spr, a_fifth_event_for_four_counters_is_refused)
{
	for (int reg = 0; reg <= NR_LOWER; reg++)
		count_code(self->fd, reg, LOADS);
	EXPECT_EQ(-EINVAL, load_self(self->fd));
	count_on(self->fd, 0, 0, BRANCHES, USER);
	ASSERT_EQ(0, load_self(self->fd));
	EXPECT_EQ(ROUNDS, count_of_rounds(self->fd, NR_LOWER));
}

TEST_F(spr, so_is_a_second_event_for_one)
{
	count_code(self->fd, 0, BAD_SPECULATION_SLOTS);
	count_code(self->fd, 1, BAD_SPECULATION_SLOTS);
	EXPECT_EQ(-EINVAL, load_self(self->fd));
}

TEST_F(spr, a_later_context_moves_an_earlier_one_out_of_its_way)
{
	const int later = MUST(create_context(0));

	for (int reg = 0; reg < NR_LOWER; reg++) {
		count_on(self->fd, 0, reg, BRANCHES, USER);
		count_code(later, reg, LOADS);
	}
	ASSERT_EQ(0, load_self(self->fd));
	ASSERT_EQ(0, run_counted(self->fd, loop_nops, ROUNDS, NULL));
	ASSERT_EQ(0, load_self(later));
	ASSERT_EQ(0, run_counted(self->fd, loop_nops, ROUNDS, NULL));

	for (int reg = 0; reg < NR_LOWER; reg++) {
		EXPECT_EQ(2 * LOOP_BRANCHES(ROUNDS), read_pmd(self->fd, 0, reg));
		EXPECT_EQ(ROUNDS, count_of_rounds(later, reg));
	}
}

TEST_HARNESS_MAIN
