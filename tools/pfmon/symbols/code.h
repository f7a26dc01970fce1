/* SPDX-License-Identifier: MIT */
/* The modules that programs map, and the places in them that samples and their callers hit. */
#ifndef PFMON_CODE_H
#define PFMON_CODE_H

#include "symbols/module.h"
#include "symbols/rule.h"

struct code {
	struct results *results;
	const struct options *options;
	struct module *kernel;
	struct roots roots;
	time_t began; /* no process of the run is older; 0 if some may be */
	struct table by_name; /* (interned name and inode, version) to a module */
	struct table by_place; /* (offset, module's number) to 1 + a location */
	struct site *sites; /* for each location, what it takes to resolve it */
	size_t nr_resolved;
	uint64_t samples;
};

void code_init(struct code *code, struct results *results, const struct options *options);
void code_free(struct code *code);

struct module *code_module(struct code *code, const struct origin *origin);
/* The location of @offset in @module, which @pid has at @address.  @module may be NULL. */
uint32_t code_location(struct code *code, struct module *module, uint64_t offset, uint64_t address,
		       pid_t pid);
void code_count_sample(struct code *code, uint32_t location);
const struct rule *code_rule(struct code *code, uint32_t location);
/* A caller of @location has been found by the frame pointer, for want of tables. */
void code_note_guess(struct code *code, uint32_t location);

/* Names the locations that are new since the last call. */
void code_resolve(struct code *code);
/* After the measurement: also adds what can wait until then, and says why names are missing. */
void code_finish(struct code *code);

#endif
