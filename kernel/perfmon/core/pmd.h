/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PMD: a 64-bit number that counts one event, and overflows when it passes 0.
 *
 * perf's counter for that event runs freely.  While the gate is open, the PMD is
 * that counter plus an offset; while it is shut, a plain number in memory.
 */
#ifndef _PERFMON_CORE_PMD_H
#define _PERFMON_CORE_PMD_H

#include "core/context.h"
#include "perf/counter.h"

/**
 * struct pfm_pmd - all of it is live, but for @event
 * @value: The value, less the count of @counter if that is set.
 * @counter: The counter that it follows while the gate is open; otherwise NULL.
 * @last_reset: What the last write or reset loaded.
 * @switch_left: Overflows until the set gives way.
 * @rewound: With PFM_FL_TOTALS, what resets have taken off since it was written.
 * @fixed_period: Its period if that is constant, and its overflow is reported and
 *		  touches no other PMD or set; otherwise 0.
 * @next_short: The next short reset, drawn ahead because perf reloads first.
 * @long_reset: As written.
 * @short_reset: As written.
 * @random_mask: As written, or 0 without PFM_REGFL_RANDOM.
 * @switch_count: As written.
 * @eventid: As written.
 * @reset_pmds: As written.
 * @smpl_pmds: As written.
 * @position: Its place in the programming round, if pfm_set_in_round() has it.
 * @vector_bit: The bit that stands for it in an overflow message, likewise.
 * @notify: Whether it has PFM_REGFL_OVFL_NOTIFY.
 * @samples: If not, @notify, @switch_left and all from @fixed_period to @smpl_pmds are 0.
 * @event: Mutex.  What it is to count from the next load on, and counts while loaded.
 */
struct pfm_pmd {
	u64 value;
	struct pfm_counter *counter;
	u64 last_reset;
	u64 switch_left;
	u64 rewound;
	u64 fixed_period;
	u64 next_short;
	u64 long_reset;
	u64 short_reset;
	u64 random_mask;
	u64 switch_count;
	u64 eventid;
	u32 reset_pmds;
	u32 smpl_pmds;
	u32 position;
	u32 vector_bit;
	bool notify;
	bool samples;
	struct pfm_event event;
};

/* Within 2^62 of the wrap.  No counter gets there from further away. */
static inline bool pfm_value_is_armed(u64 value)
{
	return value >= -BIT_ULL(62);
}

/* Its value as of the counter's last read. */
static inline u64 pfm_pmd_peek(const struct pfm_pmd *pmd)
{
	return pmd->value + (pmd->counter ? pfm_counter_peek(pmd->counter) : 0);
}

static __always_inline u64 pfm_pmd_read(const struct pfm_pmd *pmd)
{
	return pmd->counter ? pfm_counter_read(pmd->counter) + pmd->value : pmd->value;
}

/* Take @amount off the PMD, as a reset does. */
static inline void pfm_pmd_rewind(const struct pfm_context *ctx, struct pfm_pmd *pmd, u64 amount)
{
	pmd->value -= amount;
	if (ctx->flags & PFM_FL_TOTALS)
		pmd->rewound += amount;
}

/* The reset value that an overflow of @pmd is expected to bring. */
static inline u64 pfm_pmd_next_reset(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	return ctx->resets_alone ? pmd->next_short : pmd->long_reset;
}

/*
 * The period to stage for an armed PMD.  Never an endless one: if the interrupt
 * comes after the thread has left its CPU, perf moves on to it without a word.
 * And never 1, which would make the Intel driver turn to the branch trace store.
 */
static inline u64 pfm_pmd_next_period(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	const u64 reset = pfm_pmd_next_reset(ctx, pmd);

	return pfm_value_is_armed(reset) ? max(-reset, 2ULL) : PFM_PERIOD_FALLBACK;
}

#endif /* _PERFMON_CORE_PMD_H */
