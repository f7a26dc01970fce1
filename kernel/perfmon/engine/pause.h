/* SPDX-License-Identifier: GPL-2.0 */
/* PFM_FL_PAUSE.  All of this is live and NMI-safe. */
#ifndef _PERFMON_ENGINE_PAUSE_H
#define _PERFMON_ENGINE_PAUSE_H

#include "engine/state.h"
#include "output/signal.h"

void pfm_pause_signal_without(struct pfm_context *ctx, bool from_user_mode);
void pfm_pause_note_handler(struct pfm_context *ctx);
void pfm_pause_plan_grace(struct pfm_context *ctx, u64 began);
void pfm_pause_grant_grace(struct pfm_context *ctx);

/*
 * For an overflow that has interrupted the target's user code.  If it signalled,
 * would the very next user code be a handler that is known to end a pause?
 */
static __always_inline bool pfm_pause_handler_is_next(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	struct task_struct *task = current;
	const struct sigaction *action;
	int signum;

	if (!ctx->pause.handler || !READ_ONCE(ctx->signals.fasync) ||
	    !pfm_owner_is_thread(owner, task))
		return false;

	signum = READ_ONCE(owner->signum) ?: SIGIO;
	action = &rcu_dereference_protected(task->sighand, true)->action[signum - 1].sa;
	return READ_ONCE(action->sa_handler) == ctx->pause.handler &&
	       !(READ_ONCE(action->sa_flags) & SA_NODEFER) && !task_sigpending(task) &&
	       !sigismember(&task->blocked, signum);
}

/* The gate is shut, or about to be. */
static __always_inline void pfm_pause_begin(struct pfm_context *ctx)
{
	pfm_state_pause(ctx);
	WRITE_ONCE(ctx->view->paused, 1);
}

/* The context is being unmasked. */
static __always_inline void pfm_pause_end(struct pfm_context *ctx)
{
	WRITE_ONCE(ctx->view->paused, 0);
	if (unlikely(ctx->pause.grace))
		pfm_pause_grant_grace(ctx);
}

#endif /* _PERFMON_ENGINE_PAUSE_H */
