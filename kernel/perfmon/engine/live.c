// SPDX-License-Identifier: GPL-2.0
/* Getting into a live section from elsewhere. */

#include <linux/cleanup.h>

#include "core/refusal.h"
#include "engine/live.h"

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

/* For a gated context that has its groups, but is not yet loaded. */
int pfm_live_call_target(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	struct pfm_visit visit = { .ctx = ctx, .fn = fn, .arg = arg };

	return reach_target(&visit) ? visit.err : pfm_refuse(ctx, -ESRCH, "the target is gone");
}

/* The gated engine's ->call(). */
int pfm_live_call_gated(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	struct pfm_visit visit = { .ctx = ctx, .fn = fn, .arg = arg };

	/* A target that cannot be reached has unloaded the context on its way out. */
	return reach_target(&visit) ? visit.err : fn(ctx, arg);
}

/* As pfm_live_call(), for a caller that holds the mutex. */
int pfm_live_call_locked(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	lockdep_assert_held(&ctx->mutex);
	return pfm_is_loaded(ctx) ? ctx->engine->call(ctx, fn, arg) : fn(ctx, arg);
}

int pfm_live_call_slow(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	guard(mutex)(&ctx->mutex);
	return pfm_live_call_locked(ctx, fn, arg);
}
