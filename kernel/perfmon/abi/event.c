// SPDX-License-Identifier: GPL-2.0
/* Naming a PMD's event by its source and code, without PMCs. */

#include <linux/cleanup.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "abi/event.h"
#include "abi/pmc.h"
#include "core/access.h"
#include "core/trace.h"
#include "engine/gated.h"
#include "engine/state.h"

#define ALL_LEVELS (PFM_LEVEL_USER | PFM_LEVEL_KERNEL)

static_assert(PFM_EVENT_USER == PFM_LEVEL_USER && PFM_EVENT_KERNEL == PFM_LEVEL_KERNEL);

static int name_core_event(struct pfm_context *ctx, const struct pfarg_event *arg,
			   struct pfm_event *event)
{
	const char *fault;

	if (pfm_no_pmu)
		return pfm_refuse(ctx, -ENODEV, "%s", pfm_no_pmu);
	if (!pfm_reg_is_in(arg->reg_num, pfm_pmu.pmds))
		return pfm_refuse(ctx, -EINVAL, "PMD%u is not one of the PMU's counters",
				  arg->reg_num);

	fault = pfm_arch_name_event(&pfm_pmu, arg, event);
	return fault ? pfm_refuse(ctx, -EINVAL, "event %#llx: %s", arg->code, fault) : 0;
}

static int name_software_event(struct pfm_context *ctx, const struct pfarg_event *arg,
			       struct pfm_event *event)
{
	if (!pfm_reg_is_in(arg->reg_num, PFM_SOFTWARE_PMDS))
		return pfm_refuse(ctx, -EINVAL, "a software event needs one of PMD%u to PMD%u",
				  PFM_FIRST_SOFTWARE_PMD,
				  PFM_FIRST_SOFTWARE_PMD + PFM_NR_SOFTWARE_PMDS - 1);
	if (!pfm_source_has_software_event(arg->code))
		return pfm_refuse(ctx, -EINVAL, "there is no software event %llu", arg->code);
	if (arg->extra)
		return pfm_refuse(ctx, -EINVAL, "a software event has no second code");

	event->source = PFM_SOURCE_SOFTWARE;
	event->code = arg->code;
	event->flags = arg->levels;
	return 0;
}

static int name_event(struct pfm_context *ctx, const struct pfarg_event *arg,
		      struct pfm_event *event)
{
	if (memchr_inv(arg->reserved, 0, sizeof(arg->reserved)))
		return pfm_refuse(ctx, -EINVAL, "an event's reserved fields must be 0");

	if (arg->source == PFM_SOURCE_NONE) {
		if (!pfm_reg_is_in(arg->reg_num, pfm_pmu.pmds | PFM_SOFTWARE_PMDS))
			return pfm_refuse_register(ctx, arg->reg_num, true);
		return 0;
	}

	if (!arg->levels || (arg->levels & ~ALL_LEVELS))
		return pfm_refuse(ctx, -EINVAL,
				  "levels %#x are not the user's, the kernel's or both",
				  arg->levels);
	if (arg->source == PFM_SOURCE_CORE)
		return name_core_event(ctx, arg, event);
	if (arg->source == PFM_SOURCE_SOFTWARE)
		return name_software_event(ctx, arg, event);
	return pfm_refuse(ctx, -EINVAL, "there is no source of events %u", arg->source);
}

/* Returns the set that takes its place, or NULL. */
static struct pfm_set *add_software_pmds(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pfm_set *larger;

	/* Its events point at its PMDs. */
	pfm_gated_drop_events(set);

	larger = pfm_set_enlarged(ctx, set);
	if (larger) {
		pfm_state_replace_set(ctx, set, larger);
		kfree(set);
	}
	return larger;
}

static int write_event(struct pfm_context *ctx, const struct pfarg_event *arg)
{
	struct pfm_event event = {};
	struct pfm_set *set;
	unsigned int reg;
	int err;

	pfm_trace_call("set %u PMD%u counts source=%u levels=%u code=%#llx extra=%#llx\n",
		       arg->reg_set, arg->reg_num, arg->source, arg->levels, arg->code, arg->extra);

	set = pfm_set_find(ctx, arg->reg_set);
	if (!set)
		return -EINVAL;
	err = name_event(ctx, arg, &event);
	if (!err)
		err = pfm_allow_scope(ctx, pfm_event_scope(event.flags));
	if (err)
		return err;

	reg = array_index_nospec(arg->reg_num, PFM_NR_PMDS);
	if (!(set->present & BIT(reg))) {
		if (!event.source)
			return 0;
		set = add_software_pmds(ctx, set);
		if (!set)
			return -ENOMEM;
	}

	pfm_set_pmd(set, reg)->event = event;
	__assign_bit(reg, &set->named, event.source);
	if (!event.source)
		pfm_decode_pmcs(set);
	set->edited = true;
	return 0;
}

int pfm_write_events(struct pfm_context *ctx, const struct pfarg_event *args, unsigned int count)
{
	guard(mutex)(&ctx->mutex);

	if (pfm_is_loaded(ctx))
		return pfm_refuse(ctx, -EBUSY,
				  "events cannot be named while the context is loaded");

	for (unsigned int i = 0; i < count; i++) {
		const int err = write_event(ctx, &args[i]);

		if (err)
			return pfm_blame_element(ctx, err, i);
		cond_resched();
	}
	return 0;
}
