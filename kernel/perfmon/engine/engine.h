/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An engine runs perf events for a loaded context.  There are two:
 *
 *  gated   One thread or CPU.  Its events run freely behind a gate in software, so
 *          the target starts, stops and reads with no lock and no write to the PMU.
 *  summed  Events that run in many threads at once, or come and go unannounced.
 *          They are really enabled and disabled, and added up under the mutex.
 */
#ifndef _PERFMON_ENGINE_ENGINE_H
#define _PERFMON_ENGINE_ENGINE_H

#include "core/context.h"

/* Runs with the right to touch live fields.  It neither sleeps, wakes nor prints. */
typedef int (*pfm_live_fn)(struct pfm_context *ctx, void *arg);

/* The set with which a load begins, and whether the target is the caller. */
struct pfm_load {
	struct pfm_set *set;
	bool by_self;
};

/**
 * struct pfm_engine - all of these need the context's mutex, unless they say otherwise
 * @load: Load on ctx->target, which the caller has been allowed.
 * @unload: Also for a context that is not loaded.
 * @call: Run a function with the right to touch the live fields of a loaded context.
 * @start: For a loaded context.  The argument may be NULL.
 * @stop: Likewise.
 * @replace_events: Give a loaded set the events that it now names, or leave it as it was.
 * @check_set: Optional.  Refuse a set that this engine cannot run.
 * @prepare_write: Optional, and live.  A PMD is about to be written, unless this refuses.
 * @status_flags: Optional, and live.  Further PFM_STATUS_* bits.
 */
struct pfm_engine {
	int (*load)(struct pfm_context *ctx, struct pfm_load *load);
	void (*unload)(struct pfm_context *ctx);
	int (*call)(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
	int (*start)(struct pfm_context *ctx, const struct pfarg_start *arg);
	int (*stop)(struct pfm_context *ctx);
	int (*replace_events)(struct pfm_context *ctx, struct pfm_set *set);
	int (*check_set)(struct pfm_context *ctx, const struct pfarg_setdesc *arg);
	int (*prepare_write)(struct pfm_context *ctx, const struct pfm_set *set, unsigned int reg,
			     const struct pfarg_pmd *arg);
	u32 (*status_flags)(const struct pfm_context *ctx);
};

#endif /* _PERFMON_ENGINE_ENGINE_H */
