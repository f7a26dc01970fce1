/* SPDX-License-Identifier: GPL-2.0 */
/* The overflow's half of messages and signals.  All of it is live, and NMI-safe. */
#ifndef _PERFMON_NOTIFY_H
#define _PERFMON_NOTIFY_H

#include <linux/fs.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "core/perfmon.h"

/* Where the next message goes, or NULL if nowhere. */
static __always_inline struct pfarg_msg *pfm_message_begin(struct pfm_context *ctx, bool in_view)
{
	struct pfm_queue *queue = &ctx->queue;

	if (in_view)
		return &ctx->view->msgs[ctx->view->msg_head % PFM_VIEW_MSGS];
	if (ctx->flags & PFM_FL_OVFL_NO_MSG)
		return NULL;

	/* Pairs with the cmpxchg() of a reader that has finished with the slot. */
	if (unlikely(queue->head - smp_load_acquire(&queue->tail) == PFM_QUEUE_LEN)) {
		ctx->tally.lost_messages++;
		return NULL;
	}
	return &queue->slots[queue->head % PFM_QUEUE_LEN];
}

static __always_inline void pfm_message_commit(struct pfm_context *ctx, bool in_view)
{
	if (in_view) {
		/* The reader loads the head before the message. */
		smp_store_release(&ctx->view->msg_head, ctx->view->msg_head + 1);
	} else {
		/* Pairs with take_message(). */
		smp_store_release(&ctx->queue.head, ctx->queue.head + 1);
	}
}

/* Have readers woken and a signal sent, for a message that is in place. */
static __always_inline void pfm_signal_owe(struct pfm_context *ctx, bool from_user_mode)
{
	if (READ_ONCE(ctx->fasync)) {
		WRITE_ONCE(ctx->signal_later, !from_user_mode);
		atomic_inc(&ctx->signals_owed);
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

	return READ_ONCE(ctx->fasync) && pfm_owner_is_thread(owner, task);
}

#endif /* _PERFMON_NOTIFY_H */
