/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the current thread's user registers and stack, for a monitor to unwind.  NMI-safe. */
#ifndef _PERFMON_OUTPUT_STACK_H
#define _PERFMON_OUTPUT_STACK_H

#include "core/context.h"

/**
 * struct pfm_stack_plan - what a sample will copy
 * @regs: The user's registers.
 * @end: Where the stack is thought to end.
 * @spans: The addresses to try.  The second may be empty.
 * @most: The bytes that the copy can take in a ring.
 */
struct pfm_stack_plan {
	struct pt_regs *regs;
	unsigned long end;
	struct {
		unsigned long start;
		unsigned long size;
	} spans[2];
	size_t most;
};

bool pfm_stack_prepare(const struct pfm_context *ctx, struct pt_regs *regs,
		       struct pfm_stack_plan *plan);
size_t pfm_stack_copy(const struct pfm_stack_plan *plan, struct pfm_ring_stack *to);

#endif /* _PERFMON_OUTPUT_STACK_H */
