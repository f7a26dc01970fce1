/* SPDX-License-Identifier: MIT */
/* From a sample to the locations of its frames. */
#ifndef PFMON_UNWIND_H
#define PFMON_UNWIND_H

#include "libpfm-glue/rings.h"
#include "symbols/spaces.h"

struct chain {
	uint32_t locations[MAX_DEPTH]; /* innermost first */
	size_t depth; /* at least 1 */
	enum chain_end end;
};

/* By the unwind tables if it has a stack, or else by the kernel's walk.  @space may be NULL. */
void unwind(struct code *code, const struct space *space, const struct pfm_ring_entry *sample,
	    struct chain *chain);

#endif
