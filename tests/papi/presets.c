// SPDX-License-Identifier: MIT
/* The presets of Sapphire Rapids and Zen 4 on known work, and top-down's events. */
#include <stdio.h>
#include <string.h>

#include "harness.h"

#define ROUNDS 100000LL

/* Each round has 1 + 4 + 8 operations on doubles and 1 + 8 + 4 on floats, in 6 instructions. */
static void arithmetic(long rounds)
{
	asm volatile("1: addsd %%xmm1, %%xmm0; vmulpd %%ymm2, %%ymm1, %%ymm0;"
		     "vfmadd231pd %%ymm2, %%ymm1, %%ymm0; subss %%xmm1, %%xmm0;"
		     "vaddps %%ymm2, %%ymm1, %%ymm0; mulps %%xmm1, %%xmm0;"
		     "dec %0; jnz 1b; vzeroupper"
		     : "+r"(rounds)
		     :
		     : "xmm0", "cc");
}

/* Each round takes a conditional branch, passes two, jumps 3 times, loads twice and stores once. */
static void branch_and_move(long rounds)
{
	long word = 0;

	asm volatile("1: test %0, %0; jz 5f; js 5f; jmp 2f; 2: jmp 3f; 3: jmp 4f;"
		     "4: mov %1, %%rax; mov %1, %%rax; mov %%rax, %1; dec %0; jnz 1b; 5:"
		     : "+r"(rounds), "+m"(word)
		     :
		     : "rax", "cc");
}

static bool is_intel(void)
{
	return PAPI_get_hardware_info()->vendor == PAPI_VENDOR_INTEL;
}

static void count(int set, void (*work)(long), long long *counts)
{
	OK(PAPI_start(set));
	work(ROUNDS);
	OK(PAPI_stop(set, counts));
	OK(PAPI_cleanup_eventset(set));
}

static void every_preset_can_be_counted(void)
{
	int code = PAPI_PRESET_MASK, available = 0;

	OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
	do {
		PAPI_event_info_t info;
		long long value = -1;

		if (PAPI_query_event(code) != PAPI_OK)
			continue;
		OK(PAPI_get_event_info(code, &info));
		count(SET(info.symbol), spin, &value);
		CHECK_RANGE(value, 0, 2 * ROUNDS + SLACK);
		available++;
	} while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
	CHECK_EQ(available, PAPI_get_component_info(0)->num_preset_events);
	CHECK_EQ(available, is_intel() ? 47 : 34);
}

static void flops_are_exact(void)
{
	long long counts[7];

	if (!is_intel()) {
		count(SET("PAPI_FP_OPS", "PAPI_TOT_INS"), arithmetic, counts);
		CHECK_EQ(counts[0], 26 * ROUNDS);
		return;
	}
	/* All in one event set, since they share their events.  A multiply-add counts twice. */
	count(SET("PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS", "PAPI_FP_INS", "PAPI_VEC_INS",
		  "PAPI_VEC_DP", "PAPI_VEC_SP"),
	      arithmetic, counts);
	CHECK_EQ(counts[0], 26 * ROUNDS);
	CHECK_EQ(counts[1], 13 * ROUNDS);
	CHECK_EQ(counts[2], 13 * ROUNDS);
	CHECK_EQ(counts[3], 7 * ROUNDS);
	CHECK_EQ(counts[4], 5 * ROUNDS);
	CHECK_EQ(counts[5], 3 * ROUNDS);
	CHECK_EQ(counts[6], 2 * ROUNDS);
}

static void branches_are_told_apart(void)
{
	long long counts[6];

	count(SET("PAPI_BR_INS", "PAPI_BR_CN", "PAPI_BR_UCN", "PAPI_BR_TKN", "PAPI_BR_NTK",
		  "PAPI_BR_PRC"),
	      branch_and_move, counts);
	COUNTED(counts[0], 6 * ROUNDS, SLACK);
	COUNTED(counts[1], 3 * ROUNDS, SLACK);
	COUNTED(counts[2], 3 * ROUNDS, SLACK);
	COUNTED(counts[3], ROUNDS - 1, SLACK);
	COUNTED(counts[4], 2 * ROUNDS, SLACK);
	COUNTED(counts[5], 3 * ROUNDS, SLACK);
}

static void loads_and_stores_are_counted(void)
{
	long long counts[3];

	if (!is_intel()) {
		count(SET("PAPI_L1_DCA"), branch_and_move, counts);
		COUNTED(counts[0], 3 * ROUNDS, SLACK);
		return;
	}
	count(SET("PAPI_LST_INS", "PAPI_LD_INS", "PAPI_SR_INS"), branch_and_move, counts);
	COUNTED(counts[0], 3 * ROUNDS, SLACK);
	COUNTED(counts[1], 2 * ROUNDS, SLACK);
	COUNTED(counts[2], ROUNDS, SLACK);
}

/* The emulator's rule: a slot retires in each cycle, a taken branch costs 3 and any other 2. */
static void top_down_adds_up(void)
{
	const int set = SET("topdown-retiring", "topdown-fe-bound", "topdown-be-bound");
	long long counts[5];

	OK(PAPI_add_named_event(set, is_intel() ? "topdown-bad-spec" : "de_src_op_disp.all"));
	OK(PAPI_add_named_event(set, is_intel() ? "slots" : "cycles"));
	count(set, branch_and_move, counts);
	if (!is_intel()) {
		counts[3] -= counts[0];
		counts[4] *= 6;
	}
	COUNTED(counts[0], 11 * ROUNDS, SLACK);
	COUNTED(counts[1], 3 * (4 * ROUNDS - 1), SLACK);
	COUNTED(counts[3], 2 * 2 * ROUNDS, SLACK);
	CHECK_RANGE(counts[0] + counts[1] + counts[2] + counts[3], counts[4] - SLACK,
		    counts[4] + SLACK);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(every_preset_can_be_counted),
		TEST(flops_are_exact),
		TEST(branches_are_told_apart),
		TEST(loads_and_stores_are_counted),
		TEST(top_down_adds_up),
	};

	return run_tests(tests, COUNT(tests));
}
