/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The overflow rule: what happens when PMDs of a gated context have wrapped.  It
 * may run in NMI, so it reads counters and stores to memory, and never starts or
 * stops an event.
 *
 * Nearly every interrupt is for one PMD with a fixed period, on time and in user
 * mode, and most of the rule has nothing to do then.  So it is all inline, and
 * overflow.c has the compiler make a copy for that "lone" case without those parts.
 */
#ifndef _PERFMON_ENGINE_RULE_H
#define _PERFMON_ENGINE_RULE_H

#include <linux/math64.h>
#include <linux/sched/task_stack.h>

#include "core/reset.h"
#include "core/trace.h"
#include "engine/gate.h"
#include "engine/pause.h"
#include "output/format.h"
#include "output/message.h"
#include "output/view.h"

/**
 * struct pfm_overflow - PMDs of the active set that have wrapped together
 * @pmds: Those PMDs.
 * @is_lone: A constant.  There is one, it has a fixed period, and less than that has passed.
 * @counter: If so, its counter, which the driver has just read.
 * @has_format: Samples are to be stored.
 * @regs: The interrupted registers, or NULL if the interrupt is over.
 * @kernel_ip: Where it hit the kernel, or 0.
 * @in_user_mode: It is the NMI itself, and user code runs as soon as that has returned.
 * @notifying: The rule fills in the rest.  Those of @pmds that ask for a notification.
 * @resets: Their reg_reset_pmds.
 * @switch_due: One of them has overflowed often enough for the next set to take over.
 * @buffer_full: The format asks for its reader.
 */
struct pfm_overflow {
	unsigned long pmds;
	bool is_lone;
	struct pfm_counter *counter;
	bool has_format;
	struct pt_regs *regs;
	unsigned long kernel_ip;
	bool in_user_mode;

	unsigned long notifying;
	unsigned long resets;
	bool switch_due;
	bool buffer_full;
};

void pfm_rule_locate(const struct pfm_context *ctx, unsigned long pmds, struct pt_regs *regs,
		     unsigned long kernel_ip, struct pfm_sample *sample);
void pfm_rule_fill_vector(struct pfm_set *set, unsigned long pmds, u64 *vector);
unsigned long pfm_rule_drop_repeats(struct pfm_context *ctx, unsigned long notifying);
void pfm_rule_log(struct pfm_context *ctx, u32 tid, unsigned long pmds, const char *outcome);

static __always_inline void pfm_vector_set(u64 *vector, const struct pfm_pmd *pmd)
{
	/* Only a PMD that does not notify can have a position beyond the vector. */
	if (likely(pmd->vector_bit < PFM_MAX_PMDS))
		vector[pmd->vector_bit / 64] |= BIT_ULL(pmd->vector_bit % 64);
}

static __always_inline void sample_set_ids(const struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct task_struct *task = ctx->target->task;

	if (likely(task)) {
		sample->pid = ctx->identity.pid;
		sample->tid = ctx->identity.tid;
	} else {
		task = current;
		sample->pid = pid_alive(task) ? task_tgid_nr_ns(task, ctx->pid_ns) : 0;
		sample->tid = pid_alive(task) ? task_pid_nr_ns(task, ctx->pid_ns) : 0;
	}
	sample->cpu = task_cpu(task);
}

/* Give @sample the address that @pmds may show. */
static __always_inline void sample_set_ip(const struct pfm_context *ctx,
					  const struct pfm_overflow *ovfl, unsigned long pmds,
					  struct pfm_sample *sample)
{
	if (likely(ovfl->in_user_mode)) {
		sample->regs = ovfl->regs;
		sample->ip = instruction_pointer(ovfl->regs);
		sample->in_kernel = false;
	} else {
		pfm_rule_locate(ctx, pmds, ovfl->regs, ovfl->kernel_ip, sample);
	}
}

/* Count the overflow of @sample's PMD, store the sample, and note what the PMD asks for. */
static __always_inline void rule_take_pmd(struct pfm_context *ctx, struct pfm_overflow *ovfl,
					  struct pfm_sample *sample)
{
	struct pfm_pmd *pmd = sample->pmd;

	if (!ovfl->is_lone) {
		const u64 reset = pfm_pmd_next_reset(ctx, pmd);
		const u64 residue = pfm_pmd_peek(pmd);

		/* The hardware has a shortest period, and an interrupt can come late. */
		if (unlikely(residue >= -reset) && pfm_value_is_armed(reset))
			ctx->tally.missed_overflows += div64_u64(residue, -reset);

		ovfl->resets |= pmd->reset_pmds;
		if (unlikely(pmd->switch_left) && (sample->set->flags & PFM_SETFL_OVFL_SWITCH))
			ovfl->switch_due |= !--pmd->switch_left;
	}

	ctx->tally.overflows++;
	if (ovfl->has_format) {
		pfm_stat_inc(fmt_handler_calls);
		sample->period = -pmd->last_reset;
		ovfl->buffer_full |= ctx->sampling.format->record(ctx, sample);
	}

	/* Without a format, only a PMD that notifies has a fixed period. */
	if ((ovfl->is_lone && !ovfl->has_format) || pmd->notify)
		ovfl->notifying |= BIT(sample->reg);
}

static __always_inline void rule_shut_gate(struct pfm_context *ctx, const struct pfm_overflow *ovfl)
{
	if (ovfl->is_lone) {
		__pfm_gate_shut(ctx, true, ovfl->counter);
		pfm_counter_silence(ovfl->counter);
	} else if (ctx->run.gate_open) {
		pfm_gate_shut(ctx);
	}
}

static __always_inline void rule_post_message(struct pfm_context *ctx,
					      const struct pfm_overflow *ovfl,
					      const struct pfm_sample *sample, bool in_view)
{
	if (pfm_message_begin(ctx, in_view)) {
		struct pfarg_msg *msg = pfm_message_slot(ctx, in_view);

		/* One by one, since clearing the whole first would take a string instruction. */
		msg->msg_type = PFM_MSG_OVFL;
		msg->msg_ovfl_pid = sample->pid;
		msg->msg_active_set = sample->set->id;
		msg->msg_ovfl_cpu = sample->cpu;
		msg->msg_ovfl_tid = sample->tid;
		msg->msg_ovfl_ip = sample->ip;
		memset(msg->msg_ovfl_pmds, 0, sizeof(msg->msg_ovfl_pmds));

		if (ovfl->is_lone)
			pfm_vector_set(msg->msg_ovfl_pmds, sample->pmd);
		else
			pfm_rule_fill_vector(sample->set, ovfl->pmds, msg->msg_ovfl_pmds);
		pfm_message_commit(ctx, in_view);
	}
	pfm_stat_inc(ovfl_notify_count);
}

/* With PFM_FL_PAUSE, once the PMDs have been reset: signal, and pause if that is safe. */
static __always_inline void rule_call_handler(struct pfm_context *ctx,
					      const struct pfm_overflow *ovfl)
{
	if (unlikely(!ovfl->in_user_mode || !pfm_pause_handler_is_next(ctx))) {
		pfm_pause_signal_without(ctx, ovfl->in_user_mode);
		return;
	}

	rule_shut_gate(ctx, ovfl);
	pfm_pause_begin(ctx);
	pfm_signal_owe(ctx, true);
}

/* With PFM_FL_REARM alone.  Returns whether any of the overflow is left to report. */
static __always_inline bool rule_may_signal(struct pfm_context *ctx, struct pfm_overflow *ovfl)
{
	/* In the kernel, an earlier signal may not even have been sent yet. */
	const bool unsent = !ovfl->in_user_mode && ctx->signals.wait_for_user_mode &&
			    atomic_read(&ctx->signals.owed);
	unsigned long repeats;

	if (likely(!unsent && !pfm_signal_is_held(ctx))) {
		ctx->signals.held_pmds = 0;
		return true;
	}

	repeats = pfm_rule_drop_repeats(ctx, ovfl->notifying);
	if (repeats == ovfl->notifying)
		return false;
	ovfl->pmds &= ~repeats;
	return true;
}

/* Shut the gate until a restart or a switch, which then applies the resets. */
static __always_inline void
rule_shut_until_reset(struct pfm_context *ctx, const struct pfm_overflow *ovfl, struct pfm_set *set)
{
	rule_shut_gate(ctx, ovfl);
	set->armed &= ~ovfl->pmds;
	set->reset_list |= ovfl->pmds | ovfl->resets;
	if (ovfl->switch_due)
		pfm_state_queue_switch(ctx, pfm_set_successor(ctx, set));
}

static __always_inline const char *rule_reset_and_continue(struct pfm_context *ctx,
							   struct pfm_overflow *ovfl,
							   const struct pfm_sample *sample)
{
	const char *outcome = "sampled";
	unsigned int reg;

	if (unlikely(ovfl->switch_due)) {
		rule_shut_until_reset(ctx, ovfl, sample->set);
		pfm_state_change_delay(ctx, PFM_DELAY_NONE,
				       ctx->run.next_set->group->runs_in_kernel ? PFM_DELAY_KERNEL :
										  PFM_DELAY_USER);
		pfm_request_update(ctx);
		outcome = "switched";
	} else if (ovfl->is_lone) {
		pfm_reset_fixed(ctx, sample->pmd);
	} else {
		pfm_for_each_reg(reg, ovfl->pmds)
			pfm_reset_wrapped(ctx, sample->set, reg);
		pfm_reset_companions(ctx, sample->set, ovfl->resets & ~ovfl->pmds);
	}

	if (ovfl->has_format) {
		if (unlikely(ovfl->buffer_full))
			rule_call_handler(ctx, ovfl);
		return outcome;
	}

	/* Otherwise this is PFM_FL_REARM, or a switch by PMDs that do not notify. */
	if (!ovfl->is_lone && !ovfl->notifying)
		return outcome;

	if (ctx->flags & PFM_FL_PAUSE) {
		rule_post_message(ctx, ovfl, sample, true);
		rule_call_handler(ctx, ovfl);
	} else if (rule_may_signal(ctx, ovfl)) {
		rule_post_message(ctx, ovfl, sample, true);
		pfm_signal_owe(ctx, ovfl->in_user_mode);
	} else {
		return "missed";
	}
	return "notified";
}

static __always_inline const char *
rule_mask(struct pfm_context *ctx, const struct pfm_overflow *ovfl, const struct pfm_sample *sample)
{
	const bool notified = (ovfl->is_lone && !ovfl->has_format) || ovfl->notifying;

	/* No restart can come before the caller has returned, so the order is free. */
	if (notified)
		rule_post_message(ctx, ovfl, sample, false);
	rule_shut_until_reset(ctx, ovfl, sample->set);
	pfm_state_mask(ctx, notified);
	if (!notified)
		return "saturated";

	if (unlikely(ctx->flags & PFM_FL_NOTIFY_BLOCK)) {
		const struct pfm_group *group = sample->set->group;

		pfm_state_block(ctx);

		/* The thread sleeps on its way to user mode, so the rest of this call is missed. */
		if (!ovfl->in_user_mode && pfm_is_started(ctx) &&
		    (group->counts_kernel || (ovfl->kernel_ip && group->runs_in_kernel)))
			ctx->tally.broken_blocks++;
	}

	pfm_signal_owe(ctx, ovfl->in_user_mode);
	return "notified";
}

static __always_inline bool rule_must_mask(const struct pfm_context *ctx,
					   const struct pfm_overflow *ovfl)
{
	if (ovfl->has_format)
		return unlikely(ovfl->buffer_full) && !(ctx->flags & PFM_FL_PAUSE);
	return !ctx->resets_alone && (!ovfl->switch_due || ovfl->notifying);
}

static __always_inline void pfm_rule_apply(struct pfm_context *ctx, struct pfm_overflow *ovfl)
{
	struct pfm_sample sample __uninitialized;
	const char *outcome;

	sample.set = ctx->run.active;
	sample.values = NULL;
	sample.time = 0;
	sample.set->ovfl_pmds = ovfl->pmds;
	sample_set_ids(ctx, &sample);

	if (ovfl->is_lone) {
		sample.reg = ovfl->counter->reg;
		sample.pmd = ovfl->counter->pmd;
		sample_set_ip(ctx, ovfl, ovfl->pmds, &sample);
		rule_take_pmd(ctx, ovfl, &sample);
	} else {
		pfm_for_each_reg(sample.reg, ovfl->pmds) {
			sample.pmd = pfm_set_pmd(sample.set, sample.reg);
			sample_set_ip(ctx, ovfl, BIT(sample.reg), &sample);
			rule_take_pmd(ctx, ovfl, &sample);
		}
		sample_set_ip(ctx, ovfl, ovfl->pmds, &sample);
	}

	if (rule_must_mask(ctx, ovfl))
		outcome = rule_mask(ctx, ovfl, &sample);
	else
		outcome = rule_reset_and_continue(ctx, ovfl, &sample);

	trace_perfmon_overflow(ctx->id, sample.tid, sample.set->id, ovfl->pmds, outcome);
	if (pfm_tracing_overflows())
		pfm_rule_log(ctx, sample.tid, ovfl->pmds, outcome);
}

#endif /* _PERFMON_ENGINE_RULE_H */
