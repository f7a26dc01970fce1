/* SPDX-License-Identifier: MIT */
/* Getting saved results from their files. */
#ifndef PFMON_SAVED_H
#define PFMON_SAVED_H

#include "results.h"

/* Merges @count files into @results; "-" is standard input.  Exits on failure. */
void saved_load(struct results *results, char *const *names, size_t count);

#endif
