// SPDX-License-Identifier: GPL-2.0
/* Floating-point arithmetic counts as Intel and AMD say, on spr and zen4. */
#include "pmu_test.h"

#define ROUNDS 100

/* The unit masks of Intel's FP_ARITH_INST_RETIRED... */
#define INTEL_EVENT 0xc7
enum {
	SD = 0x01,
	SS = 0x02,
	PD128 = 0x04,
	PS128 = 0x08,
	PD256 = 0x10,
	PS256 = 0x20
};

/* ...and of AMD's FpRetSseAvxOps. */
#define AMD_EVENT 0x03
enum {
	ADD = 0x01,
	MUL = 0x02,
	DIV = 0x04,
	MAC = 0x08
};

/* An instruction, its operands, and for each vendor the unit mask that counts it and how much. */
#define INSTRUCTIONS(X)                                            \
	X(addsd, "%xmm1, %xmm0", SD, 1, ADD, 1)                    \
	X(subss, "(%r8), %xmm0", SS, 1, ADD, 1)                    \
	X(addsubpd, "%xmm1, %xmm0", PD128, 1, ADD, 2)              \
	X(haddps, "%xmm1, %xmm0", PS128, 1, ADD, 4)                \
	X(vhsubpd, "%ymm2, %ymm1, %ymm0", PD256, 1, ADD, 4)        \
	X(vaddps, "%ymm2, %ymm1, %ymm0", PS256, 1, ADD, 8)         \
	X(vmulsd, "%xmm2, %xmm1, %xmm0", SD, 1, MUL, 1)            \
	X(vmulps, "%xmm2, %xmm1, %xmm0", PS128, 1, MUL, 4)         \
	X(divpd, "%xmm1, %xmm0", PD128, 1, DIV, 2)                 \
	X(sqrtss, "%xmm1, %xmm0", SS, 1, DIV, 1)                   \
	X(vsqrtpd, "%ymm1, %ymm0", PD256, 1, DIV, 4)               \
	X(vfmadd231sd, "%xmm2, %xmm1, %xmm0", SD, 2, MAC, 2)       \
	X(vfnmsub132ss, "%xmm2, %xmm1, %xmm0", SS, 2, MAC, 2)      \
	X(vfmaddsub213pd, "%xmm2, %xmm1, %xmm0", PD128, 2, MAC, 4) \
	X(vfmsub231pd, "(%r8), %ymm1, %ymm0", PD256, 2, MAC, 8)    \
	X(vfmadd231ps, "%ymm2, %ymm1, %ymm0", PS256, 2, MAC, 16)   \
	X(dpps, "$255, %xmm1, %xmm0", PS128, 2, MAC, 8)            \
	X(minsd, "%xmm1, %xmm0", SD, 1, 0, 0)                      \
	X(vmaxps, "%ymm2, %ymm1, %ymm0", PS256, 1, 0, 0)           \
	X(rcpss, "%xmm1, %xmm0", SS, 1, 0, 0)                      \
	X(rsqrtps, "%xmm1, %xmm0", PS128, 1, 0, 0)                 \
	X(pminsd, "%xmm1, %xmm0", 0, 0, 0, 0)                      \
	X(xorps, "%xmm1, %xmm0", 0, 0, 0, 0)                       \
	X(cvtsd2ss, "%xmm1, %xmm0", 0, 0, 0, 0)                    \
	X(ucomisd, "%xmm1, %xmm0", 0, 0, 0, 0)                     \
	X(fsqrt, "", 0, 0, 0, 0)

#define DEFINE_LOOP(name, operands, ...)                                                    \
	loop_fn loop_##name, after_##name;                                                  \
	asm(".pushsection .text; loop_" #name ": " #name " " operands "; after_" #name ": " \
	    "dec %rdi; jnz loop_" #name "; ret; .popsection");
INSTRUCTIONS(DEFINE_LOOP)

struct weight {
	unsigned int unit_mask, amount;
};

#define DESCRIBE(name, operands, intel_mask, intel, amd_mask, amd) \
	{ #name, loop_##name, { intel_mask, intel }, { amd_mask, amd } },
static const struct instruction {
	const char *name;
	loop_fn *loop;
	struct weight intel, amd;
} instructions[] = { INSTRUCTIONS(DESCRIBE) };

static struct perf_event_attr arithmetic_event(unsigned int unit_mask)
{
	return user_event(PERF_TYPE_RAW,
			  unit_mask << 8 | (this_model() == SPR ? INTEL_EVENT : AMD_EVENT));
}

/* What VFMADD231PS on 256 bits adds. */
static unsigned int widest_step(void)
{
	return this_model() == SPR ? 2 : 16;
}

TEST(each_instruction_counts_under_its_unit_mask_alone)
{
	static const unsigned int unit_masks[] = { 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0xff };
	static char memory[32];

	for (size_t m = 0; m < ARRAY_SIZE(unit_masks); m++) {
		const struct perf_event_attr attr = arithmetic_event(unit_masks[m]);
		const int fd = open_event(&attr, 0, -1);

		ASSERT_GE(fd, 0);
		for (size_t i = 0; i < ARRAY_SIZE(instructions); i++) {
			const struct instruction *one = &instructions[i];
			const struct weight *weight = this_model() == SPR ? &one->intel : &one->amd;
			const uint64_t before = read_count(fd);

			run_counted(fd, one->loop, ROUNDS, memory);
			EXPECT_EQ(weight->unit_mask & unit_masks[m] ? ROUNDS * weight->amount : 0,
				  read_count(fd) - before)
			TH_LOG("%s under unit mask %#x", one->name, unit_masks[m]);
		}
		close(fd);
	}
}

TEST(a_counter_mask_picks_the_wide_steps)
{
	struct perf_event_attr attr = arithmetic_event(0xff);
	int fd;

	attr.config |= widest_step() << 24;
	fd = open_event(&attr, 0, -1);
	ASSERT_GE(fd, 0);
	run_counted(fd, loop_vaddps, ROUNDS, NULL);
	EXPECT_EQ(0, read_count(fd));
	run_counted(fd, loop_vfmadd231ps, ROUNDS, NULL);
	EXPECT_EQ(ROUNDS, read_count(fd));
}

/* On AMD each takes a pair of counters. */
TEST(as_many_at_once_as_there_are_counters_for)
{
	const int nr_events = this_model() == SPR ? 8 : 3;
	struct perf_event_attr attr = arithmetic_event(0xff);
	int fds[8];

	for (int i = 0; i < nr_events; i++) {
		fds[i] = open_event(&attr, 0, i ? fds[0] : -1);
		ASSERT_GE(fds[i], 0);
		attr.disabled = 0;
	}
	EXPECT_EQ(-1, open_event(&attr, 0, fds[0]));

	run_counted(fds[0], loop_vfmadd231ps, ROUNDS, NULL);
	for (int i = 0; i < nr_events; i++)
		EXPECT_EQ(ROUNDS * widest_step(), read_count(fds[i]));
}

TEST(an_overflow_follows_the_instruction_that_steps_over_zero)
{
	const uint64_t period = 1001, rounds = 20000, total = rounds * widest_step();
	struct perf_event_attr attr = arithmetic_event(0xff);
	const volatile struct perf_event_mmap_page *page;
	int fd;

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	fd = open_event(&attr, 0, -1);
	ASSERT_GE(fd, 0);
	page = map_ring(fd);
	ASSERT_NE(MAP_FAILED, page);

	run_counted(fd, loop_vfmadd231ps, rounds, NULL);
	EXPECT_EQ(total, read_count(fd));
	ASSERT_EQ(total / period * sizeof(struct sample), page->data_head);
	for (uint64_t i = 0; i < total / period; i++)
		ASSERT_EQ((uintptr_t)after_vfmadd231ps, samples_of(page)[i].ip);
}

TEST_HARNESS_MAIN
