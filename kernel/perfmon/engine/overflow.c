// SPDX-License-Identifier: GPL-2.0
/*
 * From an interrupt to the overflow rule, and back to the counters.
 *
 * perf calls once for each counter that interrupted, but the calls are only a
 * hint.  The first compares every armed PMD with zero, and handles all that
 * have wrapped as one overflow; the others find nothing left to do.
 */

#include "engine/overflow.h"
#include "engine/rule.h"

static __always_inline unsigned long find_wrapped(struct pfm_set *set, unsigned long candidates)
{
	unsigned long wrapped = 0;
	unsigned int reg;

	pfm_for_each_reg(reg, candidates)
		if ((s64)pfm_pmd_read(pfm_set_pmd(set, reg)) >= 0)
			wrapped |= BIT(reg);
	return wrapped;
}

static __always_inline unsigned long take_wrapped(struct pfm_set *set, unsigned long candidates)
{
	const unsigned long wrapped = find_wrapped(set, candidates);

	set->armed &= ~wrapped;
	return wrapped;
}

/* Programs leave registers behind, and would charge their overflows to another event. */
static noinline void ignore_stale(struct pfm_context *ctx, unsigned long pmds)
{
	ctx->tally.ignored_wraps += hweight_long(pmds);
	trace_perfmon_overflow(ctx->id, ctx->identity.tid, ctx->run.active->id, pmds, "ignored");
	if (pfm_tracing_overflows())
		pfm_trace_overflow("tid=%u set=%u pmds=%#lx ignored: not written in this round",
				   ctx->identity.tid, ctx->run.active->id, pmds);
}

/* Apply the rule to the PMDs that have wrapped, if any.  See struct pfm_overflow. */
static __always_inline bool handle_wraps(struct pfm_context *ctx, struct pt_regs *regs,
					 unsigned long kernel_ip, bool in_user_mode)
{
	struct pfm_set *set = ctx->run.active;
	const unsigned long in_round = pfm_set_in_round(ctx, set);
	struct pfm_overflow ovfl = {
		.pmds = take_wrapped(set, pfm_set_watched(set)),
		.has_format = ctx->sampling.format,
		.regs = regs,
		.kernel_ip = kernel_ip,
		.in_user_mode = in_user_mode,
	};

	if (unlikely(ovfl.pmds & ~in_round)) {
		ignore_stale(ctx, ovfl.pmds & ~in_round);
		ovfl.pmds &= in_round;
	}
	if (!ovfl.pmds)
		return false;

	/* Not every PMU stands still in its interrupt, so look again at what is saved. */
	if (!ctx->resets_alone && ctx->run.gate_open) {
		pfm_gate_shut(ctx);
		ovfl.pmds |= take_wrapped(set, pfm_set_watched(set) & in_round);
	}

	pfm_rule_apply(ctx, &ovfl);
	return true;
}

/* The same outside the NMI, where a call more does not matter. */
static noinline bool handle_wraps_in_kernel(struct pfm_context *ctx, struct pt_regs *regs,
					    unsigned long kernel_ip)
{
	return handle_wraps(ctx, regs, kernel_ip, false);
}

/* Stage the counter's next period.  Returns whether the present one ends where @pmd wraps. */
static __always_inline bool follow_hardware(struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	const s64 left = pfm_counter_left(pmd->counter);

	/* The driver has yet to load the period that is staged now, and will then call. */
	if (left <= 0 && in_nmi())
		return true;

	pfm_counter_stage(pmd->counter, pfm_pmd_next_period(ctx, pmd));
	return left == -pfm_pmd_peek(pmd);
}

/* With the gate open, aim each alarm at its PMD's wrap.  @caller's has just gone off. */
static __always_inline void follow_pmds(struct pfm_context *ctx, const struct pfm_counter *caller)
{
	struct pfm_set *set = ctx->run.active;
	unsigned int reg;
	bool agrees;

	pfm_for_each_reg(reg, pfm_set_watched(set)) {
		const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);

		if (likely(pfm_counter_is_hardware(pmd->counter)))
			agrees = follow_hardware(ctx, pmd);
		else
			agrees = pfm_counter_follow_software(pmd->counter, -pfm_pmd_peek(pmd),
							     pmd->counter == caller);
		if (unlikely(!agrees))
			pfm_request_update(ctx);
	}
}

/* A throttled counter loses events only while the gate is open. */
static void count_throttle(struct pfm_context *ctx, struct pfm_counter *counter)
{
	if (counter->throttled && ctx->run.gate_open) {
		counter->throttled = false;
		ctx->tally.throttles++;
	}
}

static __always_inline void publish(struct pfm_context *ctx)
{
	pfm_view_publish_losses(ctx);
	pfm_view_publish(ctx);
}

static __always_inline bool is_wanted(const struct pfm_context *ctx,
				      const struct pfm_counter *counter)
{
	return ctx->run.gate_open && (pfm_set_watched(ctx->run.active) & BIT(counter->reg));
}

static __always_inline void count_interrupt(bool found_wrap)
{
	if (found_wrap)
		pfm_stat_inc(ovfl_intr_regular_count);
	else
		pfm_stat_inc(ovfl_intr_spurious_count);
}

/* Leave the NMI's work to pfm_overflow_replay(). */
static void defer_to_replay(struct pfm_context *ctx, struct pfm_counter *counter,
			    struct pt_regs *regs)
{
	/* With a short period on kernel events, the kernel would never get that far. */
	pfm_counter_stage(counter, PFM_PERIOD_FALLBACK);
	pfm_section_swap_ip(ctx, instruction_pointer(regs));
	pfm_section_set_replay(ctx, true);
}

static noinline void handle_any_nmi(struct pfm_counter *counter, struct pt_regs *regs,
				    struct pfm_context *ctx)
{
	if (unlikely(pfm_counter_is_throttled(counter)))
		counter->throttled = true;

	if (unlikely(READ_ONCE(ctx->section.busy))) {
		defer_to_replay(ctx, counter, regs);
		return;
	}

	if (unlikely(!ctx->run.gate_open)) {
		count_interrupt(false);
		pfm_counter_silence(counter);
		return;
	}

	/*
	 * A user-level event can interrupt late, even before the entry code has saved
	 * the user's registers, from which its sample takes the address.  They are there
	 * by the time that interrupts are on, and the update's live section replays.
	 */
	if (unlikely(!user_mode(regs)) &&
	    find_wrapped(ctx->run.active,
			 pfm_set_watched(ctx->run.active) & ~counter->group->counts_kernel)) {
		defer_to_replay(ctx, counter, regs);
		pfm_request_update(ctx);
		return;
	}

	count_interrupt(handle_wraps(ctx, regs, instruction_pointer(regs), user_mode(regs)));

	if (!is_wanted(ctx, counter))
		pfm_counter_silence(counter);
	if (ctx->run.gate_open)
		follow_pmds(ctx, counter);
	count_throttle(ctx, counter);
	publish(ctx);
	pfm_state_check_at_rest(ctx);
}

/*
 * Is this the rule's lone case?  Then no live section is in progress either, and
 * both the period that the driver has loaded and the one staged are right already.
 */
static __always_inline bool is_lone(const struct pfm_context *ctx,
				    const struct pfm_counter *counter, struct pt_regs *regs)
{
	const struct pfm_pmd *pmd = counter->pmd;
	const struct pfm_set *set = ctx->run.active;
	u64 residue;

	if (!user_mode(regs) || !ctx->run.gate_open || pfm_counter_is_throttled(counter))
		return false;

	residue = pmd->value + pfm_counter_peek(counter);
	return pfm_set_watched(set) == BIT(counter->reg) &&
	       (pfm_set_in_round(ctx, set) & BIT(counter->reg)) && residue < pmd->fixed_period &&
	       pfm_counter_left(counter) == pmd->fixed_period - residue;
}

static __always_inline void handle_lone_nmi(struct pfm_context *ctx, struct pfm_counter *counter,
					    struct pt_regs *regs, bool has_format)
{
	struct pfm_overflow ovfl = {
		.pmds = BIT(counter->reg),
		.is_lone = true,
		.counter = counter,
		.has_format = has_format,
		.regs = regs,
		.in_user_mode = true,
	};

	count_interrupt(true);
	pfm_rule_apply(ctx, &ovfl);

	/* A total that counts on is the same after a reset. */
	if (ctx->view_has_pmds && !(ctx->run.gate_open && (ctx->flags & PFM_FL_TOTALS)))
		pfm_view_publish_pmds(ctx);
	pfm_state_check_at_rest(ctx);
}

/* Apart, so that the copy for no format can keep its sample in registers. */
static noinline void store_lone_sample(struct pfm_counter *counter, struct pt_regs *regs,
				       struct pfm_context *ctx)
{
	handle_lone_nmi(ctx, counter, regs, true);
}

static __always_inline void handle_nmi(struct pfm_counter *counter, struct pt_regs *regs)
{
	struct pfm_context *ctx = counter->ctx;

	pfm_stat_inc(ovfl_intr_all_count);

	if (unlikely(!is_lone(ctx, counter, regs)))
		handle_any_nmi(counter, regs, ctx);
	else if (ctx->sampling.format)
		store_lone_sample(counter, regs, ctx);
	else
		handle_lone_nmi(ctx, counter, regs, false);
}

PFM_DEFINE_NMI_HANDLER(pfm_on_overflow, handle_nmi)

/*
 * One fault adds to several events, at different points of the fault handler.  If the
 * gate were shut at the first, the others would miss it.  So when a thread's user code
 * has faulted, its overflow waits until the thread is about to return there.
 */
static bool must_wait_for_fault(struct pfm_context *ctx, const struct pfm_counter *counter,
				struct pt_regs *regs)
{
	return counter->alarm == PFM_ALARM_CALL && user_mode(regs) && ctx->target->task &&
	       is_wanted(ctx, counter) && find_wrapped(ctx->run.active, BIT(counter->reg));
}

static void handle_software_alarm(struct pfm_context *ctx, struct pfm_counter *counter,
				  struct pt_regs *regs)
{
	const unsigned long kernel_ip = user_mode(regs) ? 0 : instruction_pointer(regs);

	if (unlikely(pfm_counter_is_throttled(counter)))
		counter->throttled = true;

	/* An NMI may have shut the gate before the section began. */
	count_interrupt(ctx->run.gate_open && handle_wraps_in_kernel(ctx, regs, kernel_ip));

	if (!is_wanted(ctx, counter))
		pfm_counter_silence_software(counter);
	if (ctx->run.gate_open)
		follow_pmds(ctx, counter);
	count_throttle(ctx, counter);
	publish(ctx);
}

/*
 * This runs in the fault handler, the scheduler or a timer's interrupt, so an NMI can
 * come meanwhile and it has to be a live section.  Even with the user's registers it
 * is not "in user mode": the kernel has more to do, and to count, before it returns.
 */
void pfm_on_software_overflow(struct pfm_counter *counter, struct pt_regs *regs)
{
	struct pfm_context *ctx = counter->ctx;
	bool later;

	pfm_stat_inc(ovfl_intr_all_count);

	/* The context may be unloaded, and its state the mutex's. */
	if (!READ_ONCE(ctx->run.gate_open)) {
		count_interrupt(false);
		pfm_counter_silence_software(counter);
		return;
	}

	pfm_section_enter(ctx);
	later = must_wait_for_fault(ctx, counter, regs);
	if (!later)
		handle_software_alarm(ctx, counter, regs);
	if (pfm_section_leave(ctx))
		pfm_overflow_replay(ctx);

	if (later) {
		count_interrupt(true);
		pfm_request_replay_in_thread(ctx);
	}
}

/* Handle the PMDs that have wrapped, whether or not they interrupted. */
void pfm_overflow_check(struct pfm_context *ctx)
{
	handle_wraps_in_kernel(ctx, NULL, pfm_section_swap_ip(ctx, 0));
	publish(ctx);
}

/* Shut the gate, and deliver an overflow whose interrupt is still on its way. */
void pfm_overflow_shut_gate(struct pfm_context *ctx)
{
	pfm_gate_shut(ctx);
	pfm_overflow_check(ctx);
}

/* Do the work of the NMIs that found the live section just ended in their way. */
void pfm_overflow_replay(struct pfm_context *ctx)
{
	struct pfm_counter *counter;

	do {
		pfm_section_enter(ctx);
		pfm_section_set_replay(ctx, false);
		if (ctx->run.gate_open) {
			pfm_stat_inc(ovfl_intr_replay_count);
			pfm_overflow_check(ctx);
		}
		if (ctx->run.gate_open) {
			follow_pmds(ctx, NULL);
			for (counter = ctx->run.active->group->counters;
			     counter < ctx->run.active->group->end; counter++)
				count_throttle(ctx, counter);
			publish(ctx);
		} else {
			pfm_section_swap_ip(ctx, 0);
		}
	} while (pfm_section_leave(ctx));
}
