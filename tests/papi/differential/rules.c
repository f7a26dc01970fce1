// SPDX-License-Identifier: MIT
/* Which steps a correct program may take next. */
#include "model.h"

/* A set may ask for this many events more than are sure to fit: Intel's fixed counters. */
#define SPARE_COUNTERS 2

static unsigned int natives_of(const struct set *set)
{
	unsigned int natives = 0;

	for (int i = 0; i < set->nr_events; i++)
		natives |= event_at(set->events[i])->natives;
	return natives;
}

int count_natives(const struct set *set)
{
	return __builtin_popcount(natives_of(set));
}

int count_samplers(const struct set *set)
{
	int count = 0;

	for (int i = 0; i < MAX_EVENTS; i++)
		count += set->samplers[i].period != 0;
	return count;
}

int position_in(const struct set *set, int event)
{
	for (int i = 0; i < set->nr_events; i++)
		if (set->events[i] == event)
			return i;
	return -1;
}

bool rotates(const struct set *set)
{
	return set->multiplexed && count_natives(set) > this_machine()->counters;
}

/* Whether events take turns on any of these tasks. */
bool is_rotating(const struct model *model, unsigned int tasks)
{
	const struct set *set;

	for_each_set(set, model)
		if (watches(set, tasks) && rotates(set))
			return true;
	return false;
}

static bool is_only_thread(const struct model *model, int task)
{
	for (int i = 0; i < MAX_TASKS; i++)
		if (i != task && model->tasks[i].alive &&
		    model->tasks[i].process == model->tasks[task].process)
			return false;
	return true;
}

/* A thread leaves no set running that could go on to count others. */
static bool may_join(const struct model *model, const struct step *step)
{
	const int task = step->other;
	const struct set *set;

	if (!task || !model->tasks[task].alive || model->tasks[task].parent != step->task)
		return false;
	for (int i = 1; i < MAX_TASKS; i++)
		if (model->tasks[i].alive && model->tasks[i].parent == task)
			return false;
	if (model->tasks[task].process == task)
		return true;
	for_each_set(set, model)
		if (set->owner == task && set->running &&
		    (step->kind == ENDING_ORDERLY || set->inherits || set->attached))
			return false;
	return true;
}

/* It takes millions of instructions, which would blunt the bounds of any set that counted them. */
static bool may_init(const struct model *model, int task)
{
	const struct process *process = &model->processes[model->tasks[task].process];
	const struct set *set;

	for_each_set(set, model)
		if (watches(set, TASK(task)) || (set->owner == task && watches(set, ~0U)))
			return false;
	return is_only_thread(model, task) && (!process->initialised || process->forked);
}

/* Taking turns needs room for the two terms of a difference. */
static int counters_needed(const struct set *set)
{
	return rotates(set) ? 2 : count_natives(set);
}

/* The counters of each task that it would count must suffice. */
static bool has_room(const struct model *model, const struct set *set)
{
	for (int task = 0; task < MAX_TASKS; task++) {
		const struct set *rival;
		int taken = 0;

		if (!((set->counted | set->perhaps_counted) & TASK(task)))
			continue;
		for_each_set(rival, model) {
			if (!watches(rival, TASK(task)))
				continue;
			if (natives_of(rival) & natives_of(set) & this_machine()->single_natives)
				return false;
			taken += counters_needed(rival);
		}
		if (taken && taken + counters_needed(set) > this_machine()->counters)
			return false;
	}
	return true;
}

/* Full turns need all the counters.  They give way neither while they sample, nor to an observer. */
static bool excludes(const struct set *set, const struct set *other)
{
	return rotates(set) && (count_samplers(set) || set->attached || other->attached);
}

static bool may_start(const struct model *model, const struct set *set)
{
	const struct set *other;

	if (set->running || !set->nr_events || !model->tasks[set->target].alive)
		return false;
	for_each_set(other, model)
		if (watches(other, ~0U) && other->target == set->target && !other->inherits &&
		    !set->inherits && (excludes(other, set) || excludes(set, other)))
			return false;
	return has_room(model, set);
}

static bool may_add(const struct set *set, int event)
{
	const int natives = __builtin_popcount(natives_of(set) | event_at(event)->natives);

	return position_in(set, event) < 0 &&
	       (set->multiplexed || natives <= this_machine()->counters + SPARE_COUNTERS);
}

static bool may_sample(const struct set *set, const struct step *step)
{
	const int old_period = set->samplers[step->event].period;

	if (set->attached || position_in(set, step->event) < 0 || is_derived(event_at(step->event)))
		return false;
	if (is_software(event_at(step->event)))
		return false;
	if (count_samplers(set) && set->profiles != (step->op == OP_PROFIL))
		return false;
	return step->period != old_period && (!step->period || count_samplers(set) < 3);
}

static bool may_change(const struct model *model, const struct set *set, const struct step *step)
{
	if (step->op == OP_DESTROY || step->op == OP_DETACH)
		return step->op == OP_DESTROY || set->attached;
	if (!model->tasks[set->target].alive)
		return false;

	switch (step->op) {
	case OP_ADD:
		return may_add(set, step->event);
	case OP_REMOVE:
		return position_in(set, step->event) >= 0;
	case OP_MULTIPLEX:
		return !set->multiplexed;
	case OP_INHERIT:
		return !set->inherits;
	case OP_ATTACH:
		return !set->attached && !count_samplers(set) && step->other != step->task &&
		       model->tasks[step->other].alive;
	case OP_OVERFLOW:
	case OP_PROFIL:
		return may_sample(set, step);
	default:
		return true;
	}
}

static bool may_use(const struct model *model, const struct step *step)
{
	const struct set *set = set_in(model, step->task, step->slot);

	if (step->op == OP_CREATE)
		return !set->identity;
	if (!set->identity || set->owner != step->task)
		return false;

	switch (step->op) {
	case OP_START:
	case OP_REGIONS:
		return may_start(model, set);
	case OP_STOP:
		return set->running;
	case OP_PEEK:
		return set->running && (set->inherits || set->attached);
	case OP_READ:
	case OP_ACCUM:
	case OP_RESET:
		return set->has_values;
	default:
		return !set->running && may_change(model, set, step);
	}
}

bool is_legal(const struct model *model, const struct step *step)
{
	const struct task *task = &model->tasks[step->task];
	const bool initialised = model->processes[task->process].initialised;

	if (!task->alive)
		return false;
	if (has_slot(step))
		return initialised && may_use(model, step);

	switch (step->op) {
	case OP_THREAD:
	case OP_FORK:
		return initialised && !(model->used_tasks & TASK(step->other));
	case OP_JOIN:
		return may_join(model, step);
	case OP_BLOCK:
	case OP_UNBLOCK:
		return task->blocked == (step->op == OP_UNBLOCK);
	case OP_SHUTDOWN:
		return initialised && is_only_thread(model, step->task);
	case OP_INIT:
		return may_init(model, step->task);
	default:
		return true;
	}
}
