/* SPDX-License-Identifier: MIT */
/* The files that programs map, and the places in them that samples hit. */
#ifndef PFMON_CODE_H
#define PFMON_CODE_H

#include "options.h"
#include "symbols/symbols.h"

/* What the kernel adds to the path of a mapped file that is gone. */
#define DELETED " (deleted)"

/* One version of one file: a rebuilt library is another module under the same path. */
struct module;

struct code {
	struct results *results;
	const struct options *options;
	struct table by_name; /* (interned name, version) to a module */
	struct table by_place; /* (offset, module's number) to 1 + a location */
	struct site *sites; /* for each location, what it takes to resolve it */
	size_t nr_resolved;
};

/* The kernel gives a build id if it can, and otherwise an inode.  @mapped_ns is 0 if unknown. */
struct module *code_module(struct code *code, const char *path, const struct build_id *id,
			   uint64_t inode, uint64_t mapped_ns);
/* Opens the file, which @pid has at @address, unless that was tried or no names are wanted. */
void code_seek_file(struct code *code, struct module *module, pid_t pid, uint64_t address);
/* The location of @offset in @module, which @pid has at @address.  @module may be NULL. */
uint32_t code_location(struct code *code, struct module *module, uint64_t offset, uint64_t address,
		       pid_t pid);
/* Names the locations that are new since the last call. */
void code_resolve(struct code *code);
void code_free(struct code *code);

#endif
