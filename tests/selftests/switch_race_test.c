// SPDX-License-Identifier: GPL-2.0
/* Set switches that have to wait: for the interrupt limit, or for their thread. */
#include <poll.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/race_fixture.h"

#define PERIOD 200
#define SEVERAL_TICKS_MS 40
#define NR_POLLED 100
#define SWEEP_STEP 250

static __u64 total(int fd)
{
	return read_pmd(fd, 0, 1) + read_pmd(fd, 1, 1);
}

/* Returns with a switch put off, unless a tick has just come. */
static void exceed_the_limit(int fd)
{
	const __u64 before = status_of(fd).throttles;

	while (status_of(fd).throttles == before)
		loop_nops(3 * PERIOD / NOPS_LENGTH, NULL);
}

TEST_F_TIMEOUT(race, counting_goes_on_after_a_pmc_write, RACE_TIMEOUT)
{
	const int fd = MUST(create_context(PFM_FL_OVFL_PMD));
	struct pfarg_pmc pmcs[2];

	set_throttle("100", "25");
	add_overflow_set(fd, 0, PERIOD);
	add_overflow_set(fd, 1, PERIOD);
	MUST(load_self(fd));
	MUST(pfm_start(fd, NULL));

	for (__u64 i = 0; i < with_effort(4); i++) {
		__u64 before;

		for (int set = 0; set < 2; set++)
			pmcs[set] = (struct pfarg_pmc){ 1, set, i % 2 ? 0 : PFM_REGFL_NO_EMUL64,
							selector(INSTRUCTIONS, USER) };
		exceed_the_limit(fd);
		ASSERT_EQ(0, pfm_write_pmcs(fd, pmcs, 2));

		before = total(fd);
		for (int tries = 0; tries < 10 && total(fd) == before; tries++)
			sleep_ms(SEVERAL_TICKS_MS);
		ASSERT_LT(before, total(fd));
	}
}

TEST_F_TIMEOUT(race, the_view_shows_a_switch_that_is_put_off, RACE_TIMEOUT)
{
	const int fd = MUST(create_context(PFM_FL_USER_READ));
	const struct pfm_view *view = map_view(fd);

	set_throttle("100", "25");
	add_overflow_set(fd, 0, PERIOD);
	add_overflow_set(fd, 1, PERIOD);
	MUST(load_self(fd));
	MUST(pfm_start(fd, NULL));
	exceed_the_limit(fd);
	ASSERT_EQ(0, pfm_stop(fd));
	EXPECT_EQ(status_of(fd).throttles, view->throttles);
	munmap((void *)view, PAGE);
}

struct sleepy_call {
	__u64 counted, throttles;
};

/* Kernel instructions of a call that works, sleeps and works again.  Set 1 follows the period. */
static struct sleepy_call count_sleepy_call(struct pollfd *quiet, __u64 period)
{
	const int fd = MUST(create_context(PFM_FL_TOTALS));
	struct pfarg_pmd pmd = periodic_pmd(0, 0, period);
	struct sleepy_call call;

	MUST(create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0));
	MUST(create_set(fd, 1, 0, 0));
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	for (int set = 0; set < 2; set++)
		count_on(fd, set, 1, INSTRUCTIONS, KERNEL);
	pmd.reg_ovfl_switch_cnt = 1;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));

	/* The work that takes the counters from an idle context would make the switch too. */
	sleep_ms(SEVERAL_TICKS_MS);
	MUST(pfm_start(fd, NULL));
	MUST(or_errno(poll(quiet, NR_POLLED, SEVERAL_TICKS_MS)));
	MUST(pfm_stop(fd));

	call = (struct sleepy_call){ total(fd), status_of(fd).throttles };
	close(fd);
	return call;
}

/* The scheduler has interrupts off, so the thread is gone before its sets can be switched. */
TEST(an_overflow_in_the_scheduler_switches_while_the_thread_sleeps)
{
	struct pollfd quiet[NR_POLLED];
	__u64 whole = UINT64_MAX, throttles = 0;
	int ends[2];

	MUST(or_errno(pipe(ends)));
	for (int i = 0; i < NR_POLLED; i++)
		quiet[i] = (struct pollfd){ .fd = ends[0], .events = POLLIN };

	/* A tick can only add to it. */
	for (int i = 0; i < 8; i++) {
		const __u64 counted = count_sleepy_call(quiet, BIT(30)).counted;

		whole = counted < whole ? counted : whole;
	}

	for (__u64 period = whole / 4; period < whole - whole / 4; period += SWEEP_STEP) {
		const struct sleepy_call call = count_sleepy_call(quiet, period);

		EXPECT_LT(whole - whole / 8, call.counted);
		throttles += call.throttles;
	}
	EXPECT_LT(0, throttles);
}

TEST_HARNESS_MAIN
