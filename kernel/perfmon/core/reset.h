/* SPDX-License-Identifier: GPL-2.0 */
/* Resetting PMDs after an overflow.  All of it is live, and NMI-safe. */
#ifndef _PERFMON_CORE_RESET_H
#define _PERFMON_CORE_RESET_H

#include "core/set.h"
#include "core/stats.h"

u64 pfm_draw_random(struct pfm_context *ctx);
void pfm_reset_listed(struct pfm_context *ctx, struct pfm_set *set, bool is_long);
void pfm_reset_companions(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs);
void pfm_reset_wrapped(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg);

/* @reset, with its period lengthened as PFM_REGFL_RANDOM asks. */
static __always_inline u64 pfm_randomize(struct pfm_context *ctx, const struct pfm_pmd *pmd,
					 u64 reset)
{
	if (unlikely(pmd->random_mask))
		reset -= pfm_draw_random(ctx) & pmd->random_mask;
	return reset;
}

/* What pfm_reset_wrapped() comes to for a PMD that is less than its fixed period past 0. */
static __always_inline void pfm_reset_fixed(struct pfm_context *ctx, struct pfm_pmd *pmd)
{
	pfm_stat_inc(reset_pmds_count);
	pmd->last_reset = -pmd->fixed_period;
	pfm_pmd_rewind(ctx, pmd, pmd->fixed_period);
}

#endif /* _PERFMON_CORE_RESET_H */
