/* SPDX-License-Identifier: GPL-2.0 */
/* The page that a monitored thread maps.  But for the first two, these are live, and NMI-safe. */
#ifndef _PERFMON_OUTPUT_VIEW_H
#define _PERFMON_OUTPUT_VIEW_H

#include "core/context.h"

struct pfm_counter;
struct vm_area_struct;

int pfm_view_create(struct pfm_context *ctx);
int pfm_view_mmap(struct pfm_context *ctx, struct vm_area_struct *vma);

void pfm_view_publish_counter(const struct pfm_counter *counter);
void pfm_view_publish_pmds(struct pfm_context *ctx);
void pfm_view_withdraw_pmds(struct pfm_context *ctx);

/* Every live section that changes a PMD or the gate calls this before it ends. */
static inline void pfm_view_publish(struct pfm_context *ctx)
{
	if (ctx->view_has_pmds)
		pfm_view_publish_pmds(ctx);
}

static inline void pfm_view_publish_losses(struct pfm_context *ctx)
{
	if (ctx->view) {
		WRITE_ONCE(ctx->view->missed, ctx->tally.missed_overflows);
		WRITE_ONCE(ctx->view->throttles, ctx->tally.throttles);
	}
}

#endif /* _PERFMON_OUTPUT_VIEW_H */
