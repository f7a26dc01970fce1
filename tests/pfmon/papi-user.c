// SPDX-License-Identifier: MIT
/*
 * usage: papi-user [wait]
 * Runs 5 million instructions, then 5 million more that it counts through PAPI, on a fixed
 * counter and a general one.  With "wait" it first reads its input to the end.
 */
#include <err.h>
#include <papi.h>
#include <stdio.h>

#include "burn.h"

static void check(int result, const char *call)
{
	if (result < PAPI_OK)
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

static __attribute__((noipa)) void uncounted(void)
{
	burn(5000000);
}

static __attribute__((noipa)) void counted(void)
{
	burn(5000000);
}

int main(int argc, char **argv)
{
	int events[] = { PAPI_TOT_INS, PAPI_BR_INS }, set = PAPI_NULL;
	long long counts[2];

	check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
	check(PAPI_create_eventset(&set), "PAPI_create_eventset");
	check(PAPI_add_events(set, events, 2), "PAPI_add_events");
	/* A stopped event set must not keep pfmon from attaching. */
	check(PAPI_start(set), "PAPI_start");
	check(PAPI_stop(set, counts), "PAPI_stop");
	if (argc > 1) {
		printf("# %s\n", argv[1]);
		fflush(stdout);
		while (getchar() != EOF)
			;
	}
	uncounted();
	check(PAPI_start(set), "PAPI_start");
	counted();
	check(PAPI_stop(set, counts), "PAPI_stop");
	printf("# PAPI: %lld %lld\n", counts[0], counts[1]);
	return 0;
}
