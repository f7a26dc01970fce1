// SPDX-License-Identifier: MIT
/*
 * Events that cannot be kept are told at the read that lacks them, with PAPI_VERBOSE unset.  This
 * needs root, and leaves perf's sample rate low.
 */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sampling.h"

#define ROUNDS 1000000LL
#define PROGRAM "/tmp/losses-true"
#define NOBODY 65534

static long long value;

static void cycle_cpu_1(void)
{
	write_setting("/sys/devices/system/cpu/cpu1/online", "0");
	write_setting("/sys/devices/system/cpu/cpu1/online", "1");
}

static void spin_on_cpu_1(void)
{
	pin_to(1);
	spin(ROUNDS);
	pin_to(0);
}

static int set_on_cpu_1(void)
{
	const int set = SET("PAPI_BR_INS");

	pin_to(0);
	OK(attach_cpu(set, 1));
	return set;
}

static void expect_to_count_cpu_1(int set)
{
	OK(PAPI_start(set));
	spin_on_cpu_1();
	OK(PAPI_stop(set, &value));
	COUNTED(value, ROUNDS, SLACK);
}

static void lose_cpu_before(int (*call)(int set, long long *values))
{
	const int set = set_on_cpu_1();

	OK(PAPI_start(set));
	cycle_cpu_1();
	spin_on_cpu_1();
	CHECK_EQ(call(set, &value), PAPI_ECLOST);
	expect_to_count_cpu_1(set);
}

static void a_cpu_that_went_offline_fails_the_read(void)
{
	lose_cpu_before(PAPI_read);
	CHECK_EQ(stderr_has("offline"), true);
}

static void and_the_stop_and_the_accum(void)
{
	lose_cpu_before(PAPI_stop);
	lose_cpu_before(PAPI_accum);
}

static void between_two_runs_it_costs_nothing(void)
{
	const int set = set_on_cpu_1();

	expect_to_count_cpu_1(set);
	cycle_cpu_1();
	expect_to_count_cpu_1(set);
	NO_WARNING();
}

static void nor_does_it_cost_a_thread_that_ran_there(void)
{
	const int set = SET("PAPI_BR_INS");

	pin_to(1);
	OK(PAPI_start(set));
	spin(ROUNDS);
	cycle_cpu_1();
	spin_on_cpu_1();
	OK(PAPI_stop(set, &value));
	COUNTED(value, 2 * ROUNDS, SLACK);
	NO_WARNING();
}

/* A copy of true(1) that belongs to another user. */
static void install_program(mode_t mode)
{
	const int from = open("/bin/true", O_RDONLY), to = creat(PROGRAM, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	OK(fchown(to, NOBODY, NOBODY));
	OK(fchmod(to, mode));
	OK(close(from) | close(to));
}

static void run_program(void)
{
	const pid_t child = fork();

	if (!child)
		_exit(execl(PROGRAM, PROGRAM, NULL));
	expect_clean_exit(child);
}

static int read_after_descendant(mode_t mode)
{
	const int set = SET("PAPI_BR_INS");

	install_program(mode);
	inherit(set);
	OK(PAPI_start(set));
	run_program();
	spin(ROUNDS);
	OK(PAPI_read(set, &value));
	COUNTED(value, ROUNDS, 5 * LIBC_SLACK);
	return set;
}

static void a_set_uid_descendant_is_told(void)
{
	read_after_descendant(S_ISUID | 0755);
	CHECK_EQ(warned_of("set-user-ID"), true);
}

static void so_is_a_set_gid_one(void)
{
	read_after_descendant(S_ISGID | 0755);
	CHECK_EQ(warned_of("set-user-ID"), true);
}

static void an_ordinary_one_is_not(void)
{
	read_after_descendant(0755);
	NO_WARNING();
}

static void an_attached_process_that_turns_set_uid_is_told(void)
{
	const int set = SET("PAPI_BR_INS");
	int go[2];
	pid_t child;
	char byte;

	install_program(S_ISUID | 0755);
	OK(pipe(go));
	child = fork();
	if (!child) {
		close(go[1]);
		CHECK_EQ(read(go[0], &byte, 1), 0);
		spin(ROUNDS);
		_exit(execl(PROGRAM, PROGRAM, NULL));
	}
	OK(PAPI_attach(set, child));
	OK(PAPI_start(set));
	close(go[1]);
	expect_clean_exit(child);
	OK(PAPI_read(set, &value));
	COUNTED(value, ROUNDS, SLACK);
	CHECK_EQ(warned_of("set-user-ID"), true);
}

/* It allows 4 overflows in a tick, and the period gives 25. */
#define THROTTLED_PERIOD 10000

static void lower_the_sample_rate(void)
{
	be_quiet();
	write_setting("/proc/sys/kernel/perf_event_max_sample_rate", "1000");
}

/* The pause for a handler ends a throttle, so the signal is blocked. */
static void expect_throttle_at(int (*call)(int set, long long *values), int set)
{
	block_signals();
	OK(PAPI_start(set));
	spin(ROUNDS);
	OK(call(set, &value));
	CHECK_RANGE(value, THROTTLED_PERIOD, ROUNDS / 2);
	CHECK_EQ(warned_of("throttled"), true);
}

static void a_throttled_event_is_told_at_the_read(void)
{
	expect_throttle_at(PAPI_read, overflowing_set("PAPI_BR_INS", THROTTLED_PERIOD, count_call));
}

static void or_at_the_accum(void)
{
	expect_throttle_at(PAPI_accum,
			   overflowing_set("PAPI_BR_INS", THROTTLED_PERIOD, count_call));
}

static void so_is_a_throttled_profile(void)
{
	static struct histogram histogram;

	expect_throttle_at(PAPI_read, profiled_set("PAPI_BR_INS", THROTTLED_PERIOD, &histogram));
}

static void a_handler_that_runs_is_never_throttled(void)
{
	measure(overflowing_set("PAPI_BR_INS", THROTTLED_PERIOD, count_call), ROUNDS, &value);
	COUNTED(value, ROUNDS, SLACK);
	CHECK_EQ(calls, ROUNDS / THROTTLED_PERIOD);
	NO_WARNING();
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_cpu_that_went_offline_fails_the_read),
		TEST(and_the_stop_and_the_accum),
		TEST(between_two_runs_it_costs_nothing),
		TEST(nor_does_it_cost_a_thread_that_ran_there),
		PREPARED_TEST(be_quiet, a_set_uid_descendant_is_told),
		PREPARED_TEST(be_quiet, so_is_a_set_gid_one),
		TEST(an_ordinary_one_is_not),
		PREPARED_TEST(be_quiet, an_attached_process_that_turns_set_uid_is_told),
		PREPARED_TEST(lower_the_sample_rate, a_throttled_event_is_told_at_the_read),
		PREPARED_TEST(lower_the_sample_rate, or_at_the_accum),
		PREPARED_TEST(lower_the_sample_rate, so_is_a_throttled_profile),
		PREPARED_TEST(lower_the_sample_rate, a_handler_that_runs_is_never_throttled),
	};

	return run_tests(tests, COUNT(tests));
}
