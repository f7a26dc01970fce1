// SPDX-License-Identifier: MIT
/* Energy and uncore events, as root, on two sockets of one CPU each whose energy wraps in 160 ms. */
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define PACKAGE "power/energy-pkg/"
#define TICK_NS 1000000 /* the emulator's energy moves once in this time */
#define SHORT_NS 30000000
#define LAPS_NS 400000000
#define NOBODY 65534

/* The counters ran for at least the one, and at most the other. */
struct span {
	long long least_ns, most_ns;
};

/* A watt is a nanojoule in a nanosecond. */
#define DREW(nanojoules, watts, span)                                  \
	CHECK_RANGE(nanojoules, ((span).least_ns - TICK_NS) * (watts), \
		    ((span).most_ns + TICK_NS) * (watts))

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Busy, as an idle machine follows the host's clock. */
static long long work_for(long long ns)
{
	const long long start = now();

	while (now() - start < ns)
		spin(10000);
	return now() - start;
}

static struct span run_for(int set, long long ns, long long *values)
{
	struct span span = { .most_ns = -now() };

	OK(PAPI_start(set));
	span.least_ns = work_for(ns);
	OK(PAPI_stop(set, values));
	span.most_ns += now();
	return span;
}

static int set_of(const char *const *names)
{
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	for (; *names; names++)
		OK(PAPI_add_named_event(set, *names));
	return set;
}

#define SET_OF(...) set_of((const char *const[]){ __VA_ARGS__, NULL })

static int count_descriptors(void)
{
	DIR *const directory = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static void each_socket_counts_once_across_wraps(void)
{
	const int set = SET_OF(PACKAGE ":socket=0", PACKAGE ":socket=1", PACKAGE, PACKAGE ":cpu=1",
			       "RAPL_ENERGY_PKG:socket=1", "sockets:::rapl::RAPL_ENERGY_PKG");
	long long values[6];
	const struct span span = run_for(set, LAPS_NS, values);

	DREW(values[0], 100, span);
	DREW(values[1], 120, span);
	DREW(values[2], 220, span);
	DREW(values[3], 120, span);
	DREW(values[4], 120, span);
	DREW(values[5], 220, span);
	NO_WARNING();
}

static void the_list_has_each_socket_and_the_unit(void)
{
	PAPI_event_info_t info;
	int code = PAPI_NATIVE_MASK, again;

	OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, PAPI_get_component_index("sockets")));
	while (!PAPI_get_event_info(code, &info) && !strstr(info.symbol, PACKAGE))
		OK(PAPI_enum_event(&code, PAPI_ENUM_EVENTS));
	for (int socket = 0; socket < 2; socket++) {
		OK(PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS));
		OK(PAPI_get_event_info(code, &info));
		OK(strcmp(info.symbol, socket ? "sockets:::" PACKAGE ":socket=1" :
						"sockets:::" PACKAGE ":socket=0"));
		OK(strcmp(info.units, "nJ"));
		OK(PAPI_event_name_to_code(info.symbol, &again));
		CHECK_EQ(again, code);
	}
	CHECK_EQ(PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) != PAPI_OK, true);
}

static void a_set_starts_from_zero_and_can_be_changed(void)
{
	const int before = count_descriptors();
	const int set = SET_OF(PACKAGE, PACKAGE ":socket=0", PACKAGE ":socket=1");
	long long values[3], written[] = { 1LL << 50, 1LL << 51 };
	struct span span;

	run_for(set, SHORT_NS, values);
	OK(PAPI_remove_named_event(set, PACKAGE));
	span = run_for(set, SHORT_NS, values);
	DREW(values[0], 100, span);
	DREW(values[1], 120, span);

	OK(PAPI_start(set));
	work_for(SHORT_NS);
	span.most_ns = -now();
	OK(PAPI_write(set, written));
	span.least_ns = work_for(SHORT_NS);
	OK(PAPI_stop(set, values));
	span.most_ns += now();
	DREW(values[0] - written[0], 100, span);
	DREW(values[1] - written[1], 120, span);

	OK(PAPI_cleanup_eventset(set));
	CHECK_EQ(count_descriptors(), before);
}

static void it_runs_beside_the_cpu_and_outlasts_a_child(void)
{
	const int set = SET_OF(PACKAGE), instructions = SET("PAPI_TOT_INS");
	struct span span = { .most_ns = -now() };
	long long value;
	pid_t child;

	OK(PAPI_start(set));
	span.least_ns = -now();
	child = fork();
	if (!child) {
		OK(PAPI_stop(set, &value));
		span = run_for(set, SHORT_NS, &value);
		DREW(value, 220, span);
		_exit(0);
	}
	expect_clean_exit(child);
	measure(instructions, 5000000, &value);
	COUNTED(value, 10000000, SLACK);
	span.least_ns += now();
	OK(PAPI_stop(set, &value));
	span.most_ns += now();
	DREW(value, 220, span);
}

/* The value in the high-level output of the event whose name ends so. */
static long long reported(const char *ending)
{
	char command[128];
	long long value = -1;
	FILE *output;

	snprintf(command, sizeof(command), "sed -n 's/.*%s\": *\"//p' /tmp/papi_hl_output/*.json",
		 ending);
	output = popen(command, "r");
	CHECK_EQ(fscanf(output, "%lld", &value), 1);
	pclose(output);
	return value;
}

/* An instruction takes 8 ns. */
static void the_high_level_output_has_both_components(void)
{
	struct span span = { .least_ns = SHORT_NS, .most_ns = -now() };
	const pid_t child = fork();

	if (!child) {
		setenv("PAPI_EVENTS", "PAPI_TOT_INS," PACKAGE ":socket=1", 1);
		setenv("PAPI_OUTPUT_DIRECTORY", "/tmp", 1);
		OK(PAPI_hl_region_begin("work"));
		spin(SHORT_NS / 16);
		OK(PAPI_hl_region_end("work"));
		exit(0);
	}
	expect_clean_exit(child);
	span.most_ns += now();
	DREW(reported(":socket=1"), 120, span);
	COUNTED(reported("PAPI_TOT_INS"), SHORT_NS / 8, LIBC_SLACK);
}

/* Most of this loop's time lies between a read and the reset that follows it. */
static void accumulating_leaves_no_gap(void)
{
	const int set = SET_OF(PACKAGE);
	struct span span = { .most_ns = -now() };
	long long sum = 0, start;

	OK(PAPI_start(set));
	start = now();
	while ((span.least_ns = now() - start) < SHORT_NS)
		OK(PAPI_accum(set, &sum));
	OK(PAPI_accum(set, &sum));
	span.most_ns += now();
	DREW(sum, 220, span);
}

static void *leave_running(void *unused)
{
	OK(PAPI_start(SET_OF(PACKAGE)));
	return unused;
}

static void shutdown_closes_another_threads_counters(void)
{
	const int before = count_descriptors();
	pthread_t thread;

	OK(PAPI_thread_init(pthread_self));
	OK(pthread_create(&thread, NULL, leave_running, NULL));
	OK(pthread_join(thread, NULL));
	PAPI_shutdown();
	CHECK_RANGE(count_descriptors(), 0, before);
}

static void ignore_overflow(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
}

static void refusals_name_their_cause(void)
{
	const int set = SET_OF(PACKAGE);
	int code;

	CHECK_EQ(PAPI_add_named_event(set, PACKAGE ":socket=2"), PAPI_EINVAL);
	CHECK_EQ(stderr_has("there is no socket 2"), true);
	CHECK_EQ(PAPI_add_named_event(set, PACKAGE ":socket=one"), PAPI_ENOEVNT);
	CHECK_EQ(stderr_has("takes a number, not 'one'"), true);
	CHECK_EQ(PAPI_add_named_event(set, PACKAGE ":socket=0:cpu=1"), PAPI_ENOEVNT);
	CHECK_EQ(stderr_has("only one :socket or :cpu"), true);
	OK(PAPI_event_name_to_code(PACKAGE, &code));
	OK(PAPI_overflow(set, code, 1000, 0, ignore_overflow));
	CHECK_EQ(PAPI_start(set), PAPI_ENOSUPP);
	CHECK_EQ(stderr_has("cannot overflow"), true);
}

static void become_nobody(void)
{
	OK(setuid(NOBODY));
}

static void it_needs_perfs_permission(void)
{
	int set = PAPI_NULL;

	OK(PAPI_create_eventset(&set));
	CHECK_EQ(PAPI_add_named_event(set, PACKAGE), PAPI_EPERM);
	CHECK_EQ(stderr_has("perf_event_paranoid"), true);
}

/* PAPI ends libpfm4 when perf_event_uncore finds nothing, or is shut down. */
static void the_cpus_names_outlast_the_other_components(void)
{
	const char *const name = __builtin_cpu_is("intel") ? "INST_RETIRED:ANY_P:u=1" :
							     "RETIRED_INSTRUCTIONS:u=1";

	for (int i = 0; i < PAPI_num_components(); i++)
		PAPI_get_component_info(i);
	PAPI_shutdown();
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	OK(PAPI_query_named_event(name));
	OK(PAPI_query_named_event(PACKAGE));
}

/* Debian 12's libpfm4 knows RAPL on neither emulated CPU. */
static void force_rapl(void)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_rapl", 1);
}

static void perf_event_uncore_counts_as_ever(void)
{
	const int set = SET_OF("amd64_rapl::RAPL_ENERGY_PKG:cpu=1");
	long long value;
	const struct span span = run_for(set, SHORT_NS, &value);

	CHECK_EQ(PAPI_get_eventset_component(set), PAPI_get_component_index("perf_event_uncore"));
	DREW((long long)(value * 1e9 / (1LL << 32)), 120, span);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(each_socket_counts_once_across_wraps),
		TEST(the_list_has_each_socket_and_the_unit),
		TEST(a_set_starts_from_zero_and_can_be_changed),
		TEST(it_runs_beside_the_cpu_and_outlasts_a_child),
		TEST(the_high_level_output_has_both_components),
		TEST(accumulating_leaves_no_gap),
		TEST(shutdown_closes_another_threads_counters),
		TEST(refusals_name_their_cause),
		PREPARED_TEST(become_nobody, it_needs_perfs_permission),
		TEST(the_cpus_names_outlast_the_other_components),
		PREPARED_TEST(force_rapl, perf_event_uncore_counts_as_ever),
	};

	return run_tests(tests, COUNT(tests));
}
