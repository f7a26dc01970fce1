/* SPDX-License-Identifier: GPL-2.0 */
/* Every decision on permissions and quotas.  A refusal leaves its reason on the context. */
#ifndef _PERFMON_CORE_ACCESS_H
#define _PERFMON_CORE_ACCESS_H

#include <linux/seccomp.h>

#include "core/refusal.h"
#include "core/target.h"

struct obj_cgroup;

int pfm_access_init(struct pfm_context *ctx);

int pfm_allow_open(struct pfm_context *ctx);
int pfm_ask_seccomp(struct pfm_context *ctx, struct task_struct *task, int cpu);
int pfm_allow_scope(struct pfm_context *ctx, unsigned int scope);
int pfm_allow_cpu(struct pfm_context *ctx);
bool pfm_may_see_every_stack(void);
int pfm_allow_task(struct pfm_context *ctx, struct task_struct *task);
int pfm_allow_as_loaded(struct pfm_context *ctx);
int pfm_lock_exec(struct pfm_context *ctx, struct task_struct *task);
int pfm_lock_task(struct pfm_context *ctx, struct task_struct *task);
void pfm_unlock_task(struct task_struct *task);
bool pfm_may_inspect(const struct pfm_context *ctx, const struct file *fdinfo);

int pfm_charge_buffer(struct pfm_context *ctx, size_t size, kuid_t *payer);
void pfm_uncharge_buffer(kuid_t payer, size_t size);
unsigned long pfm_buffer_bytes(void);

int pfm_charge_memcg(struct pfm_context *ctx, size_t size, struct obj_cgroup **payer);
void pfm_uncharge_memcg(struct obj_cgroup *payer, size_t size);

/* Would the caller's seccomp filters let it call perf_event_open() for the context's target? */
static inline int pfm_allow_by_seccomp(struct pfm_context *ctx)
{
	if (likely(!seccomp_mode(&current->seccomp)))
		return 0;
	return pfm_ask_seccomp(ctx, ctx->target->task, ctx->target->cpu);
}

/* Beyond these two, the descriptor is all the authority that using a context takes. */
static inline int pfm_allow_read(struct pfm_context *ctx)
{
	const int err = pfm_label_allow_read(&ctx->label);

	if (unlikely(err))
		return pfm_refuse(ctx, err, "a security module denies reading the context");
	return 0;
}

static inline int pfm_allow_write(struct pfm_context *ctx)
{
	const int err = pfm_label_allow_write(&ctx->label);

	if (unlikely(err))
		return pfm_refuse(ctx, err, "a security module denies changing the context");
	return 0;
}

#endif /* _PERFMON_CORE_ACCESS_H */
