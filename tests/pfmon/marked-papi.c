// SPDX-License-Identifier: MIT
/* Starts an event set within a region, and prints whether it counts its loop in full. */
#include <papi.h>
#include <pfm-glue.h>
#include <stdio.h>

#include "burn.h"

int main(void)
{
	int set = PAPI_NULL;
	long long values[2];

	pfg_region_begin("around");
	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
	    PAPI_add_event(set, PAPI_BR_INS) || PAPI_add_event(set, PAPI_BR_CN) || PAPI_start(set))
		return 1;
	burn(2000000);
	if (PAPI_stop(set, values))
		return 1;
	pfg_region_end("around");
	puts(values[0] / 1000 == 1000 ? "exact" : "wrong");
	return 0;
}
