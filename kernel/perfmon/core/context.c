// SPDX-License-Identifier: GPL-2.0
/* The bare context, which the layers above fill in. */

#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "core/context.h"
#include "perf/source.h"

struct pfm_context *pfm_context_alloc(void)
{
	struct pfm_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;

	ctx->target_id = -1;
	ctx->round.number = 1;
	ctx->id = get_random_u64();
	ctx->beside_watchdog = pfm_watchdog_has_counter();
	ctx->pid_ns = get_pid_ns(task_active_pid_ns(current));
	prandom_seed_state(&ctx->random, ctx->id);
	INIT_LIST_HEAD(&ctx->summed.roots);
	INIT_LIST_HEAD(&ctx->threads.reports);
	spin_lock_init(&ctx->threads.lock);
	init_waitqueue_head(&ctx->queue.wait);
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->sets, XA_FLAGS_ACCOUNT);
	raw_spin_lock_init(&ctx->refusal.lock);
	return ctx;
}

void pfm_context_free(struct pfm_context *ctx)
{
	pfm_label_release(&ctx->label);
	put_pid_ns(ctx->pid_ns);
	mutex_destroy(&ctx->mutex);
	kfree_rcu(ctx, rcu);
}
