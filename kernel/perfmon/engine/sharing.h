/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a target's gated contexts have counters.  These are live, unless they sleep. */
#ifndef _PERFMON_ENGINE_SHARING_H
#define _PERFMON_ENGINE_SHARING_H

#include "engine/state.h"

/* A stopped context keeps its counters for as many task switches as it costs to get them back. */
#define PFM_IDLE_SWITCHES 2
/* And for this long from those for whom perf cannot ask: an observer, and unseen rivals. */
#define PFM_IDLE_JIFFIES msecs_to_jiffies(10)

enum pfm_share {
	PFM_SHARE_GRANTED,
	PFM_SHARE_YIELDED, /* the context is an observer, and has to wait for its turn */
	PFM_SHARE_REFUSED,
};

enum pfm_share __pfm_sharing_acquire(struct pfm_context *ctx, struct pfm_group *group);
void pfm_sharing_release(struct pfm_context *ctx);
void pfm_sharing_release_for_observers(struct pfm_context *ctx);
unsigned long pfm_sharing_release_idle(struct pfm_target *target, unsigned long idle_for);
void pfm_sharing_watch_idle(struct pfm_context *ctx);
void pfm_sharing_drop_evicted(struct pfm_target *target);
bool pfm_sharing_is_idle(const struct pfm_group *group);
bool pfm_sharing_gives_way(const struct pfm_group *group, bool wanting);
void pfm_sharing_forget(const struct pfm_group *group);
void pfm_on_eviction(const struct pfm_group *group);

/* These sleep. */
void pfm_sharing_call(struct pfm_target *target, int (*fn)(void *), void *data);
void pfm_sharing_disable(const struct pfm_group *group);
void pfm_sharing_disable_idle(struct pfm_target *target);

/* Get counters for @group, in the place of any other group of the context. */
static __always_inline enum pfm_share pfm_sharing_acquire(struct pfm_context *ctx,
							  struct pfm_group *group)
{
	if (likely(ctx->gated.enabled == group && !pfm_group_is_evicted(group)))
		return PFM_SHARE_GRANTED;
	return __pfm_sharing_acquire(ctx, group);
}

/* The context is not started.  Its events stay enabled, in case they are wanted again soon. */
static inline void pfm_sharing_idle(struct pfm_context *ctx)
{
	ctx->gated.idle_switches = 0;
	if (unlikely(ctx->target->nr_loaded > 1 || ctx->target->has_unseen_rivals))
		pfm_sharing_watch_idle(ctx);
}

#endif /* _PERFMON_ENGINE_SHARING_H */
