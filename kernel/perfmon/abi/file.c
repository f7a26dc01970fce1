// SPDX-License-Identifier: GPL-2.0
/* A context's file operations. */

#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/poll.h>

#include "abi/file.h"
#include "abi/ioctl.h"
#include "abi/status.h"
#include "core/access.h"
#include "core/trace.h"
#include "engine/load.h"
#include "output/buffer.h"
#include "output/format.h"
#include "output/message.h"
#include "output/signal.h"
#include "output/threads.h"
#include "output/view.h"

static __poll_t pfm_file_poll(struct file *file, poll_table *table)
{
	struct pfm_context *ctx = file->private_data;
	__poll_t ready = 0;

	poll_wait(file, &ctx->queue.wait, table);
	smp_mb(); /* pairs with wq_has_sleeper() in pfm_irq_work() */

	if (pfm_message_count(ctx))
		ready |= EPOLLIN | EPOLLRDNORM;
	if (pfm_threads_are_waiting(ctx))
		ready |= EPOLLRDBAND;
	if (ctx->sampling.format && ctx->sampling.format->poll)
		ready |= ctx->sampling.format->poll(ctx, file, table);
	return ready;
}

/* This runs under mmap_lock, so it may use only what was fixed at creation. */
static int pfm_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pfm_context *ctx = file->private_data;
	const bool view = ctx->view && vma->vm_pgoff == PFM_VIEW_OFFSET >> PAGE_SHIFT;
	const bool writable = ctx->sampling.format && ctx->sampling.format->writable;
	int err = pfm_allow_read(ctx);

	if (!err)
		err = view ? pfm_view_mmap(ctx, vma) : pfm_buffer_mmap(ctx, vma, writable);
	if (err)
		pfm_trace_refusal(ctx, "mmap", -1, err);
	else
		vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return err;
}

static int pfm_file_fasync(int fd, struct file *file, int on)
{
	struct pfm_context *ctx = file->private_data;
	const int ret = fasync_helper(fd, file, on, &ctx->signals.fasync);

	if (on && ret >= 0) {
		WRITE_ONCE(ctx->signals.fd, fd);
		WRITE_ONCE(ctx->signals.ended, false);
	}
	return ret;
}

static int is_same_file(const void *wanted, struct file *file, unsigned int fd)
{
	return file == wanted;
}

static bool caller_holds(const struct file *file)
{
	return iterate_fd(current->files, 0, is_same_file, file);
}

/*
 * A child or a mapping can keep the context counting after its own process has
 * closed it.  This can run under exec_update_lock, so it takes no mutex.
 */
static int pfm_file_flush(struct file *file, fl_owner_t table)
{
	struct pfm_context *ctx = file->private_data;

	if (READ_ONCE(ctx->signals.fasync) && READ_ONCE(ctx->identity.process) == current->signal &&
	    table == current->files && !caller_holds(file))
		pfm_signal_end_own(ctx);
	return 0;
}

void pfm_context_destroy(struct pfm_context *ctx)
{
	if (ctx->target)
		pfm_unload(ctx);
	pfm_unbind(ctx);

	pfm_sets_free(ctx);
	pfm_format_release(ctx);
	pfm_threads_release(ctx);
	free_page((unsigned long)ctx->view);
	pfm_context_free(ctx);
}

static int pfm_file_release(struct inode *inode, struct file *file)
{
	pfm_trace_call("last close\n");
	pfm_context_destroy(file->private_data);
	return 0;
}

static void pfm_file_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct pfm_context *ctx = file->private_data;

	if ((caller_holds(file) || pfm_may_inspect(ctx, m->file)) &&
	    !pfm_label_allow_read(&ctx->label))
		pfm_show_fdinfo(ctx, m);
}

const struct file_operations pfm_file_ops = {
	.read = pfm_message_read,
	.poll = pfm_file_poll,
	.unlocked_ioctl = pfm_context_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = pfm_file_mmap,
	.fasync = pfm_file_fasync,
	.flush = pfm_file_flush,
	.release = pfm_file_release,
	.show_fdinfo = pfm_file_show_fdinfo,
};
