// SPDX-License-Identifier: MIT
/*
 * The calls that HPCToolkit's hpcrun makes, in its order: 8 threads, two sampled events, and a
 * fork while all of them sample.  Each thread must get count / period samples of each event.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

#define THREADS 8
#define EVENTS 2
#define FORKING_THREAD 3
#define ROUNDS 1000000L

static const char *const names[EVENTS] = { "PAPI_TOT_CYC", "PAPI_BR_INS" };
/* None ends just as a thread stops with the signal blocked, which would bring a warning. */
static const int periods[EVENTS] = { 100003, 70073 };
static int codes[EVENTS];
static pthread_barrier_t barrier;

static __thread int my_set = PAPI_NULL;
static __thread volatile long long samples[EVENTS];
static __thread long unwinding_rounds = 1;

static void handler(int set, void *address, long long vector, void *context)
{
	int indices[EVENTS], count = EVENTS, listed[EVENTS], nr_listed = EVENTS;

	(void)address;
	CHECK_EQ(set, my_set);
	CHECK_EQ(context != NULL, true);
	CHECK_EQ(PAPI_get_eventset_component(set), 0);
	OK(PAPI_get_overflow_event_index(set, vector, indices, &count));
	CHECK_RANGE(count, 1, EVENTS);
	OK(PAPI_list_events(set, listed, &nr_listed));
	for (int i = 0; i < count; i++) {
		CHECK_EQ(listed[indices[i]], codes[indices[i]]);
		samples[indices[i]]++;
	}
	spin(unwinding_rounds);
}

static void set_up_process(void)
{
	for (int i = 0; i < EVENTS; i++) {
		char name[PAPI_MAX_STR_LEN];
		PAPI_event_info_t info;

		OK(PAPI_event_name_to_code(names[i], &codes[i]));
		OK(PAPI_query_event(codes[i]));
		OK(PAPI_event_code_to_name(codes[i], name));
		OK(strcmp(name, names[i]));
		OK(PAPI_get_event_info(codes[i], &info));
		OK(strcmp(info.derived, "NOT_DERIVED"));
		CHECK_EQ(PAPI_get_event_component(codes[i]), 0);
		OK(PAPI_get_component_info(0)->disabled);
		OK(strcmp(PAPI_get_component_info(0)->name, "perfmon"));
	}
	OK(PAPI_thread_init(pthread_self));
}

static void set_up_thread(void)
{
	CHECK_EQ(PAPI_num_components(), 5);
	my_set = PAPI_NULL;
	OK(PAPI_create_eventset(&my_set));
	for (int i = 0; i < EVENTS; i++)
		OK(PAPI_add_event(my_set, codes[i]));
	for (int i = 0; i < EVENTS; i++)
		OK(PAPI_overflow(my_set, codes[i], periods[i], 0, handler));
	OK(PAPI_start(my_set));
}

static void stop_and_check(long rounds)
{
	long long counts[EVENTS];
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN + 2);
	OK(pthread_sigmask(SIG_BLOCK, &signals, NULL));
	OK(PAPI_stop(my_set, counts));
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	OK(pthread_sigmask(SIG_UNBLOCK, &signals, NULL));

	COUNTED(counts[0], 2 * rounds, 3 * SLACK);
	COUNTED(counts[1], rounds, SLACK);
	for (int i = 0; i < EVENTS; i++) {
		CHECK_RANGE(samples[i], counts[i] / periods[i] - 1, counts[i] / periods[i] + 1);
		samples[i] = 0;
	}
}

static void run_child(void)
{
	PAPI_shutdown();
	CHECK_EQ(count_contexts(), 0);
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	set_up_process();
	set_up_thread();
	spin(ROUNDS);
	stop_and_check(ROUNDS);
	PAPI_shutdown();
	_exit(EXIT_SUCCESS);
}

static void *run_thread(void *argument)
{
	const long number = (long)argument, half = ROUNDS + number * ROUNDS / 7;
	long rounds = 2 * half;
	pid_t child = 0;

	if (number)
		OK(PAPI_register_thread());
	set_up_thread();
	spin(half);
	pthread_barrier_wait(&barrier);
	if (number == FORKING_THREAD) {
		stop_and_check(half);
		child = fork();
		if (!child)
			run_child();
		OK(PAPI_start(my_set));
		rounds = half;
	}
	spin(half / 2);
	if (child)
		expect_clean_exit(child);
	/* So every thread samples before, during and after the child's life. */
	pthread_barrier_wait(&barrier);
	spin(half - half / 2);
	stop_and_check(rounds);
	if (number)
		OK(PAPI_unregister_thread());
	return NULL;
}

static void every_thread_gets_its_own_samples_across_a_fork(void)
{
	pthread_t threads[THREADS];

	set_up_process();
	OK(pthread_barrier_init(&barrier, NULL, THREADS));
	for (long i = 1; i < THREADS; i++)
		OK(pthread_create(&threads[i], NULL, run_thread, (void *)i));
	run_thread(NULL);
	for (int i = 1; i < THREADS; i++)
		OK(pthread_join(threads[i], NULL));
	CHECK_EQ(count_contexts(), 1);
	PAPI_shutdown();
	CHECK_EQ(count_contexts(), 0);
	CHECK_EQ(stderr_has("Warning"), false);
}

/* More than a sample adds to the program's counts, on the way into the handler and out of it. */
#define SAMPLE_INSTRUCTIONS 400
#define OWN_PERIOD 300007

static __thread volatile long long own_calls;

static void own_handler(int set, void *address, long long vector, void *context)
{
	(void)address, (void)context;
	CHECK_EQ(set != my_set && vector == 1, true);
	own_calls++;
}

static void *use_papi_under_hpcrun(void *unused)
{
	long long count, hpcruns[EVENTS];
	int own;

	OK(PAPI_register_thread());
	unwinding_rounds = 20000;
	set_up_thread();

	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	own = SET("PAPI_TOT_INS");
	measure(own, ROUNDS, &count);
	COUNTED(count, 2 * ROUNDS, SLACK + (21 + 15) * SAMPLE_INSTRUCTIONS);
	OK(PAPI_overflow(own, PAPI_TOT_INS, OWN_PERIOD, 0, own_handler));
	measure(own, ROUNDS, &count);
	COUNTED(count, 2 * ROUNDS, SLACK + (21 + 15 + 6) * SAMPLE_INSTRUCTIONS);
	CHECK_EQ(own_calls, 6);

	OK(PAPI_stop(my_set, hpcruns));
	COUNTED(hpcruns[1], 2 * ROUNDS, ROUNDS / 10);
	for (int i = 0; i < EVENTS; i++)
		CHECK_RANGE(samples[i], hpcruns[i] / periods[i], hpcruns[i] / periods[i] + 1);
	return unused;
}

static void the_program_can_use_papi_itself(void)
{
	pthread_t thread;

	set_up_process();
	OK(PAPI_query_event(PAPI_TOT_INS));
	thread = spawn(use_papi_under_hpcrun, NULL);
	use_papi_under_hpcrun(NULL);
	OK(pthread_join(thread, NULL));
	NO_WARNING();
}

int main(void)
{
	static const struct test tests[] = {
		TEST(every_thread_gets_its_own_samples_across_a_fork),
		TEST(the_program_can_use_papi_itself),
	};

	return run_tests(tests, COUNT(tests));
}
