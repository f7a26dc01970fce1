/* SPDX-License-Identifier: GPL-2.0 */
/* Live sections, in which a loaded context's state may be touched, and the gate. */
#ifndef _PERFMON_LIVE_H
#define _PERFMON_LIVE_H

#include <linux/irqflags.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "perf/counter.h"

/* Does not sleep, wake or print.  Must itself check whether the context is still loaded. */
typedef int (*pfm_live_fn)(struct pfm_context *ctx, void *arg);

/* live.c */
int pfm_live_call_slow(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
int pfm_live_call_locked(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
int pfm_live_call_target(struct pfm_context *ctx, pfm_live_fn fn, void *arg);
void pfm_update(struct pfm_context *ctx);
void pfm_irq_work(struct irq_work *work);

/* gate.c; of these only pfm_gate_shut() may run in NMI */
int pfm_gate_open(struct pfm_context *ctx);
void pfm_gate_shut(struct pfm_context *ctx);
int pfm_gate_fail(struct pfm_context *ctx);
void pfm_gate_reprogram(struct pfm_context *ctx);
void pfm_gate_idle(struct pfm_context *ctx);
int pfm_refuse_lost(struct pfm_context *ctx);
int pfm_refuse_taken(struct pfm_context *ctx, const struct pfm_set *set);
void pfm_on_eviction(struct pfm_context *ctx, const struct pfm_group *group);

/* overflow.c */
void pfm_on_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);
void pfm_on_timeout(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);
void pfm_overflow_check(struct pfm_context *ctx);
void pfm_overflow_replay(struct pfm_context *ctx);

/* Ask for pfm_update(), which does what an NMI may not. */
static inline void pfm_request_update(struct pfm_context *ctx)
{
	WRITE_ONCE(ctx->update_due, true);
	pfm_request(ctx, PFM_WORK_UPDATE);
}

static inline void pfm_count_late_switch(struct pfm_context *ctx)
{
	ctx->tally.throttles++;
	if (ctx->view)
		WRITE_ONCE(ctx->view->throttles, ctx->tally.throttles);
}

static inline void pfm_gap_begin(struct pfm_context *ctx)
{
	const bool counts_kernel = ctx->next_set->group->counts_kernel;

	cmpxchg(&ctx->gap, PFM_GAP_NONE, counts_kernel ? PFM_GAP_KERNEL : PFM_GAP_USER);
}

static inline void pfm_gap_end(struct pfm_context *ctx)
{
	if (READ_ONCE(ctx->gap) != PFM_GAP_NONE && xchg(&ctx->gap, PFM_GAP_NONE) == PFM_GAP_LOSSY)
		pfm_count_late_switch(ctx);
}

/* Charge the time since the last call, and from now on charge *@clock, or nothing. */
static __always_inline void pfm_clock_switch(struct pfm_context *ctx, u64 *clock)
{
	const u64 now = pfm_group_clock(ctx->active->group);
	const s64 elapsed = now - ctx->clock_stamp;

	if (ctx->clock && elapsed > 0)
		*ctx->clock += elapsed;
	ctx->clock = clock;
	ctx->clock_stamp = now;
}

/* With the gate shut, make any set switch that is due, and count again if started. */
static __always_inline int pfm_gate_resume(struct pfm_context *ctx)
{
	if (ctx->masked)
		return 0;
	if (unlikely(ctx->next_set))
		pfm_set_activate(ctx, ctx->next_set, false);
	if (ctx->started && (unlikely(ctx->loss) || pfm_gate_open(ctx)))
		return pfm_gate_fail(ctx);
	return 0;
}

/* pfm_gate_shut(), but for reading @fresh again. */
static __always_inline void __pfm_gate_shut(struct pfm_context *ctx,
					      const struct pfm_counter *fresh)
{
	const struct pfm_group *group = ctx->active->group;

	for (const struct pfm_counter *counter = group->counters; counter < group->end; counter++) {
		const bool is_fresh = fresh && counter == fresh;

		counter->pmd->value += is_fresh ? pfm_counter_peek(counter) :
						  pfm_counter_read(counter);
		counter->pmd->counter = NULL;
	}
	ctx->gate_open = false;
	pfm_clock_switch(ctx, NULL);
}

/* Needs interrupts off, which also keeps the answer true. */
static __always_inline bool pfm_is_local(const struct pfm_context *ctx)
{
	return READ_ONCE(ctx->live_task) == current ||
	       READ_ONCE(ctx->live_cpu) == smp_processor_id();
}

static __always_inline void pfm_live_begin(struct pfm_context *ctx)
{
	lockdep_assert_irqs_disabled();
	WRITE_ONCE(ctx->busy, true);
	barrier();
}

static __always_inline void pfm_live_end(struct pfm_context *ctx)
{
	barrier();
	WRITE_ONCE(ctx->busy, false);
	if (unlikely(READ_ONCE(ctx->deferred)))
		pfm_overflow_replay(ctx);
}

/* Returns false, without calling @fn, unless the caller is the target or on it. */
static __always_inline bool pfm_live_call_local(struct pfm_context *ctx, pfm_live_fn fn, void *arg,
					   int *err)
{
	bool local;

	local_irq_disable();
	local = pfm_is_local(ctx);
	if (likely(local)) {
		pfm_live_begin(ctx);
		*err = fn(ctx, arg);
		pfm_live_end(ctx);
	}
	local_irq_enable();
	return local;
}

/* Run @fn with the right to touch live fields, in any state.  The target takes no lock. */
static __always_inline int pfm_live_call(struct pfm_context *ctx, pfm_live_fn fn, void *arg)
{
	int err;

	return pfm_live_call_local(ctx, fn, arg, &err) ? err : pfm_live_call_slow(ctx, fn, arg);
}

#endif /* _PERFMON_LIVE_H */
