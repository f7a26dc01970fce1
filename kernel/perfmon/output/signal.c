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
#include <linux/sched/task.h>

#include "core/tracepoints.h"
#include "output/signal.h"

static bool owner_is_in_process(const struct fown_struct *owner, struct task_struct *task)
{
	const struct task_struct *named;

	if (owner->pid_type > PIDTYPE_TGID)
		return false;

	named = pid_task(owner->pid, PIDTYPE_PID);
	return named && named->signal == task->signal;
}

/* Returns how many of the signals are not for @task alone, and so are still to be sent. */
static __always_inline int send_to_thread(struct pfm_context *ctx, struct fown_struct *owner,
					  int fd, struct pfm_target *target)
	__must_hold(&owner->lock)
{
	struct task_struct *task = target->task;
	int owed;

	if (unlikely(READ_ONCE(ctx->signals.wait_for_user_mode)) && !in_task() && task &&
	    owner_is_in_process(owner, task)) {
		pfm_target_queue_task_work(target);
		return 0;
	}

	owed = atomic_xchg(&ctx->signals.owed, 0);
	trace_perfmon_signal(ctx->id, fd, owed);
	if (unlikely(!task || !pfm_owner_is_thread(owner, task)))
		return owed;

	for (; owed; owed--)
		send_sigio_to_thread(task, owner, fd, POLL_IN);
	return 0;
}

/* Send the signals owed: from the irq_work, or from the target on its way to user mode. */
void pfm_signal_send(struct pfm_context *ctx, struct pfm_target *target)
{
	struct fown_struct *owner;
	struct fasync_struct *fa;
	int owed;

	lockdep_assert_irqs_disabled();
	guard(rcu)();

	fa = READ_ONCE(ctx->signals.fasync);
	if (unlikely(!fa)) {
		atomic_set(&ctx->signals.owed, 0);
		return;
	}

	/* While this is held, the file is neither released nor taken off the list. */
	read_lock(&fa->fa_lock);
	owner = fa->fa_file ? file_f_owner(fa->fa_file) : NULL;
	if (likely(owner)) {
		read_lock(&owner->lock);
		owed = send_to_thread(ctx, owner, fa->fa_fd, target);
		read_unlock(&owner->lock);

		for (; unlikely(owed); owed--)
			send_sigio(owner, fa->fa_fd, POLL_IN);
	} else {
		atomic_set(&ctx->signals.owed, 0);
	}
	read_unlock(&fa->fa_lock);
}

/* The target has unloaded the context, so its task work will not find the signals that wait. */
void pfm_signal_send_now(struct pfm_context *ctx)
{
	guard(irq)();
	WRITE_ONCE(ctx->signals.wait_for_user_mode, false);
	pfm_signal_send(ctx, ctx->target);
}

bool pfm_signal_has_owner(const struct pfm_context *ctx)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);

	return READ_ONCE(ctx->signals.fasync) && owner && READ_ONCE(owner->pid);
}

/* If the signals go to the caller's own process, end them by clearing O_ASYNC. */
void pfm_signal_end_own(struct pfm_context *ctx)
{
	struct fown_struct *owner = file_f_owner(ctx->file);
	bool own;

	if (!owner)
		return;

	scoped_guard(rcu) {
		read_lock_irq(&owner->lock);
		own = owner_is_in_process(owner, current);
		read_unlock_irq(&owner->lock);
	}
	if (own && fasync_helper(-1, ctx->file, 0, &ctx->signals.fasync) > 0)
		WRITE_ONCE(ctx->signals.ended, true);
}

/*
 * @execing, the caller or a thread that is waiting for its end, replaces the image.
 * Signals that were sent earlier may be waiting too, for it or for the process.
 */
void pfm_signal_end_for_exec(struct pfm_context *ctx, struct task_struct *execing)
{
	const struct fown_struct *owner = file_f_owner(ctx->file);
	int signum;

	pfm_signal_end_own(ctx);
	/* An owner that the exec has ended is no longer known to have been in the process. */
	if (!owner || !(READ_ONCE(ctx->signals.ended) ||
			(ctx->run.by_self && READ_ONCE(ctx->signals.fasync))))
		return;

	/* A signal that is blocked was left pending on purpose. */
	signum = READ_ONCE(owner->signum);
	if (sigismember(&execing->blocked, signum ?: SIGIO) || sig_kernel_only(signum ?: SIGIO))
		return;

	/* A plain SIGIO does not say who raised it, so it stays only if it cannot be ours. */
	if (signum)
		flush_io_signals(execing, signum, READ_ONCE(ctx->signals.fd));
	else if (READ_ONCE(ctx->tally.overflows))
		flush_io_signals(execing, SIGIO, -1);
}

/* The caller exits.  Another thread's execve() may be the cause, and take the handler too. */
void pfm_signal_end_if_replaced(struct pfm_context *ctx)
{
	struct task_struct *execing __free(put_task) = NULL;

	scoped_guard(rcu) {
		execing = READ_ONCE(current->signal->group_exec_task);
		if (execing)
			get_task_struct(execing);
	}
	if (execing && READ_ONCE(ctx->identity.process))
		pfm_signal_end_for_exec(ctx, execing);
}
