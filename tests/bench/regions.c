// SPDX-License-Identifier: MIT
/* Prints the instructions of an empty pair of marks: ours, or with PEER those of PAPI's. */
#include <stdio.h>

#include "../rig/totals.h"

#ifdef PEER
#include <papi.h>
#define BEGIN(name) (failed |= PAPI_hl_region_begin(name))
#define END(name) (failed |= PAPI_hl_region_end(name))
#else
#include <pfm-glue.h>
#define BEGIN(name) pfg_region_begin(name)
#define END(name) pfg_region_end(name)
#endif

/* Few, since PAPI keeps each pair in a list and gets slower. */
#define PAIRS 100

static uint64_t instructions(void)
{
	return rig_total(RIG_USER_INSTRUCTIONS) + rig_total(RIG_KERNEL_INSTRUCTIONS);
}

int main(void)
{
	uint64_t least = UINT64_MAX;
	int failed = 0;

	for (int i = 0; i < PAIRS; i++) {
		const uint64_t before = instructions();
		uint64_t cost;

		BEGIN("solve");
		END("solve");
		cost = instructions() - before;
		least = cost < least ? cost : least;
	}
	printf("pair: %ju\n", (uintmax_t)least);
	return failed;
}
