/* SPDX-License-Identifier: GPL-2.0 */
/* What either engine does as a load begins and ends. */
#ifndef _PERFMON_ENGINE_SESSION_H
#define _PERFMON_ENGINE_SESSION_H

#include "core/stats.h"
#include "engine/engine.h"
#include "engine/turns.h"
#include "output/message.h"

void pfm_session_note_ids(struct pfm_context *ctx, struct task_struct *task);
void pfm_on_exec(const struct pfm_group *group);

static inline void pfm_session_count(const struct pfm_target *target, long change)
{
	if (target->task)
		this_cpu_add(pfm_sessions.threads, change);
	else
		this_cpu_add(pfm_sessions.cpus, change);
}

/* These two are live. */
static inline void pfm_session_begin(struct pfm_context *ctx, const struct pfm_load *load)
{
	const struct pfm_target *target = ctx->target;

	pfm_message_discard_all(ctx);
	atomic_set(&ctx->signals.owed, 0);
	ctx->signals.held_pmds = 0;
	pfm_turn_begin(ctx, load->set, false);
	pfm_state_load(ctx);
	WRITE_ONCE(ctx->identity.process, target->task ? target->task->signal : NULL);
	pfm_session_count(target, 1);
}

static inline void pfm_session_end(struct pfm_context *ctx)
{
	pfm_state_unload(ctx);
	ctx->round.over = true;
	WRITE_ONCE(ctx->identity.process, NULL);
	pfm_session_count(ctx->target, -1);
}

#endif /* _PERFMON_ENGINE_SESSION_H */
