// SPDX-License-Identifier: MIT
/*
 * Each kind of event set in one process, for memcheck to watch.  Valgrind's own work is counted
 * too, so the counts have only lower bounds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

#define ROUNDS 2000000LL
#define PERIOD 1000000
#define AT_LEAST(value, low) CHECK_RANGE(value, low, 1000 * (low))

static volatile int samples;

/* The last event is PAPI_TOT_CYC.  The values start undefined, so memcheck sees a gap in them. */
static void run(int set)
{
	const int count = PAPI_num_events(set);
	long long *values = malloc(count * sizeof(*values));

	OK(PAPI_start(set));
	spin(ROUNDS);
	OK(PAPI_reset(set));
	spin(ROUNDS);
	OK(PAPI_stop(set, values));
	AT_LEAST(values[count - 1], 2 * ROUNDS);
	free(values);
	OK(PAPI_cleanup_eventset(set));
	OK(PAPI_destroy_eventset(&set));
}

static void count_sample(int set, void *address, long long vector, void *context)
{
	(void)set;
	(void)context;
	CHECK_EQ(vector, 2);
	samples += address != NULL;
}

static void *sample(void *unused)
{
	const int set = SET("PAPI_BR_INS", "PAPI_TOT_CYC");

	OK(PAPI_overflow(set, PAPI_TOT_CYC, PERIOD, 0, count_sample));
	run(set);
	AT_LEAST(samples, 4 * ROUNDS / PERIOD);
	OK(PAPI_unregister_thread());
	return unused;
}

/* The addresses are those of valgrind's translations, so one bucket takes them all. */
static void profile(void)
{
	const int set = SET("PAPI_TOT_CYC");
	unsigned int bucket = 0;
	PAPI_sprofil_t everywhere = { .pr_base = &bucket,
				      .pr_size = sizeof(bucket),
				      .pr_scale = 2 };

	OK(PAPI_sprofil(&everywhere, 1, set, PAPI_TOT_CYC, PERIOD, PAPI_PROFIL_BUCKET_32));
	run(set);
	AT_LEAST(bucket, 4 * ROUNDS / PERIOD);
}

static void multiplex(void)
{
	const int set = SET(NULL);

	OK(PAPI_multiplex_init());
	OK(PAPI_set_multiplex(set));
	add_idle_events(set, 7);
	OK(PAPI_add_event(set, PAPI_TOT_CYC));
	run(set);
}

static void count_a_thread(void)
{
	const int set = SET("PAPI_TOT_CYC");

	OK(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){ .inherit = { set, PAPI_INHERIT_ALL } }));
	run(set);
}

int main(void)
{
	pthread_t thread;

	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	OK(PAPI_thread_init(pthread_self));
	OK(pthread_create(&thread, NULL, sample, NULL));
	OK(pthread_join(thread, NULL));
	profile();
	multiplex();
	count_a_thread();
	OK(PAPI_start(SET("PAPI_TOT_CYC")));
	PAPI_shutdown();
	puts("done");
	return EXIT_SUCCESS;
}
