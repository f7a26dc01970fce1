/* SPDX-License-Identifier: GPL-2.0 */
/* Making a set's events for either engine, within the caller's rights and limits. */
#ifndef _PERFMON_ENGINE_EVENTS_H
#define _PERFMON_ENGINE_EVENTS_H

#include "core/set.h"

/* These sleep. */
struct pfm_group *pfm_events_create(struct pfm_context *ctx, struct pfm_set *set,
				    struct task_struct *task, const struct pfm_group_ops *ops,
				    unsigned int flags);
void pfm_events_destroy(struct pfm_group *group);

bool pfm_events_match(const struct pfm_group *group);

/* These two give EBUSY, and are for live sections too. */
int pfm_refuse_lost(struct pfm_context *ctx);
int pfm_refuse_taken(struct pfm_context *ctx, const struct pfm_set *set);

#endif /* _PERFMON_ENGINE_EVENTS_H */
