// SPDX-License-Identifier: GPL-2.0
#include "perf/family.h"

struct pfm_groups {
	struct pfm_group **groups;
	unsigned int count;
};

static void mark_complete(void *data)
{
	const struct pfm_groups *all = data;

	for (unsigned int i = 0; i < all->count; i++)
		all->groups[i]->complete = true;
}

/*
 * Let the children of @task inherit its @groups, either all of them or none.  On
 * return, a child that has none can be found in the lists of tasks.
 */
int pfm_family_complete(struct pfm_group **groups, unsigned int count, struct task_struct *task)
{
	struct pfm_groups all = { .groups = groups, .count = count };

	perf_event_between_forks(groups[0]->leader, mark_complete, &all);
	return perf_wait_for_fork(task);
}

static bool belongs_to(struct perf_event *event, void *ctx)
{
	const struct pfm_counter *counter = perf_event_owner_context(event);

	return counter->ctx == ctx;
}

/* Does @task have events of @ctx, its own or inherited?  Does not sleep. */
bool pfm_family_has_thread(const struct pfm_context *ctx, struct task_struct *task)
{
	return perf_task_has_owned(task, belongs_to, (void *)ctx);
}
