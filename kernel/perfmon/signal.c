// SPDX-License-Identifier: GPL-2.0
/*
 * One signal for each message, to the descriptor's owner.
 *
 * A program that monitors itself must not be sent one after it has replaced its
 * image or closed the descriptor: it has no handler then, and would die of it.
 * An overflow in kernel mode may be on the way to either, so its signal waits
 * until the thread is about to run user code, and is sent only if still wanted.
 */

#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "perfmon.h"

/* Live, and NMI-safe.  The message has been posted. */
void pfm_signal_owe(struct pfm_context *ctx, bool from_user_mode)
{
	if (READ_ONCE(ctx->fasync)) {
		WRITE_ONCE(ctx->signal_later, !from_user_mode);
		atomic_inc(&ctx->signals_owed);
	}
	irq_work_queue(&ctx->work);
}

static bool owner_is_thread(const struct fown_struct *owner, struct task_struct *task)
{
	return READ_ONCE(owner->pid) == task_pid(task) &&
	       READ_ONCE(owner->pid_type) <= PIDTYPE_TGID;
}

static bool owner_is_in_process(const struct fown_struct *owner, struct task_struct *task)
{
	const struct task_struct *named;

	if (owner->pid_type > PIDTYPE_TGID)
		return false;

	named = pid_task(owner->pid, PIDTYPE_PID);
	return named && named->signal == task->signal;
}

static bool send_owed(struct pfm_context *ctx, struct fown_struct *owner, int fd,
		      struct task_struct *task, bool may_postpone)
{
	int owed;

	scoped_guard(read_lock, &owner->lock) {
		if (task && may_postpone && READ_ONCE(ctx->signal_later) &&
		    owner_is_in_process(owner, task))
			return false;

		owed = atomic_xchg(&ctx->signals_owed, 0);
		if (task && owner->pid && owner_is_thread(owner, task)) {
			while (owed--)
				send_sigio_to_thread(task, owner, fd, POLL_IN);
			return true;
		}
	}

	while (owed--)
		send_sigio(owner, fd, POLL_IN);
	return true;
}

/*
 * Send the signals owed for @task, which is NULL for a CPU.  Returns false if
 * they have to wait for that thread's return to user mode.
 */
bool pfm_signal_send(struct pfm_context *ctx, struct task_struct *task, bool may_postpone)
{
	struct fasync_struct *fa;

	lockdep_assert_irqs_disabled();
	guard(rcu)();

	fa = READ_ONCE(ctx->fasync);
	if (fa) {
		/* While this is held, the file is neither released nor taken off the list. */
		guard(read_lock)(&fa->fa_lock);
		if (fa->fa_file && file_f_owner(fa->fa_file))
			return send_owed(ctx, file_f_owner(fa->fa_file), fa->fa_fd, task,
					 may_postpone);
	}
	atomic_set(&ctx->signals_owed, 0);
	return true;
}

/* Live, and NMI-safe.  Is the target about to run its handler, or in it? */
bool pfm_signal_is_held(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	struct task_struct *task = ctx->target->task;
	int signal;

	if (!owner || !READ_ONCE(ctx->fasync) || !owner_is_thread(owner, task))
		return false;

	signal = READ_ONCE(owner->signum) ?: SIGIO;
	return sigismember(&task->blocked, signal) || sigismember(&task->pending.signal, signal) ||
	       atomic_read(&ctx->signals_owed);
}

bool pfm_signal_has_owner(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);

	return READ_ONCE(ctx->fasync) && owner && READ_ONCE(owner->pid);
}

/* If the signals go to the caller's own process, end them by clearing O_ASYNC. */
void pfm_signal_end_own(struct pfm_context *ctx)
{
	struct fown_struct *owner = file_f_owner(ctx->file);
	bool own;

	if (!owner)
		return;

	scoped_guard(rcu) {
		guard(read_lock_irq)(&owner->lock);
		own = owner_is_in_process(owner, current);
	}
	if (own && fasync_helper(-1, ctx->file, 0, &ctx->fasync) > 0)
		WRITE_ONCE(ctx->signals_ended, true);
}
