// SPDX-License-Identifier: MIT
#include "events.h"
#include "loop.h"

#define NATIVE(number) (1U << (number))

/* The emulator's clock gives an instruction 8 ns.  The loop itself brings no fault. */
#define TASK_CLOCK                                             \
	{                                                      \
		"perf::TASK-CLOCK", 8 * INSTRUCTIONS, 0, false \
	}
#define PAGE_FAULTS                              \
	{                                        \
		"perf::PAGE-FAULTS", 0, 0, false \
	}

/* The watchdog takes the fixed counter for cycles. */
static const struct machine skylake = {
	.model = "skylake",
	.counters = 4,
	.single_natives = NATIVE(2),
	.nr_events = 14,
	.events = {
		{ "PAPI_TOT_INS", INSTRUCTIONS, NATIVE(0), false },
		{ "PAPI_TOT_CYC", INSTRUCTIONS, NATIVE(1), false },
		{ "PAPI_REF_CYC", INSTRUCTIONS, NATIVE(2), false },
		{ "PAPI_BR_INS", BRANCHES, NATIVE(3), false },
		{ "PAPI_BR_CN", CONDITIONAL, NATIVE(4), false },
		{ "PAPI_BR_NTK", NOT_TAKEN, NATIVE(5), false },
		{ "PAPI_BR_UCN", JUMPS, NATIVE(3) | NATIVE(4), true },
		{ "PAPI_BR_TKN", CONDITIONAL - NOT_TAKEN, NATIVE(4) | NATIVE(5), true },
		{ "PAPI_BR_MSP", 0, NATIVE(6), false },
		{ "MEM_INST_RETIRED:ALL_LOADS", LOADS, NATIVE(7), false },
		{ "MEM_INST_RETIRED:ALL_STORES", STORES, NATIVE(8), false },
		{ "BR_INST_RETIRED:NEAR_TAKEN", BRANCHES - NOT_TAKEN, NATIVE(9), false },
		TASK_CLOCK,
		PAGE_FAULTS,
	},
};

/* The watchdog takes one of six counters. */
static const struct machine zen = {
	.model = "zen",
	.counters = 5,
	.nr_events = 11,
	.events = {
		{ "PAPI_TOT_INS", INSTRUCTIONS, NATIVE(0), false },
		{ "PAPI_TOT_CYC", INSTRUCTIONS, NATIVE(1), false },
		{ "PAPI_BR_INS", BRANCHES, NATIVE(2), false },
		{ "PAPI_BR_TKN", BRANCHES - NOT_TAKEN, NATIVE(3), false },
		{ "PAPI_BR_MSP", 0, NATIVE(4), false },
		{ "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", CONDITIONAL, NATIVE(5), false },
		{ "LS_DISPATCH:LD_DISPATCH:LD_ST_DISPATCH", LOADS, NATIVE(6), false },
		{ "LS_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH", STORES, NATIVE(7), false },
		{ "RETIRED_BRANCH_INSTRUCTIONS:c=1", BRANCHES, NATIVE(8), false },
		TASK_CLOCK,
		PAGE_FAULTS,
	},
};

const struct machine *this_machine(void)
{
	return __builtin_cpu_is("amd") ? &zen : &skylake;
}
