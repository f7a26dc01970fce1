// SPDX-License-Identifier: GPL-2.0
/*
 * These run in any thread of the family, on many CPUs at once and with no lock of
 * ours.  So they read only what is fixed while the context is loaded, and add to
 * atomic tallies.
 *
 * perf swaps the events of two related threads when it switches between them, which
 * is what makes that switch cheap.  An event therefore does not say whose it is:
 * the thread in question is always the current one.
 */

#include <linux/cleanup.h>
#include <linux/sched/task_stack.h>

#include "core/trace.h"
#include "engine/follow.h"
#include "engine/session.h"
#include "output/format_ring.h"
#include "output/ring.h"
#include "output/signal.h"
#include "output/threads.h"
#include "perf/tick.h"

#define MAX_LATE_SAMPLES 4

/* A sample that its NMI could not store.  @task is only compared. */
struct pfm_late_sample {
	struct pfm_context *ctx;
	const struct task_struct *task;
	struct pfm_sample sample;
	u64 values[PFM_NR_PMDS];
};

/* Only NMIs advance @head, and only the irq_work advances @tail. */
struct pfm_late_samples {
	unsigned int head;
	unsigned int tail;
	struct irq_work work;
	struct pfm_late_sample slots[MAX_LATE_SAMPLES];
};

static void store_late_samples(struct irq_work *work);

static DEFINE_PER_CPU(struct pfm_late_samples, late_samples) = {
	.work = IRQ_WORK_INIT(store_late_samples),
};

static void store_sample(struct pfm_context *ctx, struct pfm_sample *sample)
{
	pfm_stat_inc(fmt_handler_calls);
	ctx->sampling.format->record(ctx, sample);
}

/* Where the current thread entered the kernel. */
static void sample_set_user_ip(struct pfm_sample *sample)
{
	if (current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return;

	sample->regs = task_pt_regs(current);
	sample->ip = instruction_pointer(sample->regs);
}

static void store_late_samples(struct irq_work *work)
{
	struct pfm_late_samples *queue = container_of(work, struct pfm_late_samples, work);

	while (queue->tail != READ_ONCE(queue->head)) {
		struct pfm_late_sample *late = &queue->slots[queue->tail % MAX_LATE_SAMPLES];

		barrier();

		/*
		 * The NMI may have read the user's address before the entry code had saved
		 * it, so read it again.  If the thread has left the CPU since, the NMI hit the
		 * scheduler, and what it read is right.
		 */
		late->sample.regs = NULL;
		if (late->task == current && !late->sample.in_kernel)
			sample_set_user_ip(&late->sample);
		store_sample(late->ctx, &late->sample);

		barrier();
		WRITE_ONCE(queue->tail, queue->tail + 1);
	}
}

static noinline void store_sample_later(struct pfm_context *ctx, const struct pfm_sample *sample)
{
	struct pfm_late_samples *queue = this_cpu_ptr(&late_samples);
	struct pfm_late_sample *late = &queue->slots[queue->head % MAX_LATE_SAMPLES];

	if (queue->head - READ_ONCE(queue->tail) == MAX_LATE_SAMPLES) {
		pfm_ring_lose_sample(ctx);
		return;
	}

	late->ctx = ctx;
	late->task = current;
	late->sample = *sample;
	late->sample.values = late->values;
	pfm_sample_values(sample, late->values);

	barrier();
	WRITE_ONCE(queue->head, queue->head + 1);
	irq_work_queue(&queue->work);
}

/* Wait for the late samples of events that have been disabled. */
void pfm_follow_flush_samples(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&late_samples.work, cpu));
}

/*
 * An NMI must leave its sample to the irq_work if it has interrupted the writing of
 * another entry.  So must one for a user-level event that came late and finds
 * interrupts off: the entry code may not have saved the user's registers yet.
 */
static void deliver_sample(struct pfm_context *ctx, struct pfm_sample *sample, struct pt_regs *regs)
{
	const bool entering = !sample->in_kernel && !user_mode(regs) && regs_irqs_disabled(regs);

	if (in_nmi() && unlikely(entering || pfm_ring_is_busy(ctx)))
		store_sample_later(ctx, sample);
	else
		store_sample(ctx, sample);
}

/* The same, with the thread's own counts of the PMDs in reg_smpl_pmds. */
static noinline void deliver_with_values(const struct pfm_counter *counter,
					 const struct pfm_tick *tick, struct pfm_sample *sample)
{
	const struct pfm_group *group = counter->group;
	const unsigned long wanted = counter->pmd->smpl_pmds;
	struct perf_task_counts counts;
	u64 values[PFM_NR_PMDS] = {};

	pfm_tick_counts(tick, &counts);
	for (unsigned int i = 0; i < counts.nr && group->counters + i < group->end; i++) {
		const unsigned long bit = BIT(group->counters[i].reg);

		if (wanted & bit)
			values[hweight_long(wanted & (bit - 1))] = counts.values[i];
	}

	sample->values = values;
	deliver_sample(counter->ctx, sample, tick->regs);
}

static void on_tick(const struct pfm_counter *counter, const struct pfm_tick *tick)
{
	struct pfm_context *ctx = counter->ctx;
	struct pfm_sample sample = {
		.set = counter->group->set,
		.pmd = counter->pmd,
		.reg = counter->reg,
		.period = tick->period,
		.cpu = smp_processor_id(),
	};

	pfm_stat_inc(ovfl_intr_all_count);
	pfm_stat_inc(ovfl_intr_regular_count);
	atomic64_inc(&ctx->tally.summed_overflows);
	if (unlikely(tick->missed))
		atomic64_add(tick->missed, &ctx->tally.summed_missed);
	if (unlikely(tick->throttled))
		atomic64_inc(&ctx->tally.summed_throttles);

	if (pid_alive(current)) {
		sample.pid = task_tgid_nr_ns(current, ctx->pid_ns);
		sample.tid = task_pid_nr_ns(current, ctx->pid_ns);
	}

	if (user_mode(tick->regs) || (counter->group->counts_kernel & BIT(counter->reg))) {
		sample.regs = tick->regs;
		sample.ip = instruction_pointer(tick->regs);
		sample.in_kernel = !user_mode(tick->regs);
	} else {
		sample_set_user_ip(&sample);
	}

	if (counter->pmd->smpl_pmds)
		deliver_with_values(counter, tick, &sample);
	else
		deliver_sample(ctx, &sample, tick->regs);

	trace_perfmon_overflow(ctx->id, sample.tid, sample.set->id, BIT(sample.reg), "sampled");
	if (pfm_tracing_overflows())
		pfm_trace_overflow("tid=%u set=%u pmds=%#lx sampled", sample.tid, sample.set->id,
				   BIT(sample.reg));
}

static void on_record(const struct pfm_group *group, const struct perf_owner_record *record)
{
	pfm_ring_add_record(group->ctx, record);
}

static bool may_inherit(const struct pfm_group *group, u64 clone_flags)
{
	struct pfm_context *ctx = group->ctx;
	u32 skip = PFM_FL_SKIP_FORKS;

	if (clone_flags & CLONE_THREAD)
		skip = PFM_FL_SKIP_THREADS;
	else if (clone_flags & CLONE_VFORK)
		skip = PFM_FL_SKIP_VFORKS;

	if (!(ctx->flags & skip))
		return true;
	if (!group->set->id)
		atomic64_inc(&ctx->tally.skipped_tasks);
	return false;
}

/* The events are enabled only while the context counts, so some count is short. */
static void on_eviction(const struct pfm_group *group)
{
	pfm_state_set_summed_loss(group->ctx, PFM_LOSS_LATER);
}

/* Has the target thread begun to exit, or with PFM_FL_PROCESS every thread of its process? */
bool pfm_follow_target_has_ended(const struct pfm_context *ctx)
{
	const struct task_struct *task = ctx->target->task;

	if (ctx->flags & PFM_FL_PROCESS)
		return !atomic_read(&task->signal->live);
	return task && (READ_ONCE(task->flags) & PF_EXITING);
}

static bool caller_is_target(const struct pfm_context *ctx)
{
	if (ctx->flags & PFM_FL_PROCESS)
		return current->signal == ctx->target->task->signal;
	return current == ctx->target->task;
}

/* The other threads count on, so the context stays loaded even if this is the target. */
static void on_thread_exit(const struct pfm_group *group, const struct perf_task_counts *counts)
{
	const bool exiting = current->flags & PF_EXITING;
	struct pfm_context *ctx = group->ctx;

	if (ctx->flags & PFM_FL_THREAD_COUNTS)
		pfm_threads_report(group, current, counts,
				   exiting ? PFM_THREAD_EXITED : PFM_THREAD_PRIVILEGED);

	/* perf tells every group.  Set 0's acts for all. */
	if (group->set->id || !READ_ONCE(ctx->identity.process))
		return;
	if (!exiting)
		atomic64_inc(&ctx->tally.privileged_execs);
	if (!caller_is_target(ctx) || (exiting && !pfm_follow_target_has_ended(ctx)))
		return;

	pfm_signal_end_if_replaced(ctx);
	if (pfm_state_target_gone(ctx) && !(ctx->run.by_self && exiting)) {
		guard(irq)();
		pfm_message_post_end(ctx);
	}
}

const struct pfm_group_ops pfm_follow_ops = {
	.tick = on_tick,
	.record = on_record,
	.may_inherit = may_inherit,
	.evicted = on_eviction,
	.exec = pfm_on_exec,
	.exit = on_thread_exit,
};
