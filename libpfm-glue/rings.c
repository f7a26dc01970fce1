// SPDX-License-Identifier: MIT
#include "rings.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "create.h"
#include "internal.h"

static struct pfm_ring_hdr *map(int fd, size_t size)
{
	void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

int pfg_rings_open(struct pfg_rings *rings, size_t ring_size, unsigned int nr_rings,
		   struct pfg_error *error)
{
	const struct pfm_ring_arg arg = { .ring_size = ring_size, .nr_rings = nr_rings };
	struct pfm_ring_hdr *start;
	int result = 0;

	rings->fd = pfg_create_spare(PFM_RING_NAME, &arg, sizeof(arg),
				     "cannot create the sample buffers", error);
	if (rings->fd < 0)
		return rings->fd;
	start = map(rings->fd, sizeof(*start));
	rings->header = start ? map(rings->fd, start->map_size) : NULL;
	if (!rings->header) {
		result = pfg_explain(rings->fd, "cannot map the sample buffers", error);
		close(rings->fd);
	}
	if (start)
		munmap(start, sizeof(*start));
	return result;
}

void pfg_rings_close(struct pfg_rings *rings)
{
	munmap(rings->header, rings->header->map_size);
	close(rings->fd);
}

static_assert(offsetof(struct pfm_ring_record, time) == offsetof(struct pfm_ring_entry, time),
	      "records and samples are put in order by the same field");

static bool record_is_sound(const struct pfm_ring_record *record)
{
	if (record->size < sizeof(*record) || record->build_id_size > sizeof(record->build_id))
		return false;
	if (record->type != PFM_RECORD_MAP && record->type != PFM_RECORD_EXEC &&
	    record->type != PFM_RECORD_NAME)
		return true;
	return memchr(record->name, '\0', record->size - sizeof(*record));
}

static bool stack_is_sound(const struct pfm_ring_stack *stack, size_t room)
{
	const struct pfm_stack_piece *piece;

	if (room < sizeof(*stack))
		return false;
	room -= sizeof(*stack);
	piece = pfg_first_piece(stack);
	for (uint32_t i = 0; i < stack->nr_pieces; i++, piece = pfg_next_piece(piece)) {
		if (room < sizeof(*piece) || piece->size > room - sizeof(*piece) ||
		    piece->size % sizeof(uint64_t))
			return false;
		room -= sizeof(*piece) + piece->size;
	}
	return true;
}

static bool sample_is_sound(const struct pfm_ring_entry *sample)
{
	size_t size = sizeof(*sample);

	if (sample->size < size || sample->nr_frames > PFM_RING_MAX_FRAMES)
		return false;
	size += (sample->nr_values + sample->nr_frames) * sizeof(uint64_t);
	return size <= sample->size &&
	       (!pfg_ring_stack(sample) ||
		stack_is_sound(pfg_ring_stack(sample), sample->size - size));
}

/* Of padding, only the first eight bytes exist. */
static bool is_sound(const struct pfm_ring_entry *entry, uint64_t room)
{
	if (room < sizeof(uint64_t) || !entry->size || entry->size % sizeof(uint64_t) ||
	    entry->size > room)
		return false;
	if (entry->flags & PFM_RING_ENTRY_PAD)
		return true;
	if (pfg_ring_record(entry))
		return record_is_sound(pfg_ring_record(entry));
	return sample_is_sound(entry);
}

static bool drain_one(struct pfm_ring_hdr *header, uint32_t ring, uint64_t until,
		      pfg_entry_handler *handle, void *arg)
{
	const uint64_t size = header->ring_size;
	const char *const data = (const char *)header + header->data_offset + ring * size;
	struct pfm_ring_control *const control = &header->rings[ring];
	/* This pairs with the kernel's release of the head, and the store below with its acquire. */
	const uint64_t head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE);
	uint64_t tail = control->tail;
	bool sound = head - tail <= size && tail % sizeof(uint64_t) == 0;

	while (sound && tail != head) {
		const uint64_t offset = tail & (size - 1), unread = head - tail;
		const struct pfm_ring_entry *const entry = (const void *)(data + offset);

		sound = is_sound(entry, unread < size - offset ? unread : size - offset);
		if (sound && !(entry->flags & PFM_RING_ENTRY_PAD)) {
			if (entry->time > until)
				break;
			handle(entry, arg);
		}
		tail += sound ? entry->size : 0;
	}
	__atomic_store_n(&control->tail, sound ? tail : head, __ATOMIC_RELEASE);
	return sound;
}

bool pfg_rings_drain(struct pfg_rings *rings, uint64_t until, pfg_entry_handler *handle, void *arg)
{
	bool sound = true;

	for (uint32_t ring = 0; ring < rings->header->nr_rings; ring++)
		sound &= drain_one(rings->header, ring, until, handle, arg);
	return sound;
}

uint64_t pfg_rings_lost(const struct pfg_rings *rings)
{
	uint64_t lost = 0;

	for (uint32_t ring = 0; ring < rings->header->nr_rings; ring++)
		lost += __atomic_load_n(&rings->header->rings[ring].lost, __ATOMIC_RELAXED);
	return lost;
}
