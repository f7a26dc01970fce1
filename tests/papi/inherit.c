// SPDX-License-Identifier: MIT
/* PAPI_INHERIT over several regions of a program whose threads wait in a pool, as OpenMP's do. */
#include <unistd.h>

#include "sampling.h"

#define THREADS 4
#define ROUNDS 250000LL
#define REGION (THREADS * ROUNDS)
#define REGIONS 3

static pthread_barrier_t barrier;
static long rounds_of_region;
static long long values[16];

static void take_part(void)
{
	pthread_barrier_wait(&barrier);
	spin(rounds_of_region);
	pthread_barrier_wait(&barrier);
}

static void *serve(void *unused)
{
	for (;;)
		take_part();
	return unused;
}

static void make_pool(void)
{
	OK(pthread_barrier_init(&barrier, NULL, THREADS));
	for (int i = 1; i < THREADS; i++)
		spawn(serve, NULL);
}

static void run_region(long rounds)
{
	rounds_of_region = rounds;
	take_part();
}

static int inheriting_set(void)
{
	const int set = SET(NULL);

	inherit(set);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	return set;
}

static void expect_one_region(void)
{
	COUNTED(values[0], REGION, LIBC_SLACK);
	COUNTED(values[1], 2 * REGION, 2 * LIBC_SLACK);
	NO_WARNING();
}

static void measure_region(int set)
{
	OK(PAPI_start(set));
	run_region(ROUNDS);
	OK(PAPI_stop(set, values));
	expect_one_region();
}

/* The pool is born in the first region. */
static int set_with_pool(void)
{
	const int set = inheriting_set();

	OK(PAPI_start(set));
	make_pool();
	run_region(ROUNDS);
	OK(PAPI_stop(set, values));
	expect_one_region();
	return set;
}

static void every_region_has_the_whole_pool(void)
{
	const int set = set_with_pool();

	for (int i = 0; i < REGIONS; i++)
		measure_region(set);
}

static void the_pool_may_be_older_than_the_first_start(void)
{
	const int set = inheriting_set();

	make_pool();
	run_region(ROUNDS);
	for (int i = 0; i < REGIONS; i++)
		measure_region(set);
}

static void the_pool_may_be_born_between_regions(void)
{
	const int set = inheriting_set();

	measure(set, ROUNDS, values);
	make_pool();
	measure_region(set);
}

static void work_between_regions_is_left_out(void)
{
	const int set = set_with_pool();

	run_region(ROUNDS);
	measure_region(set);
}

static void other_event_sets_may_run_in_between(void)
{
	const int plain = SET("branches"), set = set_with_pool();
	const int sampled = overflowing_set("branches", ROUNDS / 10, count_call);

	for (int i = 0; i < REGIONS; i++) {
		OK(PAPI_start(i % 2 ? sampled : plain));
		run_region(ROUNDS);
		OK(PAPI_stop(i % 2 ? sampled : plain, values));
		COUNTED(values[0], ROUNDS, SLACK);
		measure_region(set);
	}
	CHECK_EQ(calls, 10);
}

static void two_inheriting_sets_share_the_pool(void)
{
	const int first = inheriting_set(), second = set_with_pool();

	for (int i = 0; i < REGIONS; i++) {
		measure_region(first);
		measure_region(second);
	}
}

static void reset_and_accum_cover_the_pool(void)
{
	const int set = set_with_pool();

	OK(PAPI_start(set));
	run_region(ROUNDS);
	OK(PAPI_reset(set));
	for (int i = 0; i < REGIONS; i++) {
		values[0] = values[1] = 0;
		run_region(ROUNDS);
		OK(PAPI_accum(set, values));
		expect_one_region();
	}
}

static void a_child_process_stays_counted_too(void)
{
	const int set = inheriting_set();
	int orders[2], replies[2];
	char byte = 0;

	OK(pipe(orders) | pipe(replies));
	if (!fork()) {
		close(orders[1]);
		while (read(orders[0], &byte, 1) == 1) {
			spin(REGION);
			CHECK_EQ(write(replies[1], &byte, 1), 1);
		}
		_exit(0);
	}
	for (int i = 0; i < REGIONS; i++) {
		OK(PAPI_start(set));
		CHECK_EQ(write(orders[1], &byte, 1), 1);
		CHECK_EQ(read(replies[0], &byte, 1), 1);
		OK(PAPI_stop(set, values));
		expect_one_region();
	}
}

static void a_multiplexed_set_covers_the_pool(void)
{
	/* perf's turns are a tick long, and the bound needs some eighty of them. */
	const long rounds = 20 * ROUNDS;
	const int set = make_multiplexed_set();

	inherit(set);
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	add_idle_events(set, 8);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	/* The threads' first steps take time in the kernel, which would skew the estimates. */
	make_pool();
	run_region(1);
	for (int i = 0; i < 2; i++) {
		OK(PAPI_start(set));
		run_region(rounds);
		OK(PAPI_stop(set, values));
		ROUGHLY(values[0], 2 * THREADS * rounds);
		CHECK_EQ(values[1], 0);
		ROUGHLY(values[9], THREADS * rounds);
	}
	NO_WARNING();
}

int main(void)
{
	static const struct test tests[] = {
		TEST(every_region_has_the_whole_pool),
		TEST(the_pool_may_be_older_than_the_first_start),
		TEST(the_pool_may_be_born_between_regions),
		TEST(work_between_regions_is_left_out),
		TEST(other_event_sets_may_run_in_between),
		TEST(two_inheriting_sets_share_the_pool),
		TEST(reset_and_accum_cover_the_pool),
		TEST(a_child_process_stays_counted_too),
		FAST_KERNEL_TEST(a_multiplexed_set_covers_the_pool),
	};

	return run_tests(tests, COUNT(tests));
}
