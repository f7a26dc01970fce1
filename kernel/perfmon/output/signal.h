/* SPDX-License-Identifier: GPL-2.0 */
/* The signal that goes with a message.  The inline functions are live, and NMI-safe. */
#ifndef _PERFMON_OUTPUT_SIGNAL_H
#define _PERFMON_OUTPUT_SIGNAL_H

#include <linux/fs.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "core/context.h"
#include "core/target.h"

void pfm_signal_send(struct pfm_context *ctx, struct pfm_target *target);
void pfm_signal_send_now(struct pfm_context *ctx);
bool pfm_signal_has_owner(const struct pfm_context *ctx);
void pfm_signal_end_own(struct pfm_context *ctx);
void pfm_signal_end_for_exec(struct pfm_context *ctx, struct task_struct *execing);
void pfm_signal_end_if_replaced(struct pfm_context *ctx);

/* Have readers woken and a signal sent, for a message that is in place. */
static __always_inline void pfm_signal_owe(struct pfm_context *ctx, bool from_user_mode)
{
	if (READ_ONCE(ctx->signals.fasync)) {
		WRITE_ONCE(ctx->signals.wait_for_user_mode, !from_user_mode);
		atomic_inc(&ctx->signals.owed);
	}
	irq_work_queue(&ctx->work);
}

static inline bool pfm_owner_is_thread(const struct fown_struct *owner, struct task_struct *task)
{
	return READ_ONCE(owner->pid) == task_pid(task) &&
	       READ_ONCE(owner->pid_type) <= PIDTYPE_TGID;
}

/* Is the signal pending for the target, or blocked as it is in the handler? */
static __always_inline bool pfm_signal_is_held(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	struct task_struct *task = ctx->target->task;
	sigset_t held;

	if (!owner)
		return false;

	sigorsets(&held, &task->blocked, &task->pending.signal);
	if (!sigismember(&held, READ_ONCE(owner->signum) ?: SIGIO))
		return false;

	return READ_ONCE(ctx->signals.fasync) && pfm_owner_is_thread(owner, task);
}

#endif /* _PERFMON_OUTPUT_SIGNAL_H */
