/* SPDX-License-Identifier: GPL-2.0 */
/* The queue of each thread's own counts: PFM_FL_THREAD_COUNTS. */
#ifndef _PERFMON_OUTPUT_THREADS_H
#define _PERFMON_OUTPUT_THREADS_H

#include "core/context.h"

struct perf_task_counts;

/* So many reports are worth waking the reader for. */
#define PFM_THREADS_BATCH 64

/* All but the last sleep. */
void pfm_threads_init(struct pfm_context *ctx);
void pfm_threads_release(struct pfm_context *ctx);
void pfm_threads_discard_all(struct pfm_context *ctx);
void pfm_threads_report(const struct pfm_group *group, struct task_struct *task,
			const struct perf_task_counts *counts, u16 flags);
int pfm_threads_read(struct pfm_context *ctx, struct pfm_thread_counts __user *to,
		     unsigned int count);

static inline bool pfm_threads_are_waiting(const struct pfm_context *ctx)
{
	return READ_ONCE(ctx->threads.length) >= PFM_THREADS_BATCH;
}

#endif /* _PERFMON_OUTPUT_THREADS_H */
