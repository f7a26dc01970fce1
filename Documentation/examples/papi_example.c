// SPDX-License-Identifier: MIT
/* Count two events through PAPI, and sample each once in a million. */
#include <err.h>
#include <stdio.h>

#include <papi.h>

#define EVENTS 2
#define PERIOD 1000000

static volatile long samples[EVENTS];

static void on_overflow(int set, void *address, long long vector, void *context)
{
	int index[EVENTS], count = EVENTS;

	(void)address; /* a profiler would record this, or unwind from the context */
	(void)context;
	if (PAPI_get_overflow_event_index(set, vector, index, &count) == PAPI_OK)
		while (count--)
			samples[index[count]]++;
}

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", PAPI_strerror(result));
}

int main(void)
{
	int events[EVENTS] = { PAPI_TOT_CYC, PAPI_BR_INS }, set = PAPI_NULL;
	long long totals[EVENTS];

	check(PAPI_library_init(PAPI_VER_CURRENT));
	if (PAPI_get_component_info(0)->disabled)
		errx(1, "%s", PAPI_get_component_info(0)->disabled_reason);
	check(PAPI_create_eventset(&set));
	check(PAPI_add_events(set, events, EVENTS));
	for (int i = 0; i < EVENTS; i++)
		check(PAPI_overflow(set, events[i], PERIOD, 0, on_overflow));

	check(PAPI_start(set));
	for (volatile int i = 0; i < 10000000; i++)
		;
	check(PAPI_stop(set, totals));

	printf("PAPI_TOT_CYC: %lld events, %ld samples\n", totals[0], samples[0]);
	printf("PAPI_BR_INS: %lld events, %ld samples\n", totals[1], samples[1]);
	return 0;
}
