/* SPDX-License-Identifier: GPL-2.0 */
/* Which bit of an overflow vector stands for a PMD; vector.c has the reasons. */
#ifndef _PERFMON_ABI_VECTOR_H
#define _PERFMON_ABI_VECTOR_H

#include "core/refusal.h"
#include "core/set.h"

void pfm_vector_rename(const struct pfm_context *ctx, const struct pfarg_pmd *written,
		       struct pfarg_pmd __user *array, unsigned int count);

/* Live.  Give the PMD its place in the round, which this write may begin. */
static __always_inline int pfm_vector_place(struct pfm_context *ctx, struct pfm_set *set,
					    unsigned int reg, bool notify)
{
	struct pfm_pmd *pmd = pfm_set_pmd(set, reg);
	unsigned long in_round;
	u32 position;

	if (ctx->round.over) {
		ctx->round.over = false;
		ctx->round.number++;
		ctx->round.next_position = 0;
		ctx->round.notifying_positions = 0;
	}

	in_round = pfm_set_in_round(ctx, set);
	position = in_round & BIT(reg) ? pmd->position : ctx->round.next_position;
	if (unlikely(position >= PFM_MAX_PMDS) && notify && ctx->index_vector)
		return pfm_refuse(ctx, -EINVAL,
				  "PMD%u of set %u would notify at position %u; a message has %u",
				  reg, set->id, position, PFM_MAX_PMDS);

	if (!(in_round & BIT(reg))) {
		pmd->position = ctx->round.next_position++;
		pmd->vector_bit = ctx->index_vector ? position : reg;
	}
	set->written = in_round | BIT(reg);
	set->round = ctx->round.number;
	if (unlikely(notify || pmd->notify) && position < PFM_NR_PMDS)
		__assign_bit(position, &ctx->round.notifying_positions, notify);
	return 0;
}

static inline bool pfm_vector_is_chosen(const struct pfm_context *ctx)
{
	return ctx->flags & (PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD);
}

/* The register for which a reg_num stands. */
static inline unsigned int pfm_vector_register(const struct pfm_context *ctx, unsigned int name)
{
	if (name < PFM_PMD_ALIAS || pfm_vector_is_chosen(ctx) ||
	    !pfm_reg_is_in(name - PFM_PMD_ALIAS, pfm_pmu.pmds | PFM_SOFTWARE_PMDS))
		return name;
	return name - PFM_PMD_ALIAS;
}

#endif /* _PERFMON_ABI_VECTOR_H */
