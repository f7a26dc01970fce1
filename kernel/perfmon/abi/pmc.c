// SPDX-License-Identifier: GPL-2.0
/* Writing PMCs.  No value reaches the hardware as it is: counter.c turns them into events. */

#include <linux/cleanup.h>
#include <linux/nospec.h>

#include "core/access.h"
#include "core/trace.h"
#include "perf/counter.h"

/* Say why a register is not available. */
int pfm_refuse_register(struct pfm_context *ctx, unsigned int reg, bool is_pmd)
{
	const char *kind = is_pmd ? "PMD" : "PMC";
	const char *feature = pfm_pmu.feature(reg, is_pmd);

	if (feature)
		return pfm_refuse(ctx, -EINVAL, "%s%u is not available: %s is not supported", kind,
				  reg, feature);
	return pfm_refuse(ctx, -EINVAL, "%s%u is not available", kind, reg);
}

static int write_one(struct pfm_context *ctx, struct pfm_set *set, const struct pfarg_pmc *arg)
{
	unsigned int reg = arg->reg_num;
	const struct pfm_reg *desc;
	const char *fault;
	u64 value;
	int err;

	pfm_trace_call("set %u PMC%u = %#llx\n", set->id, reg, arg->reg_value);

	if (reg >= PFM_NR_PMCS || !(pfm_pmu.pmcs & BIT(reg)))
		return pfm_refuse_register(ctx, reg, false);
	reg = array_index_nospec(reg, PFM_NR_PMCS);
	desc = &pfm_pmu.pmc[reg];

	value = (arg->reg_value & ~desc->rsvd_msk) | (desc->dfl_val & desc->rsvd_msk);
	if (arg->reg_flags == PFM_REGFL_NO_EMUL64 && desc->interrupt)
		value &= ~desc->interrupt;
	else if (arg->reg_flags)
		return pfm_refuse(ctx, -EINVAL, "PMC%u does not take the flags %#x", reg,
				  arg->reg_flags);

	/* The load checks the caller's rights again, so nothing is gained by repeating a value. */
	if (value == set->pmcs[reg])
		return 0;

	fault = pfm_pmu.check ? pfm_pmu.check(reg, value) : NULL;
	if (fault)
		return pfm_refuse(ctx, -EINVAL, "PMC%u = %#llx: %s", reg, value, fault);
	err = pfm_allow_scope(ctx, pfm_pmu.scope(reg, value));
	if (err)
		return err;

	set->pmcs[reg] = value;
	set->edited = true;
	return 0;
}

/* A loaded set's new values take effect together, or if they cannot, not at all. */
static int commit(struct pfm_context *ctx, struct pfm_set *set)
{
	return set && set->edited && pfm_is_loaded(ctx) ? pfm_reload_set(ctx, set) : 0;
}

int pfm_write_pmcs(struct pfm_context *ctx, const struct pfarg_pmc *args, unsigned int count)
{
	struct pfm_set *set = NULL;
	unsigned int i, first = 0;
	int err = 0, commit_err;

	guard(mutex)(&ctx->mutex);

	for (i = 0; i < count; i++) {
		if (!set || set->id != args[i].reg_set) {
			err = commit(ctx, set);
			if (err)
				return pfm_blame_element(ctx, err, first);
			first = i;
			set = pfm_set_find(ctx, args[i].reg_set);
		}
		err = set ? write_one(ctx, set, &args[i]) : -EINVAL;
		if (err)
			break;
	}

	commit_err = commit(ctx, set);
	if (commit_err)
		return pfm_blame_element(ctx, commit_err, first);
	return err ? pfm_blame_element(ctx, err, i) : 0;
}
