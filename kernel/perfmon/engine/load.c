// SPDX-License-Identifier: GPL-2.0
/*
 * Attaching a context to a thread or CPU, and detaching it.
 *
 * An unloaded context stays bound to its last target and keeps its groups, since
 * PAPI loads and unloads at every start and stop.  Only the events are kept: the
 * caller's rights are checked afresh at every load.
 */

#include <linux/cleanup.h>
#include <linux/cpumask.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "core/access.h"
#include "core/stats.h"
#include "core/trace.h"
#include "engine/live.h"
#include "engine/pause.h"
#include "perf/counter.h"

static void note_ids(struct pfm_context *ctx, struct task_struct *task)
{
	ctx->pid = task_tgid_nr_ns(task, ctx->pid_ns);
	ctx->tid = task_pid_nr_ns(task, ctx->pid_ns);
}

/* Let go of the last target, and of the events on it. */
void pfm_unbind(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;
	struct pfm_set *set;

	if (!target)
		return;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		pfm_group_release(set->group);
		set->group = NULL;
		cond_resched();
	}

	irq_work_sync(&ctx->work);
	WRITE_ONCE(ctx->target, NULL);
	pfm_target_put(target);
}

static noinline int rebind(struct pfm_context *ctx, struct task_struct *task, int cpu)
{
	struct pfm_target *target = pfm_target_get(task, cpu);

	if (!target)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the target");

	pfm_unbind(ctx);
	WRITE_ONCE(ctx->target, target);
	return 0;
}

static int bind(struct pfm_context *ctx, struct task_struct *task, int cpu)
{
	const struct pfm_target *target = ctx->target;

	return target && target->task == task && target->cpu == cpu ? 0 : rebind(ctx, task, cpu);
}

static bool group_still_serves(const struct pfm_context *ctx, const struct pfm_set *set)
{
	const struct pfm_group *group = set->group;

	/* An inheriting group lives on in descendants, to which the new load has no claim. */
	if (!group || !pfm_group_is_alive(group) || (ctx->flags & PFM_FL_INHERIT))
		return false;

	return !set->edited || (group->timed == !!set->timeout &&
				!memcmp(group->pmcs, set->pmcs, sizeof(set->pmcs)));
}

static noinline int remake_group(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pfm_group *group;

	if (fatal_signal_pending(current))
		return pfm_refuse(ctx, -EINTR, "killed while making the events");

	cond_resched();
	pfm_group_release(set->group);
	set->group = NULL;

	group = pfm_group_create(ctx, set);
	if (IS_ERR(group))
		return PTR_ERR(group);

	set->group = group;
	/* Once there is an event, pfm_on_exec() keeps these up to date. */
	if (ctx->target->task)
		note_ids(ctx, ctx->target->task);
	return 0;
}

static __always_inline int make_groups(struct pfm_context *ctx)
{
	unsigned int kept_scope = 0;
	struct pfm_set *set;
	int err;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		if (group_still_serves(ctx, set)) {
			kept_scope |= set->group->scope;
		} else {
			err = remake_group(ctx, set);
			if (err)
				return err;
		}
		set->edited = false;
	}
	return kept_scope ? pfm_allow_scope(ctx, kept_scope) : 0;
}

/* Forget the overflows that an earlier load left unhandled.  There can be thousands of sets. */
static void forget_overflows(struct pfm_context *ctx)
{
	struct pfm_set *set;
	unsigned int reg;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		set->ovfl_pmds = 0;
		set->reset_list = 0;
		pfm_for_each_reg(reg, set->armed)
			if (!pfm_value_is_armed(pfm_set_pmd(set, reg)->value))
				set->armed &= ~BIT(reg);
	}
}

static void count_session(const struct pfm_target *target, long change)
{
	if (target->task)
		this_cpu_add(pfm_sessions.threads, change);
	else
		this_cpu_add(pfm_sessions.cpus, change);
}

struct pfm_attachment {
	struct pfm_set *set;
	bool by_self;
};

static void begin_session(struct pfm_context *ctx, const struct pfm_attachment *how)
{
	const struct pfm_target *target = ctx->target;

	pfm_message_discard_all(ctx);
	atomic_set(&ctx->signals_owed, 0);
	pfm_set_activate(ctx, how->set, false);

	ctx->loss = PFM_LOSS_NONE;
	ctx->held_pmds = 0;
	ctx->short_pmds = 0;
	ctx->target_gone = false;
	ctx->self_loaded = how->by_self;
	WRITE_ONCE(ctx->process, target->task ? target->task->signal : NULL);
	ctx->loaded = true;
	count_session(target, 1);
}

static int attach(struct pfm_context *ctx, void *data)
{
	const struct pfm_attachment *how = data;
	struct pfm_target *target = ctx->target;
	struct pfm_group *group = how->set->group;

	/* Set 0's group is the oldest, so if that survived the CPU's absence, all did. */
	if (unlikely(target->offline || !pfm_group_is_alive(ctx->first_set->group)))
		return pfm_refuse(ctx, -EINVAL, "CPU %d has gone offline", target->cpu);

	if ((target->enabled != group || pfm_group_is_evicted(group)) &&
	    pfm_target_enable(target, group))
		return pfm_refuse_taken(ctx, how->set);

	if (!pfm_group_is_running(group)) {
		ctx->unscheduled_group = group;
		ctx->unscheduled_time = pfm_group_time_run(group);
	}

	begin_session(ctx, how);
	target->holder = ctx;
	WRITE_ONCE(ctx->live_task, target->task);
	WRITE_ONCE(ctx->live_cpu, target->cpu);

	ctx->view_live = (ctx->flags & PFM_FL_USER_READ) && how->by_self && ctx->nr_sets == 1;
	pfm_view_publish(ctx);
	pfm_gate_idle(ctx);
	return 0;
}

/* A thread that is created meanwhile would inherit only the sets that had been made. */
static int make_groups_together(struct pfm_context *ctx)
{
	for (int tries = 0; tries < PFM_MAX_TRIES; tries++) {
		const int err = make_groups(ctx);

		if (err || ctx->nr_sets == 1 || !pfm_group_has_copies(ctx->first_set->group))
			return err;
	}
	return pfm_refuse_forking(ctx);
}

static noinline int attach_summed(struct pfm_context *ctx, const struct pfm_attachment *how)
{
	const struct task_struct *task = ctx->target->task;
	int err;

	err = make_groups_together(ctx);
	if (err)
		return err;
	err = pfm_summed_attach(ctx);
	if (err)
		return err;

	begin_session(ctx, how);
	if (ctx->flags & PFM_FL_START_ON_EXEC) {
		ctx->started = true;
		ctx->ever_started = true;
	}
	smp_mb(); /* either pfm_on_exit() sees the session, or this sees the exit */
	if (task && (READ_ONCE(task->flags) & PF_EXITING)) {
		WRITE_ONCE(ctx->target_gone, true);
		pfm_message_post_end(ctx);
	}
	return 0;
}

static int claim_and_attach(struct pfm_context *ctx, struct pfm_attachment *how)
{
	struct pfm_target *target = ctx->target;
	int err;

	err = pfm_allow_by_seccomp(ctx);
	if (err)
		return err;
	if (unlikely(pfm_is_summed(ctx)))
		return attach_summed(ctx, how);

	if (cmpxchg(&target->claim, NULL, ctx))
		return target->task ?
			       pfm_refuse(ctx, -EEXIST, "the thread already has a context") :
			       pfm_refuse(ctx, -EBUSY, "CPU %d already has a context", target->cpu);

	err = make_groups(ctx);
	if (!err) {
		forget_overflows(ctx);
		err = pfm_live_call_target(ctx, attach, how);
	}
	if (err)
		smp_store_release(&target->claim, NULL); /* pairs with the cmpxchg() above */
	return err;
}

static int load_on_cpu(struct pfm_context *ctx, u32 id, struct pfm_attachment *how)
{
	const u32 cpu = array_index_nospec(id, nr_cpu_ids);

	if (id >= nr_cpu_ids || !cpu_online(cpu))
		return pfm_refuse(ctx, -EINVAL, "there is no CPU %u online", id);

	return pfm_allow_scope(ctx, PFM_SCOPE_CORE) ?:
		       bind(ctx, NULL, cpu)	    ?:
						      claim_and_attach(ctx, how);
}

static int load_on_self(struct pfm_context *ctx, struct pfm_attachment *how)
{
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK)
		return pfm_refuse(ctx, -EINVAL,
				  "with PFM_FL_NOTIFY_BLOCK the caller would wait for itself");

	how->by_self = true;
	return bind(ctx, current, -1) ?: claim_and_attach(ctx, how);
}

static int load_on_other(struct pfm_context *ctx, pid_t tid, struct pfm_attachment *how)
{
	struct task_struct *task __free(put_task) = find_get_task_by_vpid(tid);
	int err;

	if (!task)
		return pfm_refuse(ctx, -ESRCH, "there is no thread %d", tid);
	if (ctx->flags & (PFM_FL_REARM | PFM_FL_PAUSE))
		return pfm_refuse(ctx, -EINVAL, "%s is for a thread that monitors itself",
				  ctx->flags & PFM_FL_REARM ? "PFM_FL_REARM" : "PFM_FL_PAUSE");

	err = pfm_lock_task(ctx, task);
	if (err)
		return err;
	err = bind(ctx, task, -1) ?: claim_and_attach(ctx, how);
	pfm_unlock_task(task);
	return err;
}

/* task_pid_vnr(current), without its checks: a thread's own namespace is its innermost. */
static u32 own_id(void)
{
	const struct pid *pid = task_pid(current);

	return pid->numbers[pid->level].nr;
}

int pfm_load(struct pfm_context *ctx, u32 target_id, u16 set_id)
{
	struct pfm_attachment how = {};
	int err;

	pfm_trace_call("load set %u on %s %u\n", set_id,
		       ctx->flags & PFM_FL_SYSTEM_WIDE ? "CPU" : "thread", target_id);

	guard(mutex)(&ctx->mutex);

	if (pfm_is_loaded(ctx))
		return pfm_refuse(ctx, -EBUSY, "the context is loaded already");
	how.set = pfm_set_find(ctx, set_id);
	if (!how.set)
		return -EINVAL;
	err = pfm_allow_open(ctx);
	if (err)
		return err;

	if (ctx->flags & PFM_FL_SYSTEM_WIDE)
		err = load_on_cpu(ctx, target_id, &how);
	else if (target_id == own_id())
		err = load_on_self(ctx, &how);
	else
		err = load_on_other(ctx, target_id, &how);
	if (err)
		return err;

	WRITE_ONCE(ctx->target_id, target_id);
	return 0;
}

/* Could the caller have made the present load, if there is one?  Needs the mutex. */
int pfm_allow_as_loaded(struct pfm_context *ctx)
{
	struct task_struct *task;
	unsigned int scope;
	struct pfm_set *set;
	int err;

	if (!pfm_is_loaded(ctx))
		return 0;

	task = ctx->target->task;
	scope = task ? 0 : PFM_SCOPE_CORE;
	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set))
		scope |= set->group->scope;

	err = pfm_allow_open(ctx) ?: pfm_allow_scope(ctx, scope);
	if (!err)
		err = pfm_lock_task(ctx, task);
	if (!err)
		pfm_unlock_task(task);
	return err;
}

static void end_session(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;

	if (ctx->started)
		pfm_halt(ctx);

	ctx->masked = false;
	ctx->restart_owed = false;
	if (ctx->flags & PFM_FL_PAUSE) {
		pfm_pause_end(ctx);
		ctx->pause = (struct pfm_pause){ .handler = ctx->pause.handler };
	}
	ctx->next_set = NULL;
	pfm_gap_end(ctx);
	ctx->unscheduled_group = NULL;
	ctx->round_over = true;
	WRITE_ONCE(ctx->update_due, false);
	WRITE_ONCE(ctx->process, NULL);
	WRITE_ONCE(ctx->live_task, NULL);
	WRITE_ONCE(ctx->live_cpu, -1);
	if (ctx->view_live)
		pfm_view_withdraw_pmds(ctx);

	count_session(target, -1);
	if (unlikely(pfm_is_summed(ctx)))
		return;

	if (target->blocked) {
		WRITE_ONCE(target->blocked, false);
		pfm_request(ctx, PFM_WORK_UNBLOCK);
	}
	/* A CPU's group outranks every thread's, so it must not linger. */
	if (!target->task)
		pfm_target_enable(target, NULL);

	target->holder = NULL;
	smp_store_release(&target->claim, NULL); /* pairs with claim_and_attach() */
}

static int detach(struct pfm_context *ctx, void *unused)
{
	if (ctx->loaded) {
		end_session(ctx);
		ctx->loaded = false;
	}
	return 0;
}

void pfm_unload(struct pfm_context *ctx)
{
	int unused;

	guard(mutex)(&ctx->mutex);
	if (!pfm_live_call_local(ctx, detach, NULL, &unused))
		pfm_live_call_locked(ctx, detach, NULL);
	else if (unlikely(atomic_read(&ctx->signals_owed)))
		pfm_signal_send_now(ctx);
}

/* Unload from the target itself, which has interrupts off but not the mutex. */
void pfm_target_left(struct pfm_context *ctx)
{
	const bool tell = ctx->target->task && !(ctx->self_loaded && (current->flags & PF_EXITING));

	pfm_live_begin(ctx);
	if (ctx->started && !ctx->target->task)
		ctx->tally.cpu_offlines++;
	else if (ctx->started && !(current->flags & PF_EXITING))
		atomic64_inc(&ctx->tally.privileged_execs);
	end_session(ctx);
	ctx->target_gone = true;
	if (tell)
		pfm_message_post_end(ctx);
	pfm_live_end(ctx);

	/* Pairs with pfm_is_loaded(): whoever has the mutex now has the live fields. */
	smp_store_release(&ctx->loaded, false);
}

void pfm_on_exec(struct pfm_context *ctx, const struct pfm_group *group)
{
	if (current != ctx->target->task || !group->speaks_for_all)
		return;

	/* A thread that was not the leader has taken the leader's id. */
	note_ids(ctx, current);
	if (READ_ONCE(ctx->process))
		pfm_signal_end_for_exec(ctx, current);
}

/* Another thread's execve() may be what ends this one, and the signal's handler with it. */
static void end_signals_if_replaced(struct pfm_context *ctx)
{
	struct task_struct *execing __free(put_task) = NULL;

	scoped_guard(rcu) {
		execing = READ_ONCE(current->signal->group_exec_task);
		if (execing)
			get_task_struct(execing);
	}
	if (execing && READ_ONCE(ctx->process))
		pfm_signal_end_for_exec(ctx, execing);
}

/* In the target or any descendant.  The others count on, so the context stays loaded. */
static void leave_summed(struct pfm_context *ctx)
{
	const bool exiting = current->flags & PF_EXITING;

	if (!READ_ONCE(ctx->process))
		return;
	if (!exiting)
		atomic64_inc(&ctx->tally.privileged_execs);

	/* perf swaps inherited events between threads, so the event does not say whose it is. */
	if (current != ctx->target->task)
		return;

	end_signals_if_replaced(ctx);
	WRITE_ONCE(ctx->target_gone, true);
	if (!(ctx->self_loaded && exiting)) {
		guard(irq)();
		pfm_message_post_end(ctx);
	}
}

/* The thread exits, or has gained privilege; either way perf takes its events. */
void pfm_on_exit(struct pfm_context *ctx, const struct pfm_group *group)
{
	struct pfm_target *target = ctx->target;

	if (pfm_is_summed(ctx)) {
		if (group->speaks_for_all)
			leave_summed(ctx);
		return;
	}

	end_signals_if_replaced(ctx);

	guard(irq)();
	if (target->enabled == group)
		WRITE_ONCE(target->enabled, NULL);
	if (target->holder == ctx)
		pfm_target_left(ctx);
}

struct pfm_swap {
	struct pfm_set *set;
	struct pfm_group *group;
};

/* Will the gate open on @set as soon as it is settled? */
static bool counts_next(const struct pfm_context *ctx, const struct pfm_set *set)
{
	return ctx->started && !ctx->masked && !ctx->loss && set == (ctx->next_set ?: ctx->active);
}

/* Leaves in the request whichever group is no longer wanted. */
static int swap_group(struct pfm_context *ctx, void *data)
{
	struct pfm_swap *request = data;
	struct pfm_set *set = request->set;
	const bool counting = ctx->gate_open && set == ctx->active;
	int refusal = 0, err = 0;

	if (counting) {
		pfm_gate_shut(ctx);
		pfm_overflow_check(ctx);
	}

	if (counts_next(ctx, set) && pfm_target_enable(ctx->target, request->group)) {
		refusal = pfm_refuse_taken(ctx, set);
	} else {
		if (ctx->unscheduled_group == set->group)
			ctx->unscheduled_group = NULL;
		swap(set->group, request->group);
	}

	/* A switch that was put off would wait for the old group, which will never run again. */
	if (counting || ctx->next_set)
		err = pfm_gate_resume(ctx);
	pfm_view_publish(ctx);
	return refusal ?: err;
}

static int replace_group(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pfm_swap request = { .set = set, .group = pfm_group_create(ctx, set) };
	int err;

	if (IS_ERR(request.group))
		return PTR_ERR(request.group);

	err = pfm_live_call_locked(ctx, swap_group, &request);
	pfm_group_release(request.group);
	return err;
}

/* Give a loaded set the events that its PMCs now select.  On failure it keeps its old PMCs. */
int pfm_reload_set(struct pfm_context *ctx, struct pfm_set *set)
{
	struct task_struct *task = ctx->target->task;
	int err;

	if (pfm_is_summed(ctx))
		err = pfm_refuse(ctx, -EBUSY, "%s: PMCs cannot change while loaded",
				 pfm_summed_flag_name(ctx));
	else
		err = pfm_allow_open(ctx) ?: pfm_allow_by_seccomp(ctx) ?: pfm_lock_task(ctx, task);

	if (!err) {
		/* A set-uid exec may have come first, and then no new events may be made. */
		if (pfm_is_loaded(ctx))
			err = replace_group(ctx, set);
		pfm_unlock_task(task);
	}

	/* An unloaded context takes any values, and the next load sees to them. */
	if (!pfm_is_loaded(ctx))
		return 0;

	memcpy(set->pmcs, set->group->pmcs, sizeof(set->pmcs));
	set->edited = false;
	return err;
}
