// SPDX-License-Identifier: GPL-2.0
/* Making a group's perf events, and passing on what perf says about them. */

#include <linux/slab.h>
#include <uapi/linux/perfmon.h>

#include "perf/group.h"
#include "perf/tick.h"

static struct pfm_counter *counter_of(const struct perf_event *event)
{
	return perf_event_owner_context(event);
}

/*
 * perf may call with interrupts on, holding only RCU: for records, and in older
 * releases for faults.  The group may then have been freed, unless the event is
 * still enabled once they are off.
 */
static void event_software(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	struct pfm_counter *counter = counter_of(event);

	guard(irqsave)();
	if (!perf_event_is_enabled_local(event))
		return;

	if (counter->pmd)
		counter->group->ops->software_overflow(counter, regs);
	else
		counter->group->ops->timeout(counter, regs);
}

static void event_record(struct perf_event *event, const struct perf_owner_record *record)
{
	guard(irqsave)();
	if (perf_event_is_enabled_local(event))
		counter_of(event)->group->ops->record(counter_of(event)->group, record);
}

static void event_tick(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	const struct pfm_counter *counter = counter_of(event);
	struct pfm_tick tick = { .event = event, .regs = regs };

	guard(irqsave)();
	if (perf_event_is_enabled_local(event) && pfm_tick_take(counter, &tick))
		counter->group->ops->tick(counter, &tick);
}

static bool event_may_inherit(struct perf_event *leader, u64 clone_flags)
{
	const struct pfm_group *group = counter_of(leader)->group;

	return group->complete && group->ops->may_inherit(group, clone_flags);
}

static void event_inherited(struct perf_event *copy)
{
	struct pfm_counter *counter = counter_of(copy);

	if (counter->period)
		pfm_tick_begin(counter, copy, 0);
}

static void event_evicted(struct perf_event *leader)
{
	const struct pfm_group *group = counter_of(leader)->group;

	group->ops->evicted(group);
}

static bool event_is_idle(struct perf_event *leader)
{
	const struct pfm_group *group = counter_of(leader)->group;

	return group->ops->is_idle(group);
}

static bool event_gives_way(struct perf_event *leader, bool wanting)
{
	const struct pfm_group *group = counter_of(leader)->group;

	return group->ops->gives_way(group, wanting);
}

static void event_exec(struct perf_event *leader)
{
	const struct pfm_group *group = counter_of(leader)->group;

	group->ops->exec(group);
}

static void event_exit(struct perf_event *leader)
{
	const struct pfm_group *group = counter_of(leader)->group;
	struct perf_task_counts counts __uninitialized;

	if (!(group->flags & PFM_GROUP_THREAD_COUNTS)) {
		group->ops->exit(group, NULL);
		return;
	}

	local_irq_disable();
	perf_event_task_counts(leader, &counts);
	local_irq_enable();
	group->ops->exit(group, &counts);
}

static void event_reloaded(struct perf_event *event)
{
	struct pfm_counter *counter = counter_of(event);

	counter->group->ops->reloaded(counter);
}

#define COMMON_OPS .evicted = event_evicted, .exec = event_exec, .exit = event_exit
#define GATED_OPS COMMON_OPS, .is_idle = event_is_idle, .gives_way = event_gives_way

static const struct perf_owner_ops gated_ops = { GATED_OPS };
static const struct perf_owner_ops user_read_ops = { GATED_OPS, .reloaded = event_reloaded };
static const struct perf_owner_ops family_ops = {
	COMMON_OPS,
	.may_inherit = event_may_inherit,
	.inherited = event_inherited,
	.record = event_record,
	.as_family = true,
};

static const struct perf_owner_ops *ops_for(const struct pfm_counter *counter)
{
	if (counter->group->flags & PFM_GROUP_FAMILY)
		return &family_ops;
	if (pfm_counter_is_hardware(counter) && counter->group->ops->reloaded)
		return &user_read_ops;
	return &gated_ops;
}

static perf_overflow_handler_t handler_for(const struct pfm_counter *counter)
{
	if (counter->group->flags & PFM_GROUP_FAMILY)
		return event_tick;
	return pfm_counter_is_hardware(counter) ? counter->group->ops->overflow : event_software;
}

static void describe_leader(const struct pfm_group *group, struct perf_event_attr *attr)
{
	attr->disabled = 1;
	attr->pinned = !(group->flags & PFM_GROUP_ROTATE);
	attr->enable_on_exec = !!(group->flags & PFM_GROUP_START_ON_EXEC);
	if (group->flags & PFM_GROUP_RECORDS) {
		attr->mmap = 1;
		attr->mmap2 = 1;
		attr->build_id = 1;
		attr->comm = 1;
		attr->task = 1;
	}
}

static int add_event(struct pfm_group *group, struct pfm_counter *counter, struct task_struct *task,
		     int cpu, u64 period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = period,
		.inherit = !!(group->flags & PFM_GROUP_INHERIT),
		.inherit_stat = !!(group->flags & PFM_GROUP_THREAD_COUNTS),
	};
	struct perf_event *event;

	counter->ctx = group->ctx;
	counter->group = group;
	counter->alarm = pfm_source_describe(&counter->what, &attr);
	group->has_hardware |= pfm_counter_is_hardware(counter);
	group->runs_in_kernel |= counter->pmd && !attr.exclude_kernel;
	if (!group->leader)
		describe_leader(group, &attr);
	if (counter->checked_later)
		perf_attr_validate_later(&attr);

	event = perf_event_create_owned(&attr, cpu, task, group->leader, handler_for(counter),
					ops_for(counter), counter);
	if (IS_ERR(event))
		return PTR_ERR(event);

	counter->event = event;
	if (!group->leader)
		group->leader = event;
	return 0;
}

struct pfm_group *pfm_group_alloc(unsigned int nr_counters)
{
	struct pfm_group *group;

	group = kzalloc(struct_size(group, counters, nr_counters), GFP_KERNEL_ACCOUNT);
	if (group)
		group->end = group->counters;
	return group;
}

int pfm_group_add_counter(struct pfm_group *group, struct task_struct *task, int cpu)
{
	struct pfm_counter *counter = group->end;
	const bool gated = !(group->flags & PFM_GROUP_FAMILY);
	int err;

	/* Only an event that was made as a sampling one can be given a period later. */
	err = add_event(group, counter, task, cpu, gated || counter->period ? PFM_PERIOD_NEVER : 0);
	if (err)
		return err;

	if (gated)
		counter->timer_due = PFM_PERIOD_NEVER;
	group->end++;
	return 0;
}

/* perf runs this clock's timer only while the thread runs, and keeps the remainder. */
int pfm_group_add_clock(struct pfm_group *group, struct task_struct *task, int cpu, u64 period)
{
	group->clock.what.source = PFM_SOURCE_SOFTWARE;
	group->clock.what.code = task ? PFM_SW_TASK_CLOCK : PFM_SW_CPU_CLOCK;
	group->timed = period;
	return add_event(group, &group->clock, task, cpu, period);
}

/* The leader goes last, or each of the others would become a group of its own. */
void pfm_group_free(struct pfm_group *group)
{
	if (group->clock.event)
		perf_event_release_kernel(group->clock.event);
	for (struct pfm_counter *counter = group->end; counter > group->counters; counter--)
		perf_event_release_kernel(counter[-1].event);
	kfree(group);
}
