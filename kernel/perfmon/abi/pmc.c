// SPDX-License-Identifier: GPL-2.0
/* Writing PMCs.  No value reaches the hardware: they only say which events the PMDs count. */

#include <linux/cleanup.h>
#include <linux/nospec.h>

#include "abi/pmc.h"
#include "core/access.h"
#include "core/trace.h"
#include "engine/engine.h"

/**
 * struct pfm_pmc_batch - consecutive elements of the array that are for one set
 * @set: That set.
 * @first: The index of the first.
 * @changed: Whether one of them has changed a PMC.
 * @before: If so, the set's PMCs before that.
 */
struct pfm_pmc_batch {
	struct pfm_set *set;
	unsigned int first;
	bool changed;
	u64 before[PFM_NR_PMCS];
};

/* Give each PMD whose event was not named directly the one that the PMCs select. */
void pfm_decode_pmcs(struct pfm_set *set)
{
	unsigned int reg;

	pfm_for_each_reg(reg, pfm_pmu.pmds & ~set->named) {
		struct pfm_event *event = &pfm_set_pmd(set, reg)->event;

		*event = (struct pfm_event){};
		pfm_pmu.decode(set->pmcs, reg, event);
	}
}

static int write_pmc(struct pfm_context *ctx, struct pfm_pmc_batch *batch, struct pfm_set *set,
		     const struct pfarg_pmc *arg)
{
	unsigned int reg = arg->reg_num;
	const struct pfm_reg *desc;
	const char *fault;
	u64 value;
	int err;

	pfm_trace_call("set %u PMC%u = %#llx\n", set->id, reg, arg->reg_value);

	if (!pfm_reg_is_in(reg, pfm_pmu.pmcs))
		return pfm_refuse_register(ctx, reg, false);
	reg = array_index_nospec(reg, PFM_NR_PMCS);
	desc = &pfm_pmu.pmc[reg];

	value = (arg->reg_value & ~desc->rsvd_msk) | (desc->dfl_val & desc->rsvd_msk);
	if (unlikely(arg->reg_flags)) {
		if (arg->reg_flags != PFM_REGFL_NO_EMUL64 || !desc->interrupt)
			return pfm_refuse(ctx, -EINVAL, "PMC%u does not take the flags %#x", reg,
					  arg->reg_flags);
		value &= ~desc->interrupt;
	}

	/* The load checks the caller's rights again, so nothing is gained by repeating a value. */
	if (value == set->pmcs[reg])
		return 0;

	fault = pfm_pmu.check ? pfm_pmu.check(reg, value) : NULL;
	if (fault)
		return pfm_refuse(ctx, -EINVAL, "PMC%u = %#llx: %s", reg, value, fault);
	err = pfm_allow_scope(ctx, pfm_pmu.scope(reg, value));
	if (err)
		return err;

	if (!batch->changed)
		memcpy(batch->before, set->pmcs, sizeof(batch->before));
	batch->changed = true;
	set->pmcs[reg] = value;
	return 0;
}

/* A loaded set's new values take effect together, or if they cannot, not at all. */
static noinline int commit_batch(struct pfm_context *ctx, struct pfm_pmc_batch *batch)
{
	struct pfm_set *set = batch->set;
	const struct pfm_group *old = set->group;
	int err = 0;

	batch->changed = false;
	pfm_decode_pmcs(set);
	if (pfm_is_loaded(ctx))
		err = ctx->engine->replace_events(ctx, set);

	/* An unloaded context takes any values, also if its target has only just gone. */
	if (!pfm_is_loaded(ctx)) {
		set->edited = true;
		return 0;
	}

	/* The call can also fail once the new events are in place, if they cannot count. */
	if (err && set->group == old) {
		memcpy(set->pmcs, batch->before, sizeof(set->pmcs));
		pfm_decode_pmcs(set);
	}
	return err ? pfm_blame_element(ctx, err, batch->first) : 0;
}

int pfm_write_pmcs(struct pfm_context *ctx, const struct pfarg_pmc *args, unsigned int count)
{
	struct pfm_pmc_batch batch __uninitialized;
	int err = 0, commit_err;
	struct pfm_set *set;
	unsigned int i;

	guard(mutex)(&ctx->mutex);
	set = ctx->first_set;
	batch.set = set;
	batch.first = 0;
	batch.changed = false;

	for (i = 0; i < count; i++) {
		if (unlikely(set->id != args[i].reg_set)) {
			err = batch.changed ? commit_batch(ctx, &batch) : 0;
			if (err)
				return err;
			set = pfm_set_find(ctx, args[i].reg_set);
			if (!set)
				return pfm_blame_element(ctx, -EINVAL, i);
			batch.set = set;
			batch.first = i;
		}
		err = write_pmc(ctx, &batch, set, &args[i]);
		if (err)
			break;
	}

	commit_err = batch.changed ? commit_batch(ctx, &batch) : 0;
	if (commit_err)
		return commit_err;
	return err ? pfm_blame_element(ctx, err, i) : 0;
}
