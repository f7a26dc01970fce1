/* SPDX-License-Identifier: MIT */
/* From the events on the command line to the library's plan. */
#ifndef PFMON_PLAN_H
#define PFMON_PLAN_H

#include "libpfm-glue/plan.h"
#include "options.h"
#include "results.h"

/* Also lists the events in @results.  Exits on failure. */
void plan_make(struct pfg_plan *plan, const struct options *options, struct results *results);

/* A sample's eventid tells its event, and the tag of its context. */
#define FIRST_EVENTID(tag) ((tag)*MAX_EVENTS)
#define SAMPLE_EVENT(sample) ((uint32_t)((sample)->eventid % MAX_EVENTS))
#define SAMPLE_TAG(sample) ((sample)->eventid / MAX_EVENTS)

#endif
