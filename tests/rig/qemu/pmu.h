/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An x86 PMU for TCG: what the rest of QEMU sees of it.
 *
 * A step is one retired instruction or one round of a REP loop, and takes one cycle. As a step
 * completes, generated code decrements env->pmu_countdown and increments the env->pmu_tally[]
 * entries that describe it. A step that faults has thus counted nothing.
 *
 * An event adds no more than a known amount in a step, so a counter needs a known number of steps
 * to wrap. The countdown starts from the least such distance, and no block runs that is longer
 * than the countdown: an overflow always falls between two blocks, and its interrupt has no skid
 * unless some is asked for.
 */
#ifndef I386_TCG_PMU_H
#define I386_TCG_PMU_H

#include "cpu.h"

enum pmu_fp_kind {
	FP_ADD, /* and subtract */
	FP_MULTIPLY,
	FP_DIVIDE, /* and square root */
	FP_MULTIPLY_ADD, /* and dot product */
	FP_OTHER, /* minimum, maximum and the approximate reciprocals */
	NR_FP_KINDS
};

/* In the order of Intel's unit mask bits. */
enum pmu_fp_shape {
	FP_SCALAR_DOUBLE,
	FP_SCALAR_SINGLE,
	FP_128_DOUBLE,
	FP_128_SINGLE,
	FP_256_DOUBLE,
	FP_256_SINGLE,
	NR_FP_SHAPES
};

#define TALLY_FP(kind, shape) (TALLY_FIRST_FP + NR_FP_SHAPES * (kind) + (shape))

enum pmu_tally {
	TALLY_REP_ROUND, /* a step that retires nothing */
	/* At most one of these four per step... */
	TALLY_COND_TAKEN,
	TALLY_COND_NOT_TAKEN,
	TALLY_NEAR_JUMP, /* JMP, CALL and RET */
	TALLY_FAR_JUMP, /* also system calls, INT and the returns from them */
	/* ...and of these three. */
	TALLY_LOAD_ONLY,
	TALLY_STORE_ONLY,
	TALLY_LOAD_AND_STORE,
	NR_BASIC_TALLIES,

	/* Derived from those. */
	TALLY_RETIRED = NR_BASIC_TALLIES, /* the steps that are not REP rounds */
	TALLY_STRAIGHT, /* and of these, the ones that are not branches */

	/* At most one per step.  Only a model with has_extra_tallies pays for these. */
	TALLY_FIRST_EXTRA,
	TALLY_STREAM_LOAD = TALLY_FIRST_EXTRA, /* non-temporal moves */
	TALLY_STREAM_STORE,
	TALLY_FIRST_FP,
	NR_TALLIES = TALLY_FP(NR_FP_KINDS, 0)
};

void x86_pmu_add_properties(ObjectClass *cpu_class);

/* Call before the reset clears @env. */
void x86_pmu_reset(CPUX86State *env);

/* Between instructions: raises the interrupt if one is due, and says whether it did. */
bool x86_pmu_poll(CPUX86State *env);

void x86_pmu_cpuid(const CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx);

/* These execute the instruction and return true, unless ECX names something of no concern here. */
bool x86_pmu_rdmsr(CPUX86State *env);
bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr);
bool x86_pmu_read_total(CPUX86State *env);

void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr);

#endif
