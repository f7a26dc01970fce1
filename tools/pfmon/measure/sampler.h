/* SPDX-License-Identifier: MIT */
/* The rings that all of a session's contexts sample into, and the records that explain them. */
#ifndef PFMON_SAMPLER_H
#define PFMON_SAMPLER_H

#include "measure/drainer.h"

struct sampler {
	struct pfg_rings rings;
	struct timeline timeline;
	struct drainer drainer; /* if samples have stacks */
	int fd; /* has the poll events below when samples should be taken */
	uint32_t events;
	uint32_t max_frames; /* to ask of the kernel */
	uint32_t max_stack;
};

/* Exits on failure. */
void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context);
/* For the contexts that are yet to be made.  With 0, callers come from frame pointers. */
void sampler_set_max_stack(struct sampler *sampler, uint32_t bytes);
/* Learns what a running process has mapped, or what all have for 0. */
void sampler_learn(struct sampler *sampler, pid_t pid);
/* Empties the rings of what came before the time that it returns. */
uint64_t sampler_take(struct sampler *sampler);
/* Hands those samples over, oldest first. */
void sampler_play(struct sampler *sampler);
/* When to empty the rings next, if they do not fill before. */
uint64_t sampler_next_drain(const struct sampler *sampler, uint64_t now);
void sampler_close(struct sampler *sampler);

#endif
