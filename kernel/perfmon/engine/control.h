/* SPDX-License-Identifier: GPL-2.0 */
/* Start, stop, restart and pause. */
#ifndef _PERFMON_ENGINE_CONTROL_H
#define _PERFMON_ENGINE_CONTROL_H

#include "core/context.h"

/* The calls, for any context. */
int pfm_start(struct pfm_context *ctx, const struct pfarg_start *arg);
int pfm_stop(struct pfm_context *ctx);
int pfm_restart(struct pfm_context *ctx);
int pfm_pause(struct pfm_context *ctx, unsigned long flags);

/* The gated engine's ->start() and ->stop(), and the live part of the latter. */
int pfm_gated_start(struct pfm_context *ctx, const struct pfarg_start *arg);
int pfm_gated_stop(struct pfm_context *ctx);
void pfm_gated_halt(struct pfm_context *ctx);

#endif /* _PERFMON_ENGINE_CONTROL_H */
