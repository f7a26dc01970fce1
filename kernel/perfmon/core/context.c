// SPDX-License-Identifier: GPL-2.0
/* The bare context, which the layers above fill in. */

#include <linux/cookie.h>
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/timex.h>

#include "core/context.h"
#include "perf/source.h"

static struct kmem_cache *context_cache __ro_after_init;
DEFINE_COOKIE(context_ids);

void __init pfm_contexts_init(void)
{
	context_cache = KMEM_CACHE(pfm_context, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT | SLAB_PANIC);
}

struct pfm_context *pfm_context_alloc(void)
{
	struct pfm_context *ctx = kmem_cache_zalloc(context_cache, GFP_KERNEL);

	if (!ctx)
		return NULL;

	ctx->target_id = -1;
	ctx->round.number = 1;
	scoped_guard(preempt)
		ctx->id = gen_cookie_next(&context_ids);
	ctx->beside_watchdog = pfm_watchdog_has_counter();
	ctx->pid_ns = get_pid_ns(task_active_pid_ns(current));
	prandom_seed_state(&ctx->random, (ctx->id ^ random_get_entropy()) * GOLDEN_RATIO_64);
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
	kfree(ctx->queue.slots);
	mutex_destroy(&ctx->mutex);
	kfree_rcu(ctx, rcu);
}
