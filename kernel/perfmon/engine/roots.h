/* SPDX-License-Identifier: GPL-2.0 */
/* The original events of a summed context, from which all other threads inherit theirs. */
#ifndef _PERFMON_ENGINE_ROOTS_H
#define _PERFMON_ENGINE_ROOTS_H

#include "core/context.h"

/**
 * struct pfm_root - the events that were created on one thread or CPU
 * @node: In pfm_summed.roots.  Only PFM_FL_PROCESS brings more than one.
 * @nr_groups: One for each set, once all have been made.
 * @groups: Set 0's first.
 */
struct pfm_root {
	struct list_head node;
	unsigned int nr_groups;
	struct pfm_group *groups[];
};

static inline const char *pfm_summed_flag_name(const struct pfm_context *ctx)
{
	return ctx->flags & PFM_FL_INHERIT ? "PFM_FL_INHERIT" : "PFM_FL_ROTATE";
}

/* These need the mutex.  After a failure too, the second has to follow the first. */
int pfm_roots_create(struct pfm_context *ctx);
void pfm_roots_destroy(struct pfm_context *ctx);

#endif /* _PERFMON_ENGINE_ROOTS_H */
