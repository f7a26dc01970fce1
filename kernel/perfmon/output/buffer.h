/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that a sampling format fills. */
#ifndef _PERFMON_OUTPUT_BUFFER_H
#define _PERFMON_OUTPUT_BUFFER_H

#include <linux/refcount.h>

#include "core/context.h"

struct pfm_ring_writer;
struct vm_area_struct;

/**
 * struct pfm_buffer - memory that user space maps; never read back, but for a ring's tail
 * @data: The memory.
 * @size: Its size, in whole pages.
 * @capacity: The size of each ring; in the default format, the last offset with room.
 * @spare: How much of each ring is kept for records.
 * @mark: In the default format, the last offset at which the reader need not be told.
 * @offset: Live.  The default format's write position.
 * @count: Live.  The default format's entries.
 * @fills: Live.  Times that the default format has been full.
 * @writers: Each CPU's way into the rings.
 * @wait: Where the reader of rings sleeps.
 * @wake_work: Wakes that reader.
 * @user: Whose locked memory it is; invalid until it has been charged.
 * @refs: One for each context.  A mapping holds a context's file.
 * @rcu: @wake_work may still be running after the last reference.
 */
struct pfm_buffer {
	void *data;
	size_t size;
	size_t capacity;
	size_t spare;
	size_t mark;
	size_t offset;
	u64 count;
	u64 fills;
	struct pfm_ring_writer __percpu *writers;
	wait_queue_head_t wait;
	struct irq_work wake_work;
	kuid_t user;
	refcount_t refs;
	struct rcu_head rcu;
};

int pfm_buffer_create(struct pfm_context *ctx, u64 size);
void pfm_buffer_put(struct pfm_buffer *buffer);
int pfm_buffer_mmap(struct pfm_context *ctx, struct vm_area_struct *vma, bool writable);

#endif /* _PERFMON_OUTPUT_BUFFER_H */
