// SPDX-License-Identifier: MIT
/* Several sessions with which one thread measures itself, beside the NMI watchdog. */
#include "tally.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <setjmp.h>

#define ROUNDS 1000000
#define MAX_SESSIONS 16

/* More branches than a signal adds to a session on a thread that has several */
#define ROUND_OVERHEAD 150

static void nested_regions_are_each_exact(void)
{
	struct pfg_session *const outer = start_session("branches",
							OPTIONS(.flags = PFG_FAST_READ));
	struct pfg_session *const inner = open_session("branches", OPTIONS(.flags = PFG_FAST_READ));
	const uint64_t before = exact_count(outer, 0);

	spin(ROUNDS);
	count_spin(inner, 2 * ROUNDS);
	spin(ROUNDS);
	CHECK_RANGE(exact_count(outer, 0) - before, 4 * ROUNDS, 4 * ROUNDS + OVERHEAD);
	pfg_close(outer);
	count_spin(inner, ROUNDS);
	CHECK_RANGE(exact_count(inner, 0), 3 * ROUNDS, 3 * ROUNDS + OVERHEAD);
}

static void the_seventeenth_is_refused_with_the_limit(void)
{
	struct pfg_session *last;

	for (int i = 0; i < MAX_SESSIONS; i++)
		last = start_session("task-clock", NULL);
	CHECK_REFUSED("task-clock", NULL, EEXIST, "16");
	for (int i = 0; i < 50; i++) {
		pfg_close(last);
		last = start_session("task-clock", NULL);
	}
}

/* The general ones that the watchdog leaves */
static int counters(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	return __builtin_cpu_is("intel") ? eax >> 8 & 0xff : 5;
}

static void the_first_keeps_the_counters_while_it_runs(void)
{
	struct pfg_session *const first = start_session(branch_events(counters()), NULL);
	struct pfg_session *second;

	CHECK_REFUSED("branches", NULL, EBUSY, "counters");
	spin(ROUNDS);
	OK(pfg_stop(first, &error));
	second = open_session("branches", NULL);
	for (int i = 0; i < 3; i++) {
		count_spin(second, ROUNDS);
		count_spin(first, ROUNDS);
	}
	CHECK_RANGE(exact_count(first, 0), 4 * ROUNDS, 4 * ROUNDS + 20 * OVERHEAD);
	CHECK_RANGE(exact_count(second, 0), 3 * ROUNDS, 3 * ROUNDS + OVERHEAD);
}

/* Its second turn leaves all the counters free but one. */
static struct pfg_session *open_uneven_turns(void)
{
	return open_session(branch_events(counters() + 1), OPTIONS(.flags = PFG_MULTIPLEX));
}

static void turns_keep_the_counters_whichever_is_on(void)
{
	struct pfg_session *const early = open_session("branches", NULL);
	struct pfg_session *const turns = open_uneven_turns();

	OK(pfg_start(turns, &error));
	for (int i = 0; i < 20; i++) {
		spin(ROUNDS / 4);
		CHECK_EQ(pfg_start(early, &error), -EBUSY);
		CHECK_HAS(error.text, "turns");
		CHECK_REFUSED("branches", NULL, EBUSY, "turns");
		CHECK_REFUSED("branches", OPTIONS(.flags = PFG_INHERIT), EBUSY, "turns");
	}
	spin(5 * ROUNDS);
	check_estimates(turns, counters() + 1, 10 * ROUNDS);
}

static void nor_do_they_start_where_only_one_fits(void)
{
	struct pfg_session *const turns = open_uneven_turns();
	struct pfg_session *const other = open_session("branches", NULL);

	for (int i = 0; i < 16; i++) {
		count_spin(turns, ROUNDS / 2);
		OK(pfg_start(other, &error));
		CHECK_EQ(pfg_start(turns, &error), -EBUSY);
		OK(pfg_stop(other, &error));
	}
	check_estimates(turns, counters() + 1, 8 * ROUNDS);
}

static void what_fits_beside_every_turn_may_start(void)
{
	const bool has_fixed = __builtin_cpu_is("intel");
	struct pfg_session *const turns = open_uneven_turns();
	struct pfg_session *other;

	OK(pfg_start(turns, &error));
	other = open_session(has_fixed ? "page-faults,instructions" : "page-faults", NULL);
	count_spin(other, 5 * ROUNDS);
	check_estimates(turns, counters() + 1, 5 * ROUNDS);
	if (has_fixed)
		CHECK_RANGE(exact_count(other, 1), 10 * ROUNDS, 10 * ROUNDS + OVERHEAD);
}

static void check_tally(const struct tally *tally, uint64_t period, uint64_t signals)
{
	const uint64_t count = exact_count(tally->session, 0);

	CHECK_RANGE(count, ROUNDS, ROUNDS + OVERHEAD + signals * ROUND_OVERHEAD);
	CHECK_EQ(tally->samples[0], count / period);
	CHECK_EQ(tally->period, period);
	CHECK_EQ(missed(tally), 0);
}

/* Each callback works for as long as a period, and no session counts that. */
static void sample_twice(int first_signal, int second_signal)
{
	struct tally first = { .tid = gettid(), .delay = 50000 }, second = first;
	struct pfg_session *const counter = open_session("branches", NULL);

	first.session = open_session("branches@60000",
				     OPTIONS(.on_sample = take_sample, .arg = &first,
					     .signal = first_signal));
	second.session = open_session("branches@90000",
				      OPTIONS(.on_sample = take_sample, .arg = &second,
					      .signal = second_signal));
	OK(pfg_start(first.session, &error));
	OK(pfg_start(second.session, &error));
	count_spin(counter, ROUNDS);
	OK(pfg_stop(second.session, &error));
	OK(pfg_stop(first.session, &error));

	check_tally(&first, 60000, 16 + 11);
	check_tally(&second, 90000, 16 + 11);
	CHECK_RANGE(exact_count(counter, 0), ROUNDS, ROUNDS + (16 + 11) * ROUND_OVERHEAD);
}

static void samplers_share_a_signal(void)
{
	sample_twice(0, 0);
}

static void even_one_that_does_not_queue(void)
{
	sample_twice(SIGUSR1, SIGUSR1);
}

static void or_have_their_own(void)
{
	sample_twice(SIGUSR1, SIGUSR2);
}

static void periods_shorter_than_the_handler_starve_nobody(void)
{
	struct tally tallies[2] = { 0 };

	open_tally(&tallies[0], "branches@20");
	open_tally(&tallies[1], "branches@23");
	OK(pfg_start(tallies[0].session, &error));
	count_spin(tallies[1].session, 2000);
	OK(pfg_stop(tallies[0].session, &error));
	for (int i = 0; i < 2; i++) {
		struct pfg_value value;

		OK(pfg_read(tallies[i].session, &value, 1, &error));
		CHECK_EQ(value.causes & ~PFG_CAUSE_THROTTLED, 0);
		CHECK(tallies[i].samples[0]);
		CHECK_EQ(tallies[i].samples[0] + missed(&tallies[i]),
			 value.count / tallies[i].period);
	}
}

static struct pfg_session *bystander;
static sigjmp_buf escape;

static void stop_bystander(struct tally *tally)
{
	tally->then = NULL;
	OK(pfg_stop(bystander, &error));
}

static void jump_out(struct tally *tally)
{
	tally->then = NULL;
	siglongjmp(escape, 1);
}

/* The bystander's count, when the only sample comes half-way. */
static uint64_t count_beside(void (*then)(struct tally *))
{
	static struct tally tally;

	tally.then = then;
	open_tally(&tally, "branches@600000");
	bystander = start_session("branches", NULL);
	OK(pfg_start(tally.session, &error));
	if (!sigsetjmp(escape, 1))
		spin(ROUNDS);
	else
		spin(ROUNDS - 600000);
	CHECK_EQ(tally.samples[0], 1);
	return exact_count(bystander, 0);
}

static void a_callback_can_stop_another_session(void)
{
	CHECK_RANGE(count_beside(stop_bystander), 600000, 600000 + OVERHEAD);
}

static void a_jump_out_of_a_callback_leaves_the_others_counting(void)
{
	CHECK_RANGE(count_beside(jump_out), ROUNDS, ROUNDS + OVERHEAD);
}

static void *close_session(void *session)
{
	pfg_close(session);
	return NULL;
}

static void another_thread_can_close_one_of_them(void)
{
	struct tally kept = { 0 }, closed = { 0 };

	open_tally(&closed, "branches@10000");
	open_tally(&kept, "branches@60000");
	OK(pfg_start(closed.session, &error));
	CHECK(!pthread_join(spawn(close_session, closed.session), NULL));
	count_spin(kept.session, ROUNDS);
	check_tally(&kept, 60000, 16);
}

#define FROM_COPY(function) ((__typeof__(function) *)dlsym(copy, #function))

static void a_second_copy_of_the_library_finds_its_own_signal(void)
{
	void *const copy = dlopen("build/tests/library/libcopy.so", RTLD_NOW | RTLD_LOCAL);
	struct tally ours = { 0 }, theirs = { .tid = gettid() };

	CHECK(copy && FROM_COPY(pfg_open) != pfg_open);
	open_tally(&ours, "branches@60000");
	theirs.session = FROM_COPY(pfg_open)("branches@90000",
					     OPTIONS(.on_sample = take_sample, .arg = &theirs),
					     &error);
	OK(!theirs.session || FROM_COPY(pfg_start)(theirs.session, &error));
	count_spin(ours.session, ROUNDS);
	OK(FROM_COPY(pfg_stop)(theirs.session, &error));
	check_tally(&ours, 60000, 16 + 11);
	CHECK_EQ(theirs.samples[0], 11);
	FROM_COPY(pfg_close)(theirs.session);
}

int main(void)
{
	RUN(nested_regions_are_each_exact);
	RUN(the_seventeenth_is_refused_with_the_limit);
	RUN(the_first_keeps_the_counters_while_it_runs);
	RUN(turns_keep_the_counters_whichever_is_on);
	RUN(nor_do_they_start_where_only_one_fits);
	RUN(what_fits_beside_every_turn_may_start);
	RUN(samplers_share_a_signal);
	RUN(even_one_that_does_not_queue);
	RUN(or_have_their_own);
	RUN(periods_shorter_than_the_handler_starve_nobody);
	RUN(a_callback_can_stop_another_session);
	RUN(a_jump_out_of_a_callback_leaves_the_others_counting);
	RUN(another_thread_can_close_one_of_them);
	RUN(a_second_copy_of_the_library_finds_its_own_signal);
	return finish_tests();
}
