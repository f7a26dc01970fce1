// SPDX-License-Identifier: GPL-2.0
/* The parts of the overflow rule that are too rare to be inline. */

#include "engine/rule.h"

/*
 * For an overflow that was not found in user mode.  Only PMDs that count the kernel
 * may show where it was; the others get the place at which the thread entered it.
 */
void pfm_rule_locate(const struct pfm_context *ctx, unsigned long pmds, struct pt_regs *regs,
		     unsigned long kernel_ip, struct pfm_sample *sample)
{
	struct task_struct *task = ctx->target->task ?: current;

	sample->regs = regs;
	sample->in_kernel = kernel_ip && (pmds & ctx->run.active->group->counts_kernel);
	if (sample->in_kernel) {
		sample->ip = kernel_ip;
	} else if (task->flags & (PF_KTHREAD | PF_USER_WORKER)) {
		sample->ip = 0;
	} else {
		sample->ip = instruction_pointer(task_pt_regs(task));

		/* After the interrupt itself, only the user's half of the chain is still there. */
		if (!regs && task == current)
			sample->regs = task_pt_regs(task);
	}
}

void pfm_rule_fill_vector(struct pfm_set *set, unsigned long pmds, u64 *vector)
{
	unsigned int reg;

	pfm_for_each_reg(reg, pmds)
		pfm_vector_set(vector, pfm_set_pmd(set, reg));
}

/*
 * PFM_FL_REARM's signal is blocked or pending, as in its handler, whose instructions
 * count too.  If each overflow that they cause brought another handler, the program
 * might never run again; if none did, one event's handler would swallow the samples
 * of another.  So allow one apiece, and return the PMDs that have had theirs.
 */
unsigned long pfm_rule_drop_repeats(struct pfm_context *ctx, unsigned long notifying)
{
	const unsigned long repeats = notifying & ctx->signals.held_pmds;

	ctx->signals.held_pmds |= notifying;
	ctx->tally.missed_overflows += hweight_long(repeats);
	ctx->tally.overflows -= hweight_long(repeats);
	pfm_view_publish_losses(ctx);
	return repeats;
}

void pfm_rule_log(struct pfm_context *ctx, u32 tid, unsigned long pmds, const char *outcome)
{
	u64 vector[PFM_PMD_BV] = {};
	DECLARE_BITMAP(bits, PFM_MAX_PMDS);

	pfm_rule_fill_vector(ctx->run.active, pmds, vector);
	bitmap_from_arr64(bits, vector, PFM_MAX_PMDS);
	pfm_trace_overflow("tid=%u set=%u pmds=%#lx vector=0x%*pb %s", tid, ctx->run.active->id,
			   pmds, (int)(find_last_bit(bits, PFM_MAX_PMDS) % PFM_MAX_PMDS) + 1, bits,
			   outcome);
}
