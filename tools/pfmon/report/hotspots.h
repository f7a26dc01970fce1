/* SPDX-License-Identifier: MIT */
/* The tables that say where the samples fell.  @profile is the sum of all units'. */
#ifndef PFMON_HOTSPOTS_H
#define PFMON_HOTSPOTS_H

#include <stdio.h>

#include "report/shares.h"

/* For each sampled event, what --by, --function or --annotate ask for.  False if nothing matched. */
bool hotspots_write(FILE *file, const struct results *results, const struct table *profile,
		    const struct options *options);

/* Such as "solve (inlined)".  Interned. */
const char *function_label(const struct share *row, const struct options *options);
/* The function's source, with the shares of its lines. */
void annotate(FILE *file, const struct results *results, const struct table *profile,
	      uint32_t event, const struct shares *functions, const struct share *function);

#endif
