/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A family: a group with PFM_GROUP_FAMILY, and all copies of it that new threads
 * have inherited.  These functions sleep, unless they say otherwise.
 */
#ifndef _PERFMON_PERF_FAMILY_H
#define _PERFMON_PERF_FAMILY_H

#include "perf/group.h"

int pfm_family_complete(struct pfm_group **groups, unsigned int count, struct task_struct *task);
bool pfm_family_has_thread(const struct pfm_context *ctx, struct task_struct *task);

/* Does not sleep. */
static inline bool pfm_family_has_copies(const struct pfm_group *group)
{
	return perf_event_has_copies(group->leader);
}

/* The events of all users on the group's thread.  Does not sleep. */
static inline unsigned int pfm_family_nr_neighbours(const struct pfm_group *group)
{
	return perf_event_nr_neighbours(group->leader);
}

static inline void pfm_family_switch(const struct pfm_group *group, bool on)
{
	perf_event_switch_family(group->leader, on);
}

/*
 * The count and the times of an event and all its copies.  Read the leader first:
 * that reads each thread's group at once, or a difference of two could be below 0.
 */
static inline u64 pfm_family_read(const struct pfm_counter *counter, u64 *enabled, u64 *running)
{
	u64 count;

	/* A thread that reads a lone event of its own needs no lock. */
	if (pfm_group_nr_events(counter->group) == 1 &&
	    !perf_event_read_local(counter->event, &count, enabled, running))
		return count;
	return perf_event_read_family(counter->event, counter->event == counter->group->leader,
				      enabled, running);
}

static inline void pfm_family_visit(const struct pfm_group *group, enum perf_visit how,
				    perf_task_visitor fn, void *data)
{
	perf_event_visit_tasks(group->leader, how, fn, data);
}

#endif /* _PERFMON_PERF_FAMILY_H */
