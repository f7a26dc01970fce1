// SPDX-License-Identifier: GPL-2.0
/* The calls that create, delete and describe event sets. */

#include <linux/cleanup.h>
#include <linux/slab.h>

#include "abi/sets.h"
#include "core/refusal.h"
#include "engine/gated.h"
#include "engine/live.h"

#define MAX_SETS 4096

/* Shorter slices would leave the target little time beside the switches. */
#define MIN_TIMEOUT (100 * NSEC_PER_USEC)

#define SWITCH_FLAGS (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)

static void define_set(struct pfm_set *set, u32 flags, u64 timeout)
{
	unsigned int reg;

	/* The PMCs' defaults select nothing. */
	pfm_for_each_reg(reg, pfm_pmu.pmcs)
		set->pmcs[reg] = pfm_pmu.pmc[reg].dfl_val;
	pfm_for_each_reg(reg, set->present)
		pfm_set_pmd(set, reg)->event = (struct pfm_event){};

	set->named = 0;
	set->edited = true;
	set->flags = flags;
	set->timeout = 0;
	if (flags & PFM_SETFL_TIME_SWITCH)
		set->timeout = clamp_t(u64, timeout, MIN_TIMEOUT, PFM_PERIOD_NEVER);
	set->runs = 0;
	set->duration = 0;
	set->enabled_duration = 0;
}

int pfm_create_first_set(struct pfm_context *ctx)
{
	ctx->first_set = pfm_set_add(ctx, 0);
	if (!ctx->first_set)
		return -ENOMEM;

	define_set(ctx->first_set, 0, 0);
	return 0;
}

static int create_set(struct pfm_context *ctx, const struct pfarg_setdesc *arg)
{
	struct pfm_set *set;
	int err;

	if ((arg->set_flags & SWITCH_FLAGS) == SWITCH_FLAGS)
		return pfm_refuse(ctx, -EINVAL, "set %u cannot switch both by time and by overflow",
				  arg->set_id);
	if ((arg->set_flags & PFM_SETFL_TIME_SWITCH) && !arg->set_timeout)
		return pfm_refuse(ctx, -EINVAL, "set %u switches by time, but its timeout is 0",
				  arg->set_id);
	err = ctx->engine->check_set ? ctx->engine->check_set(ctx, arg) : 0;
	if (err)
		return err;

	set = xa_load(&ctx->sets, arg->set_id);
	if (!set && ctx->nr_sets == MAX_SETS)
		return pfm_refuse(ctx, -ENOSPC, "a context can have at most %u sets", MAX_SETS);
	if (!set)
		set = pfm_set_add(ctx, arg->set_id);
	if (!set)
		return -ENOMEM;

	define_set(set, arg->set_flags, arg->set_timeout);
	return 0;
}

static int delete_set(struct pfm_context *ctx, const struct pfarg_setdesc *arg)
{
	struct pfm_set *set;

	if (!arg->set_id)
		return pfm_refuse(ctx, -EINVAL, "set 0 cannot be deleted");
	set = pfm_set_lookup(ctx, arg->set_id);
	if (!set)
		return -EINVAL;

	pfm_gated_drop_events(set);
	pfm_state_replace_set(ctx, set, ctx->first_set);
	xa_erase(&ctx->sets, set->id);
	ctx->nr_sets--;
	kfree(set);
	return 0;
}

static int change_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args,
		       unsigned int count,
		       int (*change)(struct pfm_context *ctx, const struct pfarg_setdesc *arg))
{
	guard(mutex)(&ctx->mutex);

	if (pfm_is_loaded(ctx))
		return pfm_refuse(ctx, -EBUSY, "sets cannot change while the context is loaded");

	for (unsigned int i = 0; i < count; i++) {
		const int err = change(ctx, &args[i]);

		if (err)
			return pfm_blame_element(ctx, err, i);
		cond_resched();
	}
	return 0;
}

int pfm_create_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count)
{
	return change_sets(ctx, args, count, create_set);
}

int pfm_delete_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count)
{
	return change_sets(ctx, args, count, delete_set);
}

static void fill_vector(u64 *vector, unsigned long regs)
{
	memset(vector, 0, PFM_PMD_BV * sizeof(*vector));
	vector[0] = regs;
}

/*
 * libpfm 3 fills every register that it is offered, and knows of no watchdog.  That may well
 * sit on the fixed cycle counter, but if a general one is left out, perf finds room for both.
 */
static unsigned long not_offered(const struct pfm_context *ctx)
{
	return ctx->beside_watchdog && !pfm_no_pmu ? BIT(pfm_pmu.nr_general - 1) : 0;
}

static int describe_set(struct pfm_context *ctx, struct pfarg_setinfo *info)
{
	const struct pfm_set *set = pfm_set_find(ctx, info->set_id);

	if (!set)
		return -EINVAL;

	info->set_flags = set->flags;
	info->set_runs = set->runs;
	info->set_act_duration = set->duration;
	if (ctx->flags & PFM_FL_ROTATE)
		info->set_enabled_duration = set->enabled_duration;
	info->set_timeout = set->timeout;
	if (set->timeout && pfm_is_loaded(ctx) && set == ctx->run.active)
		info->set_timeout = max_t(s64, set->slice_end - set->duration, 0);

	fill_vector(info->set_ovfl_pmds, set->ovfl_pmds);
	fill_vector(info->set_avail_pmcs, pfm_pmu.pmcs & ~not_offered(ctx));
	fill_vector(info->set_avail_pmds, pfm_pmu.pmds & ~not_offered(ctx));
	return 0;
}

/* As many as fit the default arg_mem_max, so that their durations are of one moment. */
#define BATCH 20U

struct pfm_info_batch {
	struct pfarg_setinfo *args;
	unsigned int next;
	unsigned int end;
};

static int describe_batch(struct pfm_context *ctx, void *data)
{
	struct pfm_info_batch *batch = data;

	pfm_state_update_account(ctx);

	for (; batch->next < batch->end; batch->next++)
		if (describe_set(ctx, &batch->args[batch->next]))
			return -EINVAL;
	return 0;
}

int pfm_getinfo_sets(struct pfm_context *ctx, struct pfarg_setinfo *args, unsigned int count)
{
	struct pfm_info_batch batch = { .args = args };

	while (batch.next < count) {
		batch.end = min(batch.next + BATCH, count);
		if (pfm_live_call(ctx, describe_batch, &batch))
			return pfm_blame_element(ctx, -EINVAL, batch.next);
	}
	return 0;
}
