// SPDX-License-Identifier: GPL-2.0
/* Getting into a live section from elsewhere, and doing afterwards what it could not. */

#include <linux/cleanup.h>
#include <linux/sched/clock.h>

#include "core/stats.h"
#include "engine/live.h"
#include "output/buffer.h"
#include "perf/counter.h"

struct pfm_visit {
	struct pfm_context *ctx;
	pfm_live_fn fn;
	void *arg;
	int err;
};

static int run_visit(void *data)
{
	struct pfm_visit *visit = data;

	pfm_live_begin(visit->ctx);
	visit->err = visit->fn(visit->ctx, visit->arg);
	pfm_live_end(visit->ctx);
	return 0;
}

static bool reach_target(struct pfm_visit *visit)
{
	struct pfm_context *ctx = visit->ctx;

	lockdep_assert_held(&ctx->mutex);

	if (ctx->target->task != current)
		return !pfm_group_call(ctx->first_set->group, run_visit, visit);

	guard(irq)();
	run_visit(visit);
	return true;
}

/* For a context that has its groups but is not yet loaded. */
int pfm_live_call_target(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	struct pfm_visit visit = { .ctx = ctx, .fn = fn, .arg = arg };

	return reach_target(&visit) ? visit.err : pfm_refuse(ctx, -ESRCH, "the target is gone");
}

/* As pfm_call(), for a caller that holds the mutex. */
int pfm_live_call_locked(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	struct pfm_visit visit = { .ctx = ctx, .fn = fn, .arg = arg };

	/* A target that cannot be reached has unloaded the context on its way out. */
	if (pfm_is_loaded(ctx)) {
		if (!pfm_is_summed(ctx) && reach_target(&visit))
			return visit.err;
		if (pfm_is_summed(ctx) && ctx->started)
			pfm_summed_collect(ctx);
	}
	return fn(ctx, arg);
}

int pfm_live_call_slow(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	guard(mutex)(&ctx->mutex);
	return pfm_live_call_locked(ctx, fn, arg);
}

/*
 * No fixed floor suits every machine: where MSRs trap, or in a debug kernel, a
 * slice can be over before the target has run.  So let it last at least as long
 * as the switch that began it.
 */
static void stretch_time_slice(struct pfm_set *set, u64 switch_time)
{
	if (!set->group->timed || switch_time <= set->timeout)
		return;

	set->slice_end = set->duration + switch_time;
	pfm_counter_program(&set->group->clock, switch_time, switch_time);
}

static void end_time_slice(struct pfm_context *ctx)
{
	ctx->timed_out = false;
	if (!ctx->gate_open && !ctx->masked)
		return;

	pfm_stat_inc(handle_timeout_count);
	ctx->next_set = ctx->next_set ?: pfm_set_next(ctx, ctx->active);
	if (ctx->gate_open) {
		pfm_gate_shut(ctx);
		pfm_overflow_check(ctx);
	}
}

static void settle(struct pfm_context *ctx)
{
	const bool switching = ctx->next_set;
	const u64 began = local_clock();

	pfm_gate_resume(ctx);
	if (switching && ctx->gate_open)
		stretch_time_slice(ctx->active, local_clock() - began);
}

/* Switch sets and reprogram counters as asked.  Needs the right to begin a live section. */
void pfm_update(struct pfm_context *ctx)
{
	if (!READ_ONCE(ctx->update_due))
		return;

	pfm_live_begin(ctx);
	WRITE_ONCE(ctx->update_due, false);
	if (ctx->timed_out)
		end_time_slice(ctx);
	if (ctx->gate_open)
		pfm_gate_reprogram(ctx);
	else
		settle(ctx);
	pfm_view_publish(ctx);
	pfm_live_end(ctx);
}

/*
 * Switching groups ends perf's throttling of them, so sets that switch on every
 * other kernel instruction would never let this CPU out of interrupts.  Hold
 * the context as a whole to perf's rate.  That rate allows for the time of an
 * NMI, not for that of a switch, so switches have a limit on their time too.
 */
static bool within_budget(struct pfm_context *ctx)
{
	if (ctx->timed_out)
		return true;
	if (ctx->next_set && pfm_time_is_limited() && local_clock() < ctx->next_switch)
		return false;

	if (time_after(jiffies, ctx->settle_tick)) {
		ctx->settle_tick = jiffies;
		ctx->settle_count = 0;
	}
	return ctx->settle_count++ < pfm_interrupts_per_tick();
}

/* Switches may take half of the CPU, and save up a tick's worth of that for a burst. */
static void switch_and_charge(struct pfm_context *ctx)
{
	const s64 began = local_clock();
	s64 now;

	pfm_update(ctx);
	now = local_clock();
	ctx->next_switch = max_t(s64, ctx->next_switch, began - TICK_NSEC) + 2 * (now - began);

	/* A host that took this CPU away meanwhile must not leave a long debt. */
	ctx->next_switch = min_t(s64, ctx->next_switch, now + TICK_NSEC);
}

static void postpone_update(struct pfm_context *ctx, struct pfm_target *target)
{
	pfm_live_begin(ctx);
	if (ctx->next_set)
		pfm_count_late_switch(ctx);
	pfm_live_end(ctx);
	pfm_target_queue_delayed(target, 1);
}

/*
 * The thread has left this CPU.  Once back, it may stay in the kernel for long.
 * Task work comes before its user code, unless it had moved before that was queued.
 */
static void update_elsewhere(struct pfm_context *ctx, struct pfm_target *target)
{
	cmpxchg(&ctx->gap, PFM_GAP_KERNEL, PFM_GAP_LOSSY);
	if (pfm_target_queue_task_work(target) && task_cpu(target->task) != smp_processor_id())
		cmpxchg(&ctx->gap, PFM_GAP_USER, PFM_GAP_LOSSY);
	if (READ_ONCE(ctx->gap) != PFM_GAP_NONE)
		pfm_target_queue_delayed(target, 1);
}

static void update_from_irq(struct pfm_context *ctx, struct pfm_target *target)
{
	if (!READ_ONCE(ctx->update_due))
		return;

	if (!pfm_is_local(ctx))
		update_elsewhere(ctx, target);
	else if (!pfm_group_may_switch(ctx->active->group) || !within_budget(ctx))
		postpone_update(ctx, target);
	else if (ctx->next_set)
		switch_and_charge(ctx);
	else
		pfm_update(ctx);
}

static noinline void do_pending_work(struct pfm_context *ctx, struct pfm_target *target)
{
	const unsigned long pending = xchg(&ctx->pending, 0);

	if (pending & BIT(PFM_WORK_UPDATE))
		update_from_irq(ctx, target);
	if (pending & BIT(PFM_WORK_BLOCK))
		pfm_target_queue_task_work(target);
	if (pending & BIT(PFM_WORK_UNBLOCK))
		wake_up(&target->wait);
	if (pending & BIT(PFM_WORK_WATCH_IDLE))
		pfm_target_watch_idle(target);
	if (pending & BIT(PFM_WORK_WAKE_RING))
		wake_up_interruptible_all(&ctx->buffer->wait);
}

/*
 * This can run on two CPUs at once, and irq_work_sync() may then return after
 * the first.  Everything that it reaches is therefore freed through RCU.
 */
void pfm_irq_work(struct irq_work *work)
{
	struct pfm_context *ctx = container_of(work, struct pfm_context, work);
	struct pfm_target *target = READ_ONCE(ctx->target);

	if (wq_has_sleeper(&ctx->queue.wait))
		wake_up_interruptible_all(&ctx->queue.wait);
	if (!target)
		return;

	if (unlikely(READ_ONCE(ctx->pending)))
		do_pending_work(ctx, target);
	if (atomic_read(&ctx->signals_owed))
		pfm_signal_send(ctx, target);
}
