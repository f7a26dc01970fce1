// SPDX-License-Identifier: GPL-2.0
/* Calls that meet a set switch which the interrupt limit has put off until the next tick. */
#include "lib/sampling.h"
#include "lib/race_fixture.h"

#define PERIOD 200
#define SEVERAL_TICKS_MS 40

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

TEST_HARNESS_MAIN
