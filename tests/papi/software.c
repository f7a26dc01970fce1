// SPDX-License-Identifier: MIT
/* Software events under the names that Debian's PAPI takes.  Most of this needs no PMU. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "../library/software_work.h"
#include "sampling.h"

#define FAULTS 200
#define ROUNDS 1000000LL
#define LOOP_NS (2 * ROUNDS * NS_PER_INSTRUCTION)

static long long values[16];

/* Twice, since a forked test also faults its own pages in. */
static void measure_faults(int set)
{
	for (int pass = 0; pass < 2; pass++) {
		OK(PAPI_start(set));
		fault(FAULTS);
		OK(PAPI_stop(set, values));
	}
}

static void faults_are_exact(void)
{
	measure_faults(SET("perf::PERF_COUNT_SW_PAGE_FAULTS", "perf::MINOR-FAULTS",
			   "major-faults"));
	CHECK_EQ(values[0], FAULTS);
	CHECK_EQ(values[1], FAULTS);
	CHECK_EQ(values[2], 0);
}

static void an_ordinary_user_gets_the_true_switches_and_moves(void)
{
	const int set = SET("perf::CONTEXT-SWITCHES", "perf::CPU-MIGRATIONS");
	long outer, inner;

	migrate(1);
	outer = -switches_so_far();
	OK(PAPI_start(set));
	inner = -switches_so_far();
	nap(20);
	migrate(7);
	inner += switches_so_far();
	OK(PAPI_stop(set, values));
	outer += switches_so_far();
	CHECK_RANGE(inner, 27, outer);
	CHECK_RANGE(values[0], inner, outer);
	CHECK_EQ(values[1], 7);
}

static void the_clock_can_be_reset(void)
{
	const int set = SET("perf::TASK-CLOCK");

	OK(PAPI_start(set));
	spin(ROUNDS);
	OK(PAPI_reset(set));
	spin(ROUNDS);
	OK(PAPI_read(set, values));
	COUNTED(values[0], LOOP_NS, LOOP_NS / 10);
}

static void faults_overflow(void)
{
	const int set = overflowing_set("perf::PAGE-FAULTS", 10, count_call);

	measure_faults(set);
	calls = 0;
	measure_faults(set);
	CHECK_EQ(values[0], FAULTS);
	CHECK_EQ(calls, 2 * FAULTS / 10);
	NO_WARNING();
}

static void time_makes_a_profile(void)
{
	struct histogram histogram = { 0 };

	measure(profiled_set("perf::TASK-CLOCK", 2000000, &histogram), 4 * ROUNDS, values);
	COUNTED(values[0], 4 * LOOP_NS, LOOP_NS);
	CHECK_RANGE(samples_in_spin(&histogram), values[0] / 2000000 - 1, values[0] / 2000000);
	NO_WARNING();
}

static pthread_barrier_t barrier;
static pid_t worker;

static void *fault_on_order(void *unused)
{
	for (worker = gettid();; fault(FAULTS)) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void start_worker(void)
{
	OK(pthread_barrier_init(&barrier, NULL, 2));
	spawn(fault_on_order, NULL);
	pthread_barrier_wait(&barrier);
}

static void expect_workers_faults(int set)
{
	for (int pass = 0; pass < 2; pass++) {
		OK(PAPI_start(set));
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		OK(PAPI_stop(set, values));
	}
	CHECK_EQ(values[0], FAULTS);
	NO_WARNING();
}

static void they_are_inherited(void)
{
	const int set = SET("page-faults");

	inherit(set);
	start_worker();
	expect_workers_faults(set);
}

static void they_can_be_attached(void)
{
	const int set = SET("page-faults");

	start_worker();
	OK(PAPI_attach(set, worker));
	expect_workers_faults(set);
}

static void they_stay_exact_in_a_multiplexed_set(void)
{
	const int set = make_multiplexed_set();

	OK(PAPI_add_named_event(set, "page-faults"));
	if (PAPI_num_cmp_hwctrs(0))
		add_idle_events(set, 9);
	for (int pass = 0; pass < 2; pass++) {
		OK(PAPI_start(set));
		for (int i = 1; i <= 10; i++) {
			spin(ROUNDS / 10);
			fault(i);
		}
		OK(PAPI_stop(set, values));
	}
	CHECK_EQ(values[0], 55);
	NO_WARNING();
}

static void hardware_events_count_beside_them_or_are_refused_with_the_cause(void)
{
	const int set = SET("page-faults");

	if (!PAPI_num_cmp_hwctrs(0)) {
		CHECK_EQ(PAPI_add_named_event(set, "branches") < 0, true);
		CHECK_EQ(stderr_has("branches needs hardware counters"), true);
		return;
	}
	OK(PAPI_add_named_event(set, "branches"));
	measure_faults(set);
	CHECK_EQ(values[0], FAULTS);
	measure(set, ROUNDS, values);
	COUNTED(values[1], ROUNDS, SLACK);
}

static void the_high_level_interface_reports_them(void)
{
	char directory[] = "/tmp/regions-XXXXXX", text[4096] = "";
	glob_t reports;
	pid_t child;
	FILE *file;

	OK(!mkdtemp(directory) || chdir(directory));
	child = fork();
	if (!child) {
		OK(setenv("PAPI_EVENTS", "perf::TASK-CLOCK,perf::PAGE-FAULTS", 1));
		for (int pass = 0; pass < 3; pass++) {
			OK(PAPI_hl_region_begin("region"));
			fault(pass ? FAULTS : 1);
			OK(PAPI_hl_region_end("region"));
		}
		exit(EXIT_SUCCESS);
	}
	expect_clean_exit(child);
	OK(glob("papi_hl_output/*.json", 0, NULL, &reports));
	file = fopen(reports.gl_pathv[0], "r");
	OK(!file || !fread(text, 1, sizeof(text) - 1, file));
	CHECK_EQ(!!strstr(text, "\"perf::PAGE-FAULTS\":\"200\""), true);
	CHECK_EQ(!!strstr(text, "\"perf::TASK-CLOCK\":\""), true);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(faults_are_exact),
		TEST(an_ordinary_user_gets_the_true_switches_and_moves),
		FAST_KERNEL_TEST(the_clock_can_be_reset),
		TEST(faults_overflow),
		FAST_KERNEL_TEST(time_makes_a_profile),
		TEST(they_are_inherited),
		TEST(they_can_be_attached),
		TEST(they_stay_exact_in_a_multiplexed_set),
		TEST(hardware_events_count_beside_them_or_are_refused_with_the_cause),
		TEST(the_high_level_interface_reports_them),
	};

	return run_tests(tests, COUNT(tests));
}
