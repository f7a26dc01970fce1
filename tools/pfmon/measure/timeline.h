/* SPDX-License-Identifier: MIT */
/*
 * Puts samples and perf's records of mappings and tasks into one order, and turns each sample
 * into a stack, using the mappings of that moment.  It only reads memory, and checks all of it.
 */
#ifndef PFMON_TIMELINE_H
#define PFMON_TIMELINE_H

#include <linux/perfmon.h>

#include "symbols/spaces.h"

/* The unread part of a perf ring.  Positions count bytes and never wrap; the size is a power of two. */
struct window {
	const char *data;
	uint64_t size;
	uint64_t tail;
	uint64_t head;
};

typedef void sample_handler(void *context, const struct pfm_ring_entry *sample, uint32_t stack);

struct timeline {
	struct code code;
	struct spaces spaces;
	struct module *kernel;
	sample_handler *handler;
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

/* Keeps a copy, for pfg_rings_drain(). */
void timeline_take_sample(const struct pfm_ring_entry *sample, void *timeline);
/* Takes what is no later than @until, and advances the tail.  False if the ring is malformed. */
bool timeline_take_records(struct timeline *timeline, struct window *ring, uint64_t until);
/* Acts on all that was taken, oldest first. */
void timeline_play(struct timeline *timeline);

#endif
