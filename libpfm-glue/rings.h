/* SPDX-License-Identifier: MIT */
/* The rings that a monitor's contexts share, and their reader. */
#ifndef PFG_RINGS_H
#define PFG_RINGS_H

#include <pfm-glue/calls.h>
#include <stdbool.h>

struct pfg_rings {
	int fd; /* gives POLLPRI while a ring is half full */
	struct pfm_ring_hdr *header;
};

/* The CPUs share the rings, if they are more.  ENOMEM: so much memory cannot be locked. */
int pfg_rings_open(struct pfg_rings *rings, size_t ring_size, unsigned int nr_rings,
		   struct pfg_error *error);
void pfg_rings_close(struct pfg_rings *rings);

/*
 * The entry is a sample with its values, frames and stack, or a record with the name that its type has.
 * It lasts only until the function returns.
 */
typedef void pfg_entry_handler(const struct pfm_ring_entry *entry, void *arg);

/* NULL for a sample. */
static inline const struct pfm_ring_record *pfg_ring_record(const struct pfm_ring_entry *entry)
{
	return entry->flags & PFM_RING_ENTRY_RECORD ? (const void *)entry : NULL;
}

static inline const uint64_t *pfg_ring_frames(const struct pfm_ring_entry *sample)
{
	return (const uint64_t *)(sample + 1) + sample->nr_values;
}

/* NULL if the sample has none. */
static inline const struct pfm_ring_stack *pfg_ring_stack(const struct pfm_ring_entry *sample)
{
	const void *const after_frames = pfg_ring_frames(sample) + sample->nr_frames;

	return sample->flags & PFM_RING_ENTRY_STACK ? after_frames : NULL;
}

static inline const struct pfm_stack_piece *pfg_first_piece(const struct pfm_ring_stack *stack)
{
	return (const void *)(stack + 1);
}

static inline const struct pfm_stack_piece *pfg_next_piece(const struct pfm_stack_piece *piece)
{
	return (const void *)((const char *)(piece + 1) + piece->size);
}

/*
 * Takes the entries up to a time of CLOCK_MONOTONIC, one ring after the other.  False if a ring
 * was malformed; the rest of that one is dropped.
 */
bool pfg_rings_drain(struct pfg_rings *rings, uint64_t until, pfg_entry_handler *handle, void *arg);

/* Samples for which there was no room. */
uint64_t pfg_rings_lost(const struct pfg_rings *rings);

#endif
