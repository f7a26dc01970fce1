// SPDX-License-Identifier: GPL-2.0
/*
 * The stack pointer is the user's, and may be anything.  Every read goes through
 * copy_from_user_nmi(), which checks the address and brings in no page.
 */

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/stacktrace.h>

#include "output/stack.h"

/* Below the stack pointer.  In an epilogue the unwind tables still point there. */
#define RED_ZONE 128

static void copy_registers(struct pt_regs *regs, struct pfm_ring_stack *to)
{
	const u64 in_dwarf_order[PFM_STACK_REGS] = {
		regs->ax,  regs->dx,  regs->cx,	 regs->bx,  regs->si,  regs->di,
		regs->bp,  regs->sp,  regs->r8,	 regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	memcpy(to->regs, in_dwarf_order, sizeof(to->regs));
	to->flags = user_64bit_mode(regs) ? 0 : PFM_STACK_32BIT;
}

/*
 * A guess, as an NMI cannot look up a mapping.  C libraries put a thread's control block
 * just above its stack.  A leader runs on such a stack if another thread has forked it.
 */
static unsigned long stack_end(unsigned long sp)
{
	const unsigned long control_block = current->thread.fsbase;

	if (!thread_group_leader(current) || (sp < control_block && !on_sig_stack(sp)))
		return control_block;
	return current->mm->start_stack;
}

/* By ptrace's rule on credentials.  A thread can change them, long after the load's check. */
static bool belongs_to_creator(const struct pfm_context *ctx)
{
	const struct cred *creator = ctx->file->f_cred, *target = current_real_cred();

	return uid_eq(creator->uid, target->uid) && uid_eq(creator->uid, target->euid) &&
	       uid_eq(creator->uid, target->suid) && gid_eq(creator->gid, target->gid) &&
	       gid_eq(creator->gid, target->egid) && gid_eq(creator->gid, target->sgid) &&
	       (creator->user_ns != target->user_ns ||
		cap_issubset(target->cap_permitted, creator->cap_permitted));
}

static bool may_copy(const struct pfm_context *ctx)
{
	/* In execve() the registers are one program's and the memory another's, maybe set-uid. */
	if (!current->mm || (current->flags & (PF_KTHREAD | PF_USER_WORKER)) || current->in_execve)
		return false;

	if (ctx->sampling.sees_every_stack)
		return true;

	/* As in ptrace_access_vm(): a process can hide its memory from a tracer that it has. */
	return get_dumpable(current->mm) == SUID_DUMP_USER && belongs_to_creator(ctx);
}

/*
 * NULL if an NMI has hit the entry code, which may not have saved them yet.  It has once
 * it runs below them.  perf_get_regs_user() would leave out five that unwind tables use.
 */
static struct pt_regs *user_registers(struct pt_regs *regs)
{
	struct pt_regs *const saved = task_pt_regs(current);
	struct stack_info stack;

	if (user_mode(regs))
		return regs;
	if (!in_nmi())
		return saved;
	if (!get_stack_info_noinstr((unsigned long *)regs->sp, current, &stack))
		return NULL;
	if (stack.type == STACK_TYPE_TASK)
		return regs->sp <= (unsigned long)saved ? saved : NULL;
	return stack.type == STACK_TYPE_IRQ ? saved : NULL;
}

/* For the current thread, which @regs have interrupted.  False if it has no stack to show. */
bool pfm_stack_prepare(const struct pfm_context *ctx, struct pt_regs *regs,
		       struct pfm_stack_plan *plan)
{
	const unsigned long part = ALIGN_DOWN(ctx->sampling.max_stack / 4, sizeof(u64));
	struct pt_regs *const user = regs && may_copy(ctx) ? user_registers(regs) : NULL;
	unsigned long start, bytes;

	if (!user)
		return false;

	start = ALIGN_DOWN(user_stack_pointer(user) - RED_ZONE, sizeof(u64));
	*plan = (struct pfm_stack_plan){
		.regs = user,
		.end = ALIGN_DOWN(stack_end(user_stack_pointer(user)), sizeof(u64)),
		.spans[0].start = start,
	};
	if (plan->end > start && plan->end - start <= ctx->sampling.max_stack) {
		plan->spans[0].size = plan->end - start;
	} else {
		/*
		 * What is between the two ends is mostly an array, which an unwinder steps over.
		 * But a thread's far end may be all thread-local data, with its frames at this one.
		 */
		plan->spans[0].size = thread_group_leader(current) ? part : 3 * part;
		plan->spans[1].size = min(part, plan->end);
		plan->spans[1].start = plan->end - plan->spans[1].size;
	}

	/* No span has more pieces than pages, and each may begin and end within one. */
	bytes = plan->spans[0].size + plan->spans[1].size;
	plan->most = sizeof(struct pfm_ring_stack) + bytes +
		     (bytes / PAGE_SIZE + 4) * sizeof(struct pfm_stack_piece);
	return true;
}

/*
 * Page by page, since one that the thread has yet to touch is not there.  The monitor can
 * write to the ring meanwhile, so nothing is read back from it.  Returns the next free byte.
 */
static void *copy_span(void *to, unsigned long address, unsigned long left, u32 *nr_pieces)
{
	struct pfm_stack_piece *piece = NULL;
	unsigned long size, piece_size = 0;

	for (; left; address += size, left -= size) {
		void *const bytes = piece ? to : to + sizeof(*piece);

		size = min(left, PAGE_SIZE - offset_in_page(address));
		if (copy_from_user_nmi(bytes, (const void __user *)address, size)) {
			piece = NULL;
			continue;
		}
		if (!piece) {
			piece = to;
			piece->address = address;
			piece_size = 0;
			++*nr_pieces;
		}
		piece_size += size;
		piece->size = piece_size;
		to = bytes + size;
	}
	return to;
}

/* Returns the bytes written, at most @plan->most. */
size_t pfm_stack_copy(const struct pfm_stack_plan *plan, struct pfm_ring_stack *to)
{
	void *next = to + 1;
	u32 nr_pieces = 0;

	copy_registers(plan->regs, to);
	for (size_t i = 0; i < ARRAY_SIZE(plan->spans); i++)
		next = copy_span(next, plan->spans[i].start, plan->spans[i].size, &nr_pieces);
	to->end = plan->end;
	to->nr_pieces = nr_pieces;
	return next - (void *)to;
}
