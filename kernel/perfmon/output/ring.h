/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding room in a ring.  The ABI header pairs the barriers with the reader's.
 *
 * A CPU writes with interrupts off.  Usually it has a ring to itself.  If there are
 * fewer rings than CPUs, it takes a lock, even in NMI.  An NMI asks for none while
 * its CPU has or awaits the lock of any ring, and does not wait for ever.
 */
#ifndef _PERFMON_OUTPUT_RING_H
#define _PERFMON_OUTPUT_RING_H

#include <linux/spinlock.h>

#include "output/buffer.h"

/**
 * struct pfm_ring - the kernel's side of one ring
 * @control: The reader's side.
 * @data: The entries.
 * @head: Where the next one goes.
 * @lost: Samples that found no room.
 * @lock: Protects @head, if several CPUs write.
 */
struct pfm_ring {
	struct pfm_ring_control *control;
	void *data;
	u64 head;
	atomic_long_t lost;
	arch_spinlock_t lock;
};

/**
 * struct pfm_ring_writer - one CPU's way into a buffer's rings
 * @own: A ring; unused on the later CPUs if there are fewer rings.
 * @common: The ring that it writes in turn with other CPUs; NULL if it has @own to itself.
 * @busy: It is writing an entry, which an NMI must not disturb.
 */
struct pfm_ring_writer {
	struct pfm_ring own;
	struct pfm_ring *common;
	bool busy;
};

/**
 * struct pfm_ring_room - the place of an entry that is being written
 * @entry: Where it goes.
 * @advance: Its size, with that of any padding before it.
 * @used: The bytes that were in use before.
 */
struct pfm_ring_room {
	void *entry;
	size_t advance;
	u64 used;
};

DECLARE_PER_CPU(bool, pfm_ring_locking);

int pfm_rings_create(struct pfm_context *ctx, u64 ring_size, unsigned int nr_rings);
bool pfm_rings_need_reader(const struct pfm_buffer *buffer);
struct pfm_ring *pfm_ring_take(struct pfm_ring_writer *writer);
void pfm_ring_give_back(struct pfm_ring_writer *writer);
void pfm_ring_lose_sample(struct pfm_context *ctx);

static inline struct pfm_ring_writer *pfm_ring_writer(const struct pfm_context *ctx)
{
	return this_cpu_ptr(ctx->sampling.buffer->writers);
}

/* Has the caller, an NMI, interrupted the writing of an entry that is in its way? */
static inline bool pfm_ring_is_busy(const struct pfm_context *ctx)
{
	const struct pfm_ring_writer *writer = pfm_ring_writer(ctx);

	return READ_ONCE(writer->busy) || (writer->common && this_cpu_read(pfm_ring_locking));
}

static __always_inline void pfm_ring_set_busy(struct pfm_ring_writer *writer, bool busy)
{
	barrier();
	WRITE_ONCE(writer->busy, busy);
	barrier();
}

/* A tail that makes no sense gives more than the ring's size, which reads as full. */
static inline u64 pfm_ring_bytes_used(const struct pfm_ring *ring)
{
	/* Pairs with the reader, which releases the tail when it has read the entries. */
	return READ_ONCE(ring->head) - smp_load_acquire(&ring->control->tail);
}

/* Returns false if @size bytes would leave less than @spare. */
static __always_inline bool pfm_ring_find_room(const struct pfm_buffer *buffer,
					       struct pfm_ring *ring, size_t size, size_t spare,
					       struct pfm_ring_room *room)
{
	const size_t offset = ring->head & (buffer->capacity - 1);
	const size_t to_end = buffer->capacity - offset;
	struct pfm_ring_entry *pad = ring->data + offset;

	room->entry = pad;
	room->used = pfm_ring_bytes_used(ring);
	room->advance = size <= to_end ? size : to_end + size;
	if (unlikely(room->used > buffer->capacity ||
		     room->used + room->advance + spare > buffer->capacity))
		return false;

	if (unlikely(room->advance != size)) {
		pad->size = to_end;
		pad->flags = PFM_RING_ENTRY_PAD;
		room->entry = ring->data;
	}
	return true;
}

static __always_inline void pfm_ring_publish(struct pfm_buffer *buffer, struct pfm_ring *ring,
					     const struct pfm_ring_room *room)
{
	const size_t half = buffer->capacity / 2;

	WRITE_ONCE(ring->head, ring->head + room->advance);
	smp_store_release(&ring->control->head, ring->head); /* pairs with the reader */

	/* At half full, and at every eighth from there, in case the reader just missed that. */
	if (unlikely(room->used + room->advance >= half) &&
	    (room->used < half || (ring->head & (half / 4 - 1)) < room->advance))
		irq_work_queue(&buffer->wake_work);
}

#endif /* _PERFMON_OUTPUT_RING_H */
