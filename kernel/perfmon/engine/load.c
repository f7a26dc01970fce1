// SPDX-License-Identifier: GPL-2.0
#include <linux/cleanup.h>
#include <linux/cpumask.h>
#include <linux/nospec.h>
#include <linux/sched/task.h>

#include "core/access.h"
#include "core/set.h"
#include "core/trace.h"
#include "engine/gated.h"
#include "engine/load.h"

/* For an unloaded context: let go of the last target, and of any events that were kept on it. */
void pfm_unbind(struct pfm_context *ctx)
{
	struct pfm_target *target = ctx->target;
	struct pfm_set *set;

	if (!target)
		return;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		pfm_gated_drop_events(set);
		cond_resched();
	}

	irq_work_sync(&ctx->work);
	WRITE_ONCE(ctx->target, NULL);
	pfm_target_put(target);
}

static noinline int rebind(struct pfm_context *ctx, struct task_struct *task, int cpu)
{
	struct pfm_target *target = pfm_target_get(task, cpu);

	if (!target)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the target");

	pfm_unbind(ctx);
	WRITE_ONCE(ctx->target, target);
	return 0;
}

static __always_inline int bind_and_load(struct pfm_context *ctx, struct task_struct *task, int cpu,
					 struct pfm_load *load)
{
	const struct pfm_target *target = ctx->target;
	int err;

	if (!target || target->task != task || target->cpu != cpu) {
		err = rebind(ctx, task, cpu);
		if (err)
			return err;
	}

	err = pfm_allow_by_seccomp(ctx);
	if (err)
		return err;
	return ctx->engine->load(ctx, load);
}

static int load_on_cpu(struct pfm_context *ctx, u32 id, struct pfm_load *load)
{
	const u32 cpu = array_index_nospec(id, nr_cpu_ids);
	int err;

	if (id >= nr_cpu_ids || !cpu_online(cpu))
		return pfm_refuse(ctx, -EINVAL, "there is no CPU %u online", id);

	err = pfm_allow_cpu(ctx);
	if (err)
		return err;
	return bind_and_load(ctx, NULL, cpu, load);
}

static int load_on_self(struct pfm_context *ctx, struct pfm_load *load)
{
	if (ctx->flags & PFM_FL_NOTIFY_BLOCK)
		return pfm_refuse(ctx, -EINVAL,
				  "with PFM_FL_NOTIFY_BLOCK the caller would wait for itself");

	load->by_self = true;
	return bind_and_load(ctx, current, -1, load);
}

static noinline int load_on_other(struct pfm_context *ctx, pid_t tid, struct pfm_load *load)
{
	struct task_struct *task __free(put_task) = find_get_task_by_vpid(tid);
	int err;

	if (!task)
		return pfm_refuse(ctx, -ESRCH, "there is no thread %d", tid);
	if (ctx->flags & (PFM_FL_REARM | PFM_FL_PAUSE))
		return pfm_refuse(ctx, -EINVAL, "%s is for a thread that monitors itself",
				  ctx->flags & PFM_FL_REARM ? "PFM_FL_REARM" : "PFM_FL_PAUSE");

	/* A process's leader may have exited, so each of its threads is judged in turn. */
	err = ctx->flags & PFM_FL_PROCESS ? pfm_lock_exec(ctx, task) : pfm_lock_task(ctx, task);
	if (err)
		return err;

	err = bind_and_load(ctx, task, -1, load);
	pfm_unlock_task(task);
	return err;
}

/* task_pid_vnr(current), without its checks: a thread's own namespace is its innermost. */
static u32 own_id(void)
{
	const struct pid *pid = task_pid(current);

	return pid->numbers[pid->level].nr;
}

int pfm_load(struct pfm_context *ctx, u32 target_id, u16 set_id)
{
	struct pfm_load load = {};
	int err;

	pfm_trace_call("load set %u on %s %u\n", set_id,
		       ctx->flags & PFM_FL_SYSTEM_WIDE ? "CPU" : "thread", target_id);

	guard(mutex)(&ctx->mutex);

	if (pfm_is_loaded(ctx))
		return pfm_refuse(ctx, -EBUSY, "the context is loaded already");
	load.set = pfm_set_find(ctx, set_id);
	if (!load.set)
		return -EINVAL;
	err = pfm_allow_open(ctx);
	if (err)
		return err;

	if (ctx->flags & PFM_FL_SYSTEM_WIDE)
		err = load_on_cpu(ctx, target_id, &load);
	else if (target_id == own_id())
		err = load_on_self(ctx, &load);
	else
		err = load_on_other(ctx, target_id, &load);
	if (err)
		return err;

	WRITE_ONCE(ctx->target_id, target_id);
	return 0;
}

void pfm_unload(struct pfm_context *ctx)
{
	guard(mutex)(&ctx->mutex);
	ctx->engine->unload(ctx);
}
