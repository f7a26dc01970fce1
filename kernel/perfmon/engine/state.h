/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The run state.  Only this file writes struct pfm_run and struct pfm_section.  It
 * is a header because a start, a stop or an overflow is only a few of these stores.
 *
 * The state has three parts.  The phase is what the program has asked for, the mask
 * is what an overflow has imposed, and the gate is whether events are being counted.
 *
 *  transition      when                        from                 to
 *  --------------  --------------------------  -------------------  ---------------------
 *  load            pfm_load_context()          UNLOADED             STOPPED, no loss
 *  start           pfm_start()                 STOPPED or STARTED   STARTED
 *  stop            pfm_stop(), or an unload    STARTED              STOPPED
 *  unload          the call, or target's end   STOPPED              UNLOADED, UNMASKED
 *  mask            an overflow                 gate shut, UNMASKED  NOTIFIED or SATURATED
 *  pause           a signal's handler is next  any loaded           PAUSED
 *  unmask          pfm_restart()               NOTIFIED or PAUSED   UNMASKED
 *  open            whenever it may             gate shut            gate open
 *  shut            before any of the above     gate open            gate shut
 *  queue switch    an overflow, a slice's end  any loaded           next_set is set
 *  activate        a load, or that switch      gate shut            next_set is NULL
 *  yield, regain   see sharing.c               gate open            the same, on another account
 *  lose counters   a rival of higher rank      any loaded           loss is set
 *
 * Outside a live section, the gate is open only if the context is STARTED and
 * UNMASKED and has no next_set.  A summed context uses the phase and the loss alone.
 *
 * An NMI may not touch a state that is being changed, start or stop an event, wake
 * anyone or send a signal, and a live section may do neither of the last two.  So
 * work is deferred, in four ways:
 *
 *  replay        to the end of the live section that an NMI has interrupted.  It checks
 *                for overflows (overflow.c).
 *  irq_work      to when interrupts are next on.  It wakes readers, sends signals, and
 *                does the work in enum pfm_work (deferred.c, as are the next two).
 *  task work     to the thread's return to user mode.  It makes an update for which the
 *                irq_work came too late, finds the overflow of a fault that has ended,
 *                sends signals that had to wait, disables groups that gave way, and blocks.
 *  delayed work  by a tick or more.  It makes an update that was over its budget or
 *                whose thread stays in the kernel, and gives idle counters to an observer.
 *
 * An "update" is what an NMI had to leave undone to the counters: switching to the
 * next set, or reprogramming a counter that no longer wraps when its PMD does.
 */
#ifndef _PERFMON_ENGINE_STATE_H
#define _PERFMON_ENGINE_STATE_H

#include "core/set.h"
#include "core/target.h"
#include "core/tracepoints.h"

/* Bits of pfm_run.pending. */
enum pfm_work {
	/* Cleared by the irq_work. */
	PFM_WORK_UPDATE, /* make the update, or pass it on */
	PFM_WORK_TASK_WORK, /* queue the task work */
	PFM_WORK_UNBLOCK, /* wake the thread that sleeps in it */
	PFM_WORK_WATCH_IDLE, /* queue the delayed work */

	/* Cleared by whoever makes the update. */
	PFM_DUE_UPDATE,
	PFM_DUE_SLICE_END, /* the active set's time is up */
};

#define PFM_WORK_MASK (BIT(PFM_DUE_UPDATE) - 1)

/* state.c: the checks of CONFIG_PERFMON_DEBUG */
void pfm_check_section_begin(const struct pfm_context *ctx);
void pfm_check_at_rest(const struct pfm_context *ctx);
void pfm_check_writer(const struct pfm_context *ctx);

static __always_inline void pfm_state_check_at_rest(const struct pfm_context *ctx)
{
	if (IS_ENABLED(CONFIG_PERFMON_DEBUG))
		pfm_check_at_rest(ctx);
}

/* Every transition begins with this. */
static __always_inline void pfm_transition(const struct pfm_context *ctx, const char *name,
					   bool allowed)
{
	if (IS_ENABLED(CONFIG_PERFMON_DEBUG))
		pfm_check_writer(ctx);
	pfm_assert(allowed);
	trace_perfmon_state(ctx->id, name, ctx->run.active->id);
}

static inline void pfm_state_init(struct pfm_context *ctx)
{
	ctx->section.cpu = -1;
	ctx->run.active = ctx->first_set;
}

/* Live sections.  live.h has the ways into one. */

static __always_inline void pfm_section_enter(struct pfm_context *ctx)
{
	lockdep_assert_irqs_disabled();
	if (IS_ENABLED(CONFIG_PERFMON_DEBUG))
		pfm_check_section_begin(ctx);
	WRITE_ONCE(ctx->section.busy, true);
	barrier();
}

/* Returns whether a replay has to follow. */
static __always_inline bool pfm_section_leave(struct pfm_context *ctx)
{
	pfm_state_check_at_rest(ctx);
	barrier();
	WRITE_ONCE(ctx->section.busy, false);
	return READ_ONCE(ctx->section.replay);
}

static inline void pfm_section_set_replay(struct pfm_context *ctx, bool wanted)
{
	WRITE_ONCE(ctx->section.replay, wanted);
}

/* Note where an interrupt hit that must wait for the replay, and return the last such place. */
static inline unsigned long pfm_section_swap_ip(struct pfm_context *ctx, unsigned long ip)
{
	return xchg(&ctx->section.replay_ip, ip);
}

/* Say who may begin a live section without the mutex. */
static inline void pfm_section_admit(struct pfm_context *ctx, struct task_struct *task, int cpu)
{
	WRITE_ONCE(ctx->section.task, task);
	WRITE_ONCE(ctx->section.cpu, cpu);
}

/* Deferred work.  These are NMI-safe. */

static inline void pfm_request(struct pfm_context *ctx, enum pfm_work work)
{
	set_bit(work, &ctx->run.pending);
	irq_work_queue(&ctx->work);
}

static inline void pfm_request_update(struct pfm_context *ctx)
{
	set_bit(PFM_DUE_UPDATE, &ctx->run.pending);
	pfm_request(ctx, PFM_WORK_UPDATE);
}

/* Not in NMI.  The task work makes an update, at whose end comes the replay. */
static inline void pfm_request_replay_in_thread(struct pfm_context *ctx)
{
	pfm_section_set_replay(ctx, true);
	set_bit(PFM_DUE_UPDATE, &ctx->run.pending);
	pfm_target_queue_task_work(ctx->target);
}

static inline void pfm_request_slice_end(struct pfm_context *ctx)
{
	set_bit(PFM_DUE_SLICE_END, &ctx->run.pending);
	pfm_request_update(ctx);
}

static inline bool pfm_is_pending(const struct pfm_context *ctx, enum pfm_work work)
{
	return test_bit(work, &ctx->run.pending);
}

/* Returns whether it was pending. */
static inline bool pfm_take_pending(struct pfm_context *ctx, enum pfm_work work)
{
	return unlikely(pfm_is_pending(ctx, work)) && test_and_clear_bit(work, &ctx->run.pending);
}

/* Accounts of time. */

static __always_inline void __pfm_state_account(struct pfm_context *ctx, u64 *account, u64 now)
{
	const s64 elapsed = now - ctx->run.since;

	if (ctx->run.account && elapsed > 0)
		*ctx->run.account += elapsed;
	ctx->run.account = account;
	ctx->run.since = now;
}

/* Charge the target's time since the last call, and from now on charge *@account, or nothing. */
static __always_inline void pfm_state_account(struct pfm_context *ctx, u64 *account)
{
	__pfm_state_account(ctx, account, pfm_group_target_time(ctx->run.active->group));
}

static inline void pfm_state_update_account(struct pfm_context *ctx)
{
	if (ctx->run.account)
		pfm_state_account(ctx, ctx->run.account);
}

/* The phase. */

/* A load is being tried, and is about to ask for counters. */
static inline void pfm_state_set_rank(struct pfm_context *ctx, bool by_self)
{
	pfm_assert(ctx->run.phase == PFM_UNLOADED);
	ctx->run.by_self = by_self;
}

static inline void pfm_state_load(struct pfm_context *ctx)
{
	pfm_transition(ctx, "load", ctx->run.phase == PFM_UNLOADED);
	ctx->run.loss = PFM_LOSS_NONE;
	ctx->run.target_gone = false;
	ctx->run.phase = PFM_STOPPED;
}

static __always_inline void pfm_state_start(struct pfm_context *ctx)
{
	pfm_transition(ctx, "start", ctx->run.phase != PFM_UNLOADED);
	ctx->run.phase = PFM_STARTED;
	ctx->run.ever_started = true;
}

static __always_inline void pfm_state_stop(struct pfm_context *ctx)
{
	pfm_transition(ctx, "stop", ctx->run.phase != PFM_UNLOADED);
	ctx->run.phase = PFM_STOPPED;
}

/* Drop all that waits.  pfm_state_unloaded() follows, after the end of the live section. */
static inline void pfm_state_unload(struct pfm_context *ctx)
{
	pfm_transition(ctx, "unload", ctx->run.phase == PFM_STOPPED && !ctx->run.gate_open);
	ctx->run.mask = PFM_UNMASKED;
	ctx->run.next_set = NULL;
	pfm_take_pending(ctx, PFM_DUE_UPDATE);
	pfm_section_admit(ctx, NULL, -1);
}

static inline void pfm_state_unloaded(struct pfm_context *ctx)
{
	/* Pairs with pfm_is_loaded(): whoever has the mutex now has the live fields. */
	smp_store_release(&ctx->run.phase, PFM_UNLOADED);
}

/* Any thread of a summed context may say so, with no lock.  Returns whether it is news. */
static inline bool pfm_state_target_gone(struct pfm_context *ctx)
{
	return !xchg(&ctx->run.target_gone, true);
}

/* The mask. */

static __always_inline void pfm_state_mask(struct pfm_context *ctx, bool notified)
{
	pfm_transition(ctx, "mask", !ctx->run.gate_open && ctx->run.mask == PFM_UNMASKED);
	ctx->run.mask = notified ? PFM_NOTIFIED : PFM_SATURATED;

	/* Shutting the gate has just brought the accounts up to date. */
	if (pfm_is_started(ctx))
		ctx->run.account = &ctx->tally.time_masked;
}

static __always_inline void pfm_state_pause(struct pfm_context *ctx)
{
	pfm_transition(ctx, "pause", ctx->run.phase != PFM_UNLOADED);
	ctx->run.mask = PFM_PAUSED;
}

static __always_inline void pfm_state_unmask(struct pfm_context *ctx)
{
	pfm_transition(ctx, "unmask", pfm_restart_is_owed(ctx));
	ctx->run.mask = PFM_UNMASKED;
}

static inline void pfm_state_block(struct pfm_context *ctx)
{
	pfm_transition(ctx, "block", !ctx->run.blocked);
	ctx->run.blocked = true;
	atomic_inc(&ctx->target->nr_blocking);
	pfm_request(ctx, PFM_WORK_TASK_WORK);
}

static inline void pfm_state_unblock(struct pfm_context *ctx)
{
	pfm_transition(ctx, "unblock", ctx->run.blocked);
	ctx->run.blocked = false;
	atomic_dec(&ctx->target->nr_blocking);
	pfm_request(ctx, PFM_WORK_UNBLOCK);
}

/* The gate; gate.h moves the PMDs. */

static __always_inline void pfm_state_open(struct pfm_context *ctx)
{
	pfm_transition(ctx, "open", !ctx->run.gate_open && !ctx->run.mask && !ctx->run.next_set);
	ctx->run.gate_open = true;
}

static __always_inline void pfm_state_shut(struct pfm_context *ctx)
{
	pfm_transition(ctx, "shut", ctx->run.gate_open);
	ctx->run.gate_open = false;
	pfm_state_account(ctx, NULL);
}

/* The sets. */

static inline void pfm_state_queue_switch(struct pfm_context *ctx, struct pfm_set *set)
{
	pfm_transition(ctx, "queue switch", ctx->run.phase != PFM_UNLOADED);
	ctx->run.next_set = set;
}

static inline void pfm_state_activate(struct pfm_context *ctx, struct pfm_set *set)
{
	pfm_transition(ctx, "activate", !ctx->run.gate_open);
	ctx->run.active = set;
	ctx->run.next_set = NULL;
	pfm_take_pending(ctx, PFM_DUE_SLICE_END);
}

/* While unloaded: @old is about to be freed. */
static inline void pfm_state_replace_set(struct pfm_context *ctx, const struct pfm_set *old,
					 struct pfm_set *new)
{
	pfm_assert(ctx->run.phase == PFM_UNLOADED);
	if (ctx->run.active == old)
		ctx->run.active = new;
}

/* If the delay of the switch is @from, make it @to.  Needs no live section. */
static inline void pfm_state_change_delay(struct pfm_context *ctx, enum pfm_switch_delay from,
					  enum pfm_switch_delay to)
{
	cmpxchg(&ctx->run.delay, from, to);
}

/* The switch is being made, or dropped.  Returns whether events were missed meanwhile. */
static inline bool pfm_state_end_delay(struct pfm_context *ctx)
{
	return unlikely(READ_ONCE(ctx->run.delay) != PFM_DELAY_NONE) &&
	       xchg(&ctx->run.delay, PFM_DELAY_NONE) == PFM_DELAY_LOSSY;
}

/* The counters. */

static inline bool pfm_has_yielded(const struct pfm_context *ctx)
{
	return ctx->run.account == &ctx->tally.time_yielded;
}

/* As of when perf began to reschedule, so that a set which never counted has no time either. */
static inline void pfm_state_yield(struct pfm_context *ctx)
{
	const u64 evicted_at = pfm_group_time_rescheduled(ctx->run.active->group);

	pfm_transition(ctx, "yield", ctx->run.gate_open);
	__pfm_state_account(ctx, &ctx->tally.time_yielded, max(evicted_at, ctx->run.since));
}

static inline void pfm_state_regain(struct pfm_context *ctx)
{
	pfm_transition(ctx, "regain", pfm_has_yielded(ctx));
	pfm_state_account(ctx, &ctx->run.active->duration);
}

static inline void pfm_state_lose_counters(struct pfm_context *ctx, enum pfm_loss loss)
{
	pfm_transition(ctx, "lose counters", ctx->run.phase != PFM_UNLOADED);
	if (!ctx->run.loss)
		ctx->run.loss = loss;
	if (pfm_is_started(ctx))
		pfm_state_account(ctx, &ctx->tally.time_without_counters);
}

/* A summed context's loss, which any of its threads may set with no lock. */
static inline void pfm_state_set_summed_loss(struct pfm_context *ctx, enum pfm_loss loss)
{
	WRITE_ONCE(ctx->run.loss, loss);
}

#endif /* _PERFMON_ENGINE_STATE_H */
