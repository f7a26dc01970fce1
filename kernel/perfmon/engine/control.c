// SPDX-License-Identifier: GPL-2.0
/* Start, stop and restart. */

#include "core/stats.h"
#include "engine/live.h"
#include "engine/pause.h"
#include "output/buffer.h"
#include "perf/counter.h"

static int refuse_unloaded(struct pfm_context *ctx, int error)
{
	return pfm_refuse(ctx, error, "the context is not loaded%s",
			  ctx->target_gone ? ": its target is gone" : "");
}

static void stop_counting(struct pfm_context *ctx)
{
	if (!ctx->gate_open) {
		pfm_clock_switch(ctx, NULL);
		return;
	}

	pfm_gate_shut(ctx);
	if (pfm_set_watched(ctx->active))
		pfm_overflow_check(ctx);
}

/* A start that names another set, or finds the context started or switching already. */
static noinline void prepare_start(struct pfm_context *ctx, struct pfm_set *set)
{
	if (ctx->started)
		stop_counting(ctx);
	if (set && (set != ctx->active || ctx->next_set))
		ctx->next_set = set;

	if (ctx->masked)
		return;
	if (ctx->next_set)
		pfm_set_activate(ctx, ctx->next_set, ctx->next_set == set);
	else
		ctx->active->slice_end = ctx->active->duration + ctx->active->timeout;
}

static __always_inline int start(struct pfm_context *ctx, void *data)
{
	const struct pfarg_start *arg = data;
	struct pfm_set *set = NULL;
	int err = 0;

	if (unlikely(!ctx->loaded))
		return refuse_unloaded(ctx, -EINVAL);
	if (arg) {
		set = pfm_set_find(ctx, arg->start_set);
		if (!set)
			return -EINVAL;
	}
	if (unlikely(ctx->loss))
		return pfm_refuse_lost(ctx);
	if (unlikely(pfm_is_summed(ctx)))
		return pfm_summed_start(ctx);

	if (unlikely(ctx->started || ctx->next_set || (set && set != ctx->active)))
		prepare_start(ctx, set);

	if (unlikely(ctx->masked))
		pfm_clock_switch(ctx, ctx->pause.on ? NULL : &ctx->tally.time_masked);
	else
		err = pfm_gate_open(ctx);

	if (unlikely(err)) {
		pfm_halt(ctx);
		return err;
	}
	ctx->started = true;
	ctx->ever_started = true;
	pfm_view_publish(ctx);
	return 0;
}

int pfm_start(struct pfm_context *ctx, const struct pfarg_start *arg)
{
	return pfm_live_call(ctx, start, (void *)arg);
}

/* Stop a loaded context.  An overflow that is due is still delivered. */
void pfm_halt(struct pfm_context *ctx)
{
	if (unlikely(pfm_is_summed(ctx))) {
		pfm_summed_stop(ctx);
		return;
	}

	ctx->started = false;
	stop_counting(ctx);
	if (unlikely(ctx->next_set))
		pfm_gate_resume(ctx);
	pfm_view_publish(ctx);
	pfm_gate_idle(ctx);
}

static __always_inline int stop(struct pfm_context *ctx, void *unused)
{
	if (unlikely(!ctx->loaded))
		return refuse_unloaded(ctx, -EINVAL);

	if (ctx->started)
		pfm_halt(ctx);
	return unlikely(ctx->loss == PFM_LOSS_NEVER_HAD) ? pfm_refuse_lost(ctx) : 0;
}

int pfm_stop(struct pfm_context *ctx)
{
	return pfm_live_call(ctx, stop, NULL);
}

static noinline int restart_not_owed(struct pfm_context *ctx)
{
	if (!ctx->loaded)
		return refuse_unloaded(ctx, -EBUSY);
	if (ctx->loss)
		return pfm_refuse_lost(ctx);

	/* A program that keeps PFM_FL_REARM's signal blocked is ready for the next. */
	if (ctx->held_pmds) {
		ctx->held_pmds = 0;
		return 0;
	}
	if (ctx->masked)
		return pfm_refuse(ctx, -EBUSY,
				  "no restart is owed: masked by a PMD that does not notify");
	return pfm_refuse(ctx, -EBUSY, "no restart is owed: the context is not masked");
}

static __always_inline int restart(struct pfm_context *ctx, void *unused)
{
	int err;

	if (unlikely(!ctx->restart_owed))
		return restart_not_owed(ctx);

	pfm_stat_inc(pfm_restart_count);
	ctx->restart_owed = false;
	ctx->masked = false;

	if (ctx->format && ctx->format->restart)
		ctx->format->restart(ctx);

	/* A pause has left no reset to do, and pfm_gate_resume() makes any switch that is due. */
	if (ctx->pause.on)
		pfm_pause_end(ctx);
	else if (unlikely(ctx->next_set))
		pfm_set_activate(ctx, ctx->next_set, true);
	else
		pfm_pmds_reset_listed(ctx, ctx->active, true);

	if (ctx->flags & PFM_FL_NOTIFY_BLOCK) {
		WRITE_ONCE(ctx->target->blocked, false);
		pfm_request(ctx, PFM_WORK_UNBLOCK);
	}

	err = pfm_gate_resume(ctx);
	pfm_view_publish(ctx);
	return err;
}

int pfm_restart(struct pfm_context *ctx)
{
	return pfm_live_call(ctx, restart, NULL);
}
