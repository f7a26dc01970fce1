// SPDX-License-Identifier: GPL-2.0
/* Making a set's perf events, and passing on what perf says about them. */

#include <linux/slab.h>

#include "core/access.h"
#include "engine/live.h"
#include "perf/counter.h"

static void event_evicted(struct perf_event *leader)
{
	const struct pfm_group *group = pfm_counter_of(leader)->group;

	pfm_on_eviction(group->ctx, group);
}

static void event_exec(struct perf_event *leader)
{
	const struct pfm_group *group = pfm_counter_of(leader)->group;

	pfm_on_exec(group->ctx, group);
}

static void event_exit(struct perf_event *leader)
{
	const struct pfm_group *group = pfm_counter_of(leader)->group;

	pfm_on_exit(group->ctx, group);
}

static void event_reloaded(struct perf_event *event)
{
	struct pfm_counter *counter = pfm_counter_of(event);

	pfm_on_reload(counter->group->ctx, counter);
}

#define GROUP_CALLBACKS .evicted = event_evicted, .exec = event_exec, .exit = event_exit

static const struct perf_owner_ops counter_ops = { GROUP_CALLBACKS, .overflow = pfm_on_overflow };
static const struct perf_owner_ops clock_ops = { GROUP_CALLBACKS, .overflow = pfm_on_timeout };
static const struct perf_owner_ops user_read_ops = { GROUP_CALLBACKS, .overflow = pfm_on_overflow,
						     .reloaded = event_reloaded };
static const struct perf_owner_ops summed_ops = { GROUP_CALLBACKS, .overflow = pfm_on_overflow,
						  .as_family = true };

static const struct perf_owner_ops *ops_for(const struct pfm_context *ctx,
					    const struct pfm_counter *counter)
{
	if (pfm_is_summed(ctx))
		return &summed_ops;
	if (!counter->pmd)
		return &clock_ops;
	return ctx->flags & PFM_FL_USER_READ ? &user_read_ops : &counter_ops;
}

static int add_event(struct pfm_group *group, struct pfm_counter *counter,
		     struct perf_event_attr *attr)
{
	const struct pfm_context *ctx = group->ctx;
	struct perf_event *event;

	attr->size = sizeof(*attr);
	attr->pinned = !group->leader && !(ctx->flags & PFM_FL_ROTATE);
	attr->disabled = !group->leader;
	attr->enable_on_exec = !group->leader && (ctx->flags & PFM_FL_START_ON_EXEC);
	attr->inherit = !!(ctx->flags & PFM_FL_INHERIT);
	counter->group = group;

	if (!atomic_add_unless(&ctx->target->nr_events, 1, PFM_MAX_TARGET_EVENTS))
		return -EDQUOT;

	event = perf_event_create_owned(attr, ctx->target->cpu, ctx->target->task, group->leader,
					ops_for(ctx, counter), counter);
	if (IS_ERR(event)) {
		atomic_dec(&ctx->target->nr_events);
		return PTR_ERR(event);
	}

	counter->event = event;
	group->leader = group->leader ?: event;
	return 0;
}

static int refuse_too_many(struct pfm_context *ctx)
{
	return pfm_refuse(ctx, -ENOSPC, "the contexts of one target can have %u events in all",
			  PFM_MAX_TARGET_EVENTS);
}

static int add_counter(struct pfm_group *group, struct pfm_set *set, unsigned int reg)
{
	struct pfm_counter *counter = group->end;
	const u64 interrupt = reg < pfm_pmu.nr_general ? pfm_pmu.pmc[reg].interrupt : 0;
	struct perf_event_attr attr = {};
	int err;

	if (!pfm_pmu.encode(set->pmcs, reg, &attr))
		return 0;

	/* Only an event that was made as a sampling one can be armed later. */
	if (!pfm_is_summed(group->ctx))
		attr.sample_period = PFM_PERIOD_NEVER;

	counter->pmd = pfm_set_pmd(set, reg);
	counter->reg = reg;
	err = add_event(group, counter, &attr);
	if (err == -EDQUOT)
		return refuse_too_many(group->ctx);
	if (err == -EINVAL)
		return pfm_refuse(group->ctx, err,
				  "set %u, PMD%u: event %#llx is invalid or clashes with another",
				  set->id, reg, attr.config);
	if (err)
		return pfm_refuse(group->ctx, err, "set %u: perf refused the event of PMD%u: %pe",
				  set->id, reg, ERR_PTR(err));

	group->end++;
	__assign_bit(reg, &group->can_overflow, !interrupt || (set->pmcs[reg] & interrupt));
	__assign_bit(reg, &group->counts_kernel, !attr.exclude_kernel);
	return 0;
}

/* perf runs this clock's timer only while the thread runs, and keeps the remainder. */
static int add_clock(struct pfm_group *group, const struct pfm_set *set)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = group->ctx->target->task ? PERF_COUNT_SW_TASK_CLOCK :
						     PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = set->timeout,
	};
	const int err = add_event(group, &group->clock, &attr);

	if (err == -EDQUOT)
		return refuse_too_many(group->ctx);
	if (err)
		return pfm_refuse(group->ctx, err, "set %u: perf refused its clock: %pe", set->id,
				  ERR_PTR(err));
	group->timed = set->timeout;
	return 0;
}

static unsigned int count_counters(const struct pfm_set *set)
{
	struct perf_event_attr attr;
	unsigned int reg, count = 0;

	pfm_for_each_reg(reg, pfm_pmu.pmds)
		count += pfm_pmu.encode(set->pmcs, reg, &attr);
	return count;
}

static unsigned int count_events(const struct pfm_group *group)
{
	return group->end - group->counters + !!group->clock.event;
}

static size_t events_size(const struct pfm_group *group)
{
	return count_events(group) * sizeof(struct perf_event);
}

static int add_events(struct pfm_group *group, struct pfm_set *set)
{
	unsigned int reg;
	int err;

	pfm_for_each_reg(reg, pfm_pmu.pmds) {
		err = add_counter(group, set, reg);
		if (err)
			return err;
	}
	if (set->timeout || !group->leader) {
		err = add_clock(group, set);
		if (err)
			return err;
	}

	/* By perf's own count, which has those that the thread has inherited. */
	if (pfm_is_summed(group->ctx) && group->ctx->target->task &&
	    READ_ONCE(group->leader->ctx->nr_events) > PFM_MAX_SUMMED_EVENTS)
		return pfm_refuse(group->ctx, -ENOSPC,
				  "with %s, a thread can have %u events in all",
				  pfm_summed_flag_name(group->ctx), PFM_MAX_SUMMED_EVENTS);
	return pfm_charge_memcg(group->ctx, events_size(group), &group->memcg);
}

/* Fails with EAGAIN if the target forked meanwhile: its child may lack some of the events. */
static struct pfm_group *try_group(struct pfm_context *ctx, struct pfm_set *set, unsigned int scope)
{
	struct pfm_group *group;
	int err;

	group = kzalloc(struct_size(group, counters, count_counters(set)), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(pfm_refuse(ctx, -ENOMEM, "no memory for the events of set %u",
					  set->id));

	group->ctx = ctx;
	group->end = group->counters;
	group->scope = scope;
	group->speaks_for_all = !set->id;
	memcpy(group->pmcs, set->pmcs, sizeof(group->pmcs));

	err = add_events(group, set);
	if (group->leader && pfm_group_has_copies(group))
		err = -EAGAIN;
	if (err) {
		pfm_group_release(group);
		return ERR_PTR(err);
	}
	return group;
}

int pfm_refuse_forking(struct pfm_context *ctx)
{
	return pfm_refuse(ctx, -EAGAIN, "the target forked during each of %d tries to load",
			  PFM_MAX_TRIES);
}

/* The group is disabled.  The caller has been allowed the target; this checks the scope. */
struct pfm_group *pfm_group_create(struct pfm_context *ctx, struct pfm_set *set)
{
	unsigned int reg, scope = 0;
	int err;

	pfm_for_each_reg(reg, pfm_pmu.pmcs)
		scope |= pfm_pmu.scope(reg, set->pmcs[reg]);
	err = pfm_allow_scope(ctx, scope);
	if (err)
		return ERR_PTR(err);

	for (int tries = 0; tries < PFM_MAX_TRIES; tries++) {
		struct pfm_group *group = try_group(ctx, set, scope);

		if (group != ERR_PTR(-EAGAIN))
			return group;
	}
	return ERR_PTR(pfm_refuse_forking(ctx));
}

/* No callback runs for the group after this. */
void pfm_group_release(struct pfm_group *group)
{
	if (!group)
		return;

	pfm_target_disable(group->ctx->target, group);
	pfm_uncharge_memcg(group->memcg, events_size(group));
	atomic_sub(count_events(group), &group->ctx->target->nr_events);

	if (group->clock.event)
		perf_event_release_kernel(group->clock.event);
	while (group->end > group->counters)
		perf_event_release_kernel((--group->end)->event);
	kfree(group);
}

/*
 * The threads that have the group or an inherited copy.  @fn may only compare the
 * pointer, and must not call perf.
 */
void pfm_group_visit_threads(const struct pfm_group *group,
			     void (*fn)(const struct task_struct *task, void *data), void *data)
{
	struct perf_event *leader = group->leader, *copy;

	guard(mutex)(&leader->child_mutex);
	fn(READ_ONCE(leader->ctx->task), data);
	list_for_each_entry(copy, &leader->child_list, child_list)
		fn(READ_ONCE(copy->ctx->task), data);
}

/*
 * The count and the times of an event and all its inherited copies.  Read the leader
 * first: that reads them all at once, or a difference of two could come out below 0.
 */
u64 pfm_counter_read_family(struct pfm_counter *counter, u64 *enabled, u64 *running)
{
	return perf_event_read_family(counter->event, counter->event == counter->group->leader,
				      enabled, running);
}

/* True only if the event had a counter, and that stood still. */
static bool __init stands_still(u64 config)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
	};
	struct perf_event *event;
	u64 count, enabled, running;

	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL, NULL);
	if (IS_ERR(event))
		return false;

	count = perf_event_read_value(event, &enabled, &running);
	perf_event_release_kernel(event);
	return running && !count;
}

/* Some hypervisors advertise counters, keep what is written to them, and never run them. */
bool __init pfm_counters_are_dead(void)
{
	return stands_still(PERF_COUNT_HW_INSTRUCTIONS) && stands_still(PERF_COUNT_HW_CPU_CYCLES);
}
