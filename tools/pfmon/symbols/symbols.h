/* SPDX-License-Identifier: MIT */
/* The names and source lines of one ELF file, or the kernel's names. */
#ifndef PFMON_SYMBOLS_H
#define PFMON_SYMBOLS_H

#include "results.h"

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

struct symbols;

struct build_id build_id_of(int fd);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* These never fail: what cannot be read has no names.  @fd must stay open. */
struct symbols *symbols_of_file(int fd, const char *path, const char *debug_dir);
struct symbols *symbols_of_vdso(void);
/* @list is in the form of /proc/kallsyms. */
struct symbols *symbols_of_kernel(const char *list);
void symbols_free(struct symbols *symbols);

/* Fills in what is known of @offset into the file, or of a kernel address. */
void symbols_describe(struct symbols *symbols, uint64_t offset, bool source_line,
		      struct location *location);

#endif
