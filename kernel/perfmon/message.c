// SPDX-License-Identifier: GPL-2.0
/* The queue of messages that read(2) returns. */

#include <linux/uaccess.h>

#include "perfmon.h"

/* Live, and NMI-safe. */
void pfm_message_post(struct pfm_context *ctx, const struct pfarg_msg *msg)
{
	struct pfm_queue *queue = &ctx->queue;

	/* Pairs with the cmpxchg() of a reader that has finished with the slot. */
	if (queue->head - smp_load_acquire(&queue->tail) == PFM_QUEUE_LEN) {
		ctx->tally.lost_messages++;
		return;
	}

	queue->slots[queue->head % PFM_QUEUE_LEN] = *msg;
	smp_store_release(&queue->head, queue->head + 1); /* pairs with take_message() */
}

/* The last message takes no slot, so there is always room for it. */
void pfm_message_post_end(struct pfm_context *ctx)
{
	smp_store_release(&ctx->queue.end, PFM_END_QUEUED); /* pairs with take_message() */
	pfm_signal_owe(ctx, true);
}

void pfm_message_discard_all(struct pfm_context *ctx)
{
	WRITE_ONCE(ctx->queue.end, PFM_END_NONE);
	WRITE_ONCE(ctx->queue.tail, ctx->queue.head);
}

unsigned int pfm_message_count(const struct pfm_context *ctx)
{
	const struct pfm_queue *queue = &ctx->queue;
	/* The tail first, or it could be seen ahead of the head. */
	const unsigned int tail = smp_load_acquire(&queue->tail);

	return READ_ONCE(queue->head) - tail + (READ_ONCE(queue->end) == PFM_END_QUEUED);
}

/* A message leaves the queue only once it has been copied, so a bad buffer loses none. */
static ssize_t take_message(struct pfm_queue *queue, char __user *buf, bool may_wait)
{
	static const struct pfarg_msg end_msg = { .msg_type = PFM_MSG_END };

	for (;;) {
		/* The end first, so that every message that precedes it is seen. */
		const enum pfm_end end = smp_load_acquire(&queue->end);
		const unsigned int tail = smp_load_acquire(&queue->tail); /* before the head */

		if (tail != smp_load_acquire(&queue->head)) { /* pairs with pfm_message_post() */
			if (copy_to_user(buf, &queue->slots[tail % PFM_QUEUE_LEN], sizeof(end_msg)))
				return -EFAULT;
			if (cmpxchg(&queue->tail, tail, tail + 1) == tail)
				return sizeof(end_msg);
			continue;
		}

		/* Nothing can follow the end, so a reader that would wait is told again. */
		if (end == PFM_END_NONE || (end == PFM_END_READ && !may_wait))
			return -EAGAIN;
		if (copy_to_user(buf, &end_msg, sizeof(end_msg)))
			return -EFAULT;
		if (cmpxchg(&queue->end, end, PFM_END_READ) == end)
			return sizeof(end_msg);
	}
}

ssize_t pfm_message_read(struct pfm_context *ctx, char __user *buf, bool may_wait)
{
	struct pfm_queue *queue = &ctx->queue;

	for (;;) {
		const ssize_t ret = take_message(queue, buf, may_wait);

		if (ret != -EAGAIN || !may_wait)
			return ret;
		if (wait_event_interruptible(queue->wait,
					     pfm_message_count(ctx) || READ_ONCE(queue->end)))
			return -ERESTARTSYS;
	}
}
