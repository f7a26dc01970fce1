// SPDX-License-Identifier: MIT
/*
 * usage: papi-threads overflow|inherit|regions
 * Two threads run a million branches each, which the program measures through PAPI in that way.
 */
#include <err.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

static __thread int calls;

static void check(int result, const char *call)
{
	if (result < PAPI_OK)
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

static __attribute__((noipa)) void *counted(void *unused)
{
	burn(2000000);
	return unused;
}

static void in_two_threads(void *(*body)(void *))
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		if (pthread_create(&threads[i], NULL, body, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void note_overflow(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
	calls++;
}

static void *with_overflows(void *unused)
{
	int set = PAPI_NULL;
	long long count;

	check(PAPI_create_eventset(&set), "PAPI_create_eventset");
	check(PAPI_add_event(set, PAPI_BR_INS), "PAPI_add_event");
	check(PAPI_overflow(set, PAPI_BR_INS, 100000, 0, note_overflow), "PAPI_overflow");
	check(PAPI_start(set), "PAPI_start");
	counted(NULL);
	check(PAPI_stop(set, &count), "PAPI_stop");
	printf("# PAPI: %lld %d\n", count, calls);
	return unused;
}

/* PAPI's own lock is one on which the other thread would spin, and be counted. */
static void take_turn_at(int (*call)(const char *), const char *name)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	check(call("counted"), name);
	pthread_mutex_unlock(&mutex);
}

static void *in_a_region(void *unused)
{
	take_turn_at(PAPI_hl_region_begin, "PAPI_hl_region_begin");
	counted(NULL);
	take_turn_at(PAPI_hl_region_end, "PAPI_hl_region_end");
	return unused;
}

static void inherit(void)
{
	PAPI_option_t option = { .inherit = { PAPI_NULL, PAPI_INHERIT_ALL } };
	int *const set = &option.inherit.eventset;
	long long count;

	check(PAPI_create_eventset(set), "PAPI_create_eventset");
	check(PAPI_assign_eventset_component(*set, 0), "PAPI_assign_eventset_component");
	check(PAPI_set_opt(PAPI_INHERIT, &option), "PAPI_set_opt");
	check(PAPI_add_event(*set, PAPI_BR_INS), "PAPI_add_event");
	check(PAPI_start(*set), "PAPI_start");
	in_two_threads(counted);
	check(PAPI_stop(*set, &count), "PAPI_stop");
	printf("# PAPI: %lld\n", count);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: papi-threads overflow|inherit|regions");
	if (!strcmp(argv[1], "regions")) {
		in_two_threads(in_a_region);
		return 0;
	}
	check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
	check(PAPI_thread_init(pthread_self), "PAPI_thread_init");
	if (!strcmp(argv[1], "inherit"))
		inherit();
	else
		in_two_threads(with_overflows);
	return 0;
}
