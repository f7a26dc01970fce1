// SPDX-License-Identifier: GPL-2.0
/*
 * The gated engine's half of these calls is inline, and tried first: for a thread that
 * monitors itself, it is nearly all that the call costs.
 */

#include <linux/cleanup.h>
#include <linux/sched/clock.h>

#include "core/refusal.h"
#include "core/reset.h"
#include "engine/control.h"
#include "engine/events.h"
#include "engine/gate.h"
#include "engine/live.h"
#include "engine/pause.h"
#include "engine/sharing.h"
#include "engine/turns.h"
#include "output/format.h"
#include "output/view.h"

static int refuse_unloaded(struct pfm_context *ctx, int error)
{
	return pfm_refuse(ctx, error, "the context is not loaded%s",
			  ctx->run.target_gone ? ": its target is gone" : "");
}

static void stop_counting(struct pfm_context *ctx)
{
	if (!ctx->run.gate_open) {
		pfm_state_account(ctx, NULL);
		return;
	}

	pfm_gate_shut(ctx);
	if (pfm_set_watched(ctx->run.active))
		pfm_overflow_check(ctx);
}

/* Stop a loaded context.  An overflow that is due is still delivered. */
void pfm_gated_halt(struct pfm_context *ctx)
{
	pfm_state_stop(ctx);
	stop_counting(ctx);
	if (unlikely(ctx->run.next_set))
		pfm_turn_resume(ctx);
	pfm_view_publish(ctx);
	pfm_sharing_idle(ctx);
}

/* A start that names another set, or finds the context started or switching already. */
static noinline void prepare_start(struct pfm_context *ctx, struct pfm_set *set)
{
	const struct pfm_run *run = &ctx->run;

	if (pfm_is_started(ctx))
		stop_counting(ctx);
	if (set && (set != run->active || run->next_set))
		pfm_state_queue_switch(ctx, set);

	if (run->mask)
		return;
	if (run->next_set)
		pfm_turn_begin(ctx, run->next_set, run->next_set == set);
	else
		run->active->slice_end = run->active->duration + run->active->timeout;
}

static __always_inline int start_locally(struct pfm_context *ctx, void *data)
{
	const struct pfarg_start *arg = data;
	struct pfm_set *set = NULL;
	int err = 0;

	if (arg) {
		set = pfm_set_find(ctx, arg->start_set);
		if (!set)
			return -EINVAL;
	}
	if (unlikely(ctx->run.loss))
		return pfm_refuse_lost(ctx);

	if (unlikely(pfm_is_started(ctx) || ctx->run.next_set || (set && set != ctx->run.active)))
		prepare_start(ctx, set);

	if (unlikely(ctx->run.mask))
		pfm_state_account(ctx,
				  ctx->run.mask == PFM_PAUSED ? NULL : &ctx->tally.time_masked);
	else
		err = pfm_turn_count(ctx);

	if (unlikely(err)) {
		pfm_gated_halt(ctx);
		return err;
	}
	pfm_state_start(ctx);
	pfm_view_publish(ctx);
	return 0;
}

static __always_inline int stop_locally(struct pfm_context *ctx, void *unused)
{
	if (pfm_is_started(ctx))
		pfm_gated_halt(ctx);
	return unlikely(ctx->run.loss == PFM_LOSS_NEVER_HAD) ? pfm_refuse_lost(ctx) : 0;
}

/* The target may have gone, and unloaded the context, by the time that these run. */
static int start_remotely(struct pfm_context *ctx, void *arg)
{
	return pfm_is_loaded(ctx) ? start_locally(ctx, arg) : refuse_unloaded(ctx, -EINVAL);
}

static int stop_remotely(struct pfm_context *ctx, void *unused)
{
	return pfm_is_loaded(ctx) ? stop_locally(ctx, NULL) : refuse_unloaded(ctx, -EINVAL);
}

int pfm_gated_start(struct pfm_context *ctx, const struct pfarg_start *arg)
{
	return pfm_live_call_gated(ctx, start_remotely, (void *)arg);
}

int pfm_gated_stop(struct pfm_context *ctx)
{
	return pfm_live_call_gated(ctx, stop_remotely, NULL);
}

static noinline int start_by_engine(struct pfm_context *ctx, const struct pfarg_start *arg)
{
	guard(mutex)(&ctx->mutex);
	return pfm_is_loaded(ctx) ? ctx->engine->start(ctx, arg) : refuse_unloaded(ctx, -EINVAL);
}

static noinline int stop_by_engine(struct pfm_context *ctx)
{
	guard(mutex)(&ctx->mutex);
	return pfm_is_loaded(ctx) ? ctx->engine->stop(ctx) : refuse_unloaded(ctx, -EINVAL);
}

int pfm_start(struct pfm_context *ctx, const struct pfarg_start *arg)
{
	int err;

	if (pfm_live_call_local(ctx, start_locally, (void *)arg, &err))
		return err;
	return start_by_engine(ctx, arg);
}

int pfm_stop(struct pfm_context *ctx)
{
	int err;

	return pfm_live_call_local(ctx, stop_locally, NULL, &err) ? err : stop_by_engine(ctx);
}

static noinline int restart_not_owed(struct pfm_context *ctx)
{
	if (!pfm_is_loaded(ctx))
		return refuse_unloaded(ctx, -EBUSY);
	if (ctx->run.loss)
		return pfm_refuse_lost(ctx);

	/* A program that keeps PFM_FL_REARM's signal blocked is ready for the next. */
	if (ctx->signals.held_pmds) {
		ctx->signals.held_pmds = 0;
		return 0;
	}
	if (ctx->run.mask)
		return pfm_refuse(ctx, -EBUSY,
				  "no restart is owed: masked by a PMD that does not notify");
	return pfm_refuse(ctx, -EBUSY, "no restart is owed: the context is not masked");
}

/* Only a gated context is ever masked. */
static __always_inline int restart_if_owed(struct pfm_context *ctx, void *unused)
{
	const struct pfm_format *format = ctx->sampling.format;
	const bool paused = ctx->run.mask == PFM_PAUSED;
	int err;

	if (unlikely(!pfm_restart_is_owed(ctx)))
		return restart_not_owed(ctx);

	pfm_stat_inc(pfm_restart_count);
	pfm_state_unmask(ctx);

	/* A pause has left no reset to do, and pfm_turn_resume() makes any switch that is due. */
	if (paused)
		pfm_pause_end(ctx);
	else if (unlikely(ctx->run.next_set))
		pfm_turn_begin(ctx, ctx->run.next_set, true);
	else
		pfm_reset_listed(ctx, ctx->run.active, true);

	if (format && format->restart)
		format->restart(ctx);
	if (unlikely(ctx->run.blocked))
		pfm_state_unblock(ctx);

	err = pfm_turn_resume(ctx);
	pfm_view_publish(ctx);
	return err;
}

int pfm_restart(struct pfm_context *ctx)
{
	return pfm_live_call(ctx, restart_if_owed, NULL);
}

static int pause_locally(struct pfm_context *ctx, void *data)
{
	const unsigned long *flags = data;
	const u64 began = local_clock();

	if (!(*flags & PFM_PAUSE_NO_HANDLER))
		pfm_pause_note_handler(ctx);

	/* First, so that an overflow which is found now sends no further signal. */
	pfm_pause_begin(ctx);
	if (ctx->run.gate_open)
		pfm_overflow_shut_gate(ctx);
	pfm_pause_plan_grace(ctx, began);
	return 0;
}

int pfm_pause(struct pfm_context *ctx, unsigned long flags)
{
	int err;

	if (!(ctx->flags & PFM_FL_PAUSE))
		return pfm_refuse(ctx, -EINVAL, "the context was created without PFM_FL_PAUSE");
	if (flags & ~PFM_PAUSE_NO_HANDLER)
		return pfm_refuse(ctx, -EINVAL, "a pause has unknown flags in %#lx", flags);
	if (!pfm_live_call_local(ctx, pause_locally, &flags, &err))
		return pfm_refuse(ctx, -EINVAL, "only the monitored thread can pause a context");
	return err;
}
