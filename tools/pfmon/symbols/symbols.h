/* SPDX-License-Identifier: MIT */
/* The names of the functions in an ELF file, in the kernel, or in generated code. */
#ifndef PFMON_SYMBOLS_H
#define PFMON_SYMBOLS_H

#include "results.h"
#include "symbols/image.h"

struct symbols;

/* These never fail: what cannot be read has no names.  @image must stay open. */
struct symbols *symbols_of_image(const struct image *image);
/* @list is in the form of /proc/kallsyms. */
struct symbols *symbols_of_kernel(const char *list);
/* @list has a line START SIZE NAME for each function, as compilers write them for perf. */
struct symbols *symbols_of_generated_code(const char *list);
void symbols_free(struct symbols *symbols);

/* Fills in the symbol and its offset, if there is one, and in the kernel the module. */
void symbols_describe(struct symbols *symbols, uint64_t address, struct location *location);

#endif
