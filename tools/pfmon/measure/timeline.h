/* SPDX-License-Identifier: MIT */
/*
 * Puts samples and the records of mappings and tasks into one order, and turns each sample
 * into a stack, using the mappings of that moment.  It only reads memory, and checks all of it.
 */
#ifndef PFMON_TIMELINE_H
#define PFMON_TIMELINE_H

#include "libpfm-glue/rings.h"
#include "symbols/spaces.h"

typedef void sample_handler(void *context, const struct pfm_ring_entry *sample, uint32_t stack);
typedef void fork_handler(void *context, pid_t child, uint64_t time);

/* Copies of samples and records, in no order.  Zeroed, it is empty. */
struct backlog {
	char *copies;
	size_t copied;
	size_t room;
	struct moment *moments;
	size_t nr_moments;
};

/* For pfg_rings_drain(), with a backlog as @argument. */
void backlog_add(const struct pfm_ring_entry *entry, void *argument);
void backlog_free(struct backlog *backlog);

struct timeline {
	struct code code;
	struct spaces spaces;
	bool expects_stacks;
	bool met_long_stack;
	pid_t last_parent;
	uint64_t last_mapping_ns; /* the time of the latest record of one, or of an exec */
	sample_handler *handler;
	fork_handler *on_fork; /* may be NULL */
	void *context;
	struct backlog backlog;
};

void timeline_init(struct timeline *timeline, struct results *results,
		   const struct options *options, sample_handler *handler, void *context);
void timeline_free(struct timeline *timeline);

/* Acts on its backlog, oldest first, and empties that. */
void timeline_play(struct timeline *timeline);

#endif
