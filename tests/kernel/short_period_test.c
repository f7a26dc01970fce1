// SPDX-License-Identifier: GPL-2.0
/* Periods at and below the hardware's floor: counts stay exact, and every period is told of. */
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define ROOMY (16 * PAGE)
#define ROUNDS 4
#define TOTAL NOPS_INSTRUCTIONS(ROUNDS)

/* clang-format off */
FIXTURE(period) {};
/* clang-format on */

FIXTURE_VARIANT(period)
{
	__u64 length;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(period, 1) { .length = 1 };
FIXTURE_VARIANT_ADD(period, 2) { .length = 2 };
FIXTURE_VARIANT_ADD(period, 3) { .length = 3 };
/* clang-format on */

FIXTURE_SETUP(period)
{
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(period)
{
}

static struct pfm_status run(int fd)
{
	count_on(fd, 0, 1, INSTRUCTIONS, USER);
	MUST(load_self(fd));
	MUST(run_counted(fd, loop_nops, ROUNDS, NULL));
	return status_of(fd);
}

TEST_F(period, default_samples_and_misses_add_up)
{
	const int fd = default_context(0, ROOMY, variant->length);
	const struct pfm_status status = run(fd);

	EXPECT_COUNT(TOTAL, read_pmd(fd, 0, 1));
	EXPECT_EQ(status.overflows, map_default(fd, PAGE)->hdr_count);
	EXPECT_COUNT(TOTAL / variant->length, status.overflows + status.missed_overflows);
	EXPECT_COUNT(variant->length == 1 ? TOTAL / 2 : 0, status.missed_overflows);
}

TEST_F(period, ring_samples_and_misses_add_up)
{
	const int fd = ring_context(0, ROOMY, 0, variant->length);
	const struct pfm_status status = run(fd);

	EXPECT_COUNT(TOTAL / variant->length,
		     ring_drain(map_rings(fd), 0) + status.missed_overflows);
}

TEST_F(period, notifying_pmd_keeps_the_exact_count)
{
	const int fd = notifying_context(0, variant->length);

	EXPECT_EQ(1, run(fd).overflows);
	EXPECT_SAME_COUNT(read_pmd(fd, 0, 1), read_pmd(fd, 0, 0) + variant->length);
	EXPECT_COUNT(variant->length < 2 ? 2 : variant->length, read_pmd(fd, 0, 1));
}

TEST_HARNESS_MAIN
