// SPDX-License-Identifier: GPL-2.0
/* What CONFIG_PERFMON_DEBUG checks of the rules in core/context.h and state.h. */

#include "engine/state.h"

/* A thread that is not here must be kept from running, and then none of its events is. */
static bool target_is_held(const struct pfm_target *target)
{
	const struct pfm_group *group;

	if (!target->task)
		return target->cpu == smp_processor_id();
	if (target->task == current)
		return true;

	hlist_for_each_entry(group, &target->enabled, node)
		if (pfm_group_is_running(group))
			return false;
	return true;
}

void pfm_check_section_begin(const struct pfm_context *ctx)
{
	WARN_ONCE(READ_ONCE(ctx->section.busy), "perfmon: live sections nest\n");
	WARN_ONCE(!target_is_held(ctx->target), "perfmon: live section beside a running target\n");
}

/* At the end of a live section or an interrupt. */
void pfm_check_at_rest(const struct pfm_context *ctx)
{
	const struct pfm_run *run = &ctx->run;

	WARN_ON_ONCE(run->gate_open && (run->phase != PFM_STARTED || run->mask || run->next_set));
	WARN_ON_ONCE(run->account && run->phase != PFM_STARTED);
	WARN_ON_ONCE(run->blocked && run->mask != PFM_NOTIFIED);
	WARN_ON_ONCE(run->mask && run->phase == PFM_UNLOADED);
}

void pfm_check_writer(const struct pfm_context *ctx)
{
	/* With interrupts on this is no live section, so nobody else may be able to begin one. */
	if (!irqs_disabled()) {
		lockdep_assert_held(&ctx->mutex);
		WARN_ON_ONCE(ctx->section.task || ctx->section.cpu >= 0);
	}
}
