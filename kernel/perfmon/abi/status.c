// SPDX-License-Identifier: GPL-2.0
/* What a context says about itself: its status, and fdinfo. */

#include <linux/cleanup.h>
#include <linux/seq_file.h>

#include "abi/status.h"
#include "core/refusal.h"
#include "engine/live.h"
#include "output/format.h"
#include "output/message.h"
#include "output/signal.h"

static u32 status_flags(const struct pfm_context *ctx)
{
	return (pfm_is_started(ctx) ? PFM_STATUS_STARTED : 0) |
	       (ctx->run.ever_started ? PFM_STATUS_EVER_STARTED : 0) |
	       (pfm_restart_is_owed(ctx) ? PFM_STATUS_RESTART_OWED : 0) |
	       (READ_ONCE(ctx->run.loss) ? PFM_STATUS_COUNTERS_LOST : 0) |
	       (READ_ONCE(ctx->run.target_gone) ? PFM_STATUS_TARGET_GONE : 0) |
	       (pfm_signal_has_owner(ctx) ? PFM_STATUS_SIGNALS_ON : 0) |
	       (READ_ONCE(ctx->signals.ended) ? PFM_STATUS_SIGNALS_ENDED : 0) |
	       (ctx->index_vector ? PFM_STATUS_VECTOR_INDEX : 0) |
	       (ctx->engine->status_flags ? ctx->engine->status_flags(ctx) : 0) |
	       (ctx->beside_watchdog ? PFM_STATUS_WATCHDOG : 0);
}

static int fill_status(struct pfm_context *ctx, void *data)
{
	const struct pfm_tally *tally = &ctx->tally;
	struct pfm_status *status = data;

	pfm_state_update_account(ctx);

	if (pfm_is_loaded(ctx))
		status->state = ctx->run.mask ? PFM_STATE_MASKED : PFM_STATE_LOADED;
	status->flags = status_flags(ctx);
	status->ctx_flags = ctx->flags;
	status->target = READ_ONCE(ctx->target_id);
	status->active_set = ctx->run.active->id;
	status->unread_messages = pfm_message_count(ctx);
	status->overflows = tally->overflows + atomic64_read(&tally->summed_overflows);
	status->missed_overflows = tally->missed_overflows + atomic64_read(&tally->summed_missed);
	status->lost_samples = atomic64_read(&tally->lost_samples);
	status->lost_messages = tally->lost_messages;
	status->ignored_wraps = tally->ignored_wraps;
	status->throttles = tally->throttles + atomic64_read(&tally->summed_throttles) +
			    (READ_ONCE(ctx->run.delay) == PFM_DELAY_LOSSY);
	status->time_masked = tally->time_masked;
	status->time_without_counters = tally->time_without_counters;
	status->broken_blocks = tally->broken_blocks;
	status->privileged_execs = atomic64_read(&tally->privileged_execs);
	status->cpu_offlines = tally->cpu_offlines;
	status->time_yielded = tally->time_yielded;
	status->lost_records = atomic64_read(&tally->lost_records);
	status->lost_threads = atomic64_read(&tally->lost_threads);
	status->skipped_tasks = atomic64_read(&tally->skipped_tasks);
	status->id = ctx->id;
	return 0;
}

static void add_refusal(struct pfm_context *ctx, struct pfm_status *status)
{
	struct pfm_refusal refusal;

	pfm_copy_refusal(ctx, &refusal);
	status->refusal_errno = -refusal.error;
	status->refusal_element = refusal.error ? refusal.element : -1;
	strscpy_pad(status->refusal, refusal.text);
}

void pfm_get_status(struct pfm_context *ctx, struct pfm_status *status)
{
	memset(status, 0, sizeof(*status));
	pfm_live_call(ctx, fill_status, status);
	add_refusal(ctx, status);
}

static void show_status(struct pfm_context *ctx, struct seq_file *m)
{
	static const char *const states[] = {
		[PFM_STATE_UNLOADED] = "unloaded",
		[PFM_STATE_LOADED] = "loaded",
		[PFM_STATE_MASKED] = "masked",
	};
	struct pfm_status status = {};

	pfm_live_call_locked(ctx, fill_status, &status);
	add_refusal(ctx, &status);
	seq_printf(m, "pfm-state:\t%s\n", states[status.state]);
	seq_printf(m, "pfm-status:\t0x%x\n", status.flags);
	seq_printf(m, "pfm-ctx-flags:\t0x%x\n", status.ctx_flags);
	seq_printf(m, "pfm-format:\t%s\n",
		   ctx->sampling.format ? ctx->sampling.format->name : "none");
	seq_printf(m, "pfm-target:\t%d\n", status.target);
	seq_printf(m, "pfm-active-set:\t%u\n", status.active_set);
	seq_printf(m, "pfm-unread-messages:\t%u\n", status.unread_messages);
	seq_printf(m, "pfm-overflows:\t%llu\n", status.overflows);
	seq_printf(m, "pfm-missed-overflows:\t%llu\n", status.missed_overflows);
	seq_printf(m, "pfm-lost-samples:\t%llu\n", status.lost_samples);
	seq_printf(m, "pfm-lost-messages:\t%llu\n", status.lost_messages);
	seq_printf(m, "pfm-ignored-wraps:\t%llu\n", status.ignored_wraps);
	seq_printf(m, "pfm-throttles:\t%llu\n", status.throttles);
	seq_printf(m, "pfm-time-masked:\t%llu\n", status.time_masked);
	seq_printf(m, "pfm-time-without-counters:\t%llu\n", status.time_without_counters);
	seq_printf(m, "pfm-broken-blocks:\t%llu\n", status.broken_blocks);
	seq_printf(m, "pfm-privileged-execs:\t%llu\n", status.privileged_execs);
	seq_printf(m, "pfm-cpu-offlines:\t%llu\n", status.cpu_offlines);
	seq_printf(m, "pfm-time-yielded:\t%llu\n", status.time_yielded);
	seq_printf(m, "pfm-lost-records:\t%llu\n", status.lost_records);
	seq_printf(m, "pfm-lost-threads:\t%llu\n", status.lost_threads);
	seq_printf(m, "pfm-skipped-tasks:\t%llu\n", status.skipped_tasks);
	if (status.refusal_errno)
		seq_printf(m, "pfm-refusal:\terrno=%d element=%d %s\n", status.refusal_errno,
			   status.refusal_element, status.refusal);
}

struct pfm_pmd_snapshot {
	struct pfm_set *set;
	unsigned int reg;
	struct pfm_pmd pmd;
	bool in_round;
	bool armed;
};

/* After an overflow, a periodic PMD stays out of set->armed until its reset is applied. */
static bool awaits_arming(const struct pfm_context *ctx, struct pfm_set *set, unsigned int reg)
{
	const struct pfm_pmd *pmd = pfm_set_pmd(set, reg);

	/* The next load forgets the resets that are still due. */
	return pfm_is_loaded(ctx) && (set->reset_list & BIT(reg)) &&
	       (pfm_value_is_armed(pmd->long_reset) || pfm_value_is_armed(pmd->short_reset));
}

static int take_snapshot(struct pfm_context *ctx, void *data)
{
	struct pfm_pmd_snapshot *snapshot = data;
	struct pfm_set *set = snapshot->set;
	const struct pfm_pmd *pmd = pfm_set_pmd(set, snapshot->reg);

	snapshot->pmd = *pmd;
	snapshot->pmd.value = pfm_pmd_read(pmd);
	snapshot->in_round = pfm_set_in_round(ctx, set) & BIT(snapshot->reg);
	snapshot->armed = (set->armed & BIT(snapshot->reg)) ||
			  awaits_arming(ctx, set, snapshot->reg);
	return 0;
}

static void show_pmd(struct pfm_context *ctx, struct pfm_set *set, unsigned int reg,
		     struct seq_file *m)
{
	struct pfm_pmd_snapshot snapshot = { .set = set, .reg = reg };
	const struct pfm_pmd *pmd = &snapshot.pmd;

	pfm_live_call_locked(ctx, take_snapshot, &snapshot);

	seq_printf(m, "pfm-pmd:\tset=%u reg=%u position=", set->id, reg);
	if (snapshot.in_round)
		seq_printf(m, "%u", pmd->position);
	else
		seq_puts(m, "none");
	seq_printf(m, " enabled=%d armed=%d notify=%d", !!pmd->event.source, snapshot.armed,
		   pmd->notify);
	seq_printf(m, " value=0x%llx long_reset=0x%llx short_reset=0x%llx\n", pmd->value,
		   pmd->long_reset, pmd->short_reset);
}

static void show_event(struct pfm_set *set, unsigned int reg, struct seq_file *m)
{
	const struct pfm_event *event = &pfm_set_pmd(set, reg)->event;

	seq_printf(m, "pfm-event:\tset=%u reg=%u source=%u levels=%u code=0x%llx extra=0x%llx\n",
		   set->id, reg, event->source, event->flags & (PFM_EVENT_USER | PFM_EVENT_KERNEL),
		   event->code, event->extra);
}

void pfm_show_fdinfo(struct pfm_context *ctx, struct seq_file *m)
{
	struct pfm_set *set;
	unsigned int reg;

	/* A load holds it while the target is in fork(), which a user can draw out. */
	if (mutex_lock_killable(&ctx->mutex))
		return;

	show_status(ctx, m);
	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		pfm_for_each_reg(reg, pfm_pmu.pmcs)
			if (set->pmcs[reg] != pfm_pmu.pmc[reg].dfl_val)
				seq_printf(m, "pfm-pmc:\tset=%u reg=%u value=0x%llx\n", set->id,
					   reg, set->pmcs[reg]);
		pfm_for_each_reg(reg, set->named)
			show_event(set, reg, m);
		pfm_for_each_reg(reg, READ_ONCE(set->used))
			show_pmd(ctx, set, reg, m);

		if (seq_has_overflowed(m))
			break;
		cond_resched();
	}
	mutex_unlock(&ctx->mutex);
}
