// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/sched/signal.h>

#include "core/access.h"
#include "engine/events.h"

/* perf walks all of a thread's events with interrupts off at an exec. */
#define MAX_TARGET_EVENTS 65536

/* The PMDs of @set that count something. */
static unsigned long counting_pmds(struct pfm_set *set)
{
	unsigned long pmds = 0;
	unsigned int reg;

	pfm_for_each_reg(reg, set->present)
		if (pfm_set_pmd(set, reg)->event.source)
			pmds |= BIT(reg);
	return pmds;
}

static unsigned int scope_of(struct pfm_set *set, unsigned long pmds)
{
	unsigned int reg, flags = 0;

	pfm_for_each_reg(reg, pmds)
		flags |= pfm_set_pmd(set, reg)->event.flags;
	return pfm_event_scope(flags);
}

/* In a family each thread has a period of its own, so the PMD's is fixed at the load. */
static void copy_period(struct pfm_counter *counter, const struct pfm_pmd *pmd)
{
	counter->period = -pmd->short_reset;
	counter->random_mask = pmd->random_mask;
	atomic64_set(&counter->phase, get_random_u64());
}

static int add_counter(struct pfm_group *group, unsigned int reg, struct task_struct *task)
{
	struct pfm_counter *counter = group->end;
	struct pfm_context *ctx = group->ctx;
	struct pfm_set *set = group->set;
	struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
	int err;

	counter->pmd = pmd;
	counter->reg = reg;
	counter->what = pmd->event;
	__assign_bit(reg, &group->can_overflow, !(pmd->event.flags & PFM_EVENT_NO_OVERFLOW));
	__assign_bit(reg, &group->counts_kernel, pmd->event.flags & PFM_EVENT_KERNEL);
	if ((group->flags & PFM_GROUP_FAMILY) && (set->armed & group->can_overflow & BIT(reg)))
		copy_period(counter, pmd);

	err = pfm_group_add_counter(group, task, ctx->target->cpu);
	if (err == -EINVAL)
		return pfm_refuse(ctx, err,
				  "set %u, PMD%u: event %#llx is invalid or clashes with another",
				  set->id, reg, pmd->event.code);
	if (err)
		return pfm_refuse(ctx, err, "set %u: perf refused the event of PMD%u: %pe", set->id,
				  reg, ERR_PTR(err));
	return 0;
}

static int add_events(struct pfm_group *group, unsigned long pmds, struct task_struct *task)
{
	struct pfm_context *ctx = group->ctx;
	const struct pfm_set *set = group->set;
	unsigned int reg;
	int err;

	pfm_for_each_reg(reg, pmds) {
		group->end->checked_later = !(group->flags & PFM_GROUP_CHECK_EACH) &&
					    (pmds & ~PFM_SOFTWARE_PMDS) >> reg > 1;
		err = add_counter(group, reg, task);
		if (err)
			return err;
	}

	if (set->timeout || !pmds) {
		err = pfm_group_add_clock(group, task, ctx->target->cpu, set->timeout);
		if (err)
			return pfm_refuse(ctx, err, "set %u: perf refused its clock: %pe", set->id,
					  ERR_PTR(err));
	}
	return 0;
}

static int charge_events(struct pfm_group *group)
{
	struct pfm_context *ctx = group->ctx;
	const int nr = pfm_group_nr_events(group);
	int err;

	if (atomic_add_return(nr, &ctx->target->nr_events) > MAX_TARGET_EVENTS)
		err = pfm_refuse(ctx, -ENOSPC,
				 "the contexts of one target can have %u events in all",
				 MAX_TARGET_EVENTS);
	else
		err = pfm_charge_memcg(ctx, pfm_group_events_size(group), &group->memcg);

	if (err)
		atomic_sub(nr, &ctx->target->nr_events);
	return err;
}

/*
 * A disabled group on @task, or without one on the target CPU.  The caller has been
 * allowed that thread or CPU; this checks what the events would show of it.
 */
struct pfm_group *pfm_events_create(struct pfm_context *ctx, struct pfm_set *set,
				    struct task_struct *task, const struct pfm_group_ops *ops,
				    unsigned int flags)
{
	const unsigned long pmds = counting_pmds(set);
	const unsigned int scope = scope_of(set, pmds);
	struct pfm_group *group;
	int err;

	if (fatal_signal_pending(current))
		return ERR_PTR(pfm_refuse(ctx, -EINTR, "killed while making the events"));
	cond_resched();

	err = pfm_allow_scope(ctx, scope);
	if (err)
		return ERR_PTR(err);

	group = pfm_group_alloc(hweight_long(pmds));
	if (!group)
		return ERR_PTR(pfm_refuse(ctx, -ENOMEM, "no memory for the events of set %u",
					  set->id));
	group->ctx = ctx;
	group->set = set;
	group->ops = ops;
	group->flags = flags;
	group->scope = scope;

	err = add_events(group, pmds, task);
	if (!err)
		err = charge_events(group);
	if (!err)
		return group;

	pfm_group_free(group);

	/* To name the event that is at fault. */
	if (err == -EINVAL && !(flags & PFM_GROUP_CHECK_EACH))
		return pfm_events_create(ctx, set, task, ops, flags | PFM_GROUP_CHECK_EACH);
	return ERR_PTR(err);
}

/* A gated group must have been disabled. */
void pfm_events_destroy(struct pfm_group *group)
{
	pfm_uncharge_memcg(group->memcg, pfm_group_events_size(group));
	atomic_sub(pfm_group_nr_events(group), &group->ctx->target->nr_events);
	pfm_group_free(group);
}

/* Would the group be made the same again for its set? */
bool pfm_events_match(const struct pfm_group *group)
{
	const struct pfm_counter *counter;

	for (counter = group->counters; counter < group->end; counter++)
		if (memcmp(&counter->what, &counter->pmd->event, sizeof(counter->what)))
			return false;

	return group->timed == !!group->set->timeout &&
	       hweight_long(counting_pmds(group->set)) == group->end - group->counters;
}

int pfm_refuse_lost(struct pfm_context *ctx)
{
	return pfm_refuse(ctx, -EBUSY,
			  "another user took the counters: counts are short until the next load");
}

int pfm_refuse_taken(struct pfm_context *ctx, const struct pfm_set *set)
{
	const char *watchdog = "; the NMI watchdog has one (kernel.nmi_watchdog)";

	return pfm_refuse(ctx, -EBUSY, "another user holds the counters that set %u needs%s",
			  set->id, pfm_watchdog_has_counter() ? watchdog : "");
}
