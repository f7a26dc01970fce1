// SPDX-License-Identifier: MIT
/*
 * Finds the threads to measure.  ptrace holds each new one until its context counts, and holds the
 * command at its exec.  Tasks are seized, never sent SIGSTOP, so they run on if pfmon dies.
 */
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/procfs.h"
#include "measure/session.h"

#define REAPS_AT_ONCE 16

static long trace(int request, pid_t tid, long data)
{
	return ptrace(request, tid, NULL, data);
}

static long trace_options(unsigned int follow)
{
	return PTRACE_O_TRACEEXEC | (follow & FOLLOW_FORK ? PTRACE_O_TRACEFORK : 0) |
	       (follow & FOLLOW_VFORK ? PTRACE_O_TRACEVFORK : 0) |
	       (follow & FOLLOW_PTHREAD ? PTRACE_O_TRACECLONE : 0);
}

static bool is_wanted(const struct session *session, pid_t tid)
{
	const struct options *const options = session->options;

	return !options->filter_exec ||
	       !regexec(&options->exec_pattern, procfs_command(tid, false), 0, NULL, 0);
}

static void begin_if_wanted(struct session *session, pid_t tid)
{
	struct pfg_error error;

	if (is_wanted(session, tid) && !target_begin(session, tid, &error) && procfs_alive(tid))
		targets_note_failure(session, error.text);
}

static void finish_thread(struct session *session, pid_t tid)
{
	struct target *const target = targets_find(session, tid);

	if (target)
		target_finish(session, target);
}

static void handle_exec(struct session *session, pid_t pid)
{
	unsigned long former = pid;
	struct target *target;

	/* A thread that execs takes the leader's id, and the leader vanishes unannounced. */
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
	target = targets_find(session, (pid_t)former);
	if ((pid_t)former != pid) {
		finish_thread(session, pid);
		table_remove(&session->traced, former, 0);
		if (target)
			target_rename(session, target, pid);
	}
	if (!target) {
		begin_if_wanted(session, pid);
	} else if (!is_wanted(session, pid)) {
		target_finish(session, target);
	} else {
		if (target->unit->kind == UNIT_TASK)
			target->unit->command = procfs_command(pid, true);
		target_check_exec(session, target);
	}
}

/* Lets the thread do what it would have done untraced. */
static void resume(pid_t tid, int status)
{
	const int event = status >> 16;

	if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
		trace(PTRACE_LISTEN, tid, 0);
	else
		trace(PTRACE_CONT, tid, event ? 0 : WSTOPSIG(status));
}

static void handle_stop(struct session *session, pid_t tid, int status)
{
	if (status >> 16 == PTRACE_EVENT_EXEC)
		handle_exec(session, tid);
	else if (!table_find(&session->traced, tid, 0))
		begin_if_wanted(session, tid);
	table_get(&session->traced, tid, 0);
	resume(tid, status);
}

static void handle_exit(struct session *session, pid_t tid, int status, const struct rusage *usage)
{
	struct command *const command = session->command;

	if (tid == command->pid && !command->ended) {
		command->ended = true;
		command->status = status;
		command->usage = *usage;
	}
	table_remove(&session->traced, tid, 0);
	if (session->tracing)
		finish_thread(session, tid);
}

enum reaping tracer_reap(struct session *session)
{
	/* Orphans come to the main thread.  But so did any children that pfmon started out with. */
	const int flags = WNOHANG | __WALL | (session->inheriting ? 0 : __WNOTHREAD);
	struct rusage usage;
	int status;

	/* A stream of stops must not keep the loop from the rings, signals and timers. */
	for (int turn = 0; turn < REAPS_AT_ONCE; turn++) {
		const pid_t tid = wait4(-1, &status, flags, &usage);

		if (tid <= 0)
			return tid ? NO_TASKS_LEFT : TASKS_RUNNING;
		if (WIFSTOPPED(status))
			handle_stop(session, tid, status);
		else
			handle_exit(session, tid, status, &usage);
	}
	return MORE_TO_REAP;
}

static bool can_inherit(const struct session *session)
{
	const struct options *const options = session->options;
	siginfo_t child;

	/* It ends when pfmon has no children left, so pfmon must start with none. */
	return options->follow == FOLLOW_ALL && options->aggregate && !options->sampling &&
	       options->nr_sets == 1 && !options->filter_exec &&
	       session->plan.pmu->features & PFG_HAS_INHERIT &&
	       waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) &&
	       !prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool wait_for_exec(struct session *session)
{
	const pid_t pid = session->command->pid;
	struct rusage usage;
	int status;

	while (wait4(pid, &status, 0, &usage) == pid) {
		if (!WIFSTOPPED(status)) {
			handle_exit(session, pid, status, &usage);
			break;
		}
		if (status >> 16 == PTRACE_EVENT_EXEC)
			return true;
		resume(pid, status);
	}
	return false;
}

/* A profile of one thread of a threaded program must not pass for the program's. */
static void watch_births(struct session *session, pid_t tid)
{
	if (!records_open_births(&session->births, tid) && session->options->verbose)
		say("cannot tell whether thread %d starts others: %s", tid, strerror(errno));
}

void tracer_launch(struct session *session)
{
	const struct options *const options = session->options;
	struct command *const command = session->command;
	struct pfg_error error;
	bool began;

	session->inheriting = can_inherit(session);
	session->tracing = (options->follow || options->filter_exec) && !session->inheriting;
	command_fork(command, options);
	if (trace(PTRACE_SEIZE, command->pid, trace_options(options->follow)))
		die("cannot hold the command at its start: ptrace: %s; is pfmon itself being traced, or kernel.yama.ptrace_scope above 1?",
		    strerror(errno));
	if (options->sampling && !records_watch(&session->sampler.records, command->pid))
		die("cannot get perf's records of mappings: %s", strerror(errno));
	command_release(command);
	began = wait_for_exec(session);
	command_check_exec(command, options);
	if (!began)
		exit(command_pass_status(command));

	if (is_wanted(session, command->pid) && !target_begin(session, command->pid, &error)) {
		kill(command->pid, SIGKILL);
		die("%s", error.text);
	}
	if (!options->follow)
		watch_births(session, command->pid);
	table_get(&session->traced, command->pid, 0);
	trace(session->tracing ? PTRACE_CONT : PTRACE_DETACH, command->pid, 0);
}

/* Returns whether the thread is new, and the list of threads worth reading again. */
static bool attach_thread(struct session *session, pid_t tid, unsigned int follow)
{
	struct pfg_error error;

	/* One that a seized thread has started is ours already, and will stop by itself. */
	if (table_find(&session->traced, tid, 0) || !procfs_alive(tid) ||
	    procfs_status(tid, "TracerPid") == gettid())
		return false;
	if (is_wanted(session, tid) && !target_begin(session, tid, &error)) {
		if (!procfs_alive(tid))
			return true;
		die("%s", error.text);
	}
	if (session->options->sampling && !records_watch(&session->sampler.records, tid) &&
	    errno != ESRCH)
		die("cannot get perf's records of mappings for thread %d: %s", tid,
		    strerror(errno));
	if (session->tracing && trace(PTRACE_SEIZE, tid, trace_options(follow))) {
		const int cause = errno;

		if (!procfs_alive(tid)) {
			finish_thread(session, tid);
			return true;
		}
		if (session->traced.count)
			die("cannot follow thread %d: ptrace: %s", tid, strerror(cause));
		session->tracing = false;
		results_remark(
			session->results,
			"threads and processes that start later are not measured: ptrace: %s; a debugger or kernel.yama.ptrace_scope can cause this",
			strerror(cause));
	}
	table_get(&session->traced, tid, 0);
	return true;
}

void tracer_attach(struct session *session, pid_t id)
{
	const struct options *const options = session->options;
	const pid_t pid = procfs_status(id, "Tgid");
	bool found = id == pid;

	if (!pid)
		die("there is no process or thread %d", id);
	session->tracing = id == pid || options->follow || options->filter_exec;
	if (id != pid)
		attach_thread(session, id, options->follow);
	if (id != pid && !options->follow)
		watch_births(session, id);
	while (found) {
		pid_t *const threads = procfs_list(pid);

		found = false;
		for (const pid_t *tid = threads; *tid; tid++)
			found |= attach_thread(session, *tid, options->follow | FOLLOW_PTHREAD);
		/* Without ptrace the list might never settle. */
		found &= session->tracing;
		free(threads);
	}
	if (!session->traced.count)
		die("task %d has ended", id);
	if (options->sampling)
		sampler_learn(&session->sampler, pid);
}
