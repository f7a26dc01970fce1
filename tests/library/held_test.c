// SPDX-License-Identifier: MIT
/* Sessions that stand still during a callback, whenever it comes and however it is left. */
#include "tally.h"

#include <setjmp.h>
#include <time.h>

#define ROUNDS 1000000
#define PERIOD 20000

/* More branches than a signal adds to a session on a thread that has several */
#define ROUND_OVERHEAD 150

static struct tally tally;
static struct pfg_session *bystander, *newcomer;

static void a_callback_inside_a_stop_is_not_counted(void)
{
	uint64_t last = 0;

	tally.delay = 5000;
	bystander = open_session("instructions", NULL);
	open_tally(&tally, "instructions@2003");
	OK(pfg_start(tally.session, &error));
	for (int i = 0; i < 1500; i++) {
		const uint64_t before = last;

		count_spin(bystander, 50 + random64() % 100);
		last = exact_count(bystander, 0);
		CHECK_RANGE(last - before, 100, OVERHEAD);
	}
	CHECK(tally.samples[0] > 500);
}

static sigjmp_buf escape;

static void time_out(int signo)
{
	(void)signo;
	siglongjmp(escape, 1);
}

/* The timeout is so much later each time that it falls on every part of the handler. */
static void jump_out_of_work(void (*check)(void))
{
	static volatile int i;
	timer_t timer;

	signal(SIGALRM, time_out);
	CHECK(!timer_create(CLOCK_MONOTONIC, NULL, &timer));
	for (i = 0; i < 400; i++) {
		/* The jump can come before the library's handler has begun. */
		OK(pfg_start(tally.session, &error));
		if (!sigsetjmp(escape, 1)) {
			const struct itimerspec once = { .it_value.tv_nsec = 100000 + 97 * i };

			CHECK(!timer_settime(timer, 0, &once, NULL));
			for (;;)
				spin(ROUNDS);
		}
		check();
	}
}

static void check_bystander(void)
{
	const uint64_t before = exact_count(bystander, 0);

	spin(1000);
	CHECK_RANGE(exact_count(bystander, 0) - before, 1000, 1000 + OVERHEAD);
}

static void a_timeouts_jump_leaves_the_others_counting(void)
{
	bystander = start_session("branches", NULL);
	open_tally(&tally, "branches@1000");
	jump_out_of_work(check_bystander);
}

static void check_sampler(void)
{
	const uint64_t before = tally.samples[0];

	OK(pfg_start(tally.session, &error));
	spin(3000);
	CHECK(tally.samples[0] >= before + 2);
}

static void *close_sampler(void *unused)
{
	pfg_close(tally.session);
	return unused;
}

static void and_a_lone_session_sampling(void)
{
	open_tally(&tally, "branches@1000");
	jump_out_of_work(check_sampler);
	/* It would wait for a handler that had not been seen to end. */
	CHECK(!pthread_join(spawn(close_sampler, NULL), NULL));
}

static ucontext_t elsewhere;

static void switch_away(struct tally *self)
{
	self->then = NULL;
	setcontext(&elsewhere);
}

/* It was short of a callback's end, says so, and counts from that read on. */
static void check_mended(const struct pfg_session *session)
{
	struct pfg_value before, after;

	OK(pfg_read(session, &before, 1, &error));
	CHECK_EQ(before.state, PFG_SHORT);
	CHECK_EQ(before.causes, PFG_CAUSE_HANDLER_SKIPPED);
	spin(PERIOD / 2);
	OK(pfg_read(session, &after, 1, &error));
	CHECK_EQ(after.state, PFG_SHORT);
	CHECK_RANGE(after.count - before.count, PERIOD / 2, PERIOD / 2 + OVERHEAD);
}

static void check_all_mended(void)
{
	struct pfg_counter counter;
	uint64_t count;

	if (bystander) {
		OK(pfg_session_counter(bystander, 0, &counter, &error));
		CHECK_EQ(pfg_peek(&counter, &count), -ENXIO);
		check_mended(bystander);
		CHECK_EQ(pfg_peek(&counter, &count), -ENXIO);
	}
	check_mended(tally.session);
	spin(2 * PERIOD);
	CHECK_EQ(tally.samples[0], 3);
	exit(0);
}

static void leave_by_setcontext(void *stack, size_t size)
{
	open_tally(&tally, "branches@20000");
	tally.then = switch_away;
	CHECK(!getcontext(&elsewhere));
	elsewhere.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	makecontext(&elsewhere, check_all_mended, 0);
	count_spin(tally.session, 2 * PERIOD);
	FAIL("%s", "no callback came");
}

static void a_read_mends_what_setcontext_has_left(void)
{
	static char stack[65536];

	leave_by_setcontext(stack, sizeof(stack));
}

static void also_for_a_bystander(void)
{
	bystander = start_session("branches", OPTIONS(.flags = PFG_FAST_READ));
	a_read_mends_what_setcontext_has_left();
}

static void *landing[5];

/* As an exception does: no cleanup runs, and the signal stays blocked. */
static void unwind(struct tally *self)
{
	(void)self;
	__builtin_longjmp(landing, 1);
}

static void and_what_an_exception_has(void)
{
	bystander = start_session("branches", NULL);
	open_tally(&tally, "branches@20000");
	tally.then = unwind;
	if (!__builtin_setjmp(landing))
		count_spin(tally.session, 2 * PERIOD);
	check_mended(bystander);
	check_mended(tally.session);
}

static void start_newcomer(struct tally *self)
{
	struct pfg_counter counter;
	uint64_t count;

	self->then = NULL;
	CHECK_EQ(pfg_start(newcomer, &error), -EBUSY);
	CHECK_HAS(error.text, "counters");
	OK(pfg_session_counter(bystander, 0, &counter, &error));
	CHECK_EQ(pfg_peek(&counter, &count), 0);
	CHECK_EQ(count, exact_count(bystander, 0));
}

static void a_start_in_a_callback_takes_no_held_counters(void)
{
	newcomer = open_session(branch_events(3), NULL);
	bystander = open_session(branch_events(3), OPTIONS(.flags = PFG_FAST_READ));
	open_tally(&tally, "branches@600000");
	tally.then = start_newcomer;
	OK(pfg_start(tally.session, &error));
	count_spin(bystander, ROUNDS);
	CHECK_EQ(tally.samples[0], 1);
	CHECK_RANGE(exact_count(bystander, 0), ROUNDS, ROUNDS + 2 * ROUND_OVERHEAD);
}

int main(void)
{
	RUN(a_callback_inside_a_stop_is_not_counted);
	RUN(a_timeouts_jump_leaves_the_others_counting);
	RUN(and_a_lone_session_sampling);
	RUN(a_read_mends_what_setcontext_has_left);
	RUN(also_for_a_bystander);
	RUN(and_what_an_exception_has);
	RUN(a_start_in_a_callback_takes_no_held_counters);
	return finish_tests();
}
