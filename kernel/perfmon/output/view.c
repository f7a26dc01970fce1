// SPDX-License-Identifier: GPL-2.0
/*
 * The page through which a thread reads its counters and messages without a
 * system call.  Its reader never runs while it is written, so it needs no
 * barriers; and it cannot be mapped writable, so it can be trusted.
 */

#include <linux/mm.h>

#include "core/refusal.h"
#include "core/set.h"
#include "output/view.h"

static_assert(sizeof(struct pfm_view) <= PAGE_SIZE);
static_assert(PFM_VIEW_PMDS >= PFM_NR_PMDS);
static_assert(PFM_VIEW_SYSCALL == 0); /* as pfm_counter_user_index() returns it */

int pfm_view_create(struct pfm_context *ctx)
{
	ctx->view = (struct pfm_view *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!ctx->view)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the view");

	ctx->view->pmc_width = pfm_pmu.counter_width;
	return 0;
}

static __always_inline void publish_pmd(struct pfm_context *ctx, unsigned int reg,
					const struct pfm_pmd *pmd)
{
	struct pfm_view *view = ctx->view;
	u32 seq, index;
	u64 offset;

	/* An NMI in between publishes something newer, which must not be overwritten. */
	do {
		seq = READ_ONCE(view->seq);
		barrier();
		offset = 0;
		if (unlikely(ctx->run.loss))
			index = PFM_VIEW_SYSCALL;
		else if (pmd->counter)
			index = pfm_counter_user_index(pmd->counter, pfm_pmu.counter_width,
						       &offset);
		else
			index = PFM_VIEW_STOPPED;

		view->pmds[reg].index = index;
		view->pmds[reg].offset = offset + pmd->value + pmd->rewound;
		barrier();
	} while (seq != READ_ONCE(view->seq));

	WRITE_ONCE(view->seq, seq + 1);
}

void pfm_view_publish_pmds(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->first_set;
	unsigned int reg;

	pfm_for_each_reg(reg, set->used)
		publish_pmd(ctx, reg, pfm_set_pmd(set, reg));
}

void pfm_view_withdraw_pmds(struct pfm_context *ctx)
{
	unsigned int reg;

	ctx->view_has_pmds = false;
	pfm_for_each_reg(reg, ctx->first_set->used)
		WRITE_ONCE(ctx->view->pmds[reg].index, PFM_VIEW_SYSCALL);
	WRITE_ONCE(ctx->view->seq, ctx->view->seq + 1);
}

/* The driver has written or moved the counter. */
void pfm_view_publish_counter(const struct pfm_counter *counter)
{
	if (counter->pmd->counter && (counter->ctx->first_set->used & BIT(counter->reg)))
		publish_pmd(counter->ctx, counter->reg, counter->pmd);
}

static struct pfm_context *context_of(const struct vm_area_struct *vma)
{
	return vma->vm_file->private_data;
}

static void view_open(struct vm_area_struct *vma)
{
	if (context_of(vma)->flags & PFM_FL_USER_READ)
		pfm_arch_user_read_get(vma->vm_mm);
}

static void view_close(struct vm_area_struct *vma)
{
	if (context_of(vma)->flags & PFM_FL_USER_READ)
		pfm_arch_user_read_put(vma->vm_mm);
}

static vm_fault_t view_fault(struct vm_fault *vmf)
{
	vmf->page = virt_to_page(context_of(vmf->vma)->view);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct view_vm_ops = {
	.open = view_open,
	.close = view_close,
	.fault = view_fault,
};

int pfm_view_mmap(struct pfm_context *ctx, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1 || (vma->vm_flags & VM_WRITE))
		return pfm_refuse(ctx, -EINVAL, "the view is one page, and read-only");

	vm_flags_clear(vma, VM_MAYWRITE);
	vma->vm_ops = &view_vm_ops;
	view_open(vma);
	return 0;
}
