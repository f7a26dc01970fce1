/* SPDX-License-Identifier: MIT */
/* Stacks merged by function name, for folded stacks and flame graphs. */
#ifndef PFMON_CALLTREE_H
#define PFMON_CALLTREE_H

#include "results.h"

struct call {
	const char *name;
	const char *module; /* of the first location with this name; NULL for a program */
	struct call *caller;
	struct call **callees; /* by name */
	size_t nr_callees;
	uint64_t self;
	uint64_t total;
};

/* The root has no name.  Below it are the events, if several were sampled, and then programs. */
struct call *calltree_build(const struct results *results);
void calltree_free(struct call *call);

#endif
