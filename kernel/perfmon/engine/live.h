/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ways to get the right to touch a context's live fields.  The target of a gated
 * context only disables interrupts.  Anyone else takes the mutex and asks the engine.
 */
#ifndef _PERFMON_ENGINE_LIVE_H
#define _PERFMON_ENGINE_LIVE_H

#include <linux/irqflags.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "engine/engine.h"
#include "engine/overflow.h"
#include "engine/state.h"

int pfm_live_call_target(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
int pfm_live_call_gated(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
int pfm_live_call_locked(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
int pfm_live_call_slow(struct pfm_context *ctx, pfm_live_fn fn, void *arg);

/* Is the caller the target, or on it?  Needs interrupts off, which also keeps the answer true. */
static __always_inline bool pfm_is_local(const struct pfm_context *ctx)
{
	return READ_ONCE(ctx->section.task) == current ||
	       READ_ONCE(ctx->section.cpu) == smp_processor_id();
}

static __always_inline void pfm_live_begin(struct pfm_context *ctx)
{
	pfm_section_enter(ctx);
}

static __always_inline void pfm_live_end(struct pfm_context *ctx)
{
	if (unlikely(pfm_section_leave(ctx)))
		pfm_overflow_replay(ctx);
}

/* Returns false, without calling @fn, unless the caller is the target or on it. */
static __always_inline bool pfm_live_call_local(struct pfm_context *ctx, pfm_live_fn fn, void *arg,
						int *err)
{
	bool local;

	local_irq_disable();
	local = pfm_is_local(ctx);
	if (likely(local)) {
		pfm_live_begin(ctx);
		*err = fn(ctx, arg);
		pfm_live_end(ctx);
	}
	local_irq_enable();
	return local;
}

/* For a context in any state, so @fn must itself check whether it is loaded. */
static __always_inline int pfm_live_call(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	int err;

	return pfm_live_call_local(ctx, fn, arg, &err) ? err : pfm_live_call_slow(ctx, fn, arg);
}

#endif /* _PERFMON_ENGINE_LIVE_H */
