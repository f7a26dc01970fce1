// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a context. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/nmi.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/access.h"
#include "core/trace.h"
#include "engine/live.h"
#include "output/buffer.h"

#define KNOWN_FLAGS                                                                           \
	(PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE | PFM_FL_OVFL_NO_MSG | PFM_FL_OVFL_INDEX |  \
	 PFM_FL_OVFL_PMD | PFM_FL_INHERIT | PFM_FL_USER_READ | PFM_FL_REARM | PFM_FL_TOTALS | \
	 PFM_FL_CLOEXEC | PFM_FL_PAUSE | PFM_FL_ROTATE | PFM_FL_START_ON_EXEC)

#define CLASH(a, b)                                                                       \
	{                                                                                 \
		.flags = PFM_FL_##a | PFM_FL_##b, .names = "PFM_FL_" #a " and PFM_FL_" #b \
	}

static const struct {
	u32 flags;
	const char *names;
} clashes[] = {
	CLASH(OVFL_INDEX, OVFL_PMD), CLASH(SYSTEM_WIDE, NOTIFY_BLOCK),
	CLASH(SYSTEM_WIDE, INHERIT), CLASH(SYSTEM_WIDE, USER_READ),
	CLASH(SYSTEM_WIDE, REARM),   CLASH(INHERIT, NOTIFY_BLOCK),
	CLASH(INHERIT, USER_READ),   CLASH(INHERIT, REARM),
	CLASH(REARM, NOTIFY_BLOCK),  CLASH(REARM, OVFL_NO_MSG),
	CLASH(PAUSE, SYSTEM_WIDE),   CLASH(PAUSE, NOTIFY_BLOCK),
	CLASH(ROTATE, NOTIFY_BLOCK), CLASH(ROTATE, USER_READ),
	CLASH(ROTATE, REARM),
};

static int set_flags(struct pfm_context *ctx, u32 flags, bool has_format)
{
	for (size_t i = 0; i < ARRAY_SIZE(clashes); i++)
		if ((flags & clashes[i].flags) == clashes[i].flags)
			return pfm_refuse(ctx, -EINVAL, "%s exclude each other", clashes[i].names);

	if (has_format && (flags & (PFM_FL_INHERIT | PFM_FL_REARM)))
		return pfm_refuse(ctx, -EINVAL,
				  "PFM_FL_INHERIT and PFM_FL_REARM cannot have a sampling format");
	if (has_format && (flags & PFM_FL_ROTATE))
		return pfm_refuse(ctx, -EINVAL, "PFM_FL_ROTATE cannot have a sampling format");
	if ((flags & PFM_FL_PAUSE) && !has_format && !(flags & PFM_FL_REARM))
		return pfm_refuse(ctx, -EINVAL,
				  "PFM_FL_PAUSE needs PFM_FL_REARM or the default format");
	if ((flags & PFM_FL_START_ON_EXEC) && !(flags & PFM_FL_INHERIT))
		return pfm_refuse(ctx, -EINVAL, "PFM_FL_START_ON_EXEC needs PFM_FL_INHERIT");

	ctx->flags = flags & KNOWN_FLAGS;
	ctx->resets_alone = has_format || (flags & PFM_FL_REARM);
	if (flags & (PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD))
		ctx->index_vector = flags & PFM_FL_OVFL_INDEX;
	else
		ctx->index_vector = READ_ONCE(pfm_settings.index_vector);
	return 0;
}

bool pfm_watchdog_has_counter(void)
{
#ifdef CONFIG_HARDLOCKUP_DETECTOR_PERF
	return READ_ONCE(watchdog_enabled) & WATCHDOG_HARDLOCKUP_ENABLED;
#else
	return false;
#endif
}

static struct pfm_context *alloc_context(void)
{
	struct pfm_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;

	ctx->live_cpu = -1;
	ctx->target_id = -1;
	ctx->round = 1;
	ctx->id = get_random_u64();
	ctx->beside_watchdog = pfm_watchdog_has_counter();
	ctx->settle_tick = jiffies;
	ctx->pid_ns = get_pid_ns(task_active_pid_ns(current));
	init_irq_work(&ctx->work, pfm_irq_work);
	prandom_seed_state(&ctx->random, ctx->id);
	init_waitqueue_head(&ctx->queue.wait);
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->sets, XA_FLAGS_ACCOUNT);
	raw_spin_lock_init(&ctx->refusal.lock);
	return ctx;
}

/* Also for a context that is only partly made. */
void pfm_context_destroy(struct pfm_context *ctx)
{
	pfm_unload(ctx);
	pfm_unbind(ctx);

	pfm_sets_free(ctx);
	pfm_format_release(ctx);
	free_page((unsigned long)ctx->view);
	pfm_access_release(ctx);
	put_pid_ns(ctx->pid_ns);
	mutex_destroy(&ctx->mutex);
	kfree_rcu(ctx, rcu);
}

static int set_up(struct pfm_context *ctx, const struct pfarg_ctx __user *user_arg,
		  const char __user *format, const void __user *format_arg, size_t format_size)
{
	struct pfarg_ctx arg;
	int err;

	if (pfm_unavailable)
		return pfm_refuse(ctx, -ENOSYS, "%s", pfm_unavailable);
	if (copy_from_user(&arg, user_arg, sizeof(arg)))
		return pfm_refuse(ctx, -EFAULT, "the argument cannot be read");

	err = set_flags(ctx, arg.ctx_flags, format);
	if (!err)
		err = pfm_access_init(ctx);
	if (!err)
		err = pfm_sets_init(ctx);
	if (!err && format)
		err = pfm_format_setup(ctx, format, format_arg, format_size);
	if (!err && (ctx->flags & (PFM_FL_USER_READ | PFM_FL_REARM | PFM_FL_PAUSE)))
		err = pfm_view_create(ctx);
	return err;
}

/* On success the context belongs to the descriptor, which anyone may close at once. */
static int install(struct pfm_context *ctx)
{
	const int mode = ctx->format && ctx->format->writable ? O_RDWR : O_RDONLY;
	const int fd = get_unused_fd_flags(ctx->flags & PFM_FL_CLOEXEC ? O_CLOEXEC : 0);
	struct file *file;

	if (fd < 0)
		return pfm_refuse(ctx, -ENFILE, "no free descriptor within RLIMIT_NOFILE");

	file = anon_inode_getfile("[pfmfd]", &pfm_file_ops, ctx, mode);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return pfm_refuse(ctx, PTR_ERR(file), "no file for the context");
	}

	pfm_trace_call("context: flags=%#x format=%s vector=%s\n", ctx->flags,
		       ctx->format ? ctx->format->name : "none",
		       ctx->index_vector ? "index" : "pmd");
	ctx->file = file;
	fd_install(fd, file);
	return fd;
}

/* Returns the descriptor. */
int pfm_context_create(const struct pfarg_ctx __user *arg, const char __user *format,
		       const void __user *format_arg, size_t format_size)
{
	struct pfm_context *ctx = alloc_context();
	int ret;

	if (!ctx) {
		pfm_trace_call("pfm_create_context() = %d: no memory for the context\n", -ENOMEM);
		return -ENOMEM;
	}

	ret = set_up(ctx, arg, format, format_arg, format_size) ?: install(ctx);
	if (ret >= 0) {
		pfm_trace_call("pfm_create_context() = %d\n", ret);
	} else {
		pfm_trace_call("pfm_create_context() = %d: %s\n", ret, ctx->refusal.text);
		pfm_context_destroy(ctx);
	}
	return ret;
}
