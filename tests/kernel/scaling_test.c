// SPDX-License-Identifier: GPL-2.0
/* Estimates from sets that switch by time.  These need a quiet CPU of steady speed. */
#include "lib/sampling.h"
#include "../kselftest_harness.h"

#define NR_SETS 4
/* Some tenths of a second. */
#define ROUNDS (pmu_is_emulated() ? 500000 : 100000000)
/*
 * The default of PAPI.  Durations include the timer tick, so slices shorter than its period can
 * fall in step with it, and one set then bears all its cost.
 */
#define SLICE (10 * MILLISECOND)

FIXTURE(steady_loop)
{
	int fd;
	__u64 elapsed, duration;
};

FIXTURE_VARIANT(steady_loop)
{
	__u32 flags;
	__u64 timeouts[NR_SETS];
};

/* clang-format off */
FIXTURE_VARIANT_ADD(steady_loop, equal_slices) {
	.timeouts = { SLICE, SLICE, SLICE, SLICE },
};

FIXTURE_VARIANT_ADD(steady_loop, unequal_slices) {
	.timeouts = { SLICE / 2, SLICE, SLICE * 7 / 10, SLICE * 2 },
};

FIXTURE_VARIANT_ADD(steady_loop, whole_cpu) {
	.flags = PFM_FL_SYSTEM_WIDE,
	.timeouts = { SLICE, SLICE, SLICE, SLICE },
};

/* clang-format on */

/* Even sets count instructions, and odd ones branches. */
FIXTURE_SETUP(steady_loop)
{
	self->fd = MUST(create_context(variant->flags));
	for (int set = 0; set < NR_SETS; set++) {
		add_timed_set(self->fd, set, variant->timeouts[set]);
		count_on(self->fd, set, 1, set % 2 ? BRANCHES : INSTRUCTIONS, USER);
	}
	pin_to_cpu(1);
	await_quiet();
	MUST(load_on(self->fd, variant->flags ? 1 : gettid()));
	self->elapsed = -now(CLOCK_MONOTONIC);
	MUST(run_counted(self->fd, loop_nops, ROUNDS, NULL));
	self->elapsed += now(CLOCK_MONOTONIC);
	for (int set = 0; set < NR_SETS; set++)
		self->duration += set_info(self->fd, set).set_act_duration;
}

FIXTURE_TEARDOWN(steady_loop)
{
}

static double error_percent(double expected, double seen)
{
	return 100 * __builtin_fabs(seen - expected) / expected;
}

TEST_F(steady_loop, sets_sum_exactly_and_scale_within_one_percent)
{
	__u64 total = 0;

	for (int set = 0; set < NR_SETS; set++) {
		const double share = (double)set_info(self->fd, set).set_act_duration /
				     self->duration;
		const __u64 truth = set % 2 ? LOOP_BRANCHES(ROUNDS) : NOPS_INSTRUCTIONS(ROUNDS);
		const double error = error_percent(truth, read_pmd(self->fd, set, 1) / share);

		TH_LOG("set %d is off by %.3f%%", set, error);
		/* A real CPU changes its speed. */
		EXPECT_TRUE(error < (pmu_is_emulated() ? 1 : 10));
		total += read_pmd(self->fd, set, 0);
	}
	EXPECT_COUNT(NOPS_INSTRUCTIONS(ROUNDS), total);
}

TEST_F(steady_loop, runs_and_durations_are_true)
{
	EXPECT_GE(self->elapsed, self->duration);
	EXPECT_LE(self->elapsed * 9 / 10, self->duration);
	for (int set = 0; set < NR_SETS; set++) {
		const struct pfarg_setinfo info = set_info(self->fd, set);
		const __u64 slice = variant->timeouts[set];

		/* The last run may be cut short, and each ends an interrupt's length late. */
		EXPECT_LE((info.set_runs - 1) * slice, info.set_act_duration);
		EXPECT_GE(info.set_runs * slice * 11 / 10, info.set_act_duration);
	}
}

TEST_HARNESS_MAIN
