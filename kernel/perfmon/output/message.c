// SPDX-License-Identifier: GPL-2.0
/* The queue of messages that read(2) returns. */

#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/access.h"
#include "output/message.h"
#include "output/signal.h"

/* Most contexts only count, and so do without. */
int pfm_message_make_room(struct pfm_context *ctx)
{
	struct pfarg_msg *slots;

	lockdep_assert_held(&ctx->mutex);
	if (ctx->queue.slots)
		return 0;

	slots = kcalloc(PFM_QUEUE_LEN, sizeof(*slots), GFP_KERNEL_ACCOUNT);
	if (!slots)
		return pfm_refuse(ctx, -ENOMEM, "no memory for messages");

	/* The target may see it at once, and write a PMD that notifies. */
	smp_store_release(&ctx->queue.slots, slots);
	return 0;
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
static __always_inline ssize_t take_message(struct pfm_queue *queue, char __user *buf,
					    bool may_wait)
{
	static const struct pfarg_msg end_msg = { .msg_type = PFM_MSG_END };

	for (;;) {
		/* The end first, so that every message that precedes it is seen. */
		const enum pfm_end end = smp_load_acquire(&queue->end);
		const unsigned int tail = smp_load_acquire(&queue->tail); /* before the head */

		if (tail != smp_load_acquire(&queue->head)) { /* pairs with pfm_message_commit() */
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

static noinline ssize_t wait_for_message(struct pfm_context *ctx, char __user *buf)
{
	struct pfm_queue *queue = &ctx->queue;
	ssize_t ret;

	do {
		if (wait_event_interruptible(queue->wait,
					     pfm_message_count(ctx) || READ_ONCE(queue->end)))
			return -ERESTARTSYS;
		ret = take_message(queue, buf, true);
	} while (ret == -EAGAIN);
	return ret;
}

ssize_t pfm_message_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct pfm_context *ctx = file->private_data;
	ssize_t ret;

	if (unlikely(size < sizeof(struct pfarg_msg)))
		ret = pfm_refuse(ctx, -EINVAL, "a message takes %zu bytes, not %zu",
				 sizeof(struct pfarg_msg), size);
	else
		ret = pfm_allow_read(ctx) ?: take_message(&ctx->queue, buf, false);
	if (likely(ret > 0))
		return ret;

	if (ret == -EAGAIN && !(file->f_flags & O_NONBLOCK))
		ret = wait_for_message(ctx, buf);
	if (ret == -EFAULT)
		pfm_note_refusal(ctx, ret, "the buffer cannot be written");
	if (ret < 0 && ret != -EAGAIN && ret != -ERESTARTSYS)
		pfm_trace_refusal(ctx, "read", -1, ret);
	return ret;
}
