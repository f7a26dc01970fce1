// SPDX-License-Identifier: GPL-2.0
/*
 * Permissions and quotas, which are perf_event_open()'s.  Kernel counters skip
 * that call's checks, so they are made here whenever an event is made or reused,
 * against the caller and never from a worker.
 */

#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/perf_event_owner.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/access.h"
#include "core/set.h"

/*
 * Sample buffers, in all and by user id.  They stay out of user_struct.locked_vm,
 * which io_uring and others hold to RLIMIT_MEMLOCK with no allowance on top.
 */
static unsigned long buffer_bytes;
static DEFINE_XARRAY(user_pages);
static DEFINE_MUTEX(buffer_mutex);

int pfm_allow_open(struct pfm_context *ctx)
{
	const int paranoia = READ_ONCE(sysctl_perf_event_paranoid);
	int err;

	/* Several distributions close perf_event_open() at this level; do not reopen it. */
	if (paranoia > 2 && !capable(CAP_SYS_ADMIN))
		return pfm_refuse(ctx, -EACCES,
				  "kernel.perf_event_paranoid is %d: needs 2 or CAP_SYS_ADMIN",
				  paranoia);

	err = perf_allow_scope(PERF_SECURITY_OPEN);
	return err ? pfm_refuse(ctx, err, "a security module denies performance monitoring") : 0;
}

/* The filters see the call that perf would need for @task or @cpu. */
int pfm_ask_seccomp(struct pfm_context *ctx, struct task_struct *task, int cpu)
{
	const s64 pid = !task ? -1 : task == current ? 0 : task_pid_vnr(task);
	const u64 args[6] = { [1] = pid, [2] = cpu, [3] = -1 };

	if (seccomp_would_allow(pfm_arch_perf_open_call(), args))
		return 0;
	return pfm_refuse(ctx, -EPERM, "a seccomp filter denies the caller perf_event_open()");
}

static int refuse_scope(struct pfm_context *ctx, int err, const char *what, int limit)
{
	const int paranoia = READ_ONCE(sysctl_perf_event_paranoid);

	if (paranoia <= limit || perfmon_capable())
		return pfm_refuse(ctx, err, "a security module denies counting %s", what);

	return pfm_refuse(ctx, err,
			  "kernel.perf_event_paranoid is %d: counting %s needs %d or CAP_PERFMON",
			  paranoia, what, limit);
}

int pfm_allow_scope(struct pfm_context *ctx, unsigned int scope)
{
	int err;

	err = scope & PFM_SCOPE_KERNEL ? perf_allow_scope(PERF_SECURITY_KERNEL) : 0;
	if (err)
		return refuse_scope(ctx, err, "the kernel", 1);

	err = scope & PFM_SCOPE_CORE ? perf_allow_scope(PERF_SECURITY_CPU) : 0;
	return err ? refuse_scope(ctx, err, "a whole CPU or core", 0) : 0;
}

bool pfm_may_see_every_stack(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE);
}

/* A stack is the program's memory.  So copies of it need what ptrace needs, unlike perf's. */
int pfm_allow_cpu(struct pfm_context *ctx)
{
	const int err = pfm_allow_scope(ctx, PFM_SCOPE_CORE);

	if (!err && ctx->sampling.max_stack && !capable(CAP_SYS_PTRACE))
		return pfm_refuse(ctx, -EPERM, "copying the stacks on a CPU needs CAP_SYS_PTRACE");
	return err;
}

static int allow_group(struct pfm_context *ctx, kgid_t group, const char *setting)
{
	if (!gid_valid(group) || in_group_p(group))
		return 0;

	return pfm_refuse(ctx, -EPERM, "the caller is not in the group /sys/kernel/perfmon/%s",
			  setting);
}

static int init_label(struct pfm_context *ctx)
{
	const int err = pfm_label_init(&ctx->label);

	if (err == -ENOMEM)
		return pfm_refuse(ctx, err, "no memory for the context's label");
	return err ? pfm_refuse(ctx, err, "a security module gives the context no label") : 0;
}

/* May the caller create this context? */
int pfm_access_init(struct pfm_context *ctx)
{
	const bool whole_cpu = ctx->flags & PFM_FL_SYSTEM_WIDE;
	int err;

	if (whole_cpu)
		err = allow_group(ctx, READ_ONCE(pfm_settings.sys_group), "sys_group");
	else
		err = allow_group(ctx, READ_ONCE(pfm_settings.task_group), "task_group");
	if (!err)
		err = pfm_ask_seccomp(ctx, whole_cpu ? NULL : current, whole_cpu ? 0 : -1);
	if (!err)
		err = pfm_allow_open(ctx);
	if (!err && whole_cpu)
		err = pfm_allow_scope(ctx, PFM_SCOPE_CORE);
	if (!err)
		err = init_label(ctx);
	return err;
}

/* The answer holds from pfm_lock_exec() to pfm_unlock_task(). */
int pfm_allow_task(struct pfm_context *ctx, struct task_struct *task)
{
	const bool blocking = ctx->flags & PFM_FL_NOTIFY_BLOCK;

	if ((task->flags & (PF_KTHREAD | PF_EXITING)) || !READ_ONCE(task->mm))
		return pfm_refuse(ctx, -EPERM, "thread %d has exited or is a kernel thread",
				  task_pid_vnr(task));
	if (!perf_allow_task(task, blocking))
		return pfm_refuse(ctx, -EPERM, "%s thread %d needs ptrace permission, or %s",
				  blocking ? "blocking" : "monitoring", task_pid_vnr(task),
				  blocking ? "CAP_PERFMON and CAP_KILL" : "CAP_PERFMON");
	if (ctx->sampling.max_stack && !ptrace_may_access(task, PTRACE_MODE_ATTACH_REALCREDS))
		return pfm_refuse(ctx, -EPERM,
				  "copying the stack of thread %d needs permission to trace it",
				  task_pid_vnr(task));
	return 0;
}

/*
 * Keep the process of @task, which may be NULL, from gaining privilege until
 * pfm_unlock_task().  By then perf knows the events, and will drop them if it does.
 */
int pfm_lock_exec(struct pfm_context *ctx, struct task_struct *task)
{
	if (task && task != current && down_read_killable(&task->signal->exec_update_lock))
		return pfm_refuse(ctx, -EINTR, "killed while the target was in execve()");
	return 0;
}

/* Both of the above. */
int pfm_lock_task(struct pfm_context *ctx, struct task_struct *task)
{
	int err;

	if (!task || task == current)
		return 0;

	err = pfm_lock_exec(ctx, task);
	if (err)
		return err;

	err = pfm_allow_task(ctx, task);
	if (err)
		pfm_unlock_task(task);
	return err;
}

void pfm_unlock_task(struct task_struct *task)
{
	if (task && task != current)
		up_read(&task->signal->exec_update_lock);
}

/* Could the caller have made a gated context's present load, if it has one? */
int pfm_allow_as_loaded(struct pfm_context *ctx)
{
	struct task_struct *task;
	unsigned int scope = 0;
	struct pfm_set *set;
	int err;

	lockdep_assert_held(&ctx->mutex);
	if (!pfm_is_loaded(ctx))
		return 0;

	task = ctx->target->task;
	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set))
		scope |= set->group->scope;

	err = pfm_allow_open(ctx);
	if (!err)
		err = pfm_allow_scope(ctx, scope);
	if (!err && !task)
		err = pfm_allow_cpu(ctx);
	if (!err)
		err = pfm_lock_task(ctx, task);
	if (!err)
		pfm_unlock_task(task);
	return err;
}

/*
 * /proc checks its reader only at the open, after which the process may have gained
 * privilege.  So judge the opener of @fdinfo against the creator, as ptrace would.
 */
bool pfm_may_inspect(const struct pfm_context *ctx, const struct file *fdinfo)
{
	const struct cred *reader = fdinfo->f_cred, *creator = ctx->file->f_cred;

	if (uid_eq(reader->euid, creator->euid) && gid_eq(reader->egid, creator->egid) &&
	    reader->user_ns == creator->user_ns &&
	    cap_issubset(creator->cap_permitted, reader->cap_permitted))
		return true;
	return file_ns_capable(fdinfo, creator->user_ns, CAP_SYS_PTRACE);
}

/* Both allowances are the user's: one for each process would be multiplied by fork(). */
static bool may_lock(unsigned long pages)
{
	const unsigned long per_cpu = perf_mlock_kb_per_cpu() >> (PAGE_SHIFT - 10);

	return pages <= per_cpu * num_online_cpus() + (rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT) ||
	       capable(CAP_IPC_LOCK);
}

static unsigned long pages_of(kuid_t user) __must_hold(&buffer_mutex)
{
	return xa_to_value(xa_load(&user_pages, __kuid_val(user)));
}

/* Can fail only for a user who had none. */
static int set_pages_of(kuid_t user, unsigned long pages) __must_hold(&buffer_mutex)
{
	return xa_err(xa_store(&user_pages, __kuid_val(user), pages ? xa_mk_value(pages) : NULL,
			       GFP_KERNEL));
}

int pfm_charge_buffer(struct pfm_context *ctx, size_t size, kuid_t *payer)
{
	const kuid_t user = current_uid();
	unsigned long pages;

	guard(mutex)(&buffer_mutex);
	pages = pages_of(user) + (size >> PAGE_SHIFT);

	if (buffer_bytes + size > READ_ONCE(pfm_settings.buffer_mem_max))
		return pfm_refuse(ctx, -ENOMEM,
				  "%zu bytes exceed /sys/kernel/perfmon/smpl_buffer_mem_max", size);
	if (!may_lock(pages))
		return pfm_refuse(ctx, -ENOMEM,
				  "%zu bytes exceed kernel.perf_event_mlock_kb plus RLIMIT_MEMLOCK",
				  size);
	if (set_pages_of(user, pages))
		return pfm_refuse(ctx, -ENOMEM, "no memory for the user's account");

	WRITE_ONCE(buffer_bytes, buffer_bytes + size);
	*payer = user;
	return 0;
}

void pfm_uncharge_buffer(kuid_t payer, size_t size)
{
	if (!uid_valid(payer))
		return;

	guard(mutex)(&buffer_mutex);
	set_pages_of(payer, pages_of(payer) - (size >> PAGE_SHIFT));
	WRITE_ONCE(buffer_bytes, buffer_bytes - size);
}

unsigned long pfm_buffer_bytes(void)
{
	return READ_ONCE(buffer_bytes);
}

/* perf leaves its events uncharged, because each takes a descriptor.  Ours do not. */
int pfm_charge_memcg(struct pfm_context *ctx, size_t size, struct obj_cgroup **payer)
{
#ifdef CONFIG_MEMCG
	struct obj_cgroup *memcg = memcg_kmem_online() ? get_obj_cgroup_from_current() : NULL;

	if (memcg && obj_cgroup_charge(memcg, GFP_KERNEL, size)) {
		obj_cgroup_put(memcg);
		return pfm_refuse(ctx, -ENOMEM,
				  "the events would exceed the memory cgroup's limit");
	}
	*payer = memcg;
#endif
	return 0;
}

void pfm_uncharge_memcg(struct obj_cgroup *payer, size_t size)
{
#ifdef CONFIG_MEMCG
	if (payer) {
		obj_cgroup_uncharge(payer, size);
		obj_cgroup_put(payer);
	}
#endif
}
