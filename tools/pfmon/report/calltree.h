/* SPDX-License-Identifier: MIT */
/* Stacks merged by function name, for folded stacks and flame graphs. */
#ifndef PFMON_CALLTREE_H
#define PFMON_CALLTREE_H

#include "report/noise.h"

struct call {
	const char *name;
	const char *module; /* of the first location with this name; NULL for a program */
	struct call *caller;
	struct call **callees; /* by name */
	size_t nr_callees;
	uint32_t depth;
	bool inlined;
	uint64_t self;
	uint64_t total;
	struct tally sides[2]; /* in a comparison, the total of each side */
};

/* The root has no name.  Below it are the events, if several were sampled, and then programs. */
struct call *calltree_build(const struct results *results);
/*
 * One tree for an event of each of two results, with no frames for programs.  The self and total of
 * a call are then the events in one trial of each, added.
 */
struct call *calltree_compare(const struct results sides[2], const uint32_t events[2]);
void calltree_free(struct call *call);

#endif
