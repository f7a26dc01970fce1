// SPDX-License-Identifier: MIT
/* Counts an event that the program defines, which overflows by a call from libsde into libpapi. */
#include <papi.h>
#include <sde_lib.h>
#include <stdio.h>

static int overflows;

static void on_overflow(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
	overflows++;
}

int main(void)
{
	int set = PAPI_NULL, code;
	long long value;
	void *steps;

	papi_sde_create_counter(papi_sde_init("solver"), "steps", PAPI_SDE_DELTA, &steps);
	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
	    PAPI_event_name_to_code("sde:::solver::steps", &code) || PAPI_add_event(set, code) ||
	    PAPI_overflow(set, code, 10, PAPI_OVERFLOW_HARDWARE, on_overflow) || PAPI_start(set))
		return 1;
	for (int i = 0; i < 35; i++)
		papi_sde_inc_counter(steps, 1);
	if (PAPI_stop(set, &value))
		return 1;
	printf("%lld steps, %d overflows\n", value, overflows);
	return 0;
}
