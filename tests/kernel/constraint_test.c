// SPDX-License-Identifier: GPL-2.0
/* Events that only some counters can count.  A PMD's number does not bind it to a counter. */
#include "lib/arithmetic.h"
#include "lib/events.h"
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define ROUNDS 1000

/* Of Sapphire Rapids' eight counters, the lower four take the first, and only one the second. */
#define LOADS 0x81d0
#define BAD_SPECULATION_SLOTS 0x04a4
#define NR_LOWER 4

#define LOAD_LATENCY 0x01cd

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

/* Nothing is emulated behind these registers, so the test looks at the register itself. */
static __u64 msr_while_counting(int fd, off_t number)
{
	const int msrs = MUST(or_errno(open("/dev/cpu/0/msr", O_RDONLY)));
	__u64 value;

	pin_to_cpu(0);
	MUST(load_self(fd));
	MUST(pfm_start(fd, NULL));
	MUST(or_errno(pread(msrs, &value, sizeof(value), number)));
	MUST(pfm_unload_context(fd));
	close(msrs);
	return value;
}

TEST_F(spr, a_second_code_reaches_its_register)
{
	static const struct {
		__u64 code, pmc, msr, valid;
	} events[] = {
		{ 0x012a, 19, 0x1a6, 0x3fffffffff },
		{ 0x012b, 31, 0x1a7, 0x3fffffffff },
		{ 0x01c6, 32, 0x3f7, 0x7fff1f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct pfarg_event named = core_event(0, 0, BRANCHES);

		count_code(self->fd, 0, events[i].code);
		EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, events[i].pmc, events[i].valid + 1));
		ASSERT_EQ(0, write_pmc(self->fd, 0, events[i].pmc, events[i].valid));
		EXPECT_EQ(events[i].valid, msr_while_counting(self->fd, events[i].msr));

		named.code = events[i].code;
		named.extra = events[i].valid + 1;
		EXPECT_EQ(-EINVAL, write_event(self->fd, named));
		named.extra = 0x11;
		ASSERT_EQ(0, write_event(self->fd, named));
		EXPECT_EQ(0x11, msr_while_counting(self->fd, events[i].msr));
		ASSERT_EQ(0, create_set(self->fd, 0, 0, 0));
	}
}

TEST_F(spr, load_latency_is_refused)
{
	EXPECT_EQ(-EINVAL, write_pmc(self->fd, 0, 0, LOAD_LATENCY | SEL_USER | SEL_ENABLE));
	EXPECT_NE(NULL, strstr(status_of(self->fd).refusal, "needs PEBS"));
}

TEST_HARNESS_MAIN
