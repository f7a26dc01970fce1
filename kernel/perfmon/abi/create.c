// SPDX-License-Identifier: GPL-2.0
/* Creating a context. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/uaccess.h>

#include "abi/create.h"
#include "abi/file.h"
#include "abi/sets.h"
#include "core/access.h"
#include "core/trace.h"
#include "engine/deferred.h"
#include "engine/gated.h"
#include "engine/state.h"
#include "engine/summed.h"
#include "output/format_default.h"
#include "output/format_ring.h"
#include "output/threads.h"
#include "output/view.h"

#define NEED_INHERIT                                                                          \
	(PFM_FL_START_ON_EXEC | PFM_FL_PROCESS | PFM_FL_THREAD_COUNTS | PFM_FL_SKIP_THREADS | \
	 PFM_FL_SKIP_FORKS | PFM_FL_SKIP_VFORKS)

#define KNOWN_FLAGS                                                                           \
	(PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE | PFM_FL_OVFL_NO_MSG | PFM_FL_OVFL_INDEX |  \
	 PFM_FL_OVFL_PMD | PFM_FL_INHERIT | PFM_FL_USER_READ | PFM_FL_REARM | PFM_FL_TOTALS | \
	 PFM_FL_CLOEXEC | PFM_FL_PAUSE | PFM_FL_ROTATE | PFM_FL_STRICT | NEED_INHERIT)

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
	CLASH(ROTATE, REARM),	     CLASH(PROCESS, SKIP_THREADS),
};

static const char *name_one_that_needs_inherit(u32 flags)
{
	if (flags & PFM_FL_START_ON_EXEC)
		return "PFM_FL_START_ON_EXEC";
	if (flags & PFM_FL_PROCESS)
		return "PFM_FL_PROCESS";
	return flags & PFM_FL_THREAD_COUNTS ? "PFM_FL_THREAD_COUNTS" : "PFM_FL_SKIP_*";
}

static int check_flags(struct pfm_context *ctx, u32 flags, bool has_format)
{
	/* It takes two to clash. */
	for (size_t i = 0; flags & (flags - 1) && i < ARRAY_SIZE(clashes); i++)
		if ((flags & clashes[i].flags) == clashes[i].flags)
			return pfm_refuse(ctx, -EINVAL, "%s exclude each other", clashes[i].names);

	if (has_format && (flags & PFM_FL_REARM))
		return pfm_refuse(ctx, -EINVAL, "PFM_FL_REARM cannot have a sampling format");
	if ((flags & PFM_FL_PAUSE) && !has_format && !(flags & PFM_FL_REARM))
		return pfm_refuse(ctx, -EINVAL,
				  "PFM_FL_PAUSE needs PFM_FL_REARM or the default format");
	if ((flags & NEED_INHERIT) && !(flags & PFM_FL_INHERIT))
		return pfm_refuse(ctx, -EINVAL, "%s needs PFM_FL_INHERIT",
				  name_one_that_needs_inherit(flags));
	return 0;
}

/* perfmon2 ignores what it does not know, and to its programs no PMU means no perfmon. */
static int check_strictness(struct pfm_context *ctx, const struct pfarg_ctx *arg)
{
	if (!pfm_ready || (pfm_no_pmu && !(arg->ctx_flags & PFM_FL_STRICT)))
		return pfm_refuse(ctx, -ENOSYS, "%s", pfm_no_pmu);
	if (!(arg->ctx_flags & PFM_FL_STRICT))
		return 0;

	if (arg->ctx_flags & ~KNOWN_FLAGS)
		return pfm_refuse(ctx, -EINVAL, "unknown flags %#x", arg->ctx_flags & ~KNOWN_FLAGS);
	if (arg->ctx_reserved1 || memchr_inv(arg->ctx_reserved, 0, sizeof(arg->ctx_reserved)))
		return pfm_refuse(ctx, -EINVAL, "the reserved fields must be 0");
	return 0;
}

static void set_flags(struct pfm_context *ctx, u32 flags, bool has_format)
{
	ctx->flags = flags & KNOWN_FLAGS;
	ctx->engine = flags & PFM_SUMMED_FLAGS ? &pfm_summed_engine : &pfm_gated_engine;
	ctx->resets_alone = has_format || (flags & PFM_FL_REARM);
	if (flags & (PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD))
		ctx->index_vector = flags & PFM_FL_OVFL_INDEX;
	else
		ctx->index_vector = READ_ONCE(pfm_settings.index_vector);
}

static int find_format(struct pfm_context *ctx, const char __user *user_name)
{
	char name[32] = "";

	if (strncpy_from_user(name, user_name, sizeof(name) - 1) < 0)
		return pfm_refuse(ctx, -EFAULT, "the format's name cannot be read");

	if (!strcmp(name, pfm_default_format.name))
		ctx->sampling.format = &pfm_default_format;
	else if (!strcmp(name, pfm_ring_format.name))
		ctx->sampling.format = &pfm_ring_format;
	else if (str_has_prefix(name, "pebs"))
		return pfm_refuse(ctx, -EINVAL, "format '%*pE': PEBS is not supported",
				  (int)strlen(name), name);
	else
		return pfm_refuse(ctx, -EINVAL, "there is no format '%*pE'", (int)strlen(name),
				  name);
	return 0;
}

static int set_up_format(struct pfm_context *ctx, const char __user *name, const void __user *arg,
			 size_t size)
{
	struct pfm_format_request request = { .context_ops = &pfm_file_ops };
	int err;

	static_assert(sizeof(request.dfl) == sizeof(request.ring));

	err = find_format(ctx, name);
	if (err)
		return err;

	/* Only rings can be filled from many CPUs at once. */
	if ((ctx->flags & PFM_SUMMED_FLAGS) && ctx->sampling.format != &pfm_ring_format)
		return pfm_refuse(ctx, -EINVAL,
				  "PFM_FL_INHERIT and PFM_FL_ROTATE take no format but 'ring'");
	if (size != sizeof(request.ring))
		return pfm_refuse(ctx, -EINVAL,
				  "format '%s' takes an argument of %zu bytes, not %zu",
				  ctx->sampling.format->name, sizeof(request.ring), size);
	if (copy_from_user(&request.ring, arg, sizeof(request.ring)))
		return pfm_refuse(ctx, -EFAULT, "the format's argument cannot be read");

	return ctx->sampling.format->setup(ctx, &request);
}

static int set_up(struct pfm_context *ctx, const struct pfarg_ctx *arg, const char __user *format,
		  const void __user *format_arg, size_t format_size)
{
	int err;

	err = check_strictness(ctx, arg);
	if (!err)
		err = check_flags(ctx, arg->ctx_flags, format);
	if (err)
		return err;

	set_flags(ctx, arg->ctx_flags, format);
	err = pfm_access_init(ctx);
	if (!err)
		err = pfm_create_first_set(ctx);
	if (err)
		return err;

	pfm_state_init(ctx);
	init_irq_work(&ctx->work, pfm_irq_work);
	if (ctx->flags & PFM_FL_THREAD_COUNTS)
		pfm_threads_init(ctx);
	if (format)
		err = set_up_format(ctx, format, format_arg, format_size);
	if (!err && (ctx->flags & (PFM_FL_USER_READ | PFM_FL_REARM | PFM_FL_PAUSE)))
		err = pfm_view_create(ctx);
	return err;
}

/* On success the context belongs to the descriptor, which anyone may close at once. */
static int install_fd(struct pfm_context *ctx)
{
	const int mode = ctx->sampling.format && ctx->sampling.format->writable ? O_RDWR : O_RDONLY;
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
		       ctx->sampling.format ? ctx->sampling.format->name : "none",
		       ctx->index_vector ? "index" : "pmd");
	ctx->file = file;
	fd_install(fd, file);
	return fd;
}

/* There is no context to leave the cause on.  Returns @error, or EFAULT if it cannot be told. */
static int refuse_creation(const struct pfarg_ctx *arg, int error, const char *cause)
{
	char text[PFM_REFUSAL_LEN];

	pfm_trace_call("pfm_create_context() = %d: %s\n", error, cause);

	/* CONFIG_HARDENED_USERCOPY lets nothing be copied straight out of a context. */
	strscpy(text, cause);
	if ((arg->ctx_flags & PFM_FL_STRICT) && arg->ctx_refusal &&
	    copy_to_user(u64_to_user_ptr(arg->ctx_refusal), text, strlen(text) + 1))
		return -EFAULT;
	return error;
}

int pfm_context_create(const struct pfarg_ctx __user *user_arg, const char __user *format,
		       const void __user *format_arg, size_t format_size)
{
	struct pfm_context *ctx;
	struct pfarg_ctx arg;
	int ret;

	if (copy_from_user(&arg, user_arg, sizeof(arg))) {
		arg.ctx_flags = 0;
		return refuse_creation(&arg, pfm_no_pmu ? -ENOSYS : -EFAULT,
				       "the argument cannot be read");
	}

	ctx = pfm_context_alloc();
	if (!ctx)
		return refuse_creation(&arg, -ENOMEM, "no memory for the context");

	ret = set_up(ctx, &arg, format, format_arg, format_size);
	if (!ret)
		ret = install_fd(ctx);
	if (ret >= 0) {
		pfm_trace_call("pfm_create_context() = %d\n", ret);
		return ret;
	}

	ret = refuse_creation(&arg, ret, ctx->refusal.text);
	pfm_context_destroy(ctx);
	return ret;
}
