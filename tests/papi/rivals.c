// SPDX-License-Identifier: MIT
/* Someone else holds counters of the CPU, and multiplexing makes do.  It needs root. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampling.h"

#define ROUNDS 6000000LL
#define IDLE_EVENTS 8

/* A rival counts branches on CPU 0.  Closing the descriptor that this returns ends it. */
typedef int start_rival_t(void);

static int open_perf_event(bool pinned)
{
	struct perf_event_attr event = { .size = sizeof(event),
					 .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					 .pinned = pinned };
	const int fd = syscall(SYS_perf_event_open, &event, -1, 0, -1, 0);

	CHECK_RANGE(fd, 0, 63);
	return fd;
}

static int perf_event(void)
{
	return open_perf_event(false);
}

static int pinned_perf_event(void)
{
	return open_perf_event(true);
}

static int system_wide_context(void)
{
	int ready[2], hold[2];
	char byte = 0;

	OK(pipe(ready) | pipe(hold));
	if (!fork()) {
		int set;

		close(hold[1]);
		PAPI_shutdown();
		CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
		set = SET("branches");
		OK(attach_cpu(set, 0));
		OK(PAPI_start(set));
		CHECK_EQ(write(ready[1], &byte, 1), 1);
		_exit(read(hold[0], &byte, 1));
	}
	close(ready[1]);
	CHECK_EQ(read(ready[0], &byte, 1), 1);
	return hold[1];
}

static int start_multiplexing(void)
{
	const int set = make_multiplexed_set();

	pin_to(0);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	add_idle_events(set, IDLE_EVENTS);
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_add_event(set, PAPI_BR_CN));
	OK(PAPI_start(set));
	return set;
}

static void stop_and_expect(int set, long long rounds)
{
	long long values[IDLE_EVENTS + 3];

	OK(PAPI_stop(set, values));
	ROUGHLY(values[0], rounds);
	CHECK_EQ(values[1], 0);
	ROUGHLY(values[IDLE_EVENTS + 1], 2 * rounds);
	ROUGHLY(values[IDLE_EVENTS + 2], rounds);
}

static void multiplex_after(start_rival_t *start_rival)
{
	int set;

	start_rival();
	set = start_multiplexing();
	spin(ROUNDS);
	stop_and_expect(set, ROUNDS);
	NO_WARNING();
}

/* Full sets cannot have their turns from then until the next read, which tells of the gap. */
static void multiplex_before(start_rival_t *start_rival, bool takes_precedence)
{
	const int set = start_multiplexing();
	long long before[IDLE_EVENTS + 3] = { 0 };
	int rival;

	spin(ROUNDS / 100);
	rival = start_rival();
	spin(ROUNDS / 100);
	OK(PAPI_accum(set, before));
	CHECK_EQ(warned_of("took the counters"), takes_precedence);
	spin(ROUNDS);
	stop_and_expect(set, ROUNDS);

	OK(PAPI_start(set));
	spin(ROUNDS / 2);
	OK(close(rival));
	spin(ROUNDS / 2);
	stop_and_expect(set, ROUNDS);
}

static void perf_was_there_first(void)
{
	multiplex_after(perf_event);
}

static void a_pinned_event_was_there_first(void)
{
	multiplex_after(pinned_perf_event);
}

static void a_system_wide_context_was_there_first(void)
{
	multiplex_after(system_wide_context);
}

static void perf_comes_and_goes(void)
{
	multiplex_before(perf_event, false);
}

static void a_pinned_event_comes_and_goes(void)
{
	multiplex_before(pinned_perf_event, true);
}

static void a_system_wide_context_comes_and_goes(void)
{
	multiplex_before(system_wide_context, false);
}

/* These would fit in one turn, if they had the CPU to themselves. */
static void events_that_fill_the_counters_make_room(void)
{
	const int set = make_multiplexed_set();
	long long values[8];

	pin_to(0);
	OK(PAPI_add_event(set, PAPI_BR_INS));
	add_idle_events(set, __builtin_cpu_is("intel") ? 3 : 4);
	pinned_perf_event();
	measure(set, ROUNDS, values);
	ROUGHLY(values[0], ROUNDS);
	NO_WARNING();
}

static int watched;
static volatile bool in_handler;
static volatile int allocations_in_handler;

void *__libc_calloc(size_t count, size_t size);

void *calloc(size_t count, size_t size)
{
	allocations_in_handler += in_handler;
	return __libc_calloc(count, size);
}

static void read_watched(int set, void *address, long long vector, void *context)
{
	long long values[IDLE_EVENTS + 3];

	in_handler = true;
	OK(PAPI_read(watched, values));
	in_handler = false;
	count_call(set, address, vector, context);
}

/* The sampler needs no counter, but holds the other set, which then cannot start again. */
static void lose_the_counters_beside(PAPI_overflow_handler_t handler)
{
	const int sampler = overflowing_set("task-clock", 1000000, handler);

	watched = start_multiplexing();
	OK(PAPI_start(sampler));
	spin(ROUNDS);
	pinned_perf_event();
	calls = 0;
	spin(ROUNDS);
	CHECK_RANGE(calls, 50, 200);
	OK(PAPI_stop(sampler, NULL));
	stop_and_expect(watched, 2 * ROUNDS);
	CHECK_EQ(warned_of("took the counters"), true);
}

static void the_estimate_covers_a_loss_beside_a_sampler(void)
{
	lose_the_counters_beside(count_call);
}

static void a_read_in_its_handler_allocates_nothing(void)
{
	lose_the_counters_beside(read_watched);
	CHECK_EQ(allocations_in_handler, 0);
}

static void a_profile_keeps_the_samples_from_before_a_loss(void)
{
	struct histogram histogram = { 0 };
	const int set = profiled_set("PAPI_BR_INS", ROUNDS / 100, &histogram);
	long long value;

	pin_to(0);
	OK(PAPI_start(set));
	spin(ROUNDS / 20 + ROUNDS / 200);
	for (int i = 0; i < 6; i++)
		pinned_perf_event();
	CHECK_EQ(PAPI_stop(set, &value), PAPI_ECLOST);
	CHECK_EQ(samples_in_spin(&histogram), 5);
}

int main(void)
{
	static const struct test tests[] = {
		FAST_KERNEL_TEST(perf_was_there_first),
		FAST_KERNEL_TEST(a_pinned_event_was_there_first),
		FAST_KERNEL_TEST(a_system_wide_context_was_there_first),
		FAST_KERNEL_TEST(perf_comes_and_goes),
		FAST_KERNEL_TEST(a_pinned_event_comes_and_goes),
		FAST_KERNEL_TEST(a_system_wide_context_comes_and_goes),
		FAST_KERNEL_TEST(events_that_fill_the_counters_make_room),
		FAST_KERNEL_TEST(the_estimate_covers_a_loss_beside_a_sampler),
		FAST_KERNEL_TEST(a_read_in_its_handler_allocates_nothing),
		TEST(a_profile_keeps_the_samples_from_before_a_loss),
	};

	return run_tests(tests, COUNT(tests));
}
