/* SPDX-License-Identifier: MIT */
/* Two saved results, side by side. */
#ifndef PFMON_DIFF_H
#define PFMON_DIFF_H

#include "options.h"
#include "results.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

/*
 * Writes what the options ask for.  Exits if that is a flame graph, and there is none.  Each side
 * loses the inlined calls that the other cannot know of.
 */
void diff_report(struct results sides[NR_SIDES], const struct options *options);

#endif
