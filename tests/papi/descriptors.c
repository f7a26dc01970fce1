// SPDX-License-Identifier: MIT
/* A program closes every descriptor, as a daemon does, and its next files get PAPI's numbers. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sampling.h"

#define PERIOD 20000LL
#define PERIODS 5
#define ROUNDS (PERIODS * PERIOD + PERIOD / 8)
#define FIRST_FD 3
#define FILES 16

enum kind {
	COUNTING,
	OVERFLOWING,
	PROFILING,
	INHERITING,
	MULTIPLEXED,
	NR_KINDS
};

static struct histogram histogram;
static long long values[16];

static int set_of_kind(enum kind kind)
{
	const int set = kind == MULTIPLEXED ? make_multiplexed_set() : SET(NULL);

	OK(PAPI_add_event(set, PAPI_BR_INS));
	if (kind == OVERFLOWING)
		OK(arm_with(set, "PAPI_BR_INS", PERIOD, 0, count_call));
	if (kind == PROFILING)
		OK(profile(set, "PAPI_BR_INS", &histogram, PERIOD, 0));
	if (kind == INHERITING)
		inherit(set);
	return set;
}

static int used_set(enum kind kind)
{
	const int set = set_of_kind(kind);

	measure(set, 1, values);
	return set;
}

static void close_all(void)
{
	closefrom(FIRST_FD);
}

/* Each file's offset is its number. */
static void replace_all_with_files(void)
{
	close_all();
	for (int fd = FIRST_FD; fd < FIRST_FD + FILES; fd++) {
		CHECK_EQ(memfd_create("file", 0), fd);
		CHECK_EQ(lseek(fd, fd, SEEK_SET), fd);
	}
}

static void expect_files_untouched(void)
{
	for (int fd = FIRST_FD; fd < FIRST_FD + FILES; fd++) {
		CHECK_EQ(lseek(fd, 0, SEEK_CUR), fd);
		CHECK_EQ(fcntl(fd, F_GETFL) & (O_ASYNC | O_NONBLOCK), 0);
		CHECK_EQ(fcntl(fd, F_GETSIG), 0);
	}
}

static void expect_to_work(int set, enum kind kind)
{
	calls = 0;
	histogram = (struct histogram){ 0 };
	measure(set, ROUNDS, values);
	COUNTED(values[0], ROUNDS, SLACK);
	CHECK_EQ(calls, kind == OVERFLOWING ? PERIODS : 0);
	CHECK_EQ(samples_in_spin(&histogram), kind == PROFILING ? PERIODS : 0);
}

static void a_stopped_set_starts_again(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		const int set = used_set(kind);

		replace_all_with_files();
		expect_to_work(set, kind);
		expect_files_untouched();
		OK(PAPI_cleanup_eventset(set));
		close_all();
	}
}

static void a_new_set_starts_in_its_place(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		used_set(kind);
		replace_all_with_files();
		expect_to_work(set_of_kind(kind), kind);
		expect_files_untouched();
		close_all();
	}
}

static void a_running_set_is_right_or_fails(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		const int set = set_of_kind(kind);

		calls = 0;
		OK(PAPI_start(set));
		replace_all_with_files();
		spin(ROUNDS);
		clear_stderr();
		if (PAPI_stop(set, values) == PAPI_OK)
			COUNTED(values[0], ROUNDS, SLACK);
		else
			CHECK_EQ(stderr_has("closed"), true);
		expect_to_work(set, kind);
		expect_files_untouched();
		OK(PAPI_cleanup_eventset(set));
		close_all();
	}
}

static void a_new_set_starts_after_such_a_failure(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		const int set = set_of_kind(kind);

		OK(PAPI_start(set));
		replace_all_with_files();
		PAPI_stop(set, values);
		expect_to_work(set_of_kind(kind), kind);
		expect_files_untouched();
		close_all();
	}
}

static void changes_and_cleanup_close_no_file(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		const int changed = used_set(kind), cleaned = used_set(kind);

		replace_all_with_files();
		OK(PAPI_add_event(changed, PAPI_TOT_INS));
		OK(PAPI_cleanup_eventset(cleaned));
		expect_files_untouched();
		close_all();
	}
}

static void nor_does_shutdown_in_a_child_or_the_parent(void)
{
	pid_t child;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		used_set(kind);
	replace_all_with_files();
	child = fork();
	PAPI_shutdown();
	expect_files_untouched();
	if (child)
		expect_clean_exit(child);
}

/* A call on the old number succeeds here, since that is a context again. */
static void the_number_may_go_to_another_event_set(void)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		int old, cleaned, heir;

		close_all();
		cleaned = used_set(kind);
		close_all();
		old = used_set(kind);
		close_all();
		heir = SET("PAPI_TOT_INS");
		OK(PAPI_start(heir));
		OK(PAPI_cleanup_eventset(cleaned));
		spin(ROUNDS);
		OK(PAPI_stop(heir, values));
		COUNTED(values[0], 2 * ROUNDS, LIBC_SLACK);

		expect_to_work(old, kind);
		measure(heir, ROUNDS, values);
		COUNTED(values[0], 2 * ROUNDS, SLACK);
		OK(PAPI_cleanup_eventset(old));
		OK(PAPI_cleanup_eventset(heir));
	}
}

int main(void)
{
	static const struct test tests[] = {
		TEST(a_stopped_set_starts_again),
		TEST(a_new_set_starts_in_its_place),
		TEST(a_running_set_is_right_or_fails),
		TEST(a_new_set_starts_after_such_a_failure),
		TEST(changes_and_cleanup_close_no_file),
		TEST(nor_does_shutdown_in_a_child_or_the_parent),
		TEST(the_number_may_go_to_another_event_set),
	};

	return run_tests(tests, COUNT(tests));
}
