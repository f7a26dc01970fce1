/* SPDX-License-Identifier: MIT */
/* A plan: which events are wanted, where each is counted, and which are sampled. */
#ifndef PFG_PLAN_H
#define PFG_PLAN_H

#include <pfm-glue/registers.h>
#include <stdbool.h>

static inline bool pfg_event_is_software(const struct pfg_event *event)
{
	return event->source == PFG_SOURCE_SOFTWARE;
}

/* Whether it counts ns. */
static inline bool pfg_event_is_clock(const struct pfg_event *event)
{
	return pfg_event_is_software(event) &&
	       (event->code == PFM_SW_CPU_CLOCK || event->code == PFM_SW_TASK_CLOCK);
}

enum pfg_layout {
	PFG_ONE_SET,
	PFG_GIVEN_SETS, /* the caller has filled in each slot's set */
	PFG_PACKED, /* as few sets as hold the bundles; software events count in each turn */
	PFG_APART, /* a set for each bundle, to make do with what counters others leave */
};

/* Each array has an element for each event.  Any number of contexts can follow one plan. */
struct pfg_plan {
	const struct pfg_pmu *pmu;
	size_t count;
	enum pfg_layout layout;
	unsigned int nr_sets;
	bool watchdog; /* the sets leave room for it */
	struct pfg_event *events; /* for the caller to fill in */
	struct pfarg_pmd *pmds; /* as they are written: reg_value is minus the period, or 0 */
	struct pfg_slot *slots;
	/* The first event that each must share a set with; itself at first, and if it is software. */
	uint16_t *bundles;
};

struct pfg_period {
	uint64_t events; /* 0 only counts */
	uint64_t after_restart; /* 0 for the same */
	uint64_t random_mask;
	bool notify;
	bool with_counts; /* samples carry the events of its set that only count */
};

/* count may be 0.  After a failure too, and on a zeroed plan, pfg_plan_free() may be called. */
int pfg_plan_init(struct pfg_plan *plan, size_t count, struct pfg_error *error);
void pfg_plan_free(struct pfg_plan *plan);

/* Bundles an event with those from first up to it, which are a group.  All must be filled in. */
void pfg_plan_join(struct pfg_plan *plan, size_t first, size_t index);

/* Places the events, and disarms them.  ENOSPC: they do not fit; the text names the rivals. */
int pfg_plan_assign(struct pfg_plan *plan, enum pfg_layout layout, struct pfg_error *error);

/* After pfg_plan_assign(). */
void pfg_plan_arm(struct pfg_plan *plan, size_t index, const struct pfg_period *period);

static inline uint64_t pfg_plan_period(const struct pfg_plan *plan, size_t index)
{
	return -plan->pmds[index].reg_value;
}

/* 0 if no event is sampled. */
uint64_t pfg_plan_shortest_period(const struct pfg_plan *plan);

#endif
