// SPDX-License-Identifier: GPL-2.0
/*
 * A thread reports its counts as it exits, where it can allocate memory.  So the
 * reports wait in a list that grows as needed, and not in a ring that a burst of
 * exits could overrun.
 */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "core/refusal.h"
#include "core/set.h"
#include "output/threads.h"

#define MAX_REPORTS_PER_SET SZ_64K
#define MAX_REPORTS SZ_1M

static_assert(PFM_THREAD_PMDS >= PFM_NR_PMDS);

struct pfm_thread_report {
	struct list_head node;
	struct pfm_thread_counts counts;
};

void pfm_threads_init(struct pfm_context *ctx)
{
	ctx->threads.memcg = get_mem_cgroup_from_mm(current->mm);
}

void pfm_threads_release(struct pfm_context *ctx)
{
	pfm_threads_discard_all(ctx);
	mem_cgroup_put(ctx->threads.memcg);
}

static struct pfm_thread_report *take_report(struct pfm_thread_queue *queue)
{
	struct pfm_thread_report *report;

	spin_lock(&queue->lock);
	report = list_first_entry_or_null(&queue->reports, typeof(*report), node);
	if (report) {
		list_del(&report->node);
		WRITE_ONCE(queue->length, queue->length - 1);
	}
	spin_unlock(&queue->lock);
	return report;
}

static void put_report_back(struct pfm_thread_queue *queue, struct pfm_thread_report *report)
{
	spin_lock(&queue->lock);
	list_add(&report->node, &queue->reports);
	WRITE_ONCE(queue->length, queue->length + 1);
	spin_unlock(&queue->lock);
}

/* While no thread has the context's events. */
void pfm_threads_discard_all(struct pfm_context *ctx)
{
	while (READ_ONCE(ctx->threads.length)) {
		kfree(take_report(&ctx->threads));
		cond_resched();
	}
}

/* The monitor pays, and a monitored thread must never be killed to make room. */
static struct pfm_thread_report *alloc_report(const struct pfm_context *ctx)
{
	const struct pfm_thread_queue *queue = &ctx->threads;
	struct pfm_thread_report *report;
	struct mem_cgroup *own;

	if (READ_ONCE(queue->length) >= umin(ctx->nr_sets * MAX_REPORTS_PER_SET, MAX_REPORTS))
		return NULL;

	own = set_active_memcg(queue->memcg);
	report = kzalloc(sizeof(*report), GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
	set_active_memcg(own);
	return report;
}

/* The caller's arguments, if they are in memory: perf's locks are held, and a fault could wait. */
static bool copy_arguments(char *command, size_t size)
{
	const struct mm_struct *mm = current->mm;
	unsigned long start, end;
	size_t length;

	if (!mm)
		return false;

	start = READ_ONCE(mm->arg_start);
	end = READ_ONCE(mm->arg_end);
	if (end <= start + 1)
		return false;

	length = min(end - start, size) - 1;
	if (copy_from_user_nofault(command, (const void __user *)start, length)) {
		memset(command, 0, length);
		return false;
	}

	for (char *nul = command; (nul = memchr(nul, 0, command + length - nul));)
		*nul = ' ';
	return true;
}

static void describe_thread(const struct pfm_context *ctx, struct task_struct *task,
			    struct pfm_thread_counts *to)
{
	to->pid = task_tgid_nr_ns(task, ctx->pid_ns);
	to->tid = task_pid_nr_ns(task, ctx->pid_ns);
	to->parent_pid = task_ppid_nr_ns(task, ctx->pid_ns);
	to->born = task->start_time;
	to->time = ktime_get_ns();

	if (!(to->flags & PFM_THREAD_EXITED) || !copy_arguments(to->command, sizeof(to->command)))
		strscpy_pad(to->command, task->comm, TASK_COMM_LEN);
}

/* Queue what @task has counted in @group.  With PFM_THREAD_EXITED, it is the caller. */
void pfm_threads_report(const struct pfm_group *group, struct task_struct *task,
			const struct perf_task_counts *counts, u16 flags)
{
	const unsigned int nr = min_t(unsigned int, counts->nr, group->end - group->counters);
	struct pfm_context *ctx = group->ctx;
	struct pfm_thread_queue *queue = &ctx->threads;
	struct pfm_thread_report *report;
	unsigned int length;

	/* It has not run since the start, or has had its last report at the unload. */
	if (!counts->enabled)
		return;

	report = alloc_report(ctx);
	if (!report) {
		atomic64_inc(&ctx->tally.lost_threads);
		return;
	}

	report->counts.set = group->set->id;
	report->counts.flags = flags;
	report->counts.act_duration = counts->running;
	report->counts.enabled_duration = counts->enabled;
	for (unsigned int i = 0; i < nr; i++)
		report->counts.values[group->counters[i].reg] = counts->values[i];
	describe_thread(ctx, task, &report->counts);

	spin_lock(&queue->lock);
	list_add_tail(&report->node, &queue->reports);
	length = queue->length + 1;
	WRITE_ONCE(queue->length, length);
	spin_unlock(&queue->lock);

	if (length % PFM_THREADS_BATCH == 0)
		wake_up_interruptible_all(&ctx->queue.wait);
}

/* Returns how many were taken.  A bad buffer loses none. */
int pfm_threads_read(struct pfm_context *ctx, struct pfm_thread_counts __user *to,
		     unsigned int count)
{
	struct pfm_thread_queue *queue = &ctx->threads;
	struct pfm_thread_report *report;
	unsigned int taken;

	for (taken = 0; taken < count && (report = take_report(queue)); taken++) {
		if (copy_to_user(&to[taken], &report->counts, sizeof(*to))) {
			put_report_back(queue, report);
			return taken ? taken :
				       pfm_refuse(ctx, -EFAULT, "the array cannot be written");
		}
		kfree(report);
	}
	return taken;
}
