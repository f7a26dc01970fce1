/* SPDX-License-Identifier: MIT */
/* Build ids, and the search for a debug file on this machine, which opens only regular files. */
#ifndef PFMON_DEBUG_FILE_H
#define PFMON_DEBUG_FILE_H

#include <libelf.h>

#include "base/util.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

/* What a file says of its debug file. */
struct debug_link {
	const char *root; /* empty for ours */
	const char *path; /* of the file that says it, within that root */
	const char *name; /* may be NULL */
	struct build_id id;
	uint32_t checksum; /* counts if there is a name and no id */
};

/* NULL if @fd is negative. */
Elf *elf_of(int fd);

struct build_id build_id_from(const void *bytes, ssize_t size);
struct build_id build_id_in(Elf *elf);
struct build_id build_id_of(int fd);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Returns @hex. */
char *build_id_text(const struct build_id *id, char hex[2 * BUILD_ID_MAX + 1]);

/* -1 if there is none.  Otherwise the caller frees @found, its path.  @debug_dir may be NULL. */
int debug_file_open(const struct debug_link *link, const char *debug_dir, char **found);

#endif
