// SPDX-License-Identifier: MIT
/*
 * Random programs.  Steps are proposed freely, and those that are not legal are dropped.  Each
 * program uses only some of the features, so that it goes deep into these.
 */
#include <papi.h>

#include "loop.h"
#include "model.h"
#include "random.h"

/* Room for stopping every set and joining every task. */
#define CLOSING_STEPS (MAX_TASKS * (MAX_SLOTS + 1) + 1)
#define ROUNDS_BUDGET 800000

enum feature {
	THREADS,
	FORKS,
	INHERIT,
	ATTACH,
	MULTIPLEX,
	OVERFLOW,
	PROFIL,
	DOMAINS,
	BLOCKING,
	CHANGES,
	SOFTWARE,
	NR_FEATURES
};

static struct program *program;
static struct model model;
static bool uses[NR_FEATURES];
static long rounds_left;

static bool append(struct step step)
{
	struct expectation unused;

	if (!is_legal(&model, &step))
		return false;
	model_apply(&model, &step, &unused);
	program->steps[program->length++] = step;
	return true;
}

static bool propose_step(struct step step)
{
	if (program->length >= MAX_STEPS - CLOSING_STEPS || !append(step))
		return false;
	rounds_left -= step.op == OP_OVERFLOW ? 0 : step.rounds * (step.times ?: 1);
	return true;
}

#define propose(operation, who, ...) \
	propose_step((struct step){ .op = operation, .task = who, __VA_ARGS__ })

static void begin(struct program *empty)
{
	program = empty;
	program->length = 0;
	model_init(&model);
}

/* Children first: a task's number is greater than its parent's. */
static void finish(void)
{
	for (int task = MAX_TASKS - 1; task >= 0; task--) {
		for (int slot = 0; slot < MAX_SLOTS; slot++)
			append((struct step){ .op = OP_STOP, .task = task, .slot = slot });
		append((struct step){
			.op = OP_JOIN, .task = model.tasks[task].parent, .other = task });
	}
	append((struct step){ .op = OP_SHUTDOWN });
}

static bool sometimes(enum feature feature, int n)
{
	return uses[feature] && one_in(n);
}

static int any_task(void)
{
	int task;

	do
		task = between(0, MAX_TASKS - 1);
	while (!model.tasks[task].alive);
	return task;
}

static int any_event(void)
{
	const int nr_hardware = this_machine()->nr_events - NR_SOFTWARE_EVENTS;

	if (sometimes(SOFTWARE, 3))
		return nr_hardware + between(0, NR_SOFTWARE_EVENTS - 1);
	return between(0, nr_hardware - 1);
}

static int event_of(const struct set *set)
{
	return set->nr_events ? set->events[between(0, set->nr_events - 1)] : 0;
}

static long some_rounds(int task)
{
	const struct set *set;

	for_each_set(set, &model)
		if (watches(set, TASK(task)) && rotates(set) &&
		    set->tally.longest < ROUNDS_TO_ROTATE && rounds_left > 0 && !one_in(4))
			return between(ROUNDS_TO_ROTATE, ROUNDS_TO_ROTATE * 5 / 4);
	return one_in(4) ? between(20000, 50000) : between(3000, 20000);
}

static void do_work(int task)
{
	const long rounds = some_rounds(task);

	propose(OP_WORK, task, .rounds = rounds);
	if (sometimes(SOFTWARE, 2))
		propose(OP_FAULT, task, .times = between(20, 60));
}

static void make_children(int task)
{
	struct step step = { .op = OP_CHILDREN, .task = task };

	step.kind = uses[FORKS] ? between(0, NR_CHILD_KINDS - 1) : CHILD_THREAD;
	step.times = between(1, 4);
	step.rounds = between(5000, 15000);
	propose_step(step);
}

static void toggle_signals(int task)
{
	propose(model.tasks[task].blocked ? OP_UNBLOCK : OP_BLOCK, task);
}

/* The shortest period stays clear of perf's throttle, which loses counts by design. */
static void sample(int task, int slot)
{
	const struct set *set = set_in(&model, task, slot);
	struct step step = { .task = task, .slot = slot, .event = event_of(set) };
	const int per_round = event_at(step.event)->per_round;
	const long rounds = one_in(2) ? between(1500, 4000) : between(4000, 30000);

	if ((!uses[OVERFLOW] && !uses[PROFIL]) || (set->inherits && !one_in(8)))
		return;
	step.op = !uses[PROFIL] || sometimes(OVERFLOW, 2) ? OP_OVERFLOW : OP_PROFIL;
	step.kind = between(0, step.op == OP_PROFIL ? PROFILE_LOOP : NR_HANDLER_KINDS - 1);
	if (!set->samplers[step.event].period || one_in(2))
		step.period = rounds * (per_round ?: 1) + between(0, 99);
	if (step.op == OP_OVERFLOW)
		step.rounds = one_in(4) ? between(rounds / 2, rounds * 3 / 2) : between(1, 500);
	propose_step(step);
}

static void set_domain(int task, int slot)
{
	static const int domains[] = { PAPI_DOM_USER, PAPI_DOM_USER, PAPI_DOM_ALL,
				       PAPI_DOM_USER | PAPI_DOM_SUPERVISOR,
				       PAPI_DOM_USER | PAPI_DOM_KERNEL };

	propose(OP_DOMAIN, task, .slot = slot, .kind = domains[between(0, 4)]);
}

static void set_options(int task, int slot, int rarity)
{
	if (sometimes(INHERIT, rarity))
		propose(OP_INHERIT, task, .slot = slot);
	if (sometimes(ATTACH, rarity) &&
	    !propose(OP_ATTACH, task, .slot = slot, .other = any_task()))
		propose(OP_ATTACH, task, .slot = slot, .other = any_task());
	if (sometimes(MULTIPLEX, rarity))
		propose(OP_MULTIPLEX, task, .slot = slot);
	if (sometimes(DOMAINS, 2 * rarity))
		set_domain(task, slot);
}

static void make_set(int task, int slot)
{
	const struct set *set = set_in(&model, task, slot);
	int wanted;

	if (!propose(OP_CREATE, task, .slot = slot))
		return;
	set_options(task, slot, 2);
	if (set->multiplexed && !one_in(4))
		wanted = between(6, 8);
	else
		wanted = one_in(5) ? between(4, 6) : between(1, 3);
	for (int tries = 0; tries < 20 && set->nr_events < wanted; tries++)
		propose(OP_ADD, task, .slot = slot, .event = any_event());
	set_options(task, slot, 12);
	for (int i = between(0, 3); i > 0; i--)
		sample(task, slot);
}

static void change_set(int task, int slot)
{
	const struct set *set = set_in(&model, task, slot);

	if (one_in(2) && propose(OP_DETACH, task, .slot = slot))
		return;
	switch (between(0, 6)) {
	case 0:
		propose(OP_ADD, task, .slot = slot, .event = any_event());
		break;
	case 1:
	case 2:
		propose(OP_REMOVE, task, .slot = slot, .event = event_of(set));
		break;
	case 3:
		propose(OP_DESTROY, task, .slot = slot);
		break;
	case 4:
		set_options(task, slot, 3);
		break;
	default:
		sample(task, slot);
	}
}

static void work_under(const struct set *set)
{
	for (int task = 0; task < MAX_TASKS; task++)
		if (watches(set, TASK(task)) ? !one_in(5) : one_in(4))
			do_work(task);
	if (set->inherits ? one_in(2) : sometimes(THREADS, 8))
		make_children(one_in(2) ? set->target : any_task());
}

static void look_at(int task, int slot)
{
	static const enum op looks[] = { OP_READ, OP_READ, OP_PEEK, OP_ACCUM, OP_RESET };

	propose(looks[between(0, 4)], task, .slot = slot);
}

static void run_regions(int task, int slot)
{
	struct step step = { .op = OP_REGIONS, .task = task, .slot = slot };

	step.times = between(2, 40);
	step.rounds = between(200, 2000);
	propose_step(step);
}

/* Goes on from whatever state the slot is in. */
static void use_set(int task, int slot)
{
	const struct set *set = set_in(&model, task, slot);

	if (!set->identity)
		make_set(task, slot);
	else if (sometimes(CHANGES, 2))
		change_set(task, slot);
	if (set->owner != task || one_in(8))
		return;
	if (one_in(4))
		run_regions(task, slot);
	propose(OP_START, task, .slot = slot);
	if (!set->running)
		return;
	for (int i = between(1, 2); i > 0; i--) {
		if (sometimes(BLOCKING, 3))
			toggle_signals(task);
		work_under(set);
		if (one_in(2))
			look_at(task, slot);
	}
	if (!set->tally.rounds.low && !one_in(8))
		do_work(set->target);
	if (!one_in(3) && propose(OP_STOP, task, .slot = slot) && one_in(6))
		look_at(task, slot);
}

static int new_task(enum op op, int parent)
{
	const int task = __builtin_popcount(model.used_tasks);

	return task < MAX_TASKS && propose(op, parent, .other = task) ? task : 0;
}

/* What profilers do in a child. */
static void fork_and_go_on(int parent)
{
	const int child = new_task(OP_FORK, parent);

	if (!child)
		return;
	for (int slot = 0; slot < MAX_SLOTS; slot++)
		if (!one_in(3) && propose(OP_STOP, child, .slot = slot) && one_in(2))
			use_set(child, slot);
	if (one_in(6))
		propose(OP_SHUTDOWN, child);
	if (one_in(model.processes[child].initialised ? 16 : 2))
		propose(OP_INIT, child);
}

static void take_turn(void)
{
	const int task = any_task();
	const int slot = between(0, MAX_SLOTS - 1);
	const struct set *set = set_in(&model, task, slot);

	if (sometimes(THREADS, 4)) {
		for (int i = between(1, 2); i > 0; i--)
			new_task(OP_THREAD, task);
	} else if (sometimes(FORKS, 5)) {
		fork_and_go_on(task);
	} else if (one_in(8)) {
		propose(OP_JOIN, model.tasks[task].parent, .other = task, .kind = between(0, 1));
	} else if (one_in(12)) {
		propose(OP_MOVE, task, .kind = between(0, 1));
	} else if (set->identity) {
		use_set(set->owner, slot);
	} else if (!model.nr_identities || one_in(3)) {
		use_set(task, slot);
	}
}

void generate(struct program *empty, unsigned long seed)
{
	int length;

	seed_random(seed);
	begin(empty);
	for (int i = 0; i < NR_FEATURES; i++)
		uses[i] = between(1, 100) <= (i == MULTIPLEX || i == DOMAINS ? 25 : 45);
	uses[THREADS] |= (uses[INHERIT] || uses[ATTACH]) && !uses[FORKS];
	program->is_fresh = one_in(6);
	rounds_left = ROUNDS_BUDGET;
	length = between(30, 110);
	for (int turn = 0; turn < 200 && program->length < length && rounds_left > 0; turn++)
		take_turn();
	finish();
}

/* Also drops the steps that this makes illegal, and ends the program properly. */
void copy_without(struct program *copy, const struct program *original, int first, int count)
{
	begin(copy);
	copy->is_fresh = original->is_fresh;
	for (int i = 0; i < original->length; i++)
		if (i < first || i >= first + count)
			propose_step(original->steps[i]);
	finish();
}
