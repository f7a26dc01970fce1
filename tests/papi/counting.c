// SPDX-License-Identifier: MIT
/* Counting in the calling thread: values, changes to an event set, and multiplexing. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness.h"

#define ROUNDS 100000LL

static long long values[128];

/* PAPI's own instructions are the same in both runs, so the difference is exact. */
static void expect_per_round(int set, int first, int second)
{
	long long shorter[2], longer[2];

	measure(set, ROUNDS, shorter);
	measure(set, 2 * ROUNDS, longer);
	CHECK_RANGE(shorter[0], first * ROUNDS, first * ROUNDS + SLACK);
	CHECK_EQ(longer[0] - shorter[0], first * ROUNDS);
	CHECK_EQ(longer[1] - shorter[1], second * ROUNDS);
}

static void presets_count_exactly(void)
{
	expect_per_round(SET("PAPI_TOT_INS", "PAPI_BR_INS"), 2, 1);
}

static void native_events_count_exactly(void)
{
	expect_per_round(SET("Branches", "perf::CYCLES"), 1, 2);
}

static void event_sets_take_turns_and_keep_their_contexts(void)
{
	const int first = SET("instructions", "branches"), second = SET("branches", "cycles");

	for (int i = 0; i < 3; i++) {
		expect_per_round(first, 2, 1);
		expect_per_round(second, 1, 2);
		CHECK_EQ(count_contexts(), 2);
	}
}

static void reading_needs_no_system_call(void)
{
	const int set = SET("instructions");

	OK(PAPI_start(set));
	forbid_system_calls();
	spin(ROUNDS);
	OK(PAPI_reset(set));
	spin(ROUNDS);
	OK(PAPI_read(set, values));
	CHECK_RANGE(values[0], 2 * ROUNDS, 2 * ROUNDS + SLACK);
}

static void accum_adds_and_resets(void)
{
	const int set = SET("branches");

	OK(PAPI_start(set));
	for (int i = 0; i < 3; i++) {
		spin(ROUNDS);
		OK(PAPI_accum(set, values));
	}
	CHECK_RANGE(values[0], 3 * ROUNDS, 3 * ROUNDS + SLACK);
}

/* The removal leaves the user's order and the positions different. */
static void removal_and_write_follow_the_events(void)
{
	const int set = SET("cycles", "instructions", "branches");

	measure(set, ROUNDS, values);
	OK(PAPI_remove_named_event(set, "cycles"));
	expect_per_round(set, 2, 1);
	OK(PAPI_start(set));
	OK(PAPI_write(set, (long long[128]){ 1LL << 50, -ROUNDS }));
	spin(ROUNDS);
	OK(PAPI_stop(set, values));
	CHECK_RANGE(values[0] - (1LL << 50), 2 * ROUNDS, 2 * ROUNDS + SLACK);
	CHECK_RANGE(values[1], 0, SLACK);
}

static void a_conflict_leaves_the_set_usable(void)
{
	const int set = SET("instructions", "branches");
	char name[] = "branches:c=2";
	int result;

	while ((result = PAPI_add_named_event(set, name)) == PAPI_OK && name[11] < '9')
		name[11]++;
	CHECK_EQ(result, PAPI_ECNFLCT);
	measure(set, ROUNDS, values);
	CHECK_RANGE(values[0], 2 * ROUNDS, 2 * ROUNDS + SLACK);
	CHECK_RANGE(values[1], ROUNDS, ROUNDS + SLACK);
}

static void a_misspelling_is_refused_with_advice(void)
{
	CHECK_EQ(PAPI_add_named_event(SET(NULL), "brnches"), PAPI_ENOEVNT);
	CHECK_EQ(stderr_has("branches"), true);
}

static int set_domain(int set, int domain)
{
	return PAPI_set_opt(PAPI_DOMAIN,
			    &(PAPI_option_t){ .domain = { .eventset = set, .domain = domain } });
}

static void the_domain_applies_unless_the_name_has_a_level(void)
{
	const int set = SET("instructions", "instructions:u");

	measure(set, ROUNDS, values);
	OK(set_domain(set, PAPI_DOM_KERNEL));
	measure(set, 10 * ROUNDS, values);
	CHECK_RANGE(values[0], 1, 10 * ROUNDS);
	CHECK_RANGE(values[1], 20 * ROUNDS, 20 * ROUNDS + SLACK);

	OK(set_domain(set, PAPI_DOM_ALL));
	OK(PAPI_start(set));
	for (int i = 0; i < 1000; i++)
		getppid();
	OK(PAPI_stop(set, values));
	CHECK_RANGE(values[0] - values[1], 1000 * 20, 1000 * 10000);
	CHECK_EQ(set_domain(set, PAPI_DOM_SUPERVISOR), PAPI_EINVAL_DOM);
}

static int make_set_with_turns(int slice_ns)
{
	const int set = SET("instructions");

	OK(PAPI_multiplex_init());
	OK(PAPI_set_opt(PAPI_MULTIPLEX,
			&(PAPI_option_t){ .multiplex = { .eventset = set, .ns = slice_ns } }));
	add_idle_events(set, 12);
	OK(PAPI_add_named_event(set, "branches"));
	return set;
}

static void multiplexed_counts_are_scaled_by_time(void)
{
	const long long rounds = 20000000, percent = rounds / 100;
	const int set = make_set_with_turns(0);

	for (int run = 0; run < 2; run++) {
		OK(PAPI_start(set));
		spin(rounds / 4 * run + 1);
		OK(PAPI_reset(set));
		spin(rounds);
		OK(PAPI_stop(set, values));
		CHECK_RANGE(values[0] / 2, rounds - 2 * percent, rounds + 2 * percent);
		CHECK_EQ(values[1], 0);
		CHECK_RANGE(values[13], rounds - 2 * percent, rounds + 2 * percent);
	}
	CHECK_EQ(stderr_has("Warning"), false);
}

static void an_event_without_a_turn_is_reported(void)
{
	measure(make_set_with_turns(2000000000), ROUNDS, values);
	CHECK_EQ(values[13], 0);
	CHECK_EQ(stderr_has("before it had a turn"), true);
}

/* The reset in PAPI_accum() leaves no trace of the short stretch for PAPI_stop() to find. */
static void so_is_one_that_is_read_while_running(void)
{
	const int set = make_set_with_turns(2000000000);

	OK(PAPI_start(set));
	spin(ROUNDS);
	OK(PAPI_accum(set, values));
	CHECK_EQ(values[13], 0);
	CHECK_EQ(stderr_has("before it had a turn"), true);
}

/* PAPI then stops and starts event sets of its own from a timer signal. */
static void forced_software_multiplexing_works(void)
{
	const long long rounds = 20000000, percent = rounds / 100;
	const int set = SET(NULL);
	PAPI_option_t option = { .multiplex = { set, 0, PAPI_MULTIPLEX_FORCE_SW } };

	OK(PAPI_multiplex_init());
	OK(PAPI_set_opt(PAPI_MULTIPLEX, &option));
	OK(PAPI_add_event(set, PAPI_TOT_INS));
	OK(PAPI_add_event(set, PAPI_BR_INS));
	measure(set, rounds, values);
	CHECK_RANGE(values[0] / 2, rounds - 2 * percent, rounds + 2 * percent);
	CHECK_RANGE(values[1], rounds - 2 * percent, rounds + 2 * percent);
}

/* Pinned events of a CPU come before a thread's. */
static void lost_counters_are_an_error(void)
{
	struct perf_event_attr rival = {
		.size = sizeof(rival), .type = PERF_TYPE_RAW, .config = 0xc4, .pinned = 1
	};
	const int set = SET("branches");
	int rivals[8]; /* as many as any emulated PMU has counters */

	pin_to(0);
	OK(PAPI_start(set));
	for (int i = 0; i < COUNT(rivals); i++)
		rivals[i] = syscall(SYS_perf_event_open, &rival, -1, 0, -1, 0);
	spin(ROUNDS);
	CHECK_EQ(PAPI_stop(set, values), PAPI_ECLOST);
	OK(PAPI_read(set, values));
	CHECK_EQ(values[0], -1);
	CHECK_EQ(PAPI_start(set), PAPI_ECNFLCT);

	for (int i = 0; i < COUNT(rivals); i++)
		OK(close(rivals[i]));
	measure(set, ROUNDS, values);
	CHECK_RANGE(values[0], ROUNDS, ROUNDS + SLACK);
}

static void cleanup_and_shutdown_close_the_contexts(void)
{
	const int set = SET("cycles");

	measure(set, 1, values);
	OK(PAPI_cleanup_eventset(set));
	CHECK_EQ(count_contexts(), 0);
	OK(PAPI_start(SET("cycles")));
	PAPI_shutdown();
	CHECK_EQ(count_contexts(), 0);
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	presets_count_exactly();
}

int main(void)
{
	static const struct test tests[] = {
		TEST(presets_count_exactly),
		TEST(native_events_count_exactly),
		TEST(event_sets_take_turns_and_keep_their_contexts),
		TEST(reading_needs_no_system_call),
		TEST(accum_adds_and_resets),
		TEST(removal_and_write_follow_the_events),
		TEST(a_conflict_leaves_the_set_usable),
		TEST(a_misspelling_is_refused_with_advice),
		FAST_KERNEL_TEST(the_domain_applies_unless_the_name_has_a_level),
		FAST_KERNEL_TEST(multiplexed_counts_are_scaled_by_time),
		TEST(an_event_without_a_turn_is_reported),
		TEST(so_is_one_that_is_read_while_running),
		TEST(forced_software_multiplexing_works),
		TEST(lost_counters_are_an_error),
		TEST(cleanup_and_shutdown_close_the_contexts),
	};

	return run_tests(tests, COUNT(tests));
}
