/* SPDX-License-Identifier: MIT */
/* The rings that all of a session's contexts sample into, and the records that explain them. */
#ifndef PFMON_SAMPLER_H
#define PFMON_SAMPLER_H

#include "measure/timeline.h"

struct sampler {
	struct pfg_rings rings;
	struct timeline timeline;
};

/* Exits on failure. */
void sampler_open(struct sampler *sampler, struct results *results, const struct options *options,
		  sample_handler *handler, void *context);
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
