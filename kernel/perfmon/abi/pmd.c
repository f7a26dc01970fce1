// SPDX-License-Identifier: GPL-2.0
/* Writing PMDs. */

#include <linux/cleanup.h>
#include <linux/nospec.h>

#include "abi/pmd.h"
#include "abi/vector.h"
#include "core/access.h"
#include "core/reset.h"
#include "core/trace.h"
#include "engine/gate.h"
#include "engine/live.h"
#include "output/format_default.h"
#include "output/message.h"
#include "output/view.h"

static noinline int refuse_vector(struct pfm_context *ctx, const u64 *vector, unsigned long allowed)
{
	unsigned int reg = 0;

	while (pfm_reg_is_in(reg, allowed) || !(vector[reg / 64] & BIT_ULL(reg % 64)))
		reg++;
	return pfm_refuse_register(ctx, reg, true);
}

static u64 beyond_first_word(const u64 *vector)
{
	static_assert(PFM_PMD_BV == 5);

	return vector[1] | vector[2] | vector[3] | vector[4];
}

static __always_inline int check_vector(struct pfm_context *ctx, const u64 *vector,
					unsigned long allowed)
{
	if ((vector[0] & ~allowed) | beyond_first_word(vector))
		return refuse_vector(ctx, vector, allowed);
	return 0;
}

static noinline int check_sampled_software(struct pfm_context *ctx, unsigned int reg)
{
	if (ctx->sampling.format == &pfm_default_format && !(ctx->flags & PFM_FL_STRICT))
		return pfm_refuse(ctx, -EINVAL,
				  "PMD%u: software PMDs in default samples need PFM_FL_STRICT",
				  reg);
	return 0;
}

static int check_sampling(struct pfm_context *ctx, const struct pfarg_pmd *arg,
			  const struct pfm_set *set, unsigned int reg)
{
	int err;

	if (arg->reg_flags & ~(PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM))
		return pfm_refuse(ctx, -EINVAL, "PMD%u: unknown flags in %#x", reg, arg->reg_flags);

	err = check_vector(ctx, arg->reg_reset_pmds, set->present);
	if (!err)
		err = check_vector(ctx, arg->reg_smpl_pmds, set->present);
	if (!err && unlikely(arg->reg_smpl_pmds[0] & PFM_SOFTWARE_PMDS))
		err = check_sampled_software(ctx, reg);
	return err;
}

static u64 fixed_period(const struct pfm_context *ctx, const struct pfm_pmd *pmd)
{
	const u64 reset = pfm_pmd_next_reset(ctx, pmd);

	if (!pfm_value_is_armed(reset) || pmd->random_mask || pmd->reset_pmds || pmd->switch_count)
		return 0;
	return pmd->notify || ctx->sampling.format ? -reset : 0;
}

/* Does it say anything about overflows?  Most writes only give a value. */
static bool asks_for_sampling(const struct pfarg_pmd *arg)
{
	return arg->reg_flags | arg->reg_long_reset | arg->reg_short_reset |
	       arg->reg_ovfl_switch_cnt | arg->reg_smpl_eventid | arg->reg_reset_pmds[0] |
	       arg->reg_smpl_pmds[0] | beyond_first_word(arg->reg_reset_pmds) |
	       beyond_first_word(arg->reg_smpl_pmds);
}

static void set_sampling(struct pfm_context *ctx, struct pfm_set *set, struct pfm_pmd *pmd,
			 const struct pfarg_pmd *arg)
{
	pmd->long_reset = arg->reg_long_reset;
	pmd->short_reset = arg->reg_short_reset;
	pmd->random_mask = arg->reg_flags & PFM_REGFL_RANDOM ? arg->reg_random_mask : 0;
	pmd->next_short = pfm_randomize(ctx, pmd, pmd->short_reset);
	pmd->switch_count = arg->reg_ovfl_switch_cnt;
	pmd->switch_left = arg->reg_ovfl_switch_cnt;
	pmd->eventid = arg->reg_smpl_eventid;
	pmd->reset_pmds = arg->reg_reset_pmds[0];
	pmd->smpl_pmds = arg->reg_smpl_pmds[0];
	pmd->notify = arg->reg_flags & PFM_REGFL_OVFL_NOTIFY;
	pmd->fixed_period = fixed_period(ctx, pmd);
	set->used |= pmd->reset_pmds | pmd->smpl_pmds;
}

/* EAGAIN asks for the caller to be @checked first, and for room for messages. */
static __always_inline int write_pmd(struct pfm_context *ctx, const struct pfarg_pmd *arg,
				     bool samples, bool checked)
{
	const bool notify = samples && (arg->reg_flags & PFM_REGFL_OVFL_NOTIFY);
	unsigned int reg = arg->reg_num;
	struct pfm_set *set;
	struct pfm_pmd *pmd;
	int err;

	set = pfm_set_find(ctx, arg->reg_set);
	if (!set)
		return -EINVAL;
	if (unlikely(!pfm_reg_is_in(reg, set->present))) {
		reg = pfm_vector_register(ctx, reg);
		if (!pfm_reg_is_in(reg, set->present))
			return pfm_refuse_register(ctx, reg, true);
	}
	err = samples ? check_sampling(ctx, arg, set, reg) : 0;
	if (!err && unlikely(ctx->engine->prepare_write))
		err = ctx->engine->prepare_write(ctx, set, reg, arg);
	if (err)
		return err;

	reg = array_index_nospec(reg, PFM_NR_PMDS);
	pmd = pfm_set_pmd(set, reg);
	if (notify && unlikely(!pmd->notify) && !checked &&
	    (pfm_is_loaded(ctx) || !READ_ONCE(ctx->queue.slots)))
		return -EAGAIN;
	err = pfm_vector_place(ctx, set, reg, notify);
	if (err)
		return err;

	pmd->value = arg->reg_value;
	if (unlikely(pmd->counter))
		pmd->value -= pfm_counter_read(pmd->counter);
	pfm_set_arm(set, reg, arg->reg_value);
	pmd->rewound = 0;
	pmd->last_reset = arg->reg_value;
	if (samples || pmd->samples) {
		set_sampling(ctx, set, pmd, arg);
		pmd->samples = samples;
	}

	set->used |= BIT(reg);
	set->ovfl_pmds &= ~BIT(reg);
	return 0;
}

struct pfm_write_batch {
	const struct pfarg_pmd *next;
	const struct pfarg_pmd *end;
	bool checked;
};

static int write_batch(struct pfm_context *ctx, void *data)
{
	struct pfm_write_batch *batch = data;
	const struct pfarg_pmd *arg = batch->next, *const end = batch->end;
	int err = 0;

	for (; arg < end; arg++) {
		if (asks_for_sampling(arg))
			err = write_pmd(ctx, arg, true, batch->checked);
		else
			err = write_pmd(ctx, arg, false, false);
		if (err)
			break;
	}
	batch->next = arg;

	if (ctx->run.gate_open)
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
	if (!err)
		err = pfm_message_make_room(ctx);
	if (err)
		return err;

	batch->checked = true;
	err = pfm_live_call_locked(ctx, write_batch, batch);
	batch->checked = false;
	return err;
}

int pfm_write_pmds(struct pfm_context *ctx, const struct pfarg_pmd *args, unsigned int count)
{
	const struct pfarg_pmd *const end = args + count;
	struct pfm_write_batch batch = { .next = args };
	int err;

	for (const struct pfarg_pmd *arg = args; arg < end; arg++)
		pfm_trace_call("set %u PMD%u = %#llx flags=%#x long=%#llx short=%#llx\n",
			       arg->reg_set, arg->reg_num, arg->reg_value, arg->reg_flags,
			       arg->reg_long_reset, arg->reg_short_reset);

	while (batch.next < end) {
		batch.end = min(batch.next + PFM_PMD_BATCH, end);
		err = pfm_live_call(ctx, write_batch, &batch);
		if (unlikely(err == -EAGAIN))
			err = check_and_write(ctx, &batch);
		if (err)
			return pfm_blame_element(ctx, err, batch.next - args);
	}
	return 0;
}
