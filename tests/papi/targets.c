// SPDX-License-Identifier: MIT
/* Other threads, processes and CPUs, and what fork does to an event set. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

#define ROUNDS 1000000LL

static long long value;
static int orders[2], replies[2];

/* On CPU 1, it spins once for each order, and exits when they end. */
static pid_t start_worker(void)
{
	pid_t child;
	char byte;

	OK(pipe(orders) | pipe(replies));
	child = fork();
	if (child) {
		pin_to(0);
		return child;
	}
	close(orders[1]);
	pin_to(1);
	while (read(orders[0], &byte, 1) == 1) {
		spin(ROUNDS);
		CHECK_EQ(write(replies[1], &byte, 1), 1);
	}
	_exit(EXIT_SUCCESS);
}

static void have_worker_spin(void)
{
	char byte = 0;

	CHECK_EQ(write(orders[1], &byte, 1), 1);
	CHECK_EQ(read(replies[0], &byte, 1), 1);
}

static void attach_needs_no_ptrace_and_outlives_the_target(void)
{
	const pid_t worker = start_worker();
	const int set = SET("branches");

	have_worker_spin();
	OK(PAPI_attach(set, worker));
	OK(PAPI_start(set));
	have_worker_spin();
	spin(ROUNDS);
	OK(PAPI_read(set, &value));
	CHECK_RANGE(value, ROUNDS, ROUNDS + SLACK);
	have_worker_spin();
	close(orders[1]);
	expect_clean_exit(worker);
	OK(PAPI_stop(set, &value));
	CHECK_RANGE(value, 2 * ROUNDS, 2 * ROUNDS + LIBC_SLACK);

	OK(PAPI_detach(set));
	OK(PAPI_start(set));
	spin(ROUNDS);
	OK(PAPI_stop(set, &value));
	CHECK_RANGE(value, ROUNDS, ROUNDS + SLACK);
}

/* Returns a set, attached to a worker that has started one with all of skylake's counters. */
static int attach_to_a_user_of_papi(bool has_stopped)
{
	const int set = SET("branches"), own = SET(NULL);
	pid_t worker;
	char byte;

	add_idle_events(own, 4);
	OK(pipe(orders) | pipe(replies));
	worker = fork();
	if (!worker) {
		close(orders[1]);
		OK(PAPI_start(own));
		if (has_stopped)
			OK(PAPI_stop(own, NULL));
		while (read(orders[0], &byte, 1) == 1) {
			spin(ROUNDS);
			CHECK_EQ(write(replies[1], &byte, 1), 1);
		}
		_exit(EXIT_SUCCESS);
	}
	have_worker_spin();
	OK(PAPI_attach(set, worker));
	return set;
}

static void a_stopped_set_does_not_block_attaching(void)
{
	const int set = attach_to_a_user_of_papi(true);

	for (int region = 0; region < 2; region++) {
		OK(PAPI_start(set));
		have_worker_spin();
		OK(PAPI_stop(set, &value));
		CHECK_RANGE(value, ROUNDS, ROUNDS + SLACK);
	}
	CHECK_EQ(stderr_has("Warning"), false);
}

static void an_attached_set_tells_that_it_had_to_yield(void)
{
	const int set = attach_to_a_user_of_papi(false);

	OK(PAPI_start(set));
	have_worker_spin();
	OK(PAPI_stop(set, &value));
	CHECK_EQ(value, 0);
	CHECK_EQ(warned_of("had to yield counters, and an event that never had one"), true);
}

/* The worker measures itself with so many counters, and checks its count when the orders end. */
static pid_t start_user_of_papi(int counters)
{
	const int own = SET("branches");
	long long values[4], spins = 0;
	pid_t worker;
	char byte;

	add_idle_events(own, counters - 1);
	OK(pipe(orders) | pipe(replies));
	worker = fork();
	if (worker) {
		pin_to(0);
		have_worker_spin();
		return worker;
	}
	close(orders[1]);
	pin_to(1);
	OK(PAPI_start(own));
	for (; read(orders[0], &byte, 1) == 1; spins++) {
		spin(ROUNDS);
		CHECK_EQ(write(replies[1], &byte, 1), 1);
	}
	OK(PAPI_stop(own, values));
	COUNTED(values[0], spins * ROUNDS, SLACK);
	_exit(EXIT_SUCCESS);
}

static void observe_spins(int set, pid_t worker, int spins, long long *values)
{
	OK(PAPI_start(set));
	while (spins--)
		have_worker_spin();
	OK(PAPI_stop(set, values));
	close(orders[1]);
	expect_clean_exit(worker);
}

static void program_and_observer_are_exact_if_the_counters_suffice(void)
{
	const pid_t worker = start_user_of_papi(2);
	const int set = SET("branches", "PAPI_BR_CN");
	long long values[2];

	OK(PAPI_attach(set, worker));
	observe_spins(set, worker, 1, values);
	COUNTED(values[0], ROUNDS, SLACK);
	COUNTED(values[1], ROUNDS, SLACK);
	NO_WARNING();
}

static void otherwise_the_observer_estimates_and_tells_its_share(void)
{
	const pid_t worker = start_user_of_papi(3);
	const int set = SET("branches", "PAPI_BR_CN");
	long long values[2];

	OK(PAPI_attach(set, worker));
	observe_spins(set, worker, 6, values);
	ROUGHLY(values[0], 6 * ROUNDS);
	ROUGHLY(values[1], 6 * ROUNDS);
	CHECK_EQ(warned_of("estimates from as little as 4"), true);
}

static void a_set_on_the_cpu_takes_nothing_from_the_program(void)
{
	const pid_t worker = start_user_of_papi(4);
	const int set = SET("branches");

	OK(attach_cpu(set, 1));
	observe_spins(set, worker, 1, &value);
	CHECK_EQ(warned_of("had to yield"), true);
}

static void two_sets_count_one_cpu(void)
{
	const int first = SET("branches"), second = SET("branches");

	start_worker();
	have_worker_spin();
	OK(attach_cpu(first, 1));
	OK(attach_cpu(second, 1));
	OK(PAPI_start(first));
	have_worker_spin();
	OK(PAPI_start(second));
	have_worker_spin();
	OK(PAPI_stop(first, &value));
	COUNTED(value, 2 * ROUNDS, LIBC_SLACK);
	OK(PAPI_stop(second, &value));
	COUNTED(value, ROUNDS, LIBC_SLACK);
	NO_WARNING();
}

static void shutdown_frees_an_attached_target(void)
{
	const pid_t worker = start_worker();

	for (int i = 0; i < 2; i++) {
		const int set = SET("branches");

		OK(PAPI_attach(set, worker));
		OK(PAPI_start(set));
		PAPI_shutdown();
		CHECK_EQ(count_contexts(), 0);
		CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	}
}

static void another_cpu_is_read_from_this_one(void)
{
	const int set = SET("branches");

	start_worker();
	have_worker_spin();
	OK(attach_cpu(set, 1));
	OK(PAPI_start(set));
	have_worker_spin();
	spin(3 * ROUNDS);
	OK(PAPI_stop(set, &value));
	CHECK_RANGE(value, ROUNDS, ROUNDS + LIBC_SLACK);
}

static void absent_targets_are_refused(void)
{
	CHECK_EQ(PAPI_attach(SET("cycles"), 4000000), PAPI_EINVAL);
	CHECK_EQ(attach_cpu(SET("cycles"), 999), PAPI_EINVAL);
}

static void *spin_in_thread(void *unused)
{
	spin(ROUNDS);
	return unused;
}

static void inherit_adds_threads_and_children(void)
{
	const int set = SET("branches");
	pthread_t thread;
	pid_t child;

	OK(PAPI_start(set));
	OK(PAPI_stop(set, &value));
	inherit(set);
	for (int run = 0; run < 2; run++) {
		OK(PAPI_start(set));
		OK(pthread_create(&thread, NULL, spin_in_thread, NULL));
		child = fork();
		spin(ROUNDS);
		if (!child)
			_exit(EXIT_SUCCESS);
		OK(pthread_join(thread, NULL));
		expect_clean_exit(child);
		OK(PAPI_stop(set, &value));
		CHECK_RANGE(value, 3 * ROUNDS, 3 * ROUNDS + LIBC_SLACK);
	}
}

static void inherit_begins_while_another_set_has_the_counters(void)
{
	const int busy = SET(NULL), set = SET(NULL);
	pid_t worker;

	add_idle_events(busy, 4);
	OK(PAPI_start(busy));
	OK(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){ .inherit = { set, PAPI_INHERIT_ALL } }));
	OK(PAPI_add_named_event(set, "branches"));
	worker = start_worker();
	have_worker_spin();
	OK(PAPI_stop(busy, NULL));

	OK(PAPI_start(set));
	have_worker_spin();
	OK(PAPI_stop(set, &value));
	CHECK_RANGE(value, ROUNDS, ROUNDS + SLACK);
	close(orders[1]);
	expect_clean_exit(worker);
}

static void *read_in_thread(void *set)
{
	spin(ROUNDS);
	OK(PAPI_read(*(int *)set, &value));
	return NULL;
}

static void another_thread_reads_the_owners_count(void)
{
	int set = SET("branches");
	pthread_t thread;

	OK(PAPI_start(set));
	spin(2 * ROUNDS);
	OK(pthread_create(&thread, NULL, read_in_thread, &set));
	OK(pthread_join(thread, NULL));
	CHECK_RANGE(value, 2 * ROUNDS, 2 * ROUNDS + LIBC_SLACK);
}

static void a_child_restarts_a_set_without_disturbing_the_parent(void)
{
	const int set = SET("branches");
	pid_t child;

	OK(PAPI_start(set));
	child = fork();
	if (!child) {
		OK(PAPI_stop(set, &value));
		OK(PAPI_start(set));
		spin(3 * ROUNDS);
		OK(PAPI_stop(set, &value));
		CHECK_RANGE(value, 3 * ROUNDS, 3 * ROUNDS + SLACK);
		PAPI_shutdown();
		_exit(EXIT_SUCCESS);
	}
	expect_clean_exit(child);
	spin(ROUNDS);
	OK(PAPI_stop(set, &value));
	CHECK_RANGE(value, ROUNDS, ROUNDS + LIBC_SLACK);
}

static void a_childs_descriptor_does_not_hold_the_thread(void)
{
	const int set = SET("cycles");

	OK(PAPI_start(set));
	OK(PAPI_stop(set, &value));
	start_worker();
	OK(PAPI_cleanup_eventset(set));
	OK(PAPI_start(SET("branches")));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(attach_needs_no_ptrace_and_outlives_the_target),
		TEST(a_stopped_set_does_not_block_attaching),
		TEST(an_attached_set_tells_that_it_had_to_yield),
		TEST(program_and_observer_are_exact_if_the_counters_suffice),
		FAST_KERNEL_TEST(otherwise_the_observer_estimates_and_tells_its_share),
		TEST(a_set_on_the_cpu_takes_nothing_from_the_program),
		TEST(two_sets_count_one_cpu),
		TEST(shutdown_frees_an_attached_target),
		TEST(another_cpu_is_read_from_this_one),
		TEST(absent_targets_are_refused),
		TEST(inherit_adds_threads_and_children),
		TEST(inherit_begins_while_another_set_has_the_counters),
		TEST(another_thread_reads_the_owners_count),
		TEST(a_child_restarts_a_set_without_disturbing_the_parent),
		TEST(a_childs_descriptor_does_not_hold_the_thread),
	};

	return run_tests(tests, COUNT(tests));
}
