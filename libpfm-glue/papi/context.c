// SPDX-License-Identifier: MIT
/* Creating, loading, starting, stopping and closing an event set's context. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "component.h"
#include "extras.h"
#include "cpus.h"

/* PAPI_shutdown() frees only the calling thread's event sets.  Under process_lock(). */
static LIST_HEAD(, eventset) open_sets;

static bool is_system_wide(const EventSetInfo_t *info)
{
	if (info->state & PAPI_ATTACHED)
		return false;
	return (info->state & PAPI_CPU_ATTACHED) || info->granularity.granularity == PAPI_GRN_SYS;
}

/* Whether it monitors the thread that starts it, and nothing else. */
static bool is_private(const EventSetInfo_t *info)
{
	return !is_system_wide(info) && !(info->state & PAPI_ATTACHED) && !info->inherit.inherit;
}

static uint32_t wanted_flags(const struct eventset *set)
{
	const EventSetInfo_t *info = set->info;
	uint32_t flags = PFM_FL_CLOEXEC | PFM_FL_OVFL_INDEX;

	if (is_system_wide(info))
		return flags | PFM_FL_SYSTEM_WIDE;
	if (info->inherit.inherit)
		return flags | PFM_FL_INHERIT;
	if (is_private(info) && set->nr_sets == 1)
		flags |= PFM_FL_USER_READ;
	if (!uses_hardware_overflow(info))
		return flags;
	/* A profile needs no message: the buffer's header says when it is full. */
	return flags | PFM_FL_TOTALS |
	       (info->state & PAPI_PROFILING ? PFM_FL_OVFL_NO_MSG : PFM_FL_REARM);
}

static void unload(struct eventset *set)
{
	if (set->home)
		set->home->resident = NULL;
	set->home = NULL;
	/* After a fork the descriptor still leads to the parent's context. */
	if (set->process == process_id())
		pfm_unload_context(set->fd);
}

/* Closing alone would not unload it while a child holds the descriptor too. */
static void close_descriptor(struct eventset *set)
{
	unload(set);
	close(set->fd);
	set->fd = -1;
	set->is_open = false;
	LIST_REMOVE(set, link);
}

static void unmap(struct eventset *set)
{
	pfg_view_close(&set->view);
	set->view = (struct pfg_view){ 0 };
	profile_unmap(set);
}

void context_close(struct eventset *set)
{
	if (!set->is_open)
		return;
	unmap(set);
	process_lock();
	close_descriptor(set);
	process_unlock();
}

void context_close_all(void)
{
	struct eventset *set;

	process_lock();
	while ((set = LIST_FIRST(&open_sets))) {
		/* Another thread may be in its overflow handler, reading the mappings. */
		if (set->process != process_id() || !(set->info->state & PAPI_RUNNING))
			unmap(set);
		close_descriptor(set);
	}
	process_unlock();
}

/* PAPI_unregister_thread() means to free the thread's event sets, but misses 64-bit thread ids. */
int context_leave_thread(hwd_context_t *thread)
{
	const struct thread_state *state = thread;
	struct eventset *set, *next;

	process_lock();
	if (state->resident)
		unload(state->resident);
	for (set = LIST_FIRST(&open_sets); set; set = next) {
		next = LIST_NEXT(set, link);
		if (set->thread == thread_id() && is_private(set->info)) {
			close_descriptor(set);
			unmap(set);
		}
	}
	process_unlock();
	return PAPI_OK;
}

static int write_pmcs(struct eventset *set)
{
	const int domain = set->info->domain.domain;
	struct pfg_error error;

	for (int i = 0; i < set->count; i++)
		if (!(set->events[i].flags & PFG_EVENT_LEVELS_NAMED))
			set->events[i].levels = (domain & PAPI_DOM_USER ? PFG_USER : 0) |
						(domain & PAPI_DOM_KERNEL ? PFG_KERNEL : 0);
	if (pfg_program(set->fd, perfmon_pmu, set->events, set->slots, set->count,
			set->info->multiplex.ns, &error) < 0)
		return report_error(&error);
	return PAPI_OK;
}

/* Always all of them and in order, so that an event's bit in the vector is its position. */
static int write_pmds(struct eventset *set)
{
	for (int i = 0; i < set->count; i++)
		set->pmds[i] = (struct pfarg_pmd){ .reg_num = set->slots[i].pmd,
						   .reg_set = set->slots[i].set };
	if (set->flags & PFM_FL_TOTALS)
		sampling_arm(set);
	if (pfm_write_pmds(set->fd, set->pmds, set->count))
		return report_failed_call(set->fd, "cannot write the counters");
	return PAPI_OK;
}

static int open_context(struct eventset *set, uint32_t flags)
{
	const struct pfarg_ctx context = { .ctx_flags = flags };
	struct pfg_error error;
	int result;

	set->fd = flags & PFM_FL_OVFL_NO_MSG ? profile_create_context(&context) :
					       pfm_create_context(&context, NULL, NULL, 0);
	if (set->fd < 0)
		return report_failed_call(-1, "cannot create a context");
	set->is_open = true;
	set->flags = flags;
	set->process = process_id();
	set->thread = thread_id();
	set->missed = 0;
	set->throttles = 0;
	process_lock();
	LIST_INSERT_HEAD(&open_sets, set, link);
	process_unlock();

	if ((flags & (PFM_FL_USER_READ | PFM_FL_REARM)) &&
	    pfg_view_open(&set->view, set->fd, &error))
		return report_error(&error);
	result = write_pmcs(set);
	if (result)
		return result;
	return flags & PFM_FL_TOTALS ? sampling_open(set) : write_pmds(set);
}

static uint32_t target_of(const EventSetInfo_t *info)
{
	if (info->state & PAPI_ATTACHED)
		return info->attach.tid;
	if (info->state & PAPI_CPU_ATTACHED)
		return info->CpuInfo->cpu_num;
	return is_system_wide(info) ? sched_getcpu() : thread_id();
}

static int load(struct eventset *set)
{
	const struct pfarg_load target = { .load_pid = target_of(set->info) };
	const ThreadInfo_t *caller = _papi_hwi_lookup_thread(0);
	struct thread_state *state = caller ? caller->context[0] : NULL;

	if (state && state->resident && !is_system_wide(set->info) &&
	    target.load_pid == (uint32_t)thread_id() &&
	    !(state->resident->info->state & PAPI_RUNNING))
		unload(state->resident);
	if (pfm_load_context(set->fd, &target))
		return report_failed_call(set->fd, "cannot load the context");
	if (state && is_private(set->info)) {
		/* One that is still named here is the parent's, from before a fork. */
		if (state->resident)
			unload(state->resident);
		state->resident = set;
		set->home = state;
	}
	return PAPI_OK;
}

static int try_start(struct eventset *set, uint32_t flags)
{
	int result = set->is_open ? PAPI_OK : open_context(set, flags);

	if (!result && (flags & PFM_FL_TOTALS))
		result = write_pmds(set);
	if (!result && !set->home)
		result = load(set);
	if (!result)
		result = counts_reset(NULL, set);
	if (!result && pfm_start(set->fd, NULL))
		result = report_failed_call(set->fd, "cannot start counting");
	if (result) {
		const int error = errno;

		context_close(set);
		errno = error;
	}
	return result;
}

int context_start(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;
	const uint32_t flags = wanted_flags(set);
	bool was_loaded;
	int result;

	(void)thread;
	if (set->info->state & PAPI_OVERFLOWING) {
		if (uses_hardware_overflow(set->info) && !is_private(set->info))
			return report_refusal(
				PAPI_ECNFLCT,
				"only an event set that monitors its own thread alone can overflow");
		result = sampling_check(set);
		if (result)
			return result;
	}
	if (set->flags != flags || set->thread != thread_id() || set->process != process_id())
		context_close(set);

	/* A context that lost its counters while it was stopped needs a new load. */
	was_loaded = set->home;
	result = try_start(set, flags);
	return result && was_loaded ? try_start(set, flags) : result;
}

int context_stop(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;

	(void)thread;
	if (!set->is_open || set->process != process_id()) {
		context_close(set);
		return PAPI_OK;
	}
	/* If the thread has exited, stopping fails and unloading does no harm. */
	if (!set->home || pfm_stop(set->fd))
		unload(set);
	if (set->flags & PFM_FL_TOTALS)
		sampling_finish(set);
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
	if ((info->state & PAPI_OVERFLOWING) && !uses_hardware_overflow(info))
		_papi_hwi_stop_timer(_papi_os_info.itimer_num, _papi_os_info.itimer_sig);
	info->state = (info->state & ~PAPI_RUNNING) | PAPI_STOPPED;
	for (int i = 0; i < info->NumberOfEvents; i++)
		info->sw_stop[i] = -1;
	unload(set);
}
