// SPDX-License-Identifier: GPL-2.0
/*
 * Loading a gated context on a thread or CPU, and unloading it.
 *
 * An unloaded context stays bound to its last target and keeps its groups, since
 * PAPI loads and unloads at every start and stop.  Only the events are kept: the
 * caller's rights are checked afresh at every load.
 */

#include <linux/cleanup.h>

#include "core/access.h"
#include "engine/control.h"
#include "engine/deferred.h"
#include "engine/events.h"
#include "engine/gated.h"
#include "engine/live.h"
#include "engine/pause.h"
#include "engine/session.h"
#include "engine/sharing.h"
#include "output/view.h"

/* Take the context off its target.  Its groups stay, and so for now does the enabled one. */
static __always_inline void detach_from_target(struct pfm_context *ctx)
{
	if (pfm_is_started(ctx))
		pfm_gated_halt(ctx);

	if (ctx->flags & PFM_FL_PAUSE) {
		pfm_pause_end(ctx);
		ctx->pause = (struct pfm_pause){ .handler = ctx->pause.handler };
	}
	if (unlikely(ctx->run.blocked))
		pfm_state_unblock(ctx);
	if (ctx->view_has_pmds)
		pfm_view_withdraw_pmds(ctx);
	pfm_turn_end_delay(ctx);
	ctx->gated.unscheduled_group = NULL;

	pfm_session_end(ctx);
	hlist_del_init(&ctx->gated.node);
	ctx->target->nr_loaded--;

	/* A CPU's group outranks every thread's, so it must not linger. */
	if (!ctx->target->task)
		pfm_sharing_release(ctx);
}

/* Unload from the target itself, which has interrupts off but not the mutex. */
static void target_has_left(struct pfm_context *ctx)
{
	const bool exiting = current->flags & PF_EXITING;
	const bool is_thread = ctx->target->task;

	pfm_live_begin(ctx);
	if (pfm_is_started(ctx) && !is_thread)
		ctx->tally.cpu_offlines++;
	else if (pfm_is_started(ctx) && !exiting)
		atomic64_inc(&ctx->tally.privileged_execs);

	detach_from_target(ctx);
	pfm_state_target_gone(ctx);
	if (is_thread && !(ctx->run.by_self && exiting))
		pfm_message_post_end(ctx);
	pfm_live_end(ctx);
	pfm_state_unloaded(ctx);
}

static void on_thread_exit(const struct pfm_group *group, const struct perf_task_counts *unused)
{
	struct pfm_context *ctx = group->ctx;

	pfm_signal_end_if_replaced(ctx);

	guard(irq)();
	pfm_sharing_forget(group);
	if (!hlist_unhashed(&ctx->gated.node))
		target_has_left(ctx);
}

static void on_cpu_offline(struct pfm_target *target)
{
	struct pfm_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, &target->loaded, gated.node)
		target_has_left(ctx);
}

static void on_counter_reload(struct pfm_counter *counter)
{
	struct pfm_context *ctx = counter->ctx;

	if (!ctx->view_has_pmds)
		return;

	/* A live section publishes its own changes, but would not know of an NMI's. */
	if (!READ_ONCE(ctx->section.busy))
		pfm_view_publish_counter(counter);
	else if (in_nmi())
		pfm_section_set_replay(ctx, true);
}

#define GATED_OPS                                                                   \
	.overflow = pfm_on_overflow, .software_overflow = pfm_on_software_overflow, \
	.timeout = pfm_on_timeout, .evicted = pfm_on_eviction, .exec = pfm_on_exec, \
	.exit = on_thread_exit, .is_idle = pfm_sharing_is_idle, .gives_way = pfm_sharing_gives_way

static const struct pfm_group_ops group_ops = { GATED_OPS };
static const struct pfm_group_ops user_read_ops = { GATED_OPS, .reloaded = on_counter_reload };

const struct pfm_target_ops pfm_gated_target_ops = {
	.before_user_mode = pfm_task_work,
	.after_delay = pfm_delayed_work,
	.cpu_goes = on_cpu_offline,
};

static struct pfm_group *create_group(struct pfm_context *ctx, struct pfm_set *set)
{
	return pfm_events_create(ctx, set, ctx->target->task,
				 ctx->flags & PFM_FL_USER_READ ? &user_read_ops : &group_ops, 0);
}

static void destroy_group(struct pfm_group *group)
{
	pfm_sharing_disable(group);
	pfm_events_destroy(group);
}

void pfm_gated_drop_events(struct pfm_set *set)
{
	if (set->group)
		destroy_group(set->group);
	set->group = NULL;
}

static noinline int remake_group(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pfm_group *group;

	pfm_gated_drop_events(set);
	group = create_group(ctx, set);
	if (IS_ERR(group))
		return PTR_ERR(group);

	set->group = group;
	if (ctx->target->task)
		pfm_session_note_ids(ctx, ctx->target->task);
	return 0;
}

static bool group_still_serves(const struct pfm_set *set)
{
	const struct pfm_group *group = set->group;

	return group && pfm_group_is_alive(group) && (!set->edited || pfm_events_match(group));
}

/* Forget the overflows that an earlier load left unhandled. */
static void forget_overflows(struct pfm_set *set)
{
	unsigned int reg;

	set->ovfl_pmds = 0;
	set->reset_list = 0;
	pfm_for_each_reg(reg, set->armed)
		if (!pfm_value_is_armed(pfm_set_pmd(set, reg)->value))
			set->armed &= ~BIT(reg);
}

static int make_groups(struct pfm_context *ctx)
{
	unsigned int kept_scope = 0;
	struct pfm_set *set;
	int err;

	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set)) {
		if (group_still_serves(set)) {
			kept_scope |= set->group->scope;
		} else {
			err = remake_group(ctx, set);
			if (err)
				return err;
		}
		set->edited = false;
	}
	return kept_scope ? pfm_allow_scope(ctx, kept_scope) : 0;
}

static noinline int refuse_crowded(struct pfm_context *ctx)
{
	if (ctx->target->task)
		return pfm_refuse(ctx, -EEXIST,
				  "the thread already has %d contexts, which is the limit",
				  PFM_MAX_TARGET_CONTEXTS);
	return pfm_refuse(ctx, -EBUSY, "CPU %d already has %d contexts, which is the limit",
			  ctx->target->cpu, PFM_MAX_TARGET_CONTEXTS);
}

static int attach_to_target(struct pfm_context *ctx, void *data)
{
	const struct pfm_load *load = data;
	struct pfm_target *target = ctx->target;
	struct pfm_group *group = load->set->group;

	/* Set 0's group was made or checked first, so it has seen any absence of the CPU since. */
	if (unlikely(target->offline || !pfm_group_is_alive(ctx->first_set->group)))
		return pfm_refuse(ctx, -EINVAL, "CPU %d has gone offline", target->cpu);
	if (unlikely(target->nr_loaded == PFM_MAX_TARGET_CONTEXTS))
		return refuse_crowded(ctx);

	pfm_state_set_rank(ctx, load->by_self);
	if (pfm_sharing_acquire(ctx, group) == PFM_SHARE_REFUSED)
		return pfm_refuse_taken(ctx, load->set);

	if (unlikely(!pfm_group_is_running(group)) && ctx->gated.enabled) {
		ctx->gated.unscheduled_group = group;
		ctx->gated.unscheduled_time = pfm_group_time_run(group);
	}

	pfm_session_begin(ctx, load);
	hlist_add_tail_rcu(&ctx->gated.node, &target->loaded);
	target->nr_loaded++;
	pfm_section_admit(ctx, target->task, target->cpu);

	ctx->view_has_pmds = (ctx->flags & PFM_FL_USER_READ) && load->by_self && ctx->nr_sets == 1;
	pfm_view_publish(ctx);
	pfm_sharing_idle(ctx);
	return 0;
}

static int gated_load(struct pfm_context *ctx, struct pfm_load *load)
{
	struct pfm_set *set;
	int err;

	err = make_groups(ctx);
	if (err)
		return err;

	/* Out here, since there can be thousands of sets. */
	for (set = ctx->first_set; set; set = pfm_set_after(ctx, set))
		forget_overflows(set);
	return pfm_live_call_target(ctx, attach_to_target, load);
}

static int detach_if_loaded(struct pfm_context *ctx, void *unused)
{
	if (!pfm_is_loaded(ctx))
		return 0;

	detach_from_target(ctx);
	if (unlikely(ctx->target->nr_loaded))
		pfm_sharing_release_for_observers(ctx);
	pfm_state_unloaded(ctx);
	return 0;
}

static void gated_unload(struct pfm_context *ctx)
{
	int unused;

	if (!pfm_live_call_local(ctx, detach_if_loaded, NULL, &unused))
		pfm_live_call_locked(ctx, detach_if_loaded, NULL);
	else if (unlikely(atomic_read(&ctx->signals.owed)))
		pfm_signal_send_now(ctx);
}

/* Will the gate open on @set as soon as pfm_turn_resume() is called? */
static bool counts_next(const struct pfm_context *ctx, const struct pfm_set *set)
{
	const struct pfm_run *run = &ctx->run;

	return pfm_is_started(ctx) && !run->mask && !run->loss &&
	       set == (run->next_set ? run->next_set : run->active);
}

/* Give its set the group at @data, and leave there whichever group is no longer wanted. */
static int swap_group(struct pfm_context *ctx, void *data)
{
	struct pfm_group **group = data;
	struct pfm_set *set = (*group)->set;
	const bool counting = ctx->run.gate_open && set == ctx->run.active;
	int refusal = 0, err = 0;

	if (counting)
		pfm_overflow_shut_gate(ctx);

	if (counts_next(ctx, set) && pfm_sharing_acquire(ctx, *group) == PFM_SHARE_REFUSED) {
		refusal = pfm_refuse_taken(ctx, set);
	} else {
		if (ctx->gated.unscheduled_group == set->group)
			ctx->gated.unscheduled_group = NULL;
		swap(set->group, *group);
	}

	/* A switch that was postponed would wait for the old group, which will never run again. */
	if (counting || ctx->run.next_set)
		err = pfm_turn_resume(ctx);
	pfm_view_publish(ctx);
	return refusal ? refusal : err;
}

static int replace_group(struct pfm_context *ctx, struct pfm_set *set)
{
	struct pfm_group *group = create_group(ctx, set);
	int err;

	if (IS_ERR(group))
		return PTR_ERR(group);

	err = pfm_live_call_locked(ctx, swap_group, &group);
	destroy_group(group);
	return err;
}

static int gated_replace_events(struct pfm_context *ctx, struct pfm_set *set)
{
	struct task_struct *task = ctx->target->task;
	int err;

	err = pfm_allow_open(ctx);
	if (!err)
		err = pfm_allow_by_seccomp(ctx);
	if (!err && !task)
		err = pfm_allow_cpu(ctx);
	if (!err)
		err = pfm_lock_task(ctx, task);
	if (err)
		return err;

	/* A set-uid exec may have come first, and then no new events may be made. */
	if (pfm_is_loaded(ctx))
		err = replace_group(ctx, set);
	pfm_unlock_task(task);
	return err;
}

const struct pfm_engine pfm_gated_engine = {
	.load = gated_load,
	.unload = gated_unload,
	.call = pfm_live_call_gated,
	.start = pfm_gated_start,
	.stop = pfm_gated_stop,
	.replace_events = gated_replace_events,
};
