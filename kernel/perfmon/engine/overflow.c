// SPDX-License-Identifier: GPL-2.0
/*
 * What an overflow does.  All of this may run in NMI, so it reads counters and
 * stores to memory, and never starts or stops an event.
 *
 * perf calls once for each counter that interrupted, but the calls are only a
 * hint.  The first compares every armed PMD with zero, and handles all that
 * have wrapped as one overflow; the others find nothing left to do.
 */

#include <linux/math64.h>
#include <linux/sched/task_stack.h>

#include "abi/vector.h"
#include "core/stats.h"
#include "core/trace.h"
#include "engine/live.h"
#include "engine/pause.h"
#include "output/buffer.h"
#include "output/notify.h"
#include "perf/counter.h"

/* What the PMDs of one overflow ask for, taken together. */
struct pfm_overflow {
	unsigned long pmds;
	unsigned long notifying;
	unsigned long resets;
	bool switch_due;
	bool buffer_full;
};

static __always_inline void sample_set_ids(const struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct task_struct *task = ctx->target->task;

	if (likely(task)) {
		sample->pid = ctx->pid;
		sample->tid = ctx->tid;
	} else {
		task = current;
		sample->pid = pid_alive(task) ? task_tgid_nr_ns(task, ctx->pid_ns) : 0;
		sample->tid = pid_alive(task) ? task_pid_nr_ns(task, ctx->pid_ns) : 0;
	}
	sample->cpu = task_cpu(task);
}

/* Where @pmds overflowed, if not in user mode.  Only one that counts the kernel may see it. */
static void sample_set_ip(const struct pfm_context *ctx, unsigned long pmds, unsigned long kernel_ip,
		   struct pfm_sample *sample)
{
	struct task_struct *task = ctx->target->task ?: current;

	sample->in_kernel = kernel_ip && (pmds & ctx->active->group->counts_kernel);
	if (sample->in_kernel)
		sample->ip = kernel_ip;
	else if (task->flags & (PF_KTHREAD | PF_USER_WORKER))
		sample->ip = 0;
	else
		sample->ip = instruction_pointer(task_pt_regs(task));
}

static noinline void trace_overflow(struct pfm_context *ctx, const struct pfm_sample *sample,
				    unsigned long pmds, const char *outcome)
{
	u64 vector[PFM_PMD_BV] = {};
	DECLARE_BITMAP(bits, PFM_MAX_PMDS);

	pfm_vector_fill(ctx, pmds, vector);
	bitmap_from_arr64(bits, vector, PFM_MAX_PMDS);
	pfm_trace_overflow("tid=%u set=%u pmds=%#lx vector=0x%*pb %s", sample->tid, ctx->active->id,
			   pmds, (int)(find_last_bit(bits, PFM_MAX_PMDS) % PFM_MAX_PMDS) + 1, bits,
			   outcome);
}

/* @pmds is 0 if the PMD of @sample is the only one. */
static __always_inline void post_message(struct pfm_context *ctx, const struct pfm_sample *sample,
					 unsigned long pmds, bool in_view)
{
	struct pfarg_msg *msg = pfm_message_begin(ctx, in_view);

	if (msg) {
		*msg = (struct pfarg_msg){
			.msg_type = PFM_MSG_OVFL,
			.msg_ovfl_pid = sample->pid,
			.msg_active_set = ctx->active->id,
			.msg_ovfl_cpu = sample->cpu,
			.msg_ovfl_tid = sample->tid,
			.msg_ovfl_ip = sample->ip,
		};
		if (pmds)
			pfm_vector_fill(ctx, pmds, msg->msg_ovfl_pmds);
		else
			pfm_vector_add(ctx, msg->msg_ovfl_pmds, sample->pmd, sample->reg);
		pfm_message_commit(ctx, in_view);
	}
	pfm_stat_inc(ovfl_notify_count);
}

static __always_inline void notify(struct pfm_context *ctx, const struct pfm_sample *sample,
				   unsigned long pmds, bool in_view)
{
	post_message(ctx, sample, pmds, in_view);
	pfm_signal_owe(ctx, sample->in_user_mode);
}

/* With PFM_FL_PAUSE, once the PMDs have been reset. */
static void call_for_handler(struct pfm_context *ctx, const struct pfm_sample *sample)
{
	if (!sample->in_user_mode || !pfm_pause_handler_is_next(ctx)) {
		pfm_pause_signal_without(ctx, sample->in_user_mode);
		return;
	}

	if (ctx->gate_open)
		pfm_gate_shut(ctx);
	pfm_pause_begin(ctx);
	pfm_signal_owe(ctx, true);
}

/*
 * A handler's own instructions count too.  If each overflow that they cause
 * brought another handler, the program might never run again; if none did, one
 * event's handler would swallow the samples of another.  So allow one apiece.
 */
static __always_inline void drop_repeats(struct pfm_context *ctx, struct pfm_overflow *ovfl)
{
	unsigned long repeats;

	/* In the kernel, an earlier signal may not even have been sent yet. */
	if (!pfm_signal_is_held(ctx) && !(ctx->signal_later && atomic_read(&ctx->signals_owed))) {
		ctx->held_pmds = 0;
		return;
	}

	repeats = ovfl->notifying & ctx->held_pmds;
	ctx->held_pmds |= ovfl->notifying;
	ctx->tally.missed_overflows += hweight_long(repeats);
	ctx->tally.overflows -= hweight_long(repeats);
	ovfl->notifying &= ~repeats;
	if (ovfl->notifying)
		ovfl->pmds &= ~repeats;
}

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

static __always_inline void add_pmd(struct pfm_context *ctx, struct pfm_overflow *ovfl,
				    struct pfm_sample *sample)
{
	struct pfm_pmd *pmd = sample->pmd;
	const u64 reset = pfm_pmd_next_reset(ctx, pmd);
	const u64 residue = pfm_pmd_peek(pmd);

	/* The hardware has a shortest period, and an interrupt can come late. */
	if (unlikely(residue >= -reset) && pfm_value_is_armed(reset))
		ctx->tally.missed_overflows += div64_u64(residue, -reset);

	ctx->tally.overflows++;
	ovfl->resets |= pmd->reset_pmds;
	if (pmd->notify)
		ovfl->notifying |= BIT(sample->reg);
	if (unlikely(pmd->switch_left) && (ctx->active->flags & PFM_SETFL_OVFL_SWITCH))
		ovfl->switch_due |= !--pmd->switch_left;

	if (ctx->format) {
		pfm_stat_inc(fmt_handler_calls);
		ovfl->buffer_full |= ctx->format->record(ctx, sample);
	}
}

/* Shut the gate until a restart or a switch, which then applies the resets. */
static void hold(struct pfm_context *ctx, const struct pfm_overflow *ovfl)
{
	if (ctx->gate_open)
		pfm_gate_shut(ctx);
	ctx->active->reset_list |= ovfl->pmds | ovfl->resets;
	if (ovfl->switch_due)
		ctx->next_set = pfm_set_next(ctx, ctx->active);
}

static __always_inline const char *reset_and_continue(struct pfm_context *ctx, struct pfm_overflow *ovfl,
					    const struct pfm_sample *sample)
{
	const char *outcome = "sampled";
	unsigned int reg;

	if (unlikely(ovfl->switch_due)) {
		hold(ctx, ovfl);
		pfm_gap_begin(ctx);
		pfm_request_update(ctx);
		outcome = "switched";
	} else {
		pfm_for_each_reg(reg, ovfl->pmds)
			pfm_pmd_rearm(ctx, ctx->active, reg);
		pfm_pmds_reset_companions(ctx, ctx->active, ovfl->resets & ~ovfl->pmds);
	}

	if (unlikely(ovfl->buffer_full))
		call_for_handler(ctx, sample);
	if (!(ctx->flags & PFM_FL_REARM) || !ovfl->notifying)
		return outcome;

	if (ctx->flags & PFM_FL_PAUSE) {
		post_message(ctx, sample, ovfl->pmds, true);
		call_for_handler(ctx, sample);
		return "notified";
	}
	drop_repeats(ctx, ovfl);
	if (!ovfl->notifying)
		return "missed";
	notify(ctx, sample, ovfl->pmds, true);
	return "notified";
}

/* The gate has just been shut. */
static __always_inline void set_masked(struct pfm_context *ctx, bool restart_owed)
{
	ctx->masked = true;
	ctx->restart_owed = restart_owed;
	if (ctx->started)
		ctx->clock = &ctx->tally.time_masked;
	if (unlikely(ctx->flags & PFM_FL_NOTIFY_BLOCK) && restart_owed) {
		WRITE_ONCE(ctx->target->blocked, true);
		pfm_request(ctx, PFM_WORK_BLOCK);
	}
}

static const char *mask(struct pfm_context *ctx, const struct pfm_overflow *ovfl,
			const struct pfm_sample *sample)
{
	hold(ctx, ovfl);
	set_masked(ctx, ovfl->notifying);
	if (!ovfl->notifying)
		return "saturated";

	/* A block begins on the way to user mode, so the rest of this system call is missed. */
	if ((ctx->flags & PFM_FL_NOTIFY_BLOCK) && ctx->started && !sample->in_user_mode &&
	    ctx->active->group->counts_kernel)
		ctx->tally.broken_blocks++;

	notify(ctx, sample, ovfl->pmds, false);
	return "notified";
}

/* Programs leave registers behind, and would charge their overflows to another event. */
static noinline void ignore_stale(struct pfm_context *ctx, unsigned long pmds)
{
	ctx->tally.ignored_wraps += hweight_long(pmds);
	if (pfm_tracing_overflows())
		pfm_trace_overflow("tid=%u set=%u pmds=%#lx ignored: not written in this round",
				   ctx->tid, ctx->active->id, pmds);
}

/* @regs is NULL unless this is the interrupt itself, and @ip is 0 if there was none. */
static __always_inline bool handle_wraps(struct pfm_context *ctx, struct pt_regs *regs,
					 unsigned long ip)
{
	struct pfm_set *set = ctx->active;
	const unsigned long in_round = pfm_set_in_round(ctx, set);
	struct pfm_overflow ovfl = { .pmds = take_wrapped(set, pfm_set_watched(set)) };
	struct pfm_sample sample = {
		.regs = regs,
		.ip = ip,
		.in_user_mode = regs && user_mode(regs),
	};
	const char *outcome;

	if (unlikely(ovfl.pmds & ~in_round)) {
		ignore_stale(ctx, ovfl.pmds & ~in_round);
		ovfl.pmds &= in_round;
	}
	if (!ovfl.pmds)
		return false;

	/* Not every PMU stands still in its interrupt, so look again at what is saved. */
	if (!ctx->resets_alone && ctx->gate_open) {
		pfm_gate_shut(ctx);
		ovfl.pmds |= take_wrapped(set, pfm_set_watched(set) & in_round);
	}

	set->ovfl_pmds = ovfl.pmds;
	sample_set_ids(ctx, &sample);
	pfm_for_each_reg(sample.reg, ovfl.pmds) {
		if (unlikely(!sample.in_user_mode))
			sample_set_ip(ctx, BIT(sample.reg), ip, &sample);
		sample.pmd = pfm_set_pmd(set, sample.reg);
		add_pmd(ctx, &ovfl, &sample);
	}
	if (unlikely(!sample.in_user_mode))
		sample_set_ip(ctx, ovfl.pmds, ip, &sample);

	if (ctx->resets_alone ? !ovfl.buffer_full || (ctx->flags & PFM_FL_PAUSE) :
				ovfl.switch_due && !ovfl.notifying)
		outcome = reset_and_continue(ctx, &ovfl, &sample);
	else
		outcome = mask(ctx, &ovfl, &sample);

	if (pfm_tracing_overflows())
		trace_overflow(ctx, &sample, ovfl.pmds, outcome);
	return true;
}

/* Stage each counter's next period, and see that the present one ends where its PMD wraps. */
static __always_inline void follow_up(struct pfm_context *ctx)
{
	struct pfm_set *set = ctx->active;
	unsigned int reg;

	pfm_for_each_reg(reg, pfm_set_watched(set)) {
		const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
		const s64 left = pfm_counter_left(pmd->counter);

		/* The driver has yet to load the period that is staged now, and will then call. */
		if (left <= 0 && in_nmi())
			continue;

		pfm_counter_stage(pmd->counter, pfm_pmd_next_period(ctx, pmd));
		if (unlikely(left != -pfm_pmd_peek(pmd)))
			pfm_request_update(ctx);
	}
}

/* A paused counter loses events only while the gate is open. */
static void count_throttle(struct pfm_context *ctx, struct pfm_counter *counter)
{
	if (counter->throttled && ctx->gate_open) {
		counter->throttled = false;
		ctx->tally.throttles++;
	}
}

static __always_inline void publish(struct pfm_context *ctx)
{
	if (!ctx->view)
		return;

	WRITE_ONCE(ctx->view->missed, ctx->tally.missed_overflows);
	WRITE_ONCE(ctx->view->throttles, ctx->tally.throttles);
	pfm_view_publish(ctx);
}

/* Leave the interrupt to pfm_overflow_replay(). */
static void defer(struct pfm_context *ctx, struct pfm_counter *counter, struct pt_regs *regs)
{
	/* With a short period on kernel events, the kernel would never get that far. */
	pfm_counter_stage(counter, PFM_PERIOD_FALLBACK);
	ctx->deferred_ip = instruction_pointer(regs);
	WRITE_ONCE(ctx->deferred, true);
}

static noinline void any_interrupt(struct pfm_context *ctx, struct pfm_counter *counter,
				   struct pt_regs *regs)
{
	if (unlikely(pfm_counter_is_throttled(counter)))
		counter->throttled = true;

	if (unlikely(READ_ONCE(ctx->busy))) {
		defer(ctx, counter, regs);
		return;
	}

	if (unlikely(!ctx->gate_open)) {
		pfm_stat_inc(ovfl_intr_spurious_count);
		pfm_counter_stage(counter, PFM_PERIOD_NEVER);
		return;
	}

	/*
	 * A user-level event can interrupt late, even before the entry code has
	 * saved the user's registers.  By the time that interrupts are on, it has.
	 */
	if (unlikely(!user_mode(regs)) &&
	    find_wrapped(ctx->active,
			 pfm_set_watched(ctx->active) & ~counter->group->counts_kernel)) {
		defer(ctx, counter, regs);
		pfm_request_update(ctx);
		return;
	}

	if (handle_wraps(ctx, regs, instruction_pointer(regs)))
		pfm_stat_inc(ovfl_intr_regular_count);
	else
		pfm_stat_inc(ovfl_intr_spurious_count);

	if (!ctx->gate_open || !(pfm_set_watched(ctx->active) & BIT(counter->reg)))
		pfm_counter_stage(counter, PFM_PERIOD_NEVER);
	if (ctx->gate_open)
		follow_up(ctx);
	count_throttle(ctx, counter);
	publish(ctx);
}

/*
 * Nearly every interrupt is of one kind: in user mode, on time, for the only
 * armed PMD, whose overflow concerns no other.  The driver has just read that
 * counter, and the period that it has loaded and the one staged are both right.
 * The plain_*() functions do for it what any_interrupt() would, in a third of the
 * instructions.
 */
static __always_inline bool is_plain(const struct pfm_context *ctx,
				     const struct pfm_counter *counter, struct pt_regs *regs)
{
	const struct pfm_pmd *pmd = counter->pmd;
	const struct pfm_set *set = ctx->active;
	u64 residue;

	if (!user_mode(regs) || !ctx->gate_open || pfm_counter_is_throttled(counter) ||
	    pfm_tracing_overflows())
		return false;

	residue = pmd->value + pfm_counter_peek(counter);
	return pfm_set_watched(set) == BIT(counter->reg) &&
	       (pfm_set_in_round(ctx, set) & BIT(counter->reg)) && residue < pmd->fixed_period &&
	       pfm_counter_left(counter) == pmd->fixed_period - residue;
}

static __always_inline void plain_begin(struct pfm_context *ctx, struct pfm_counter *counter,
					struct pt_regs *regs, struct pfm_sample *sample)
{
	*sample = (struct pfm_sample){
		.pmd = counter->pmd,
		.reg = counter->reg,
		.regs = regs,
		.in_user_mode = true,
		.ip = instruction_pointer(regs),
	};
	sample_set_ids(ctx, sample);
	ctx->active->ovfl_pmds = BIT(counter->reg);
	ctx->tally.overflows++;
	pfm_stat_inc(ovfl_intr_regular_count);
}

static __always_inline void plain_reset(struct pfm_context *ctx, struct pfm_pmd *pmd)
{
	pmd->last_reset = -pmd->fixed_period;
	pfm_pmd_rewind(ctx, pmd, pmd->fixed_period);
	pfm_stat_inc(reset_pmds_count);

	/* A total is the same after a reset. */
	if (!(ctx->flags & PFM_FL_TOTALS))
		pfm_view_publish(ctx);
}

static __always_inline void plain_mask(struct pfm_context *ctx, struct pfm_counter *counter,
				       const struct pfm_sample *sample)
{
	__pfm_gate_shut(ctx, counter);
	pfm_counter_stage(counter, PFM_PERIOD_NEVER);
	ctx->active->armed &= ~BIT(counter->reg);
	ctx->active->reset_list |= BIT(counter->reg);

	set_masked(ctx, counter->pmd->notify);
	if (counter->pmd->notify)
		notify(ctx, sample, 0, false);
	pfm_view_publish(ctx);
}

static noinline void plain_full(struct pfm_context *ctx, struct pfm_counter *counter,
				const struct pfm_sample *sample)
{
	if (!(ctx->flags & PFM_FL_PAUSE)) {
		plain_mask(ctx, counter, sample);
		return;
	}
	plain_reset(ctx, counter->pmd);
	call_for_handler(ctx, sample);
	pfm_view_publish(ctx);
}

static __always_inline void plain_pause(struct pfm_context *ctx, struct pfm_counter *counter,
					const struct pfm_sample *sample)
{
	__pfm_gate_shut(ctx, counter);
	pfm_counter_stage(counter, PFM_PERIOD_NEVER);
	pfm_pause_begin(ctx);
	notify(ctx, sample, 0, true);
	plain_reset(ctx, counter->pmd);
	if (ctx->flags & PFM_FL_TOTALS)
		pfm_view_publish(ctx);
}

void pfm_on_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pfm_counter *counter = pfm_counter_of(event);
	struct pfm_context *ctx = counter->group->ctx;

	pfm_stat_inc(ovfl_intr_all_count);

	if (unlikely(!is_plain(ctx, counter, regs))) {
		any_interrupt(ctx, counter, regs);
	} else if (ctx->format) {
		struct pfm_sample sample __uninitialized;

		plain_begin(ctx, counter, regs, &sample);
		pfm_stat_inc(fmt_handler_calls);
		if (unlikely(ctx->format->record(ctx, &sample)))
			plain_full(ctx, counter, &sample);
		else
			plain_reset(ctx, counter->pmd);
	} else if (!ctx->resets_alone) {
		struct pfm_sample sample;

		plain_begin(ctx, counter, regs, &sample);
		plain_mask(ctx, counter, &sample);
	} else if (ctx->flags & PFM_FL_PAUSE) {
		struct pfm_sample sample;

		if (unlikely(!pfm_pause_handler_is_next(ctx))) {
			any_interrupt(ctx, counter, regs);
			return;
		}
		plain_begin(ctx, counter, regs, &sample);
		plain_pause(ctx, counter, &sample);
	} else if (likely(!pfm_signal_is_held(ctx))) {
		struct pfm_sample sample;

		plain_begin(ctx, counter, regs, &sample);
		ctx->held_pmds = 0;
		notify(ctx, &sample, 0, true);
		plain_reset(ctx, counter->pmd);
	} else {
		any_interrupt(ctx, counter, regs);
	}
}

/* In a live section: handle the PMDs that have wrapped, whether or not they interrupted. */
void pfm_overflow_check(struct pfm_context *ctx)
{
	handle_wraps(ctx, NULL, xchg(&ctx->deferred_ip, 0));
	publish(ctx);
}

/* Do the work of the interrupts that found the live section just ended in their way. */
void pfm_overflow_replay(struct pfm_context *ctx)
{
	struct pfm_counter *counter;

	do {
		pfm_live_begin(ctx);
		WRITE_ONCE(ctx->deferred, false);
		if (ctx->gate_open) {
			pfm_stat_inc(ovfl_intr_replay_count);
			pfm_overflow_check(ctx);
		}
		if (ctx->gate_open) {
			follow_up(ctx);
			for (counter = ctx->active->group->counters;
			     counter < ctx->active->group->end; counter++)
				count_throttle(ctx, counter);
			publish(ctx);
		} else {
			ctx->deferred_ip = 0;
		}
		barrier();
		WRITE_ONCE(ctx->busy, false);
	} while (READ_ONCE(ctx->deferred));
}

/* This is the timer's own interrupt, from which its group cannot be switched off. */
void pfm_on_timeout(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct pfm_counter *timer = pfm_counter_of(event);
	struct pfm_context *ctx = timer->group->ctx;

	if (ctx->gate_open) {
		/* The switch has been put off, and the target needs time to get past the cause. */
		if (ctx->timed_out)
			pfm_counter_stage(timer, TICK_NSEC);
		ctx->timed_out = true;
		pfm_request_update(ctx);
	} else {
		pfm_counter_stage(timer, PFM_PERIOD_NEVER);
	}
}
