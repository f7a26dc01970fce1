// SPDX-License-Identifier: GPL-2.0
#include <linux/cleanup.h>
#include <linux/freezer.h>
#include <linux/sched/clock.h>

#include "core/stats.h"
#include "engine/deferred.h"
#include "engine/gate.h"
#include "engine/live.h"
#include "engine/sharing.h"
#include "engine/turns.h"
#include "output/format_ring.h"
#include "output/signal.h"
#include "output/view.h"

/* A slice has ended.  This is the timer's own interrupt, from which it cannot be disabled. */
void pfm_on_timeout(struct pfm_counter *clock, struct pt_regs *regs)
{
	struct pfm_context *ctx = clock->ctx;

	if (!ctx->run.gate_open) {
		pfm_counter_silence(clock);
		return;
	}

	/* The last request was postponed, and the target needs time to get past the cause. */
	if (pfm_is_pending(ctx, PFM_DUE_SLICE_END))
		pfm_counter_stage(clock, TICK_NSEC);
	pfm_request_slice_end(ctx);
}

/*
 * No fixed floor suits every machine: where MSRs trap, or in a debug kernel, a
 * slice can be over before the target has run.  So let it last at least as long
 * as the switch that began it, and twice that for each other context that may
 * switch meanwhile.
 */
static void stretch_time_slice(struct pfm_context *ctx, u64 switch_time)
{
	const u64 shortest = (2 * ctx->target->nr_loaded - 1) * switch_time;
	struct pfm_set *set = ctx->run.active;

	if (!set->group->timed || shortest <= set->timeout)
		return;

	set->slice_end = set->duration + shortest;
	pfm_counter_program(&set->group->clock, shortest, shortest);
}

static void end_time_slice(struct pfm_context *ctx)
{
	/* The context has been stopped since. */
	if (!ctx->run.gate_open && !ctx->run.mask)
		return;

	pfm_stat_inc(handle_timeout_count);
	if (!ctx->run.next_set)
		pfm_state_queue_switch(ctx, pfm_set_successor(ctx, ctx->run.active));
	if (ctx->run.gate_open)
		pfm_overflow_shut_gate(ctx);
}

static void switch_and_reopen(struct pfm_context *ctx)
{
	const bool switching = ctx->run.next_set;
	const u64 began = local_clock();

	pfm_turn_resume(ctx);
	if (switching && ctx->run.gate_open)
		stretch_time_slice(ctx, local_clock() - began);
}

/* Make the update, if one is due.  Needs the right to begin a live section. */
static void update_counters(struct pfm_context *ctx)
{
	if (!pfm_is_pending(ctx, PFM_DUE_UPDATE))
		return;

	pfm_live_begin(ctx);
	pfm_take_pending(ctx, PFM_DUE_UPDATE);
	if (pfm_take_pending(ctx, PFM_DUE_SLICE_END))
		end_time_slice(ctx);
	if (ctx->run.gate_open)
		pfm_gate_reprogram(ctx);
	else
		switch_and_reopen(ctx);
	pfm_view_publish(ctx);
	pfm_live_end(ctx);
}

/*
 * Switching groups ends perf's throttling of them, so sets that switch on every
 * other kernel instruction would never let this CPU out of interrupts.  Hold
 * all of a target's contexts to perf's rate.  That rate allows for the time of an
 * NMI, not for that of a switch, so switches have a limit on their time too.
 */
static bool update_is_within_budget(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;

	if (pfm_is_pending(ctx, PFM_DUE_SLICE_END))
		return true;
	if (ctx->run.next_set && perf_limits_sampling_time() && local_clock() < target->next_switch)
		return false;

	if (time_after(jiffies, target->updates_tick)) {
		target->updates_tick = jiffies;
		target->updates = 0;
	}
	return target->updates++ < pfm_interrupts_per_tick();
}

/* Switches may take half of the CPU, and save up a tick's worth of that for a burst. */
static void switch_and_charge(struct pfm_context *ctx)
{
	const s64 began = local_clock();
	s64 now, next;

	update_counters(ctx);
	now = local_clock();
	next = max_t(s64, ctx->target->next_switch, began - TICK_NSEC) + 2 * (now - began);

	/* A host that took this CPU away meanwhile must not leave a long debt. */
	ctx->target->next_switch = min_t(s64, next, now + TICK_NSEC);
}

/* Leave the update to the delayed work.  If it is a switch, no set counts until then. */
static void postpone_update(struct pfm_context *ctx, struct pfm_target *target)
{
	pfm_live_begin(ctx);
	if (ctx->run.next_set)
		pfm_turn_count_late(ctx);
	pfm_live_end(ctx);
	pfm_target_queue_delayed(target, 1);
}

/*
 * An NMI asked for an update, but the thread was scheduled out before this irq_work
 * ran, so it cannot be made from here.  Queue it as task work, which comes before the
 * thread's user code.  If it is a set switch, no set counts meanwhile.  That loses
 * events if the next set counts the kernel, or if the thread is already running on
 * another CPU; report both as a throttle.  The delayed work covers a thread that
 * stays in the kernel for long.
 */
static void pass_update_to_thread(struct pfm_context *ctx, struct pfm_target *target)
{
	pfm_state_change_delay(ctx, PFM_DELAY_KERNEL, PFM_DELAY_LOSSY);
	if (pfm_target_queue_task_work(target) && task_cpu(target->task) != smp_processor_id())
		pfm_state_change_delay(ctx, PFM_DELAY_USER, PFM_DELAY_LOSSY);
	if (READ_ONCE(ctx->run.delay) != PFM_DELAY_NONE)
		pfm_target_queue_delayed(target, 1);
}

static void update_from_irq(struct pfm_context *ctx, struct pfm_target *target)
{
	if (!pfm_is_pending(ctx, PFM_DUE_UPDATE))
		return;

	if (!pfm_is_local(ctx))
		pass_update_to_thread(ctx, target);
	else if (!pfm_group_may_switch(ctx->run.active->group) || !update_is_within_budget(ctx))
		postpone_update(ctx, target);
	else if (ctx->run.next_set)
		switch_and_charge(ctx);
	else
		update_counters(ctx);
}

static noinline void do_pending_work(struct pfm_context *ctx, struct pfm_target *target)
{
	if (pfm_take_pending(ctx, PFM_WORK_UPDATE))
		update_from_irq(ctx, target);
	if (pfm_take_pending(ctx, PFM_WORK_TASK_WORK))
		pfm_target_queue_task_work(target);
	if (pfm_take_pending(ctx, PFM_WORK_UNBLOCK))
		wake_up(&target->wait);
	if (pfm_take_pending(ctx, PFM_WORK_WATCH_IDLE))
		pfm_target_queue_delayed(target, PFM_IDLE_JIFFIES);
}

/*
 * This can run on two CPUs at once, and irq_work_sync() may then return after
 * the first.  Everything that it reaches is therefore freed through RCU.
 */
void pfm_irq_work(struct irq_work *work)
{
	struct pfm_context *ctx = container_of(work, struct pfm_context, work);
	struct pfm_target *target;

	if (wq_has_sleeper(&ctx->queue.wait))
		wake_up_interruptible_all(&ctx->queue.wait);

	target = READ_ONCE(ctx->target);
	if (!target)
		return;

	if (unlikely(READ_ONCE(ctx->run.pending) & PFM_WORK_MASK))
		do_pending_work(ctx, target);
	if (atomic_read(&ctx->signals.owed))
		pfm_signal_send(ctx, target);
}

struct pfm_late_visit {
	struct pfm_target *target;
	unsigned long again_in;
};

static int update_and_release_idle(void *data)
{
	struct pfm_late_visit *visit = data;
	struct pfm_context *ctx;

	hlist_for_each_entry(ctx, &visit->target->loaded, gated.node)
		update_counters(ctx);
	visit->again_in = pfm_sharing_release_idle(visit->target, PFM_IDLE_JIFFIES);
	return 0;
}

void pfm_delayed_work(struct pfm_target *target)
{
	struct pfm_late_visit visit = { .target = target };

	pfm_sharing_call(target, update_and_release_idle, &visit);
	if (visit.again_in)
		pfm_target_queue_delayed(target, visit.again_in);
}

static int sleep_until_restart(struct pfm_target *target)
{
	return wait_event_freezable(target->wait, !atomic_read(&target->nr_blocking));
}

/*
 * A thread that waits for room in a ring has a monitor that is draining it, so its
 * signals can wait too.  A stop, a debugger, the freezer and SIGKILL cannot.
 */
static int sleep_through_signals(struct pfm_target *target)
{
	sigset_t all, old = current->blocked;
	int err;

	sigfillset(&all);
	set_current_blocked(&all);
	do {
		/* Other task work follows this one in any case. */
		clear_notify_signal();
		err = sleep_until_restart(target);
	} while (err && !task_sigpending(current));
	__set_current_blocked(&old);
	return err;
}

/* Once woken early, the thread runs on masked: to block it again from here would spin. */
static void sleep_while_blocked(struct pfm_target *target, bool only_for_rings)
{
	const int err = only_for_rings ? sleep_through_signals(target) :
					 sleep_until_restart(target);
	struct pfm_context *ctx;

	if (!err || fatal_signal_pending(current))
		return;

	guard(irq)();
	hlist_for_each_entry(ctx, &target->loaded, gated.node)
		if (ctx->run.blocked)
			ctx->tally.broken_blocks++;
}

void pfm_task_work(struct pfm_target *target)
{
	bool only_for_rings = true;
	struct pfm_context *ctx;

	pfm_stat_inc(handle_work_count);

	/* With interrupts off, nobody can load or unload a context here. */
	scoped_guard(irq) {
		hlist_for_each_entry(ctx, &target->loaded, gated.node) {
			update_counters(ctx);
			if (atomic_read(&ctx->signals.owed))
				pfm_signal_send(ctx, target);
			if (ctx->run.blocked && ctx->sampling.format != &pfm_ring_format)
				only_for_rings = false;
		}
		pfm_sharing_drop_evicted(target);
	}

	if (atomic_read(&target->nr_blocking))
		sleep_while_blocked(target, only_for_rings);
}
