// SPDX-License-Identifier: GPL-2.0
/* What the sampling formats share: choosing one, and the memory that it fills. */

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "core/access.h"
#include "output/buffer.h"
#include "perf/counter.h"

/* Above any use, and low enough that no size overflows. */
#define MAX_BUFFER_SIZE SZ_64G

int pfm_buffer_create(struct pfm_context *ctx, u64 size)
{
	struct pfm_buffer *buffer;
	int err;

	if (size > MAX_BUFFER_SIZE)
		return pfm_refuse(ctx, -ENOMEM, "a sample buffer can have at most %llu bytes",
				  (u64)MAX_BUFFER_SIZE);

	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the sample buffer");

	buffer->size = PAGE_ALIGN(size);
	buffer->user = INVALID_UID;
	init_waitqueue_head(&buffer->wait);
	refcount_set(&buffer->refs, 1);
	ctx->buffer = buffer;
	ctx->owns_buffer = true;

	err = pfm_charge_buffer(ctx, buffer->size, &buffer->user);
	if (err)
		return err;

	buffer->data = __vmalloc(buffer->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN |
						       __GFP_RETRY_MAYFAIL);
	if (!buffer->data)
		return pfm_refuse(ctx, -ENOMEM, "no memory for a sample buffer of %llu bytes",
				  size);
	return 0;
}

static void put_buffer(struct pfm_buffer *buffer)
{
	if (!buffer || !refcount_dec_and_test(&buffer->refs))
		return;

	vfree(buffer->data);
	free_percpu(buffer->rings);
	pfm_uncharge_buffer(buffer->user, buffer->size);
	kfree_rcu(buffer, rcu);
}

static int find_format(struct pfm_context *ctx, const char __user *user_name)
{
	char name[32] = "";

	if (strncpy_from_user(name, user_name, sizeof(name) - 1) < 0)
		return pfm_refuse(ctx, -EFAULT, "the format's name cannot be read");

	if (!strcmp(name, pfm_default_format.name))
		ctx->format = &pfm_default_format;
	else if (!strcmp(name, pfm_ring_format.name))
		ctx->format = &pfm_ring_format;
	else if (str_has_prefix(name, "pebs"))
		return pfm_refuse(ctx, -EINVAL, "format '%*pE': PEBS is not supported",
				  (int)strlen(name), name);
	else
		return pfm_refuse(ctx, -EINVAL, "there is no format '%*pE'", (int)strlen(name),
				  name);
	return 0;
}

/* After a failure too, pfm_format_release() cleans up. */
int pfm_format_setup(struct pfm_context *ctx, const char __user *name, const void __user *user_arg,
		     size_t size)
{
	union pfm_format_arg arg;
	int err;

	static_assert(sizeof(arg.dfl) == sizeof(arg.ring));

	err = find_format(ctx, name);
	if (err)
		return err;
	if (size != sizeof(arg))
		return pfm_refuse(ctx, -EINVAL,
				  "format '%s' takes an argument of %zu bytes, not %zu",
				  ctx->format->name, sizeof(arg), size);
	if (copy_from_user(&arg, user_arg, sizeof(arg)))
		return pfm_refuse(ctx, -EFAULT, "the format's argument cannot be read");

	return ctx->format->setup(ctx, &arg);
}

void pfm_format_release(struct pfm_context *ctx)
{
	if (ctx->format && ctx->format->release)
		ctx->format->release(ctx);
	put_buffer(ctx->buffer);
}

/* Store the values of the sample's reg_smpl_pmds. */
void pfm_sample_values(struct pfm_context *ctx, const struct pfm_sample *sample, u64 *values)
{
	unsigned int reg, i = 0;

	pfm_for_each_reg(reg, sample->pmd->smpl_pmds)
		values[i++] = pfm_pmd_read(pfm_set_pmd(ctx->active, reg));
}

static vm_fault_t buffer_fault(struct vm_fault *vmf)
{
	const struct pfm_context *ctx = vmf->vma->vm_file->private_data;

	if (vmf->pgoff >= ctx->buffer->size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;

	vmf->page = vmalloc_to_page(ctx->buffer->data + (vmf->pgoff << PAGE_SHIFT));
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct buffer_vm_ops = {
	.fault = buffer_fault,
};

int pfm_buffer_mmap(struct pfm_context *ctx, struct vm_area_struct *vma)
{
	if (!ctx->buffer)
		return pfm_refuse(ctx, -EINVAL, "the context has no sample buffer");
	if (vma->vm_end - vma->vm_start > ctx->buffer->size)
		return pfm_refuse(ctx, -EINVAL, "the sample buffer has only %zu bytes",
				  ctx->buffer->size);

	/* Programs map privately, and still see the kernel's writes since they make no copy. */
	if (!ctx->format->writable || !(vma->vm_flags & VM_SHARED)) {
		if (vma->vm_flags & VM_WRITE)
			return pfm_refuse(ctx, -EINVAL,
					  "this mapping of the buffer must be read-only");
		vm_flags_clear(vma, VM_MAYWRITE);
	}

	vma->vm_pgoff = 0;
	vma->vm_ops = &buffer_vm_ops;
	return 0;
}
