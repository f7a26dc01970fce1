/* SPDX-License-Identifier: GPL-2.0 */
/* Which bit of an overflow vector stands for a PMD. */
#ifndef _PERFMON_VECTOR_H
#define _PERFMON_VECTOR_H

#include "perfmon.h"

/* These two are live, and the second is NMI-safe. */
int pfm_vector_place(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg, bool notify);
void pfm_vector_fill(struct pfm_context *ctx, unsigned long pmds, u64 *vector);

void pfm_vector_rename(const struct pfm_context *ctx, const struct pfarg_pmd *written,
		       struct pfarg_pmd __user *array, unsigned int count);

/* Live, and NMI-safe. */
static __always_inline void pfm_vector_add(const struct pfm_context *ctx, u64 *vector,
					   const struct pfm_pmd *pmd, unsigned int reg)
{
	const u32 bit = ctx->index_vector ? pmd->position : reg;

	/* Only a PMD that does not notify can have a position beyond the vector. */
	if (likely(bit < PFM_MAX_PMDS))
		vector[bit / 64] |= BIT_ULL(bit % 64);
}

static inline bool pfm_vector_is_chosen(const struct pfm_context *ctx)
{
	return ctx->flags & (PFM_FL_OVFL_INDEX | PFM_FL_OVFL_PMD);
}

/* The register for which a reg_num stands. */
static inline unsigned int pfm_vector_register(const struct pfm_context *ctx, unsigned int name)
{
	if (likely(name < PFM_PMD_ALIAS) || pfm_vector_is_chosen(ctx) ||
	    !pfm_pmd_is_available(name - PFM_PMD_ALIAS))
		return name;
	return name - PFM_PMD_ALIAS;
}

#endif /* _PERFMON_VECTOR_H */
