/* SPDX-License-Identifier: GPL-2.0 */
/* Event sets: each is a copy of all the registers, and one of them is active. */
#ifndef _PERFMON_CORE_SET_H
#define _PERFMON_CORE_SET_H

#include "core/pmd.h"
#include "core/pmu.h"
#include "perf/group.h"

/**
 * struct pfm_set - masks have bit n for PMDn
 * @id: Fixed.
 * @edited: Mutex.  An event or @timeout may differ from what @group was made for.
 * @flags: PFM_SETFL_*.  Changes only while unloaded.
 * @timeout: The time slice in ns, or 0.  Likewise.
 * @present: The PMDs for which it has room.  Likewise.
 * @named: PMDs whose event was named directly, and not by a PMC.  Likewise.
 * @group: A gated context's events.  Changing it takes the mutex, and a live section if loaded.
 * @used: Live.  PMDs that may be read.
 * @armed: Live.  PMDs that are near their wrap, or past it and not yet handled.
 * @ovfl_pmds: Live.  PMDs of the latest overflow.
 * @reset_list: Live.  PMDs to reset when it next counts.
 * @written: Live.  PMDs written in @round.
 * @round: Live.  The last programming round that wrote one of its PMDs.
 * @runs: Live.  Activations.
 * @duration: Live.  Time spent counting.
 * @enabled_duration: Mutex.  With PFM_FL_ROTATE, that and the time spent waiting for counters.
 * @slice_end: Live.  The @duration at which the time slice ends.
 * @pmcs: Mutex.  By register number.
 * @pmds: Only those in @present, packed; use pfm_set_pmd().
 */
struct pfm_set {
	u16 id;
	bool edited;
	u32 flags;
	u64 timeout;
	unsigned long present;
	unsigned long named;
	struct pfm_group *group;
	unsigned long used;
	unsigned long armed;
	unsigned long ovfl_pmds;
	unsigned long reset_list;
	unsigned long written;
	u64 round;
	u64 runs;
	u64 duration;
	u64 enabled_duration;
	u64 slice_end;
	u64 pmcs[PFM_NR_PMCS];
	struct pfm_pmd pmds[];
};

extern u16 pfm_pmd_offset[PFM_NR_PMDS];

void __init pfm_sets_init(void);
struct pfm_set *pfm_set_add(struct pfm_context *ctx, u16 id);
struct pfm_set *pfm_set_enlarged(struct pfm_context *ctx, const struct pfm_set *set);
void pfm_sets_free(struct pfm_context *ctx);
struct pfm_set *pfm_set_lookup(struct pfm_context *ctx, u16 id);

static inline struct pfm_pmd *pfm_set_pmd(struct pfm_set *set, unsigned int reg)
{
	pfm_assert(set->present & BIT(reg));
	return (void *)set + pfm_pmd_offset[reg];
}

/* Returns NULL, having left the reason on the context, if there is no such set. */
static inline struct pfm_set *pfm_set_find(struct pfm_context *ctx, u16 id)
{
	return id ? pfm_set_lookup(ctx, id) : ctx->first_set;
}

/* The set with the next higher id, or NULL.  NMI-safe: a loaded context's sets do not change. */
static inline struct pfm_set *pfm_set_after(struct pfm_context *ctx, const struct pfm_set *set)
{
	unsigned long id = set->id;

	return ctx->nr_sets > 1 ? xa_find_after(&ctx->sets, &id, U16_MAX, XA_PRESENT) : NULL;
}

/* The set whose turn comes after @set's. */
static inline struct pfm_set *pfm_set_successor(struct pfm_context *ctx, const struct pfm_set *set)
{
	return pfm_set_after(ctx, set) ?: ctx->first_set;
}

/* The PMDs that were written in the present programming round.  Only they can overflow. */
static inline unsigned long pfm_set_in_round(const struct pfm_context *ctx,
					     const struct pfm_set *set)
{
	return set->round == ctx->round.number ? set->written : 0;
}

/* The PMDs of a gated context whose counters have to interrupt at the wrap. */
static inline unsigned long pfm_set_watched(const struct pfm_set *set)
{
	return set->armed & set->group->can_overflow;
}

/* Note that PMD @reg has been given @value. */
static __always_inline void pfm_set_arm(struct pfm_set *set, unsigned int reg, u64 value)
{
	if (pfm_value_is_armed(value))
		set->armed |= BIT(reg);
	else
		set->armed &= ~BIT(reg);
}

#endif /* _PERFMON_CORE_SET_H */
