// SPDX-License-Identifier: GPL-2.0
/* Writing and resetting PMDs. */

#include <linux/math64.h>
#include <linux/log2.h>
#include <linux/nospec.h>

#include "abi/vector.h"
#include "core/stats.h"
#include "core/trace.h"
#include "engine/live.h"
#include "perf/counter.h"

static noinline u64 draw(struct pfm_context *ctx)
{
	const u64 high = prandom_u32_state(&ctx->random);

	return high << 32 | prandom_u32_state(&ctx->random);
}

static __always_inline u64 randomize(struct pfm_context *ctx, const struct pfm_pmd *pmd, u64 reset)
{
	return unlikely(pmd->random_mask) ? reset - (draw(ctx) & pmd->random_mask) : reset;
}

static u64 take_short_reset(struct pfm_context *ctx, struct pfm_pmd *pmd)
{
	const u64 reset = pmd->next_short;

	if (unlikely(pmd->random_mask))
		pmd->next_short = randomize(ctx, pmd, pmd->short_reset);
	return reset;
}

static __always_inline void set_armed(struct pfm_set *set, unsigned int reg, u64 value)
{
	if (pfm_value_is_armed(value))
		set->armed |= BIT(reg);
	else
		set->armed &= ~BIT(reg);
}

static __always_inline void reset_one(struct pfm_context *ctx, struct pfm_set *set,
				      unsigned int reg, u64 value, bool is_long)
{
	struct pfm_pmd *pmd = pfm_set_pmd(set, reg);

	pmd->last_reset = is_long ? randomize(ctx, pmd, pmd->long_reset) :
				    take_short_reset(ctx, pmd);
	pfm_pmd_rewind(ctx, pmd, value - pmd->last_reset);
	set_armed(set, reg, pmd->last_reset);
}

static noinline void reset_each(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs,
				bool is_long)
{
	unsigned int reg;

	pfm_for_each_reg(reg, regs)
		reset_one(ctx, set, reg, pfm_set_pmd(set, reg)->value, is_long);
}

/* With the gate shut, apply the resets that overflows have left to @set. */
void pfm_pmds_reset_listed(struct pfm_context *ctx, struct pfm_set *set, bool is_long)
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

/* NMI-safe.  The short reset of PMDs that have not wrapped; the hardware may now disagree. */
void pfm_pmds_reset_companions(struct pfm_context *ctx, struct pfm_set *set, unsigned long regs)
{
	unsigned int reg;

	pfm_for_each_reg(reg, regs)
		reset_one(ctx, set, reg, pfm_pmd_read(pfm_set_pmd(set, reg)), false);
}

/*
 * NMI-safe.  The short reset of a PMD that has just wrapped.  The events since
 * the wrap count towards the new period, as they do in the period that perf has
 * loaded, so the two agree without a write to the hardware.
 */
void pfm_pmd_rearm(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg)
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
	set_armed(set, reg, reset + carried);
}

static noinline int refuse_vector(struct pfm_context *ctx, const u64 *vector)
{
	unsigned int reg = 0;

	while (pfm_pmd_is_available(reg) || !(vector[reg / 64] & BIT_ULL(reg % 64)))
		reg++;
	return pfm_refuse_register(ctx, reg, true);
}

static __always_inline int check_vector(struct pfm_context *ctx, const u64 *vector)
{
	static_assert(PFM_PMD_BV == 5);

	if ((vector[0] & ~pfm_pmu.pmds) | vector[1] | vector[2] | vector[3] | vector[4])
		return refuse_vector(ctx, vector);
	return 0;
}

static int check_write(struct pfm_context *ctx, const struct pfarg_pmd *arg, unsigned int reg)
{
	if (arg->reg_flags & ~(PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM))
		return pfm_refuse(ctx, -EINVAL, "PMD%u: unknown flags in %#x", reg, arg->reg_flags);
	if (unlikely(pfm_is_summed(ctx)) && (arg->reg_flags || pfm_value_is_armed(arg->reg_value)))
		return pfm_refuse(ctx, -EINVAL, "PMD%u: %s only counts, and cannot overflow", reg,
				  pfm_summed_flag_name(ctx));

	return check_vector(ctx, arg->reg_reset_pmds) ?: check_vector(ctx, arg->reg_smpl_pmds);
}

static u64 fixed_period(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	const u64 reset = pfm_pmd_next_reset(ctx, pmd);

	if (!pfm_value_is_armed(reset) || pmd->random_mask || pmd->reset_pmds || pmd->switch_count)
		return 0;
	return pmd->notify || ctx->format ? -reset : 0;
}

/* EAGAIN asks for the caller to be @checked first. */
static int write_one(struct pfm_context *ctx, const struct pfarg_pmd *arg, bool checked)
{
	const bool notify = arg->reg_flags & PFM_REGFL_OVFL_NOTIFY;
	unsigned int reg = arg->reg_num;
	struct pfm_set *set;
	struct pfm_pmd *pmd;
	int err;

	if (unlikely(!pfm_pmd_is_available(reg))) {
		reg = pfm_vector_register(ctx, reg);
		if (!pfm_pmd_is_available(reg))
			return pfm_refuse_register(ctx, reg, true);
	}
	err = check_write(ctx, arg, reg);
	if (err)
		return err;
	set = pfm_set_find(ctx, arg->reg_set);
	if (!set)
		return -EINVAL;

	reg = array_index_nospec(reg, PFM_NR_PMDS);
	pmd = pfm_set_pmd(set, reg);
	if (notify && unlikely(!pmd->notify) && ctx->loaded && !checked)
		return -EAGAIN;
	err = pfm_vector_place(ctx, set, reg, notify);
	if (err)
		return err;

	pmd->value += arg->reg_value - pfm_pmd_read(pmd);
	set_armed(set, reg, arg->reg_value);
	pmd->rewound = 0;
	pmd->last_reset = arg->reg_value;
	pmd->long_reset = arg->reg_long_reset;
	pmd->short_reset = arg->reg_short_reset;
	pmd->random_mask = arg->reg_flags & PFM_REGFL_RANDOM ? arg->reg_random_mask : 0;
	pmd->next_short = randomize(ctx, pmd, pmd->short_reset);
	pmd->switch_count = arg->reg_ovfl_switch_cnt;
	pmd->switch_left = arg->reg_ovfl_switch_cnt;
	pmd->eventid = arg->reg_smpl_eventid;
	pmd->reset_pmds = arg->reg_reset_pmds[0];
	pmd->smpl_pmds = arg->reg_smpl_pmds[0];
	pmd->notify = notify;
	pmd->fixed_period = fixed_period(ctx, pmd);

	set->used |= BIT(reg) | pmd->reset_pmds | pmd->smpl_pmds;
	set->ovfl_pmds &= ~BIT(reg);
	if (unlikely(ctx->short_pmds))
		pfm_summed_note_write(ctx, reg);
	return 0;
}

struct pfm_write_batch {
	const struct pfarg_pmd *args;
	unsigned int next;
	unsigned int end;
	bool checked;
};

static int write_batch(struct pfm_context *ctx, void *data)
{
	struct pfm_write_batch *batch = data;
	int err = 0;

	for (; batch->next < batch->end; batch->next++) {
		err = write_one(ctx, &batch->args[batch->next], batch->checked);
		if (err)
			break;
	}

	if (ctx->gate_open)
		pfm_gate_reprogram(ctx);
	pfm_view_publish(ctx);
	return err;
}

/* Messages carry addresses, which one who was handed a counting context may not see. */
static noinline int check_and_write(struct pfm_context *ctx, struct pfm_write_batch *batch)
{
	int err;

	guard(mutex)(&ctx->mutex);
	err = pfm_allow_as_loaded(ctx);
	if (err)
		return err;

	batch->checked = true;
	err = pfm_live_call_locked(ctx, write_batch, batch);
	batch->checked = false;
	return err;
}

int pfm_write_pmds(struct pfm_context *ctx, const struct pfarg_pmd *args, unsigned int count)
{
	struct pfm_write_batch batch = { .args = args };
	int err;

	for (const struct pfarg_pmd *arg = args; arg < args + count; arg++)
		pfm_trace_call("set %u PMD%u = %#llx flags=%#x long=%#llx short=%#llx\n",
			       arg->reg_set, arg->reg_num, arg->reg_value, arg->reg_flags,
			       arg->reg_long_reset, arg->reg_short_reset);

	while (batch.next < count) {
		batch.end = min(batch.next + PFM_PMD_BATCH, count);
		err = pfm_live_call(ctx, write_batch, &batch);
		if (unlikely(err == -EAGAIN))
			err = check_and_write(ctx, &batch);
		if (err)
			return pfm_blame_element(ctx, err, batch.next);
	}
	return 0;
}
