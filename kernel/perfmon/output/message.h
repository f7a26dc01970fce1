/* SPDX-License-Identifier: GPL-2.0 */
/* Overflow messages, in the queue or in the view.  The inline functions are live, and NMI-safe. */
#ifndef _PERFMON_OUTPUT_MESSAGE_H
#define _PERFMON_OUTPUT_MESSAGE_H

#include "core/context.h"

int pfm_message_make_room(struct pfm_context *ctx);
void pfm_message_post_end(struct pfm_context *ctx);
void pfm_message_discard_all(struct pfm_context *ctx);
unsigned int pfm_message_count(const struct pfm_context *ctx);
ssize_t pfm_message_read(struct file *file, char __user *buf, size_t size, loff_t *pos);

/* False if the next message is not wanted, or has no room and is counted as lost. */
static __always_inline bool pfm_message_begin(struct pfm_context *ctx, bool in_view)
{
	struct pfm_queue *queue = &ctx->queue;

	if (in_view)
		return true;
	if (ctx->flags & PFM_FL_OVFL_NO_MSG)
		return false;

	/* Pairs with the cmpxchg() of a reader that has finished with the slot. */
	if (unlikely(queue->head - smp_load_acquire(&queue->tail) == PFM_QUEUE_LEN)) {
		ctx->tally.lost_messages++;
		return false;
	}
	return true;
}

static __always_inline struct pfarg_msg *pfm_message_slot(struct pfm_context *ctx, bool in_view)
{
	return in_view ? &ctx->view->msgs[ctx->view->msg_head % PFM_VIEW_MSGS] :
			 &ctx->queue.slots[ctx->queue.head % PFM_QUEUE_LEN];
}

static __always_inline void pfm_message_commit(struct pfm_context *ctx, bool in_view)
{
	if (in_view) {
		/* The reader loads the head before the message. */
		smp_store_release(&ctx->view->msg_head, ctx->view->msg_head + 1);
	} else {
		/* Pairs with take_message(). */
		smp_store_release(&ctx->queue.head, ctx->queue.head + 1);
	}
}

#endif /* _PERFMON_OUTPUT_MESSAGE_H */
