/* SPDX-License-Identifier: MIT */
/* One version of one file, or one process's generated code, and finding what names it. */
#ifndef PFMON_MODULE_H
#define PFMON_MODULE_H

#include "options.h"
#include "symbols/lines.h"
#include "symbols/roots.h"
#include "symbols/symbols.h"

/* What the kernel adds to the path of a mapped file that is gone. */
#define DELETED " (deleted)"

/* What a record or /proc says of a mapping's file. */
struct origin {
	const char *path;
	struct build_id id; /* the kernel gives one if it can, */
	uint64_t inode; /* and otherwise this */
	dev_t device; /* 0 if unknown */
	uint64_t start;
	uint64_t mapped_ns; /* 0 if unknown */
	pid_t pid;
};

enum module_kind {
	OF_FILE,
	OF_MEMORY, /* one for each process */
	OF_VDSO,
	OF_KERNEL
};

/* A rebuilt library is another module under the same path. */
struct module {
	enum module_kind kind;
	char *path;
	const char *name;
	struct build_id id;
	uint64_t inode; /* of memory, the process; of the vDSO, its width in bits */
	dev_t device; /* only to tell modules apart: /proc and stat() may disagree on it */
	uint64_t written_ns; /* tells versions apart where there is no build id; 0 if unknown */

	uint32_t number;
	uint64_t samples; /* that fell in it, */
	uint64_t unnamed; /* and got no name */
	bool guessed; /* a caller of its code was found without tables */

	bool sought; /* the file is opened at the first sample, as it may not last */
	int fd;
	int failure; /* the errno of the most telling attempt */
	struct stat opened;
	const char *root; /* under which it was found */
	char *map_path; /* where a compiler would list generated code, */
	const char *map_root; /* within this */
	time_t maker_began; /* 0 if unknown */
	uid_t map_owner;
	off_t map_size; /* when it was last read */

	bool image_tried, lines_tried, spoiled, may_ask_servers;
	struct image *image;
	struct symbols *symbols;
	struct lines *lines;
};

/* Fills in what tells it from others.  module_free() releases that, and all that is added. */
void module_init(struct module *module, const struct origin *origin);
bool module_is_same(const struct module *a, const struct module *b);
void module_free(struct module *module);

/* Whether it is memory of the kind to which programs copy their code, for huge pages. */
bool module_may_be_a_copy(const struct module *module);
/* Opens the file, which @pid has at @address, unless that was tried. */
void module_seek(struct module *module, struct roots *roots, const struct options *options,
		 pid_t pid, uint64_t address);
/* Whether @pid has at @address what the file has at @offset. */
bool module_matches_memory(const struct module *module, uint64_t offset, pid_t pid,
			   uint64_t address);

/* NULL if it has none. */
struct image *module_image(struct module *module, const struct options *options);
/* A download takes long, so it waits for this.  True if it has dropped its names to try again. */
bool module_allow_servers(struct module *module);
/* Reads them, or any that are new.  module->symbols may stay NULL. */
void module_load_symbols(struct module *module, const struct options *options, time_t not_before);
/* Why some of its code has no names.  The caller frees it. */
char *module_excuse(const struct module *module);

#endif
