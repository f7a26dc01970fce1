// SPDX-License-Identifier: MIT
/* Creating, loading, starting, stopping and closing an event set's context. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "component.h"
#include "cpus.h"

/*
 * An inheriting context is loaded long before it starts, when other event sets may hold the counters.
 * Only a load that waits for an exec does not try them; load() cancels that wait.
 */
#define INHERIT_FLAGS (PFM_FL_INHERIT | PFM_FL_START_ON_EXEC)

/* PAPI_shutdown() frees only the calling thread's event sets.  Under process_lock(). */
static LIST_HEAD(, eventset) open_sets;

static void unload(struct eventset *set)
{
	pfg_roster_strike(&set->context);
	if (set->is_loaded)
		pfg_context_unload(&set->context);
	set->is_loaded = false;
}

/* All of a process's users of PAPI share its state, and one can end another's event sets. */
static void tell_if_cut_off(const struct eventset *set)
{
	if (set->context.is_started && set->info->state & PAPI_OVERFLOWING &&
	    !pfg_context_is_parents(&set->context) && !tgkill(getpid(), set->context.opener, 0))
		report_loss(LOSS_CUT_OFF);
}

/* This may wait for another thread's handler, which may in turn want process_lock(). */
static void close_unlisted(struct eventset *set)
{
	tell_if_cut_off(set);
	set->only_counts_itself = false;
	pfg_roster_unregister(&set->context);
	unload(set);
	pfg_context_close(&set->context);
}

void context_close(struct eventset *set)
{
	if (!pfg_context_is_open(&set->context))
		return;
	process_lock();
	LIST_REMOVE(set, link);
	process_unlock();
	close_unlisted(set);
}

/* Handlers call PAPI, which frees its tables long before it shuts the component down. */
void context_end_calls(void)
{
	struct eventset *set;

	process_lock();
	for (set = LIST_FIRST(&open_sets); set; set = LIST_NEXT(set, link)) {
		tell_if_cut_off(set);
		if (set->context.listener && set->context.opener != pfg_thread_id())
			pfg_listener_suspend(&set->context);
	}
	process_unlock();
	pfg_roster_await_handlers();
}

void context_close_all(void)
{
	for (;;) {
		struct eventset *set;

		process_lock();
		set = LIST_FIRST(&open_sets);
		process_unlock();
		if (!set)
			return;
		context_close(set);
	}
}

/* PAPI_unregister_thread() means to free the thread's event sets, but misses 64-bit thread ids. */
int context_leave_thread(hwd_context_t *thread)
{
	struct eventset *set, *next;

	(void)thread;
	process_lock();
	for (set = LIST_FIRST(&open_sets); set; set = next) {
		next = LIST_NEXT(set, link);
		if (set->context.opener == pfg_thread_id() && !set->options.attached &&
		    !set->options.whole_cpu) {
			LIST_REMOVE(set, link);
			close_unlisted(set);
		}
	}
	process_unlock();
	return PAPI_OK;
}

static bool measures_caller(const struct options *options)
{
	return !pfg_is_observer(options->whole_cpu, thread_of(options));
}

static int open_to_count(struct eventset *set, const struct pfg_setup *setup,
			 struct pfg_error *error)
{
	int result = pfg_context_open(&set->context, &set->plan, setup, error);

	if (result || set->options.inherit || !measures_caller(&set->options))
		return result;
	result = pfg_roster_register(&set->context, error);
	if (result)
		pfg_context_close(&set->context);
	return result;
}

static int open_context(struct eventset *set, const struct options *options, enum purpose purpose,
			struct pfg_error *error)
{
	struct pfg_setup setup = {
		.flags = (options->whole_cpu ? PFM_FL_SYSTEM_WIDE : 0) |
			 (options->inherit ? INHERIT_FLAGS : 0) |
			 (is_private(options) ? PFM_FL_USER_READ : 0),
		.switch_ns = set->info->multiplex.ns,
		.without_times = !options->attached,
	};
	int result = placement_finish(set, options, error);

	set->options = *options;
	set->purpose = purpose;
	if (!result && purpose == COUNTING)
		result = open_to_count(set, &setup, error);
	else if (!result)
		result = sampling_open(set, &setup, error);
	if (result)
		return result;

	set->only_counts_itself = purpose == COUNTING && (set->context.flags & PFM_FL_USER_READ);
	set->stays_loaded = is_private(options) || options->inherit;
	set->is_spoiled = false;
	set->starts = 0;
	set->told = 0;
	process_lock();
	LIST_INSERT_HEAD(&open_sets, set, link);
	process_unlock();

	eventset_tell_domain(set);
	return 0;
}

static int target_of(const struct options *options)
{
	return options->whole_cpu && !options->attached ? sched_getcpu() : thread_of(options);
}

/* A thread has few counters, and room for few contexts.  Returns whether any set has made way. */
static bool unload_stopped_sets(const struct eventset *except)
{
	bool found = false;

	for (unsigned int i = 0; i < pfg_roster.length; i++) {
		struct pfg_listener *listener;
		struct pfg_context *const context = pfg_roster_enter(i, &listener);

		if (!context)
			continue;
		if (context != &except->context && !context->is_started) {
			unload((struct eventset *)context);
			found = true;
		}
		pfg_roster_leave(listener);
	}
	return found;
}

static int load(struct eventset *set, int target, struct pfg_error *error)
{
	int result;

	if (set->is_crowded)
		unload_stopped_sets(set);
	result = pfg_context_load(&set->context, target, 0, error);
	if (result)
		return result;
	set->is_loaded = true;
	set->target = target;
	if (set->options.inherit)
		return pfg_context_stop(&set->context, error);
	return set->context.listener ? pfg_roster_enlist(&set->context, error) : 0;
}

/*
 * The events or options have changed.  Only threads that are created after a load are inherited,
 * and a pool may be created before the first start.  That reports whatever fails here.
 */
void context_renew(struct eventset *set, const struct options *options)
{
	struct pfg_error error;

	context_close(set);
	if (options->inherit && set->nr_natives && !open_context(set, options, COUNTING, &error))
		load(set, target_of(options), &error);
}

static enum purpose purpose_of(const EventSetInfo_t *info)
{
	if (!uses_hardware_overflow(info))
		return COUNTING;
	return info->state & PAPI_PROFILING ? PROFILING : CALLING;
}

/* Each start begins with another set, so that short regions do not all favour the first. */
static int take_next_turn(struct eventset *set, struct pfg_error *error)
{
	return pfg_context_probe(&set->context, set->starts++ % set->plan.nr_sets, error);
}

static inline int begin_counting(struct eventset *set, struct pfg_error *error)
{
	int result = set->plan.nr_sets > 1 ? take_next_turn(set, error) : 0;

	if (!result && set->purpose != COUNTING)
		result = sampling_resume(set, error);
	if (!result)
		result = counts_zero(set, error);
	return result ? result : pfg_context_start(&set->context, error);
}

static int ensure_open(struct eventset *set, struct pfg_error *error)
{
	struct options options;

	if (pfg_context_is_open(&set->context))
		return 0;
	options = eventset_options(set->info);
	return open_context(set, &options, purpose_of(set->info), error);
}

static int open_and_load(struct eventset *set, struct pfg_error *error)
{
	const int result = ensure_open(set, error);

	return result ? result : load(set, target_of(&set->options), error);
}

/* A running set whose turns leave no room makes way. */
static __attribute__((noinline)) int admit(struct eventset *set, struct pfg_error *error)
{
	struct pfg_context *crowded;
	int result = ensure_open(set, error);

	if (result || !measures_caller(&set->options))
		return result;
	result = pfg_admit(&set->context, &crowded, error);
	if (!crowded || !counts_make_way((struct eventset *)crowded))
		return result;
	return pfg_admit(&set->context, NULL, error);
}

static inline int try_start(struct eventset *set, struct pfg_error *error)
{
	int result = pfg_admission_is_due() ? admit(set, error) : 0;

	if (!result && !set->is_loaded)
		result = open_and_load(set, error);
	return result ? result : begin_counting(set, error);
}

static bool lacks_room(int failure)
{
	return failure == -EBUSY || failure == -EEXIST;
}

/*
 * A rival for the counters is no reason to lose the periods under way, or the inherited threads.
 * The kernel forgets a loss at the next load, or in an inheriting context at a write.
 */
static void recover(struct eventset *set, int failure)
{
	if (!lacks_room(failure) || pfg_context_has_lost_counters(&set->context))
		context_close(set);
	else if (set->options.inherit && set->is_loaded)
		pfg_context_arm(&set->context, NULL);
	else
		unload(set);
}

static struct eventset *find_orphan(void)
{
	struct pfm_status status;
	struct eventset *set;

	process_lock();
	for (set = LIST_FIRST(&open_sets); set; set = LIST_NEXT(set, link))
		if (set->context.opener == pfg_thread_id() && !set->context.is_started &&
		    pfg_context_status(&set->context, &status, NULL) == -EBADF)
			break;
	process_unlock();
	return set;
}

/*
 * Returns whether anything has made way.  A context whose descriptor the program has closed cannot
 * be unloaded, and lives while it is mapped.
 */
static bool clear_thread(const struct eventset *starting)
{
	bool found = unload_stopped_sets(starting);

	for (struct eventset *set; (set = find_orphan()); found = true)
		context_close(set);
	return found;
}

static __attribute__((noinline)) int start_again(struct eventset *set, int result, bool was_open,
						 struct pfg_error *error)
{
	/* While it was stopped, the context may have lost its counters, thread or descriptor. */
	if (was_open) {
		recover(set, result);
		result = try_start(set, error);
	}
	if (lacks_room(result) && clear_thread(set)) {
		set->is_crowded = true;
		recover(set, result);
		result = try_start(set, error);
	}
	if (result == -EBUSY && set->multiplexed && set->plan.layout != PFG_APART) {
		set->has_rival = true;
		context_close(set);
		result = try_start(set, error);
	}
	if (!result)
		return PAPI_OK;
	recover(set, result);
	return report_error(error);
}

/* The plan and the roster depend on whether the opener is the target. */
static __attribute__((noinline)) bool serves_any_thread(const struct eventset *set)
{
	const struct options *const options = &set->options;

	return options->attached &&
	       (options->inherit || (!set->context.listener && !measures_caller(options)));
}

static inline bool still_serves(const struct eventset *set)
{
	return !set->is_spoiled && set->purpose == purpose_of(set->info) &&
	       !pfg_context_is_parents(&set->context) &&
	       (set->context.opener == pfg_thread_id() || serves_any_thread(set));
}

static int check_overflow(const struct eventset *set)
{
	const struct options options = eventset_options(set->info);

	if (uses_hardware_overflow(set->info) && !is_private(&options))
		return report_refusal(
			PAPI_ECNFLCT,
			"only an event set that monitors its own thread alone can overflow");
	return sampling_check(set->info);
}

int context_start(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;
	bool is_open = pfg_context_is_open(&set->context);
	struct pfg_error error;
	int result;

	(void)thread;
	if (set->info->state & PAPI_OVERFLOWING) {
		result = check_overflow(set);
		if (result)
			return result;
	}
	if (is_open && !still_serves(set)) {
		context_close(set);
		is_open = false;
	}

	result = try_start(set, &error);
	if (result)
		result = start_again(set, result, is_open, &error);
	if (!result && set->multiplexed)
		placement_use_copies(set);
	if (!result && set->purpose == CALLING)
		pfg_listener_prompt(&set->context);
	return result;
}

/* A running multiplexed set cannot have full turns any more.  Go on with the counters left. */
int context_make_room(struct eventset *set, struct pfg_error *error)
{
	const struct options options = set->options;
	int result;

	set->has_rival = true;
	context_close(set);
	result = open_context(set, &options, COUNTING, error);
	if (!result)
		result = load(set, set->target, error);
	if (!result)
		result = begin_counting(set, error);
	if (!result)
		placement_use_copies(set);
	return result;
}

/* Only an event set that stays loaded is stopped; the others give up their target. */
static inline int end_counting(struct eventset *set)
{
	if (set->stays_loaded)
		return pfg_context_stop(&set->context, NULL);
	unload(set);
	return 0;
}

int context_stop(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;
	int result;

	(void)thread;
	/* PAPI calls this after a start that failed, too. */
	if (!set->context.is_started)
		return PAPI_OK;
	if (pfg_context_is_parents(&set->context)) {
		context_close(set);
		return PAPI_OK;
	}

	result = end_counting(set);
	if (set->purpose != COUNTING)
		sampling_suspend(set);
	else if (uses_software_overflow(set->info))
		polling_carry_deadlines(set->info);
	/* A handler that came meanwhile has stopped and started the set. */
	if (set->context.is_started)
		result = end_counting(set);
	if (result)
		context_close(set);
	return PAPI_OK;
}

/*
 * PAPI_stop() gives up if it cannot read, which would leave the event set running for ever.  So a
 * set whose counts are lost stops here, with values that nobody can take for counts.
 */
void context_abandon(struct eventset *set)
{
	EventSetInfo_t *info = set->info;
	EventSetInfo_t **running = info->state & PAPI_CPU_ATTACHED ?
					   info->CpuInfo->running_eventset :
					   info->master->running_eventset;

	if (running[0] == info)
		running[0] = NULL;
	if (uses_software_overflow(info) && info->state & PAPI_RUNNING)
		polling_abandon_timer();
	info->state = (info->state & ~PAPI_RUNNING) | PAPI_STOPPED;
	for (int i = 0; i < info->NumberOfEvents; i++)
		info->sw_stop[i] = -1;
	if (!pfg_context_is_open(&set->context))
		return;

	/* This may be a signal handler, where closing is not safe. */
	set->is_spoiled = end_counting(set) || !set->options.inherit;
	if (set->is_spoiled)
		unload(set);
	if (set->purpose == PROFILING)
		pfg_listener_drain(&set->context);
	if (set->purpose != COUNTING)
		pfg_listener_suspend(&set->context);
}
