// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/access.h"
#include "output/buffer.h"

/* Above any use, and low enough that no size overflows. */
#define MAX_BUFFER_SIZE SZ_64G

static void wake_reader(struct irq_work *work)
{
	wake_up_interruptible_all(&container_of(work, struct pfm_buffer, wake_work)->wait);
}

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
	init_irq_work(&buffer->wake_work, wake_reader);
	refcount_set(&buffer->refs, 1);
	ctx->sampling.buffer = buffer;
	ctx->sampling.owns_buffer = true;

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

void pfm_buffer_put(struct pfm_buffer *buffer)
{
	if (!buffer || !refcount_dec_and_test(&buffer->refs))
		return;

	irq_work_sync(&buffer->wake_work);
	vfree(buffer->data);
	free_percpu(buffer->writers);
	pfm_uncharge_buffer(buffer->user, buffer->size);
	kfree_rcu(buffer, rcu);
}

static vm_fault_t buffer_fault(struct vm_fault *vmf)
{
	const struct pfm_context *ctx = vmf->vma->vm_file->private_data;

	if (vmf->pgoff >= ctx->sampling.buffer->size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;

	vmf->page = vmalloc_to_page(ctx->sampling.buffer->data + (vmf->pgoff << PAGE_SHIFT));
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct buffer_vm_ops = {
	.fault = buffer_fault,
};

int pfm_buffer_mmap(struct pfm_context *ctx, struct vm_area_struct *vma, bool writable)
{
	if (!ctx->sampling.buffer)
		return pfm_refuse(ctx, -EINVAL, "the context has no sample buffer");
	if (vma->vm_end - vma->vm_start > ctx->sampling.buffer->size)
		return pfm_refuse(ctx, -EINVAL, "the sample buffer has only %zu bytes",
				  ctx->sampling.buffer->size);

	/* Programs map privately, and still see the kernel's writes since they make no copy. */
	if (!writable || !(vma->vm_flags & VM_SHARED)) {
		if (vma->vm_flags & VM_WRITE)
			return pfm_refuse(ctx, -EINVAL,
					  "this mapping of the buffer must be read-only");
		vm_flags_clear(vma, VM_MAYWRITE);
	}

	vma->vm_pgoff = 0;
	vma->vm_ops = &buffer_vm_ops;
	return 0;
}
