// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing a target's counters among its gated contexts.
 *
 * Each context enables one pinned group at a time, and perf ranks those by age.  So
 * if counters suffice all are exact, and otherwise the latecomer is refused.  On top
 * of that, a context that is not started gives way to any that needs the room, and
 * an "observer", loaded by another thread, gives way to the thread's own contexts.
 * perf asks a stopped context too, so no timer need interrupt a thread to free counters.
 *
 * An observer that has yielded keeps its gate open.  Its counters merely stand still,
 * and its time goes to time_yielded, by which user space can scale the counts.
 */

#include <linux/cleanup.h>
#include <linux/sched/clock.h>

#include "core/stats.h"
#include "engine/live.h"
#include "engine/sharing.h"
#include "output/view.h"

static void set_enabled(struct pfm_context *ctx, struct pfm_group *group)
{
	struct pfm_group *old = ctx->gated.enabled;

	if (group == old)
		return;

	/* In this order, so that pfm_sharing_call() finds a group during a switch of sets. */
	if (group)
		hlist_add_head_rcu(&group->node, &ctx->target->enabled);
	if (old)
		hlist_del_rcu(&old->node);

	/* Pairs with pfm_sharing_disable(), after which @old may be freed. */
	smp_store_release(&ctx->gated.enabled, group);
}

/* Disable the context's group, and enable @group unless it is NULL.  False if it does not fit. */
static bool switch_group(struct pfm_context *ctx, struct pfm_group *group)
{
	const u64 start = local_clock();
	struct pfm_group *from = ctx->gated.enabled;
	bool fits;

	if (from || group)
		pfm_group_switch(from, group);
	if (from && group && from != group)
		pfm_stat_add(set_switch_ns, local_clock() - start);

	fits = !group || !pfm_group_is_evicted(group);
	set_enabled(ctx, fits ? group : NULL);
	return fits;
}

/* Does one of the thread's own contexts, other than @except, hold hardware counters? */
static bool thread_counts_itself(const struct pfm_target *target, const struct pfm_context *except)
{
	const struct pfm_group *group;

	hlist_for_each_entry(group, &target->enabled, node)
		if (group->ctx != except && group->ctx->run.by_self && group->has_hardware &&
		    !pfm_group_is_evicted(group))
			return true;
	return false;
}

static void disable_observers(struct pfm_target *target, const struct pfm_context *except)
{
	struct pfm_group *group;
	struct hlist_node *next;

	hlist_for_each_entry_safe(group, next, &target->enabled, node) {
		struct pfm_context *ctx = group->ctx;

		if (ctx == except || ctx->run.by_self)
			continue;

		switch_group(ctx, NULL);

		/* The delayed work reaches a target only through a group that is enabled. */
		if (pfm_is_pending(ctx, PFM_DUE_UPDATE))
			pfm_request(ctx, PFM_WORK_TASK_WORK);
	}
}

static bool waits_for_counters(const struct pfm_context *ctx)
{
	const struct pfm_group *group = ctx->gated.enabled;

	return ctx->run.gate_open && !ctx->run.loss && (!group || pfm_group_is_evicted(group));
}

static void readmit(struct pfm_context *ctx)
{
	const bool fits = switch_group(ctx, ctx->run.active->group);

	if (fits && pfm_has_yielded(ctx))
		pfm_state_regain(ctx);
	else if (!fits && !pfm_has_yielded(ctx))
		pfm_state_yield(ctx);
}

/* Give counters to the waiting observers that fit, oldest first.  The others yield. */
static void readmit_observers(struct pfm_target *target, const struct pfm_context *except)
{
	struct pfm_context *ctx;

	hlist_for_each_entry(ctx, &target->loaded, gated.node) {
		if (ctx == except || !waits_for_counters(ctx))
			continue;

		pfm_live_begin(ctx);
		if (ctx->run.gate_open)
			readmit(ctx);

		/* Disabling a counter drops an interrupt that is on its way. */
		pfm_section_set_replay(ctx, true);
		pfm_live_end(ctx);
	}
}

static void disable_stopped(struct pfm_target *target, const struct pfm_context *except)
{
	struct pfm_group *group;
	struct hlist_node *next;

	hlist_for_each_entry_safe(group, next, &target->enabled, node)
		if (group->ctx != except && !pfm_is_started(group->ctx))
			switch_group(group->ctx, NULL);
}

enum pfm_share __pfm_sharing_acquire(struct pfm_context *ctx, struct pfm_group *group)
{
	const bool by_self = ctx->run.by_self;
	struct pfm_target *target = ctx->target;
	bool fits;

	disable_stopped(target, ctx);

	/*
	 * perf evicts the youngest group first, also when a rival comes later.  So the
	 * observers always make way for the thread's own, and queue up again behind it.
	 * A new observer in turn comes after those that are waiting.
	 */
	if (by_self)
		disable_observers(target, ctx);
	else
		readmit_observers(target, ctx);
	fits = switch_group(ctx, group);
	readmit_observers(target, ctx);

	if (fits)
		return PFM_SHARE_GRANTED;
	return !by_self && thread_counts_itself(target, ctx) ? PFM_SHARE_YIELDED :
							       PFM_SHARE_REFUSED;
}

/* Give up the context's counters, behind a gate that is shut. */
void pfm_sharing_release(struct pfm_context *ctx)
{
	switch_group(ctx, NULL);
	readmit_observers(ctx->target, ctx);
}

static bool an_observer_waits(const struct pfm_target *target)
{
	const struct pfm_context *ctx;

	hlist_for_each_entry(ctx, &target->loaded, gated.node)
		if (pfm_has_yielded(ctx))
			return true;
	return false;
}

/* The same, but only if an observer is waiting for them. */
void pfm_sharing_release_for_observers(struct pfm_context *ctx)
{
	if (an_observer_waits(ctx->target))
		pfm_sharing_release(ctx);
}

/* Have a timer take this stopped context's counters, if someone whom perf cannot ask may wait. */
void pfm_sharing_watch_idle(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;

	ctx->gated.idle_since = jiffies;
	if (!delayed_work_pending(&target->delayed_work) &&
	    (target->has_unseen_rivals || an_observer_waits(target)))
		pfm_request(ctx, PFM_WORK_WATCH_IDLE);
}

/* A live section may be about to start it, or trying whether it fits. */
bool pfm_sharing_is_idle(const struct pfm_group *group)
{
	return !pfm_is_started(group->ctx) && !READ_ONCE(group->ctx->section.busy);
}

bool pfm_sharing_gives_way(const struct pfm_group *group, bool wanting)
{
	struct pfm_context *ctx = group->ctx;

	if (!wanting && ctx->gated.idle_switches++ < PFM_IDLE_SWITCHES)
		return false;

	pfm_request(ctx, PFM_WORK_TASK_WORK);
	return true;
}

/* A group that has given way is still enabled, and each task switch would look at it. */
void pfm_sharing_drop_evicted(struct pfm_target *target)
{
	struct pfm_group *group;
	struct hlist_node *next;
	bool any = false;

	hlist_for_each_entry_safe(group, next, &target->enabled, node) {
		if (!pfm_is_started(group->ctx) && pfm_group_is_evicted(group)) {
			switch_group(group->ctx, NULL);
			any = true;
		}
	}
	if (any)
		readmit_observers(target, NULL);
}

/*
 * Take the counters of the contexts that have not been started for @idle_for jiffies.
 * Returns the jiffies until the next one will have been, or 0 if there is none.
 */
unsigned long pfm_sharing_release_idle(struct pfm_target *target, unsigned long idle_for)
{
	unsigned long again_in = 0;
	struct pfm_group *group;
	struct hlist_node *next;

	hlist_for_each_entry_safe(group, next, &target->enabled, node) {
		const unsigned long idle = jiffies - group->ctx->gated.idle_since;

		if (pfm_is_started(group->ctx))
			continue;
		if (idle >= idle_for)
			switch_group(group->ctx, NULL);
		else
			again_in = min_not_zero(again_in, idle_for - idle);
	}
	readmit_observers(target, NULL);
	return again_in;
}

/* perf is taking the group from its thread, which is the caller and has interrupts off. */
void pfm_sharing_forget(const struct pfm_group *group)
{
	if (group->ctx->gated.enabled == group)
		set_enabled(group->ctx, NULL);
}

/* Behind a shut gate nothing is lost, and opening it will try again. */
void pfm_on_eviction(const struct pfm_group *group)
{
	struct pfm_context *ctx = group->ctx;

	/* The group is only being tried, and whoever does that sees the failure. */
	if (ctx->gated.enabled != group || pfm_has_yielded(ctx))
		return;

	if (!ctx->run.by_self && thread_counts_itself(ctx->target, ctx)) {
		if (ctx->run.gate_open && !ctx->run.loss)
			pfm_state_yield(ctx);
		return;
	}

	if (ctx->gated.unscheduled_group == group &&
	    ctx->gated.unscheduled_time == pfm_group_time_run(group))
		pfm_state_lose_counters(ctx, PFM_LOSS_NEVER_HAD);
	else if (ctx->run.gate_open)
		pfm_state_lose_counters(ctx, PFM_LOSS_LATER);
	else
		return;
	pfm_view_publish(ctx);
}

/* Run @fn where it may begin live sections on @target, if any group is enabled there. */
void pfm_sharing_call(struct pfm_target *target, int (*fn)(void *), void *data)
{
	const struct pfm_group *group;

	guard(mutex)(&target->mutex);
	group = hlist_entry_safe(READ_ONCE(target->enabled.first), struct pfm_group, node);
	if (group)
		pfm_group_call(group, fn, data);
}

static int release_if_enabled(void *data)
{
	const struct pfm_group *group = data;

	if (group->ctx->gated.enabled == group)
		pfm_sharing_release(group->ctx);
	return 0;
}

/* For a group that is not counting, and is about to be freed. */
void pfm_sharing_disable(const struct pfm_group *group)
{
	struct pfm_context *ctx = group->ctx;

	guard(mutex)(&ctx->target->mutex);
	if (smp_load_acquire(&ctx->gated.enabled) == group) /* pairs with set_enabled() */
		pfm_group_call(group, release_if_enabled, (void *)group);
}

static int release_all_idle(void *target)
{
	pfm_sharing_release_idle(target, 0);
	return 0;
}

void pfm_sharing_disable_idle(struct pfm_target *target)
{
	pfm_sharing_call(target, release_all_idle, target);
}
