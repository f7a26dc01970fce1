// SPDX-License-Identifier: MIT
/* A period is so much of the program's work: stops do not end it, and callbacks add nothing. */
#include "tally.h"

/* In instructions */
#define PERIOD 1000000
#define HALF_A_PERIOD (PERIOD / 2 / SPIN_INSTRUCTIONS)
#define THREADS 4

static void a_partial_period_survives_a_stop(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "instructions@1M");
	for (int i = 0; i < 40; i++)
		count_spin(tally.session, HALF_A_PERIOD);
	CHECK_EQ(tally.samples[0], 20);
	CHECK_EQ(missed(&tally), 0);
	CHECK_RANGE(exact_count(tally.session, 0), 20 * PERIOD, 20 * PERIOD + 4 * OVERHEAD);
}

/* Most of these periods end inside pfg_start() or pfg_stop(). */
static void no_sample_is_lost_at_the_edge_of_a_region(void)
{
	struct tally tally = { 0 };

	open_tally(&tally, "instructions@1009");
	for (int i = 0; i < 2000; i++)
		count_spin(tally.session, 1 + i % 50);
	CHECK_EQ(tally.samples[0], exact_count(tally.session, 0) / 1009);
	CHECK_EQ(missed(&tally), 0);
}

static void check_20_periods(const char *events, uint64_t period, uint64_t delay)
{
	struct tally tally = { .delay = delay };

	open_tally(&tally, events);
	count_spin(tally.session, 20 * period / SPIN_INSTRUCTIONS);
	CHECK_EQ(tally.samples[0], 20);
	CHECK_EQ(missed(&tally), 0);
	CHECK_RANGE(exact_count(tally.session, 0), 20 * period, 20 * (period + SIGNAL_OVERHEAD));
	CHECK_RANGE(exact_count(tally.session, 1), 10 * period, 10 * period + OVERHEAD);
	pfg_close(tally.session);
}

static void the_callback_is_in_no_count_or_period(void)
{
	check_20_periods("instructions@1M,branches", PERIOD, HALF_A_PERIOD);
}

static void nor_is_one_that_outlasts_the_period(void)
{
	check_20_periods("instructions@100k,branches", PERIOD / 10, HALF_A_PERIOD);
}

static void *sample_in_thread(void *number)
{
	check_20_periods("instructions@100k,branches", PERIOD / 10,
			 (1 + (long)number) * HALF_A_PERIOD / 10);
	return NULL;
}

static void one_threads_callback_pauses_no_other(void)
{
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		threads[i] = spawn(sample_in_thread, (void *)i);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

static void read_around_work(struct tally *tally)
{
	const uint64_t before = exact_count(tally->session, 0);
	struct pfg_counter counter;
	uint64_t peeked;

	spin(HALF_A_PERIOD);
	CHECK_RANGE(before, tally->samples[0] * PERIOD, tally->samples[0] * PERIOD + OVERHEAD);
	CHECK_EQ(exact_count(tally->session, 0), before);
	OK(pfg_session_counter(tally->session, 0, &counter, &error));
	CHECK_EQ(pfg_peek(&counter, &peeked), 0);
	CHECK_EQ(peeked, before);
}

static void check_five_and_a_half_periods(void (*then)(struct tally *tally), uint32_t flags)
{
	struct tally tally = { .tid = gettid(), .then = then };

	tally.session =
		open_session("instructions@1M",
			     OPTIONS(.flags = flags, .on_sample = take_sample, .arg = &tally));
	count_spin(tally.session, 11 * HALF_A_PERIOD);
	CHECK_EQ(tally.samples[0], 5);
	CHECK_RANGE(exact_count(tally.session, 0), 11 * PERIOD / 2, 11 * PERIOD / 2 + OVERHEAD);
	pfg_close(tally.session);
}

static void a_read_in_the_callback_gives_the_programs_count(void)
{
	check_five_and_a_half_periods(read_around_work, 0);
	check_five_and_a_half_periods(read_around_work, PFG_FAST_READ);
}

static void stop_work_and_start(struct tally *tally)
{
	OK(pfg_stop(tally->session, &error));
	spin(HALF_A_PERIOD);
	OK(pfg_start(tally->session, &error));
}

static void a_callback_may_stop_and_start_its_session(void)
{
	check_five_and_a_half_periods(stop_work_and_start, 0);
}

static void a_period_may_have_a_fraction(void)
{
	static const struct {
		const char *events;
		uint64_t period;
	} cases[] = {
		{ "cycles@1.5M", 1500000 },
		{ "cycles@2.5e5", 250000 },
		{ "cycles@100.001k", 100001 },
		{ "cycles@0.0002G", 200000 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct tally tally = { 0 };

		open_tally(&tally, cases[i].events);
		count_spin(tally.session, cases[i].period * 9 / 4);
		CHECK_EQ(tally.period, cases[i].period);
		CHECK_EQ(tally.samples[0], 4);
		pfg_close(tally.session);
	}
}

static void but_it_must_be_a_whole_number_of_events(void)
{
	CHECK_REFUSED("cycles@1.5", OPTIONS(.on_sample = take_sample), EINVAL, "1.5");
	CHECK_REFUSED("cycles@1.0005k", OPTIONS(.on_sample = take_sample), EINVAL, "1.0005k");
	CHECK_REFUSED("cycles@0.0M", OPTIONS(.on_sample = take_sample), EINVAL, "0.0M");
	CHECK_REFUSED("cycles@1.5.5M", OPTIONS(.on_sample = take_sample), EINVAL, "1.5.5M");
}

/* Either would otherwise sample every 100 events. */
static void separators_between_thousands_are_refused(void)
{
	CHECK_REFUSED("cycles@100,000", OPTIONS(.on_sample = take_sample), ENOENT, "000");
	CHECK_REFUSED("cycles@100.000", OPTIONS(.on_sample = take_sample), EINVAL, "100.000");
}

int main(void)
{
	RUN(a_partial_period_survives_a_stop);
	RUN(no_sample_is_lost_at_the_edge_of_a_region);
	RUN(the_callback_is_in_no_count_or_period);
	RUN(nor_is_one_that_outlasts_the_period);
	RUN(one_threads_callback_pauses_no_other);
	RUN(a_read_in_the_callback_gives_the_programs_count);
	RUN(a_callback_may_stop_and_start_its_session);
	RUN(a_period_may_have_a_fraction);
	RUN(but_it_must_be_a_whole_number_of_events);
	RUN(separators_between_thousands_are_refused);
	return finish_tests();
}
