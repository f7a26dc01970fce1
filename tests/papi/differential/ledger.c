// SPDX-License-Identifier: MIT
/*
 * The known counts.  A low bound is the loops' events exactly.  A high bound adds an allowance for
 * each step, as the interpreter and the libraries run instructions of their own.
 */
#include <limits.h>

#include "loop.h"
#include "model.h"

/*
 * The user instructions that a step may add to a set that counts its task; the median count uses a
 * third of its allowance.  And roughly the kernel's, which matter only to estimates.
 */
struct cost {
	long user, kernel;
};

/* Taking a turn, until the task sleeps again. */
static const struct cost light_step = { 100, 5000 };
static const struct cost page_fault = { 8, 6000 };
static const struct cost heavy_step = { 20000, 200000 };
static const struct cost new_task = { 5000, 300000 };
static const struct cost new_program = { 60000, 1500000 };

/* From a start or reset to the end of its step, and from the start of a read to its end. */
#define EDGE_INSTRUCTIONS 300
#define EDGE_INSTRUCTIONS_PER_EVENT 60
/* A set that cannot use RDPMC, or may have missed overflows, must ask the kernel. */
#define ASKING_FACTOR 2
/* What a call of the handler adds to its own set, and besides its rounds to an observer. */
#define CALL_INSTRUCTIONS 60
#define DISPATCH_INSTRUCTIONS 2000
/* To its own set and to the thread's others, if there are any. */
#define CALL_AMONG_SETS_INSTRUCTIONS 500
/* After a fork, the first write to each page faults. */
#define INSTRUCTIONS_PER_FAULT 20

#define MAX_SKID 100
/* So many overflows can wait for a blocked signal. */
#define QUEUE_LENGTH 32

/* Timer ticks and the rotation itself take time from some events more than from others. */
#define ESTIMATE_PERCENT 3
/* A multiplexed event has at least this part of the time. */
#define SMALLEST_SHARE 5

static bool calls_handler(const struct set *set)
{
	return count_samplers(set) && !set->profiles;
}

/* At most half of other code's instructions are branches, or loads, or stores. */
static long long overhead_in(const struct event *event, long long instructions)
{
	if (!event->per_round)
		return 0;
	return event->per_round == INSTRUCTIONS ? instructions : instructions / 2;
}

static long long take_periods(long long *phase, long long events, int period)
{
	const long long periods = (*phase + events) / period;

	*phase = (*phase + events) % period;
	return periods;
}

/* Whatever the phase.  One event can overflow in the few counted instructions of another's call. */
static long long periods_in_loop(const struct set *set, long long events, int period)
{
	long long periods = (events - MAX_SKID) / period;

	if (count_samplers(set) > 1)
		periods -= 1 + periods / 16;
	return periods > 0 ? periods : 0;
}

/* Returns the most calls that can come meanwhile. */
static long long sample(struct set *set, bool blocked, long rounds, long overhead)
{
	const bool waits = blocked && !set->profiles;
	long long possible = 0;

	for (int i = 0; i < MAX_EVENTS; i++) {
		struct sampler *sampler = &set->samplers[i];
		const long long events = rounds * event_at(i)->per_round;
		const long long most = events + overhead_in(event_at(i), overhead);
		long long periods;

		if (!sampler->period)
			continue;
		periods = take_periods(&sampler->phase.high, most, sampler->period);
		sampler->calls.high += periods;
		possible += most / sampler->period + 1;
		if (rotates(set) || set->inherits)
			continue;

		periods = take_periods(&sampler->phase.low, events, sampler->period);
		if (waits)
			sampler->owed += periods;
		else if (!sampler->loop_only)
			sampler->calls.low += periods;
		periods = waits ? 0 : periods_in_loop(set, events, sampler->period);
		if (sampler->loop_only)
			sampler->calls.low += periods;
		else if (!set->profiles)
			sampler->in_loop += periods;
	}
	return waits ? 0 : possible;
}

static bool measures_only(const struct set *set, int task)
{
	return set->owner == task && !set->attached && !set->inherits;
}

static bool has_company(const struct model *model, const struct set *caller)
{
	const struct set *set;

	for_each_set(set, model)
		if (set != caller && measures_only(set, caller->owner))
			return true;
	return false;
}

/* A handler's work is left out of the sets with which its thread measures itself alone. */
static void charge_calls(struct model *model, struct set *caller, long long calls)
{
	const long long overhead = calls * (has_company(model, caller) ?
						    CALL_AMONG_SETS_INSTRUCTIONS :
						    CALL_INSTRUCTIONS);
	struct set *set;

	for_each_set(set, model) {
		if (!calls || (set != caller && !watches(set, TASK(caller->owner))))
			continue;
		set->tally.kernel += calls * 2 * light_step.kernel;
		if (set == caller || measures_only(set, caller->owner)) {
			set->tally.overhead += overhead;
			sample(set, true, 0, overhead);
			continue;
		}
		set->tally.rounds.high += calls * caller->handler_rounds;
		set->tally.overhead += calls * DISPATCH_INSTRUCTIONS;
	}
}

static bool shares_its_turns(const struct model *model, const struct set *set, int task)
{
	const struct set *other;

	for_each_set(other, model)
		if (other != set && watches(other, TASK(task)) && rotates(other) &&
		    other->target == set->target && !other->inherits)
			return rotates(set) && !set->inherits;
	return false;
}

static void charge_set(struct model *model, struct set *set, int task, long rounds,
		       struct cost cost)
{
	struct tally *tally = &set->tally;

	tally->rounds.high += rounds;
	tally->overhead += cost.user;
	tally->kernel += cost.kernel;
	tally->crowded |= set->multiplexed && !rotates(set) && is_rotating(model, TASK(task));
	tally->halved |= shares_its_turns(model, set, task);
	if (set->counted & TASK(task)) {
		tally->rounds.low += rounds;
		tally->has_descendants |= rounds && task != set->target;
		if (rounds > tally->longest)
			tally->longest = rounds;
	}
	charge_calls(model, set, sample(set, model->tasks[set->owner].blocked, rounds, cost.user));
}

static void charge(struct model *model, int task, long rounds, struct cost cost)
{
	struct set *set;

	for_each_set(set, model)
		if (watches(set, TASK(task)))
			charge_set(model, set, task, rounds, cost);
}

static bool has_software(const struct set *set)
{
	for (int i = 0; i < set->nr_events; i++)
		if (is_software(event_at(set->events[i])))
			return true;
	return false;
}

static struct cost edge_of(const struct model *model, const struct set *set)
{
	const long user = EDGE_INSTRUCTIONS +
			  (count_natives(set) + has_software(set) * NR_SOFTWARE_EVENTS) *
				  EDGE_INSTRUCTIONS_PER_EVENT;
	const bool asks = set->inherits || set->multiplexed || set->attached || has_software(set) ||
			  (count_samplers(set) && model->tasks[set->owner].blocked);

	return (struct cost){ asks ? ASKING_FACTOR * user : user, 4 * light_step.kernel };
}

static struct cost cost_of(const struct model *model, const struct step *step)
{
	if (step->op == OP_THREAD || step->op == OP_FORK || step->op == OP_JOIN)
		return new_task;
	if (step->op == OP_SHUTDOWN)
		return new_program;
	if (!has_slot(step))
		return light_step;
	if (step->op <= OP_START || step->op == OP_REGIONS)
		return heavy_step;
	return edge_of(model, set_in(model, step->task, step->slot));
}

/* The step's own instructions, in whichever sets count the one or two tasks that take it. */
void ledger_charge_step(struct model *model, const struct step *step)
{
	charge(model, step->task, 0, cost_of(model, step));
	if (step->op == OP_JOIN)
		charge(model, step->other, 0, heavy_step);
}

void ledger_work(struct model *model, int task, long rounds)
{
	charge(model, task, rounds, (struct cost){ 0 });
}

void ledger_faults(struct model *model, int task, int times)
{
	struct set *set;

	charge(model, task, 0, (struct cost){ times * page_fault.user, times * page_fault.kernel });
	for_each_set(set, model) {
		if (!watches(set, TASK(task)))
			continue;
		set->tally.faults.high += times;
		set->tally.faults.low += set->counted & TASK(task) ? times : 0;
	}
}

void ledger_children(struct model *model, const struct step *step)
{
	struct cost cost = step->kind == CHILD_SPAWN ? new_program : new_task;
	struct set *set;

	/* To one child, the time that its sibling runs on the other CPU is like the kernel's. */
	cost.kernel += step->rounds * INSTRUCTIONS;
	for (int i = 0; i < step->times; i++)
		for_each_set(set, model)
			if (watches(set, TASK(step->task)))
				charge_set(model, set, step->task, set->inherits ? step->rounds : 0,
					   set->inherits ? cost : new_task);
}

void ledger_begin(const struct model *model, struct set *set)
{
	const struct cost edge = edge_of(model, set);

	set->tally = (struct tally){ 0 };
	if (!watches(set, ~0U))
		return;
	set->tally.overhead = edge.user + light_step.user;
	set->tally.kernel = edge.kernel;
	sample(set, true, 0, set->tally.overhead);
}

void ledger_region(struct model *model, struct set *set, long rounds)
{
	charge(model, set->owner, rounds, edge_of(model, set));
}

/* The calls that have waited while the signal was blocked, or since then for a start. */
void ledger_deliver(struct model *model, int task)
{
	struct set *set;

	for_each_set(set, model) {
		long long waiting = 0;

		if (set->owner != task || !calls_handler(set) || !watches(set, ~0U))
			continue;
		for (int i = 0; i < MAX_EVENTS; i++)
			waiting += set->samplers[i].calls.high - set->samplers[i].calls.low;
		for (int i = 0; i < MAX_EVENTS; i++) {
			if (waiting <= QUEUE_LENGTH)
				set->samplers[i].calls.low += set->samplers[i].owed;
			set->samplers[i].owed = 0;
		}
		charge_calls(model, set, waiting);
	}
}

/* The kernel's time counts as an event's turn, and at worst it all falls to one event. */
static struct range as_estimate(struct range value, const struct tally *tally)
{
	const double error = ESTIMATE_PERCENT / 100.0 +
			     (tally->halved ? 2.0 : 1.0) * SMALLEST_SHARE * tally->kernel /
				     (tally->rounds.low * INSTRUCTIONS + 1);

	if (tally->longest < ROUNDS_TO_ROTATE || error >= 1)
		return (struct range){ 0, value.high ? LLONG_MAX : 0 };
	return (struct range){ value.low * (1 - error), value.high * (1 + error) };
}

/* Never an estimate.  The clock also runs in the kernel, and while the other CPU has its turn. */
static struct range expected_in_software(const struct tally *tally, const struct event *event,
					 bool settled_only)
{
	if (event->per_round)
		return (struct range){ tally->rounds.low * event->per_round, LLONG_MAX };
	return (struct range){ settled_only ? 0 : tally->faults.low,
			       tally->faults.high + tally->overhead / INSTRUCTIONS_PER_FAULT };
}

static struct range expected_value(const struct set *set, const struct event *event,
				   bool settled_only)
{
	struct tally tally = set->tally;
	const long long overhead = overhead_in(event, tally.overhead);
	struct range value;

	if (settled_only)
		tally.rounds.low = tally.settled;
	if (is_software(event))
		return expected_in_software(&tally, event, settled_only);
	if (settled_only || tally.crowded || (calls_handler(set) && set->handler_resets))
		tally.longest = 0;
	value.low = tally.rounds.low * event->per_round;
	value.high = tally.rounds.high * event->per_round + overhead;
	if (rotates(set) || tally.crowded)
		value = as_estimate(value, &tally);
	/* Its two terms are not read at the same instant. */
	if (event->is_difference)
		value.low -= overhead;
	return value;
}

void ledger_expect(const struct set *set, bool settled_only, struct expectation *expected)
{
	expected->nr_events = set->nr_events;
	expected->inherits_in_vain = set->inherits && !set->tally.has_descendants;
	expected->samples = count_samplers(set);
	for (int i = 0; i < set->nr_events; i++) {
		const struct sampler *sampler = &set->samplers[set->events[i]];

		expected->events[i] = (struct expected_event){
			.event = set->events[i],
			.value = expected_value(set, event_at(set->events[i]), settled_only),
			.calls = sampler->calls,
			.in_loop = sampler->in_loop,
		};
		/* A profile is complete only once its set has stopped. */
		if (set->profiles && set->running)
			expected->events[i].calls.low = 0;
	}
	expected->estimates = rotates(set) || set->tally.crowded;
	expected->may_warn = expected->estimates;
}
