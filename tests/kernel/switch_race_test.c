// SPDX-License-Identifier: GPL-2.0
/* Set switches that have to wait: for the interrupt limit, or for their thread. */
#include <poll.h>
#include <pthread.h>

#include "lib/sampling.h"
#include "lib/self.h"
#include "lib/race_fixture.h"

#define PERIOD 200
#define SEVERAL_TICKS_MS 40
#define NR_POLLED 100
#define SWEEP_STEPS 60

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

/* A call that works, sleeps and works again.  Set 0 ends by an overflow of kernel instructions. */
struct sleepy_call {
	int fd;
	bool begun;
	__u64 counted, runs_of_set_1, throttles_in_sleep, throttles;
};

/* This shares the caller's CPU at a lower priority, and so looks as soon as the caller sleeps. */
static void *look_during_the_sleep(void *data)
{
	struct sleepy_call *call = data;

	while (!__atomic_load_n(&call->begun, __ATOMIC_ACQUIRE))
		;
	call->throttles_in_sleep = status_of(call->fd).throttles;
	return NULL;
}

static struct sleepy_call count_sleepy_call(struct pollfd *quiet, enum level level, __u64 period)
{
	const int fd = MUST(create_context(PFM_FL_TOTALS));
	struct pfarg_pmd pmd = periodic_pmd(0, 0, period);
	struct sleepy_call call = { .fd = fd };
	pthread_t onlooker;

	MUST(create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0));
	MUST(create_set(fd, 1, 0, 0));
	count_on(fd, 0, 0, INSTRUCTIONS, KERNEL);
	for (int set = 0; set < 2; set++)
		count_on(fd, set, 1, INSTRUCTIONS, level);
	pmd.reg_ovfl_switch_cnt = 1;
	MUST(pfm_write_pmds(fd, &pmd, 1));
	MUST(load_self(fd));
	MUST(-pthread_create(&onlooker, NULL, look_during_the_sleep, &call));

	/* The work that takes the counters from an idle context would make the switch too. */
	sleep_ms(SEVERAL_TICKS_MS);
	__atomic_store_n(&call.begun, true, __ATOMIC_RELEASE);
	MUST(pfm_start(fd, NULL));
	MUST(or_errno(poll(quiet, NR_POLLED, SEVERAL_TICKS_MS)));
	MUST(pfm_stop(fd));
	MUST(-pthread_join(onlooker, NULL));

	call.counted = total(fd);
	call.runs_of_set_1 = set_info(fd, 1).set_runs;
	call.throttles = status_of(fd).throttles;
	close(fd);
	return call;
}

/* The scheduler has interrupts off, so the thread is gone before its sets can be switched. */
FIXTURE(overflow_in_the_scheduler)
{
	struct pollfd quiet[NR_POLLED];
	__u64 whole; /* the call's kernel instructions */
};

FIXTURE_SETUP(overflow_in_the_scheduler)
{
	const struct sched_param urgent = { .sched_priority = 1 };
	int ends[2];

	pin_to_cpu(0);
	MUST(or_errno(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent)));
	MUST(or_errno(pipe(ends)));
	for (int i = 0; i < NR_POLLED; i++)
		self->quiet[i] = (struct pollfd){ .fd = ends[0], .events = POLLIN };

	/* A tick can only add to it. */
	self->whole = UINT64_MAX;
	for (int i = 0; i < 8; i++) {
		const __u64 counted = count_sleepy_call(self->quiet, KERNEL, BIT(30)).counted;

		self->whole = counted < self->whole ? counted : self->whole;
	}
}

FIXTURE_TEARDOWN(overflow_in_the_scheduler)
{
}

/* The sleep is somewhere in the middle half. */
static __u64 swept_period(__u64 whole, int step)
{
	return whole / 4 + step * (whole / 2) / SWEEP_STEPS;
}

TEST_F_TIMEOUT(overflow_in_the_scheduler, switches_in_the_sleep_and_says_so, RACE_TIMEOUT)
{
	__u64 throttles = 0;

	for (int step = 0; step < SWEEP_STEPS; step++) {
		const __u64 period = swept_period(self->whole, step);
		const struct sleepy_call call = count_sleepy_call(self->quiet, KERNEL, period);

		EXPECT_LT(self->whole - self->whole / 8, call.counted);
		EXPECT_EQ(call.throttles, call.throttles_in_sleep);
		throttles += call.throttles;
	}
	EXPECT_LT(0, throttles);
}

TEST_F_TIMEOUT(overflow_in_the_scheduler, costs_user_level_sets_nothing, RACE_TIMEOUT)
{
	const __u64 unswitched = count_sleepy_call(self->quiet, USER, BIT(30)).counted;

	for (int step = 0; step < SWEEP_STEPS; step++) {
		const __u64 period = swept_period(self->whole, step);
		const struct sleepy_call call = count_sleepy_call(self->quiet, USER, period);

		EXPECT_EQ(1, call.runs_of_set_1);
		EXPECT_SAME_COUNT(unswitched, call.counted);
		EXPECT_EQ(0, call.throttles);
	}
}

TEST_HARNESS_MAIN
