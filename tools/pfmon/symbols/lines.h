/* SPDX-License-Identifier: MIT */
/* What a file's debug information says of an address: its source line, and what was inlined. */
#ifndef PFMON_LINES_H
#define PFMON_LINES_H

#include "results.h"
#include "symbols/image.h"

struct lines;

/* NULL if there is no debug information.  @image must stay open. */
struct lines *lines_open(struct image *image);
void lines_close(struct lines *lines);

/* For a location that has its file_address. */
void lines_describe(struct lines *lines, struct results *results, struct location *location);

#endif
