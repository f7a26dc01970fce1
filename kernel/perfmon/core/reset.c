// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/math64.h>

#include "core/reset.h"

u64 pfm_draw_random(struct pfm_context *ctx)
{
	const u64 high = prandom_u32_state(&ctx->random);

	return high << 32 | prandom_u32_state(&ctx->random);
}

static u64 take_short_reset(struct pfm_context *ctx, struct pfm_pmd *pmd)
{
	const u64 reset = pmd->next_short;

	if (unlikely(pmd->random_mask))
		pmd->next_short = pfm_randomize(ctx, pmd, pmd->short_reset);
	return reset;
}

static __always_inline void reset_one(struct pfm_context *ctx, struct pfm_set *set,
				      unsigned int reg, u64 value, bool is_long)
{
	struct pfm_pmd *pmd = pfm_set_pmd(set, reg);

	pmd->last_reset = is_long ? pfm_randomize(ctx, pmd, pmd->long_reset) :
				    take_short_reset(ctx, pmd);
	pfm_pmd_rewind(ctx, pmd, value - pmd->last_reset);
	pfm_set_arm(set, reg, pmd->last_reset);
}

static noinline void reset_each(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs,
				bool is_long)
{
	unsigned int reg;

	pfm_for_each_reg(reg, regs)
		reset_one(ctx, set, reg, pfm_set_pmd(set, reg)->value, is_long);
}

/* With the gate shut, apply the resets that overflows have left to @set. */
void pfm_reset_listed(struct pfm_context *ctx, struct pfm_set *set, bool is_long)
{
	const unsigned long regs = set->reset_list;

	pfm_stat_inc(reset_pmds_count);
	set->reset_list = 0;

	/* The usual restart, of one PMD with a fixed period, makes no call. */
	if (likely(is_long && is_power_of_2(regs))) {
		const unsigned int reg = __ffs(regs);
		const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);

		if (likely(!pmd->random_mask)) {
			reset_one(ctx, set, reg, pmd->value, true);
			return;
		}
	}
	reset_each(ctx, set, regs, is_long);
}

/* The short reset of PMDs that have not wrapped; the hardware may now disagree. */
void pfm_reset_companions(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs)
{
	unsigned int reg;

	pfm_for_each_reg(reg, regs)
		reset_one(ctx, set, reg, pfm_pmd_read(pfm_set_pmd(set, reg)), false);
}

/*
 * The short reset of a PMD that has just wrapped.  The events since
 * the wrap count towards the new period, as they do in the period that perf has
 * loaded, so the two agree without a write to the hardware.
 */
void pfm_reset_wrapped(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg)
{
	struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
	const u64 reset = take_short_reset(ctx, pmd);
	const u64 residue = pfm_pmd_peek(pmd);
	u64 carried = residue;

	pfm_stat_inc(reset_pmds_count);
	if (unlikely(residue >= -reset) && pfm_value_is_armed(reset))
		div64_u64_rem(residue, -reset, &carried);

	pmd->last_reset = reset;
	pfm_pmd_rewind(ctx, pmd, residue - (reset + carried));
	pfm_set_arm(set, reg, reset + carried);
}
