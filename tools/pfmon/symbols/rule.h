/* SPDX-License-Identifier: MIT */
/*
 * How to get from a frame to its caller's.  libdwfl works that out from a file's unwind tables,
 * which takes thousands of instructions.  So the answer is kept, and applied to each sample here.
 */
#ifndef PFMON_RULE_H
#define PFMON_RULE_H

#include "libpfm-glue/rings.h"
#include "symbols/image.h"

/* DWARF's numbers */
enum {
	REG_FRAME = 6,
	REG_STACK = 7,
	REG_CODE = 16
};

enum rule_kind {
	RULE_CALL,
	RULE_SIGNAL, /* the caller was interrupted, so its address is no return address */
	RULE_OUTERMOST,
	RULE_STUB, /* a call stub without tables, which is taken to have pushed nothing */
	RULE_GUESSED /* there are no tables, so it follows the frame pointer */
};

struct rule;

/* Never NULL, even if @image is.  The caller frees it. */
struct rule *rule_at(struct image *image, uint64_t offset);
enum rule_kind rule_kind(const struct rule *rule);
/* Turns @regs into the caller's.  False if that takes memory which @stack lacks. */
bool rule_apply(const struct rule *rule, const struct pfm_ring_stack *stack,
		uint64_t regs[PFM_STACK_REGS]);

#endif
