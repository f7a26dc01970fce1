/* SPDX-License-Identifier: MIT */
/* The events as registers, worked out once, and contexts programmed with them. */
#ifndef PFMON_PLAN_H
#define PFMON_PLAN_H

#include <pfm-glue.h>

#include "options.h"
#include "results.h"

struct plan {
	const struct options *options;
	const struct pfg_pmu *pmu;
	size_t count;
	struct pfg_event *events;
	struct pfg_slot *slots;
	struct pfarg_pmd *pmds;
};

/* Also lists the events in @results.  Exits on failure. */
void plan_make(struct plan *plan, const struct options *options, struct results *results);
void plan_free(struct plan *plan);

/* A sample's eventid tells its event, and the tag of its context. */
#define SAMPLE_EVENT(sample) ((uint32_t)((sample)->eventid % MAX_EVENTS))
#define SAMPLE_TAG(sample) ((sample)->eventid / MAX_EVENTS)

/* A programmed, unloaded context, which samples into the rings of @ring_fd.  -1 on failure. */
int plan_context(struct plan *plan, uint32_t flags, int ring_fd, uint64_t tag,
		 struct pfg_error *error);
/* After a failure @counts is as it was. */
bool plan_read(const struct plan *plan, int fd, struct count *counts, struct pfg_error *error);

#endif
