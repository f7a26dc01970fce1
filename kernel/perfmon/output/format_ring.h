/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_OUTPUT_FORMAT_RING_H
#define _PERFMON_OUTPUT_FORMAT_RING_H

#include "output/format.h"

struct perf_owner_record;

extern const struct pfm_format pfm_ring_format;

/* Needs interrupts off. */
void pfm_ring_add_record(struct pfm_context *ctx, const struct perf_owner_record *record);

#endif /* _PERFMON_OUTPUT_FORMAT_RING_H */
