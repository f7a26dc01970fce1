// SPDX-License-Identifier: MIT
/*
 * An account for each thread of a family.  The kernel reports a thread's counts when it ends, and
 * when asked.  Samples name a thread only by its id, which is used again; so reports and samples
 * are applied in the order of their times, and an id means the thread that had it then.
 */
#include <stdio.h>
#include <string.h>

#include "base/procfs.h"
#include "libpfm-glue/threads.h"
#include "measure/session.h"

/* The kernel wakes its reader at 64. */
#define REPORTS_AT_ONCE 93

struct task {
	struct account *account;
	uint64_t born; /* at the latest; 0 until its first report */
	bool expected; /* it was there from the start, and need never have run */
	unsigned int nr_sets_ended;
	struct pfg_value values[]; /* as last reported; the account has them already */
};

static struct task *add_task(struct session *session, uint32_t tid, struct account *account)
{
	struct task *const task =
		allocate(1, sizeof(*task) + session->plan.count * sizeof(task->values[0]));

	task->account = account;
	table_get(&session->tasks.by_tid, tid, 0)->pointer = task;
	return task;
}

struct account *tasks_expect(struct session *session, pid_t tid)
{
	struct task *const task = add_task(session, tid, account_open(session, UNIT_TASK, tid));

	task->expected = true;
	return task->account;
}

void tasks_note_ended_leader(struct session *session, pid_t pid, uint64_t born_by)
{
	table_get(&session->tasks.ended_leaders, pid, 0)->number = born_by;
}

void tasks_note_new_process(struct session *session, pid_t pid, uint64_t time)
{
	tasks_apply(session, time);
	table_remove(&session->tasks.ended_leaders, pid, 0);
}

static void close_task(struct session *session, struct task *task, uint64_t time)
{
	account_close(session, task->account, session_elapsed_at(session, time));
	free(task);
}

static void end_task(struct session *session, struct task *task, uint32_t pid, uint32_t tid,
		     uint64_t time)
{
	table_remove(&session->tasks.by_tid, tid, 0);
	if (tid == pid)
		tasks_note_ended_leader(session, (pid_t)pid, task->born);
	close_task(session, task, time);
}

/*
 * A thread that execs takes the id and the time of birth of its leader, once that and all others
 * have ended.  So if a leader's id comes again while its process has a thread left, it is that one.
 * A new process with the same id is told apart by its birth: see apply() and
 * tasks_note_new_process().
 */
static struct task *take_over_as_leader(struct tasks *tasks, uint32_t pid)
{
	const struct slot *const leader = table_find(&tasks->ended_leaders, pid, 0);
	uint64_t born;

	if (!leader)
		return NULL;
	born = leader->number;
	table_remove(&tasks->ended_leaders, pid, 0);
	table_for_each(slot, &tasks->by_tid) {
		struct task *const task = slot->pointer;

		if (task->account->unit->pid != pid)
			continue;
		table_remove(&tasks->by_tid, slot->key, 0);
		table_get(&tasks->by_tid, pid, 0)->pointer = task;
		task->born = born;
		return task;
	}
	return NULL;
}

/* @alive_at is the earliest time at which it is known to have lived. */
static struct task *find_task(struct session *session, uint32_t pid, uint32_t tid,
			      uint64_t alive_at)
{
	const struct slot *const slot = table_find(&session->tasks.by_tid, tid, 0);
	struct task *task = slot ? slot->pointer : NULL;
	struct unit *unit;

	if (!task && tid == pid)
		task = take_over_as_leader(&session->tasks, pid);
	if (task)
		return task;
	unit = results_add_unit(session->results, UNIT_TASK);
	unit->pid = pid;
	unit->tid = tid;
	unit->born = alive_at;
	return add_task(session, tid, account_open_unit(session, unit, session->interval_start_ns));
}

/* Only an exit brings the arguments.  Otherwise /proc has them, unless the thread has just gone. */
static const char *command_of(const struct pfm_thread_counts *report)
{
	const char *const now = report->flags & PFM_THREAD_EXITED ?
					"" :
					procfs_command((pid_t)report->tid, true);

	return *now ? now : command_label(report->command);
}

static void describe(struct session *session, struct task *task,
		     const struct pfm_thread_counts *report)
{
	struct unit *const unit = task->account->unit, *const recent = task->account->recent;

	if (!task->born && !task->expected && report->tid == unit->tid) {
		const uint64_t born_ns = session_elapsed_at(session, report->born);

		unit->born = report->born;
		if (recent && born_ns > recent->start_ns)
			recent->start_ns = born_ns;
	}
	task->born = report->born;
	/* An orphan is reported with the process that has adopted it. */
	if (!unit->parent)
		unit->parent = report->parent_pid;
	if (!unit->pid)
		unit->pid = report->pid;
	if (!report->set)
		unit->command = command_of(report);
}

static void forget_earlier_process(struct tasks *tasks, const struct pfm_thread_counts *report)
{
	const struct slot *const leader = table_find(&tasks->ended_leaders, report->tid, 0);

	if (leader && report->born > leader->number)
		table_remove(&tasks->ended_leaders, report->tid, 0);
}

static void apply(struct session *session, const struct pfm_thread_counts *report)
{
	struct task *task;

	forget_earlier_process(&session->tasks, report);
	task = find_task(session, report->pid, report->tid, report->born);
	/* The last report of the id's earlier owner was lost. */
	if (task->born && report->born > task->born) {
		targets_mark_short(session, task->account);
		end_task(session, task, report->pid, report->tid, report->born);
		forget_earlier_process(&session->tasks, report);
		task = find_task(session, report->pid, report->tid, report->born);
	}
	describe(session, task, report);
	for (size_t i = 0; i < session->plan.count; i++) {
		struct pfg_value now;
		struct count more;

		if (!pfg_thread_value(&session->plan, i, report, session->tasks.causes, &now))
			continue;
		more = count_since(&now, &task->values[i]);
		account_add_count(task->account, i, &more);
		task->values[i] = now;
	}
	if (report->flags && ++task->nr_sets_ended == session->plan.nr_sets) {
		session->tasks.nr_privileged += !!(report->flags & PFM_THREAD_PRIVILEGED);
		end_task(session, task, report->pid, report->tid, report->time);
	}
}

void tasks_apply(struct session *session, uint64_t until)
{
	struct tasks *const tasks = &session->tasks;

	while (tasks->nr_applied < tasks->nr_reports &&
	       tasks->reports[tasks->nr_applied].time <= until)
		apply(session, &tasks->reports[tasks->nr_applied++]);
}

struct account *tasks_account_of(struct session *session, const struct pfm_ring_entry *sample)
{
	tasks_apply(session, sample->time - 1);
	return find_task(session, sample->pid, sample->tid, sample->time)->account;
}

void tasks_ask(struct session *session)
{
	struct pfg_error error;

	if (pfg_threads_report(&session->family->context, &error))
		targets_note_failure(session, error.text);
}

static void make_room(struct tasks *tasks)
{
	tasks->nr_reports -= tasks->nr_applied;
	if (tasks->nr_applied)
		memmove(tasks->reports, tasks->reports + tasks->nr_applied,
			tasks->nr_reports * sizeof(*tasks->reports));
	tasks->nr_applied = 0;
	if (tasks->nr_reports + REPORTS_AT_ONCE > tasks->room) {
		tasks->room = 2 * tasks->nr_reports + REPORTS_AT_ONCE;
		tasks->reports = resize(tasks->reports, tasks->room, sizeof(*tasks->reports));
	}
}

void tasks_fetch(struct session *session)
{
	const struct pfg_context *const context = &session->family->context;
	struct tasks *const tasks = &session->tasks;
	struct pfm_status status;
	struct pfg_error error;
	int taken;

	do {
		make_room(tasks);
		taken = pfg_threads_take(context, tasks->reports + tasks->nr_reports,
					 REPORTS_AT_ONCE, &error);
		tasks->nr_reports += taken > 0 ? taken : 0;
	} while (taken == REPORTS_AT_ONCE);

	if (taken < 0 || pfg_context_status(context, &status, &error))
		targets_note_failure(session, error.text);
	else
		tasks->causes = pfg_threads_causes(&status);
}

static int compare_units(const struct unit *a, const struct unit *b)
{
	if (a->born != b->born)
		return ORDER(a->born, b->born);
	/* A process's first thread comes first, even where ids have wrapped. */
	if ((a->tid == a->pid) != (b->tid == b->pid))
		return a->tid == a->pid ? -1 : 1;
	return ORDER(a->tid, b->tid);
}

static int by_birth(const void *a, const void *b)
{
	return compare_units(*(struct unit *const *)a, *(struct unit *const *)b);
}

static int by_birth_of_account(const void *a, const void *b)
{
	return compare_units((*(struct account *const *)a)->unit,
			     (*(struct account *const *)b)->unit);
}

struct account **tasks_accounts(const struct session *session)
{
	const struct table *const open = &session->tasks.by_tid;
	struct account **const accounts = allocate(open->count + 1, sizeof(struct account *));
	size_t count = 0;

	table_for_each(slot, open)
		accounts[count++] = ((struct task *)slot->pointer)->account;
	sort(accounts, count, sizeof(struct account *), by_birth_of_account);
	return accounts;
}

/* Why a thread had no last report, if not because it never ran. */
static uint32_t cause_of_silence(const struct tasks *tasks, const struct task *task,
				 const struct pfm_status *status)
{
	if (status->lost_threads || !task->expected)
		return CAUSE_UNMEASURED;
	/* A command that is privileged itself is dropped by the exec that was to start it. */
	return status->privileged_execs > tasks->nr_privileged ? PFG_CAUSE_PRIVILEGED_EXEC : 0;
}

void tasks_finish(struct session *session)
{
	struct results *const results = session->results;
	struct tasks *const tasks = &session->tasks;
	struct pfm_status status = {};
	char cause[128];

	tasks_apply(session, UINT64_MAX);
	if (!pfg_context_status(&session->family->context, &status, NULL) && status.lost_threads) {
		snprintf(
			cause, sizeof(cause),
			"%llu reports of threads came faster than pfmon read them; --aggregate-results needs none",
			status.lost_threads);
		targets_note_failure(session, cause);
	}
	table_for_each(slot, &tasks->by_tid) {
		struct task *const task = slot->pointer;
		const struct count silence = { .causes = cause_of_silence(tasks, task, &status) };

		for (size_t i = 0; i < session->plan.count; i++)
			account_add_count(task->account, i, &silence);
		close_task(session, task, monotonic_ns());
	}
	sort(results->units, results->nr_units, sizeof(struct unit *), by_birth);
	table_free(&tasks->by_tid);
	table_free(&tasks->ended_leaders);
	free(tasks->reports);
	*tasks = (struct tasks){};
}
