// SPDX-License-Identifier: MIT
#include "symbols/unwind.h"

#include <string.h>

/* The loader's entry has no tables, and may have aligned the stack that it got. */
#define ENTRY_SLACK 16

struct walk {
	struct code *code;
	const struct space *space;
	struct mapping *latest; /* callers are mostly in the file of their callee */
	pid_t pid;
	struct chain *chain;
};

static bool in_kernel(uint64_t address)
{
	return (int64_t)address < 0;
}

/* NONE for a user address in no mapping. */
static uint32_t locate(struct walk *walk, uint64_t address)
{
	struct mapping *mapping = walk->latest;

	if (in_kernel(address))
		return code_location(walk->code, walk->code->kernel, address, address, walk->pid);
	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping = walk->latest = space_lookup(walk->space, address);
	if (!mapping)
		return NONE;
	if (mapping->beneath)
		space_settle(walk->space, walk->code, mapping, walk->pid, address);
	return code_location(walk->code, mapping->module,
			     address - mapping->start + mapping->offset, address, walk->pid);
}

/* What the kernel has found: its own frames, and then with @user_too those of frame pointers. */
static enum chain_end follow_frames(struct walk *walk, const struct pfm_ring_entry *sample,
				    bool user_too)
{
	const uint64_t *const frames = pfg_ring_frames(sample);
	struct chain *const chain = walk->chain;

	for (; chain->depth < sample->nr_frames; chain->depth++) {
		const uint64_t frame = frames[chain->depth], callee = frames[chain->depth - 1];
		uint32_t location = NONE;

		if (!user_too && !(in_kernel(frame) && in_kernel(callee)))
			return END_UNKNOWN;
		/* A return address is just past the call, but the way into the kernel is exact. */
		if (frame && (!in_kernel(frame) || in_kernel(callee)))
			location = locate(walk, frame - (in_kernel(frame) == in_kernel(callee)));
		/* The walk has followed something that was no frame pointer. */
		if (location == NONE)
			return END_UNKNOWN;
		chain->locations[chain->depth] = location;
	}
	return sample->flags & PFM_RING_ENTRY_CUT ? END_CUT : END_UNKNOWN;
}

/* The chain has the frame that @stack's registers belong to. */
static enum chain_end follow_tables(struct walk *walk, const struct pfm_ring_stack *stack)
{
	const size_t most = walk->code->options->max_frames;
	struct chain *const chain = walk->chain;
	enum chain_end at_the_start = END_WHOLE;
	uint64_t regs[PFM_STACK_REGS];

	memcpy(regs, stack->regs, sizeof(regs));
	for (bool returned_to = false;; chain->depth++) {
		uint32_t *const last = &chain->locations[chain->depth - 1], caller;
		const struct rule *const rule = code_rule(walk->code, *last);
		const enum rule_kind kind = rule_kind(rule);
		const uint64_t sp = regs[REG_STACK];

		if (kind == RULE_OUTERMOST ||
		    (kind == RULE_GUESSED && stack->end + ENTRY_SLACK - sp <= 2 * ENTRY_SLACK))
			return at_the_start;
		/* A handler returns to the first byte of this code, which no call precedes. */
		if (kind == RULE_SIGNAL && returned_to && locate(walk, regs[REG_CODE]) != NONE)
			*last = locate(walk, regs[REG_CODE]);
		if (!rule_apply(rule, stack, regs))
			return kind == RULE_GUESSED ? END_NO_TABLES : END_LONG_STACK;
		if (!regs[REG_CODE] && kind == RULE_CALL)
			return at_the_start;
		/* Only a signal can lead to another stack. */
		if (in_kernel(regs[REG_CODE]) || !regs[REG_CODE] ||
		    (kind != RULE_SIGNAL && regs[REG_STACK] < sp + (kind == RULE_GUESSED)))
			return END_NO_TABLES;
		returned_to = kind != RULE_SIGNAL;
		caller = locate(walk, regs[REG_CODE] - returned_to);
		if (caller == NONE)
			return END_NO_TABLES;
		if (chain->depth >= most)
			return END_TOO_DEEP;
		last[1] = caller;
		/* If that code has set up no frame, this has skipped its caller. */
		if (kind == RULE_GUESSED) {
			code_note_guess(walk->code, *last);
			at_the_start = END_UNKNOWN;
		}
	}
}

static enum chain_end follow_both(struct walk *walk, const struct pfm_ring_entry *sample,
				  const struct pfm_ring_stack *stack)
{
	struct chain *const chain = walk->chain;
	uint32_t entry;

	if (!in_kernel(sample->ip))
		return follow_tables(walk, stack);
	if (follow_frames(walk, sample, false) == END_CUT ||
	    chain->depth >= walk->code->options->max_frames)
		return END_TOO_DEEP;
	entry = locate(walk, stack->regs[REG_CODE]);
	if (entry == NONE)
		return END_NO_TABLES;
	chain->locations[chain->depth++] = entry;
	return follow_tables(walk, stack);
}

void unwind(struct code *code, const struct space *space, const struct pfm_ring_entry *sample,
	    struct chain *chain)
{
	struct walk walk = {
		.code = code, .space = space, .pid = (pid_t)sample->pid, .chain = chain
	};
	const struct pfm_ring_stack *const stack = pfg_ring_stack(sample);

	chain->depth = 1;
	chain->locations[0] = locate(&walk, sample->ip);
	if (chain->locations[0] == NONE)
		chain->locations[0] = code_location(code, NULL, sample->ip, sample->ip, walk.pid);
	code_count_sample(code, chain->locations[0]);

	if (stack && !(stack->flags & PFM_STACK_32BIT)) {
		chain->end = follow_both(&walk, sample, stack);
	} else if (sample->flags & PFM_RING_ENTRY_CROWDED) {
		/* Frame pointers could skip a caller, among chains that skip none. */
		follow_frames(&walk, sample, false);
		chain->end = END_FULL_BUFFER;
	} else {
		chain->end = follow_frames(&walk, sample, true);
	}
}
