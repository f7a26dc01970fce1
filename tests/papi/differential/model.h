/* SPDX-License-Identifier: MIT */
/*
 * What is known about a program without running it: which steps are legal (rules.c), what they
 * change (model.c), and how many events and overflows there have been (ledger.c).
 */
#ifndef DIFFERENTIAL_MODEL_H
#define DIFFERENTIAL_MODEL_H

#include <stdbool.h>

#include "events.h"
#include "program.h"

#define TASK(number) (1U << (number))

/* In rounds: time enough for every event of a multiplexed set to have had turns. */
#define ROUNDS_TO_ROTATE 200000

struct range {
	long long low, high;
};

/* Since an event set's last start or reset. */
struct tally {
	struct range rounds;
	long long settled; /* rounds.low when all tasks were last known to be waiting */
	struct range faults; /* on fresh pages that a step touches */
	long long overhead; /* the most user instructions outside the loop */
	long long
		kernel; /* about how many the kernel ran, which dilute a multiplexed event's time */
	long longest; /* stretch of rounds */
	bool has_descendants; /* whose work it must count */
	bool crowded; /* its events fit, but may have taken turns with those of another set */
	bool halved; /* its events have taken turns with those of another that does not fit either */
};

struct sampler {
	int period; /* 0 if the event does not overflow */
	bool loop_only;
	struct range phase; /* events since the last overflow */
	struct range calls; /* of the handler, or samples in the profile */
	long long owed; /* calls that wait for the signal to be unblocked */
	long long in_loop; /* the fewest calls with an address in the loop */
};

struct set {
	int identity; /* 0 if the slot is free; a forked copy gets a new one */
	int owner; /* the task that uses it */
	int record; /* PAPI's record of a thread */
	int target;
	bool multiplexed, inherits, attached, profiles;
	int domain;
	long handler_rounds;
	bool handler_resets;
	int nr_events, events[MAX_EVENTS];
	struct sampler samplers[MAX_EVENTS]; /* by event, not by position */

	bool running;
	bool parents; /* it was running at a fork, so in this child it counts nothing */
	bool has_values; /* the tally is still what a read gives */
	bool doubtful; /* it has asked for something that PAPI does not promise */
	unsigned int counted, perhaps_counted; /* tasks */
	struct tally tally;
};

struct task {
	bool alive, blocked;
	int parent;
	int record; /* PAPI's; a forked child has that of the thread that forked */
	int process; /* its first task */
};

struct process {
	bool initialised;
	bool forked; /* and has not called PAPI_library_init() itself */
	bool leaked; /* it called that without PAPI_shutdown() */
	struct set sets[MAX_SLOTS];
};

struct model {
	int nr_steps, nr_identities;
	int barrier; /* no later step begins until so many have ended */
	unsigned int used_tasks;
	struct task tasks[MAX_TASKS];
	struct process processes[MAX_TASKS];
};

/* What a step must give. */
struct expectation {
	int identity;
	bool may_refuse, may_warn, must_warn;
	bool closes_all; /* descriptors */
	bool samples, estimates;
	bool inherits_in_vain; /* the values would be the same without PAPI_INHERIT */
	int nr_events;
	struct expected_event {
		int event;
		struct range value, calls;
		long long in_loop;
	} events[MAX_EVENTS];
};

#define for_each_set(set, model)                                                      \
	for (int set##_index = 0; set##_index < MAX_TASKS * MAX_SLOTS; set##_index++) \
		if ((set = (__typeof__(set))set_at(model, set##_index))->identity)

static inline const struct set *set_at(const struct model *model, int index)
{
	return &model->processes[index / MAX_SLOTS].sets[index % MAX_SLOTS];
}

static inline const struct set *set_in(const struct model *model, int task, int slot)
{
	return &model->processes[model->tasks[task].process].sets[slot];
}

/* Whether anything that these tasks do now may show in the set. */
static inline bool watches(const struct set *set, unsigned int tasks)
{
	return set->running && !set->parents && ((set->counted | set->perhaps_counted) & tasks);
}

/* rules.c */
int count_natives(const struct set *set);
int count_samplers(const struct set *set);
int position_in(const struct set *set, int event);
bool rotates(const struct set *set);
bool is_rotating(const struct model *model, unsigned int tasks);
bool is_legal(const struct model *model, const struct step *step);

/* model.c.  Applying a step fills in its "after". */
void model_init(struct model *model);
void model_apply(struct model *model, struct step *step, struct expectation *expected);

/* ledger.c */
void ledger_charge_step(struct model *model, const struct step *step);
void ledger_work(struct model *model, int task, long rounds);
void ledger_faults(struct model *model, int task, int times);
void ledger_children(struct model *model, const struct step *step);
void ledger_begin(const struct model *model, struct set *set);
void ledger_region(struct model *model, struct set *set, long rounds);
void ledger_deliver(struct model *model, int task);
void ledger_expect(const struct set *set, bool settled_only, struct expectation *expected);

#endif
