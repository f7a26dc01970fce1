// SPDX-License-Identifier: MIT
/* What each step does to the tasks and the event sets. */
#include <string.h>

#include <papi.h>

#include "model.h"

void model_init(struct model *model)
{
	memset(model, 0, sizeof(*model));
	model->used_tasks = TASK(0);
	model->tasks[0].alive = true;
	model->processes[0].initialised = true;
}

/* Whether no other task's count can depend on when the step runs. */
static bool may_overlap(const struct model *model, const struct step *step)
{
	const struct set *set = set_in(model, step->task, step->slot);

	/* The emulated CPUs share a clock, so work on one upsets an estimate on the other. */
	if (step->op == OP_WORK || step->op == OP_FAULT || step->op == OP_CHILDREN ||
	    step->op == OP_MOVE)
		return !is_rotating(model, TASK(step->task));
	if (step->op == OP_READ || step->op == OP_ACCUM || step->op == OP_RESET)
		return !set->inherits && !set->attached;
	return false;
}

static void schedule(struct model *model, struct step *step)
{
	const int number = model->nr_steps++;
	struct set *set;

	step->after = model->barrier;
	if (may_overlap(model, step))
		return;
	model->barrier = number + 1;
	if (step->op == OP_PEEK)
		return;
	step->after = number;
	for_each_set(set, model)
		set->tally.settled = set->tally.rounds.low;
}

/* The interpreter clears a child's calls and profiles, so only the phases are in doubt. */
static void copy_for_child(struct model *model, struct set *set, int child)
{
	set->identity = ++model->nr_identities;
	set->owner = child;
	if (!set->attached)
		set->target = child;
	set->counted = 0;
	set->perhaps_counted = TASK(set->target);
	set->parents = set->running;
	if (set->running)
		set->tally = (struct tally){ 0 };
	for (struct sampler *old = set->samplers; old < set->samplers + MAX_EVENTS; old++)
		*old = (struct sampler){ .period = old->period,
					 .loop_only = old->loop_only,
					 .phase.high = old->phase.high };
}

static void add_task(struct model *model, const struct step *step)
{
	const struct task *parent = &model->tasks[step->task];
	struct process *process = &model->processes[step->other];
	struct set *set;

	model->used_tasks |= TASK(step->other);
	model->tasks[step->other] = *parent;
	model->tasks[step->other].parent = step->task;
	for_each_set(set, model) {
		if (set->inherits && (set->counted & TASK(step->task)))
			set->counted |= TASK(step->other);
		if (set->inherits && (set->perhaps_counted & TASK(step->task)))
			set->perhaps_counted |= TASK(step->other);
	}
	if (step->op == OP_THREAD) {
		model->tasks[step->other].record = step->other;
		return;
	}

	model->tasks[step->other].process = step->other;
	*process = model->processes[parent->process];
	process->forked = true;
	for (set = process->sets; set < process->sets + MAX_SLOTS; set++)
		if (set->identity)
			copy_for_child(model, set, step->other);
}

static void drop_sets_of(struct model *model, int task)
{
	struct set *set;

	for_each_set(set, model)
		if (set->owner == task)
			*set = (struct set){ 0 };
}

static void apply_to_task(struct model *model, const struct step *step,
			  struct expectation *expected)
{
	struct task *task = &model->tasks[step->task];
	struct process *process = &model->processes[task->process];

	switch (step->op) {
	case OP_WORK:
		ledger_work(model, step->task, step->rounds);
		break;
	case OP_FAULT:
		ledger_faults(model, step->task, step->times);
		break;
	case OP_THREAD:
	case OP_FORK:
		add_task(model, step);
		break;
	case OP_JOIN:
		model->tasks[step->other].alive = false;
		drop_sets_of(model, step->other);
		break;
	case OP_CHILDREN:
		ledger_children(model, step);
		break;
	case OP_BLOCK:
		task->blocked = true;
		break;
	case OP_UNBLOCK:
		task->blocked = false;
		ledger_deliver(model, step->task);
		break;
	case OP_SHUTDOWN:
		expected->closes_all = !process->leaked;
		process->initialised = false;
		drop_sets_of(model, step->task);
		break;
	case OP_INIT:
		process->leaked |= process->initialised;
		process->initialised = true;
		process->forked = false;
		drop_sets_of(model, step->task);
		break;
	default:
		break;
	}
}

static void set_period(struct set *set, const struct step *step)
{
	struct sampler *sampler = &set->samplers[step->event];

	sampler->period = step->period;
	sampler->phase.high = 0;
	if (!step->period)
		return;
	set->profiles = step->op == OP_PROFIL;
	set->handler_rounds = step->rounds;
	set->handler_resets = !set->profiles && step->kind >= HANDLER_ACCUMULATES;
	sampler->loop_only = set->profiles && step->kind == PROFILE_LOOP;
}

static void aim_at(struct set *set, int task)
{
	set->attached = task != set->owner;
	set->target = task;
	set->counted = 0;
	set->perhaps_counted = 0;
}

static void remove_event(struct set *set, int event)
{
	const int position = position_in(set, event);

	memmove(&set->events[position], &set->events[position + 1],
		(--set->nr_events - position) * sizeof(*set->events));
	set->samplers[event] = (struct sampler){ 0 };
}

static void change(struct set *set, const struct step *step)
{
	switch (step->op) {
	case OP_ADD:
		set->events[set->nr_events++] = step->event;
		break;
	case OP_REMOVE:
		remove_event(set, step->event);
		break;
	case OP_MULTIPLEX:
		set->multiplexed = true;
		break;
	case OP_INHERIT:
		set->inherits = true;
		break;
	case OP_ATTACH:
		/* PAPI makes up a record for the target, and keeps it after PAPI_detach(). */
		set->record = MAX_TASKS + step->other;
		aim_at(set, step->other);
		break;
	case OP_DETACH:
		aim_at(set, set->owner);
		break;
	case OP_DOMAIN:
		set->domain = step->kind;
		break;
	default:
		set_period(set, step);
	}

	/* Debian's opens the events anew, so it forgets older children and partial periods. */
	set->perhaps_counted |= set->counted;
	set->counted = TASK(set->target);
	for (int i = 0; i < MAX_EVENTS; i++) {
		set->samplers[i].phase.low = 0;
		set->samplers[i].owed = 0;
	}
	set->has_values = false;

	set->doubtful |= !set->multiplexed && count_natives(set) > this_machine()->counters;
	set->doubtful |= count_samplers(set) && (set->inherits || set->record >= MAX_TASKS);
	set->doubtful |= set->domain != PAPI_DOM_ALL && (set->domain & PAPI_DOM_KERNEL);
}

static void start(struct model *model, struct set *set, struct expectation *expected)
{
	set->running = true;
	set->has_values = true;
	set->counted |= TASK(set->target);
	ledger_begin(model, set);
	if (!model->tasks[set->owner].blocked)
		ledger_deliver(model, set->owner);
	/* An ordinary user cannot count the kernel. */
	expected->must_warn = set->domain == PAPI_DOM_ALL;
}

static void stop(struct set *set)
{
	set->running = false;
	set->parents = false;
}

static void apply_to_set(struct model *model, struct set *set, const struct step *step,
			 struct expectation *expected)
{
	switch (step->op) {
	case OP_CREATE:
		*set = (struct set){ .identity = ++model->nr_identities,
				     .owner = step->task,
				     .record = model->tasks[step->task].record,
				     .target = step->task };
		break;
	case OP_DESTROY:
		*set = (struct set){ 0 };
		break;
	case OP_START:
		start(model, set, expected);
		break;
	case OP_REGIONS:
		start(model, set, expected);
		for (int i = 0; i < step->times; i++)
			ledger_region(model, set, step->rounds);
		stop(set);
		ledger_expect(set, false, expected);
		set->has_values = false;
		break;
	case OP_STOP:
		expected->must_warn = set->parents;
		stop(set);
		ledger_expect(set, false, expected);
		break;
	case OP_READ:
	case OP_PEEK:
	case OP_ACCUM:
		expected->must_warn = set->parents;
		ledger_expect(set, step->op == OP_PEEK, expected);
		if (step->op == OP_ACCUM)
			ledger_begin(model, set);
		break;
	case OP_RESET:
		ledger_begin(model, set);
		break;
	default:
		change(set, step);
	}
	expected->identity = set->identity;
	expected->may_refuse = set->doubtful && step->op <= OP_START;
	expected->may_refuse |= set->doubtful && step->op == OP_REGIONS;
	expected->may_warn |= set->domain == PAPI_DOM_ALL;
}

/* Whether the step leaves it to PAPI_shutdown() to end a set that samples. */
static bool cuts_off(const struct model *model, const struct step *step)
{
	const int task = step->op == OP_JOIN ? step->other : step->task;
	const struct set *set;

	if (step->op != OP_JOIN && step->op != OP_SHUTDOWN)
		return false;
	for_each_set(set, model)
		if (set->owner == task && set->running && count_samplers(set))
			return true;
	return false;
}

void model_apply(struct model *model, struct step *step, struct expectation *expected)
{
	const struct set *set;

	*expected = (struct expectation){ .may_warn = cuts_off(model, step) };
	schedule(model, step);
	ledger_charge_step(model, step);
	if (has_slot(step))
		apply_to_set(model, (struct set *)set_in(model, step->task, step->slot), step,
			     expected);
	else
		apply_to_task(model, step, expected);

	/* PAPI_shutdown() stops and reads sets too, so these warnings can come at any step. */
	for_each_set(set, model) {
		expected->may_warn |= set->parents || (set->running && rotates(set));
		expected->may_warn |= count_samplers(set) && !set->profiles &&
				      model->tasks[set->owner].blocked;
	}
}
