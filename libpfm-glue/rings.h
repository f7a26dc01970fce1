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
 * The entry is a sample with its values and frames, or a record with the name that its type has.
 * It lasts only until the function returns.
 */
typedef void pfg_entry_handler(const struct pfm_ring_entry *entry, void *arg);

/* NULL for a sample. */
static inline const struct pfm_ring_record *pfg_ring_record(const struct pfm_ring_entry *entry)
{
	return entry->flags & PFM_RING_ENTRY_RECORD ? (const void *)entry : NULL;
}

/*
 * Takes the entries up to a time of CLOCK_MONOTONIC, one ring after the other.  False if a ring
 * was malformed; the rest of that one is dropped.
 */
bool pfg_rings_drain(struct pfg_rings *rings, uint64_t until, pfg_entry_handler *handle, void *arg);

/* Samples for which there was no room. */
uint64_t pfg_rings_lost(const struct pfg_rings *rings);

#endif
