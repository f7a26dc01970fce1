/* SPDX-License-Identifier: MIT */
/* Regions of a program, for pfmon --regions to report on.  Without it these calls do nothing. */
#ifndef PFM_GLUE_REGIONS_H
#define PFM_GLUE_REGIONS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PFG_REGION_NAME_MAX 256 /* with the final NUL */

/*
 * The calling thread's events between the two go to the region of that name.  Regions can nest,
 * overlap and recur.  pfmon tells of any mistake.  They keep errno, and are not signal-safe.
 */
void pfg_region_begin(const char *name);
void pfg_region_end(const char *name);

/* What a Fortran compiler makes of "call pfg_region_begin(name)".  Trailing blanks are dropped. */
void pfg_region_begin_(const char *name, size_t length);
void pfg_region_end_(const char *name, size_t length);

#ifdef __cplusplus
}
#endif

#endif
