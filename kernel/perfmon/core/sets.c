// SPDX-License-Identifier: GPL-2.0
/* Event sets: making and deleting them, and which one is active. */

#include <linux/cleanup.h>
#include <linux/slab.h>

#include "core/stats.h"
#include "engine/live.h"
#include "perf/counter.h"

/* Shorter slices would leave the target little time beside the switches. */
#define MIN_TIMEOUT (100 * NSEC_PER_USEC)

#define SWITCH_FLAGS (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)

struct pfm_set *pfm_set_lookup(struct pfm_context *ctx, u16 id)
{
	struct pfm_set *set = xa_load(&ctx->sets, id);

	if (!set)
		pfm_note_refusal(ctx, -EINVAL, "there is no set %u", id);
	return set;
}

struct pfm_set *pfm_set_next(struct pfm_context *ctx, const struct pfm_set *set)
{
	return pfm_set_after(ctx, set) ?: ctx->first_set;
}

/* The gate is shut.  The hardware follows when it opens. */
void pfm_set_activate(struct pfm_context *ctx, struct pfm_set *set, bool long_resets)
{
	unsigned int reg;

	if (ctx->next_set)
		pfm_stat_inc(set_switch_count);
	pfm_gap_end(ctx);

	ctx->active = set;
	ctx->next_set = NULL;
	ctx->timed_out = false;
	set->runs++;
	set->slice_end = set->duration + set->timeout;

	if (set->flags & PFM_SETFL_OVFL_SWITCH)
		pfm_for_each_reg(reg, set->used)
			pfm_set_pmd(set, reg)->switch_left = pfm_set_pmd(set, reg)->switch_count;

	if (set->reset_list)
		pfm_pmds_reset_listed(ctx, set, long_resets);
}

static void define(struct pfm_set *set, u32 flags, u64 timeout)
{
	for (unsigned int reg = 0; reg < PFM_NR_PMCS; reg++)
		set->pmcs[reg] = pfm_pmu.pmc[reg].dfl_val;

	set->edited = true;
	set->flags = flags;
	set->timeout = 0;
	if (flags & PFM_SETFL_TIME_SWITCH)
		set->timeout = clamp_t(u64, timeout, MIN_TIMEOUT, PFM_PERIOD_NEVER);
	set->runs = 0;
	set->duration = 0;
	set->enabled_duration = 0;
}

static struct pfm_set *add_set(struct pfm_context *ctx, u16 id)
{
	const unsigned int most = ctx->flags & PFM_FL_ROTATE ? PFM_MAX_ROTATING_SETS : PFM_MAX_SETS;
	struct pfm_set *set;

	if (ctx->nr_sets == most)
		return ERR_PTR(pfm_refuse(ctx, -ENOSPC, "a context can have at most %u sets",
					  most));

	set = kzalloc(struct_size(set, pmds, hweight_long(pfm_pmu.pmds)), GFP_KERNEL_ACCOUNT);
	if (!set || xa_insert(&ctx->sets, id, set, GFP_KERNEL_ACCOUNT)) {
		kfree(set);
		return ERR_PTR(pfm_refuse(ctx, -ENOMEM, "no memory for set %u", id));
	}

	set->id = id;
	ctx->nr_sets++;
	return set;
}

int pfm_sets_init(struct pfm_context *ctx)
{
	struct pfm_set *set = add_set(ctx, 0);

	if (IS_ERR(set))
		return PTR_ERR(set);

	define(set, 0, 0);
	ctx->first_set = set;
	ctx->active = set;
	return 0;
}

/* Their groups are gone already. */
void pfm_sets_free(struct pfm_context *ctx)
{
	struct pfm_set *set;
	unsigned long id;

	xa_for_each(&ctx->sets, id, set)
		kfree(set);
	xa_destroy(&ctx->sets);
}

static int create_one(struct pfm_context *ctx, const struct pfarg_setdesc *arg)
{
	struct pfm_set *set;

	if ((arg->set_flags & SWITCH_FLAGS) == SWITCH_FLAGS)
		return pfm_refuse(ctx, -EINVAL, "set %u cannot switch both by time and by overflow",
				  arg->set_id);
	if ((arg->set_flags & PFM_SETFL_TIME_SWITCH) && !arg->set_timeout)
		return pfm_refuse(ctx, -EINVAL, "set %u switches by time, but its timeout is 0",
				  arg->set_id);
	if (pfm_is_summed(ctx) && (arg->set_flags & SWITCH_FLAGS))
		return pfm_refuse(ctx, -EINVAL, "a context with %s cannot switch sets",
				  pfm_summed_flag_name(ctx));
	if (pfm_is_summed(ctx) && arg->set_id && !(ctx->flags & PFM_FL_ROTATE))
		return pfm_refuse(ctx, -EINVAL, "PFM_FL_INHERIT needs PFM_FL_ROTATE for more sets");

	set = xa_load(&ctx->sets, arg->set_id) ?: add_set(ctx, arg->set_id);
	if (IS_ERR(set))
		return PTR_ERR(set);

	define(set, arg->set_flags, arg->set_timeout);
	return 0;
}

static int delete_one(struct pfm_context *ctx, const struct pfarg_setdesc *arg)
{
	struct pfm_set *set;

	if (!arg->set_id)
		return pfm_refuse(ctx, -EINVAL, "set 0 cannot be deleted");
	set = pfm_set_lookup(ctx, arg->set_id);
	if (!set)
		return -EINVAL;

	if (ctx->active == set)
		ctx->active = ctx->first_set;
	pfm_group_release(set->group);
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
	return change_sets(ctx, args, count, create_one);
}

int pfm_delete_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count)
{
	return change_sets(ctx, args, count, delete_one);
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
	return ctx->beside_watchdog ? BIT(pfm_pmu.nr_general - 1) : 0;
}

static int describe(struct pfm_context *ctx, struct pfarg_setinfo *info)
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
	if (set->timeout && ctx->loaded && set == ctx->active)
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

	if (ctx->clock)
		pfm_clock_switch(ctx, ctx->clock);

	for (; batch->next < batch->end; batch->next++)
		if (describe(ctx, &batch->args[batch->next]))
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
