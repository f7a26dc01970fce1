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

struct timeline {
	struct code code;
	struct spaces spaces;
	struct module *kernel;
	uint64_t last_mapping_ns; /* the time of the latest record of one, or of an exec */
	sample_handler *handler;
	fork_handler *on_fork; /* may be NULL */
	void *context;

	char *copies;
	size_t copied;
	size_t room;
	struct moment *moments;
	size_t nr_moments;
};

void timeline_init(struct timeline *timeline, struct results *results,
		   const struct options *options, sample_handler *handler, void *context);
void timeline_free(struct timeline *timeline);

/* Keeps a copy of a sample or a record in the timeline @argument, for pfg_rings_drain(). */
void timeline_take(const struct pfm_ring_entry *entry, void *argument);
/* Acts on all that was taken, oldest first. */
void timeline_play(struct timeline *timeline);

#endif
