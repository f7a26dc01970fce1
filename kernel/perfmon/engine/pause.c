// SPDX-License-Identifier: GPL-2.0
/*
 * Leaving a signal handler's work out of the counts and periods: PFM_FL_PAUSE.
 *
 * A pause is a masking that resets no PMD and is charged to no clock.  Whatever
 * the program does before the handler runs must still be counted, so an overflow
 * pauses only if the handler is sure to come next.  Otherwise, as when the signal
 * is blocked, counting goes on, and the handler asks for the pause itself.
 *
 * The first and last few instructions of such a handler do count.  With a period
 * shorter than they are, each handler would bring the next, and the program would
 * never run again.  So only one signal without a pause is under way at a time,
 * and after its handler the thread has a grace period in which to get back to the
 * program.  Overflows meanwhile leave their messages to the next signal.
 */

#include <linux/sched/clock.h>

#include "engine/pause.h"

/*
 * A signal that was blocked has taken long for other reasons, so the grace has a limit.  No fixed
 * one suits a guest or a debug kernel; there it is this many times what the pause itself took.
 */
#define GRACE_LIMIT NSEC_PER_MSEC
#define GRACE_LIMIT_PAUSES 256

/* A signal that is no longer pending, and has brought no pause by now, was discarded. */
#define PATIENCE (100 * NSEC_PER_MSEC)

/* Have the handler run, without pausing for it. */
void pfm_pause_signal_without(struct pfm_context *ctx, bool from_user_mode)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	const u64 now = local_clock();

	if (ctx->run.mask == PFM_PAUSED || now < ctx->pause.quiet_until ||
	    atomic_read(&ctx->signals.owed))
		return;
	if (owner &&
	    sigismember(&ctx->target->task->pending.signal, READ_ONCE(owner->signum) ?: SIGIO))
		return;

	ctx->pause.sent_at = now;
	ctx->pause.quiet_until = now + PATIENCE;
	pfm_signal_owe(ctx, from_user_mode);
}

void pfm_pause_grant_grace(struct pfm_context *ctx)
{
	ctx->pause.quiet_until = local_clock() + ctx->pause.grace;
	ctx->pause.grace = 0;
}

static __sighandler_t current_handler(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	const struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	__sighandler_t handler;

	if (!owner)
		return NULL;

	handler = READ_ONCE(sighand->action[(READ_ONCE(owner->signum) ?: SIGIO) - 1].sa.sa_handler);
	return handler == SIG_IGN ? NULL : handler;
}

/* The caller says that it is the signal's handler, and so that this handler ends a pause. */
void pfm_pause_note_handler(struct pfm_context *ctx)
{
	ctx->pause.handler = current_handler(ctx);
}

/* A handler has had its pause, which it asked for at the local_clock() @began. */
void pfm_pause_plan_grace(struct pfm_context *ctx, u64 began)
{
	struct pfm_pause *pause = &ctx->pause;
	s64 limit;

	if (!pause->sent_at)
		return;

	/* The way back from a handler is no longer than the way into it. */
	limit = clamp_t(s64, GRACE_LIMIT_PAUSES * (local_clock() - began), GRACE_LIMIT, PATIENCE);
	pause->grace = clamp_t(s64, 2 * (began - pause->sent_at), 1, limit);
	pause->sent_at = 0;
}
