// SPDX-License-Identifier: GPL-2.0
#include "engine/session.h"
#include "output/signal.h"

/* Once @task has an event, pfm_on_exec() keeps these up to date. */
void pfm_session_note_ids(struct pfm_context *ctx, struct task_struct *task)
{
	ctx->identity.pid = task_tgid_nr_ns(task, ctx->pid_ns);
	ctx->identity.tid = task_pid_nr_ns(task, ctx->pid_ns);
}

/* perf tells every group.  Set 0's acts for all. */
void pfm_on_exec(const struct pfm_group *group)
{
	struct pfm_context *ctx = group->ctx;

	if (current != ctx->target->task || group->set->id)
		return;

	/* A thread that was not the leader has taken the leader's id. */
	pfm_session_note_ids(ctx, current);
	if (READ_ONCE(ctx->identity.process))
		pfm_signal_end_for_exec(ctx, current);
}
