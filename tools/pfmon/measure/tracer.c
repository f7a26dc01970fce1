// SPDX-License-Identifier: MIT
/*
 * Finds the threads to measure where each needs a context of its own: to be picked by its program's
 * name, to be blocked, or for timed sets.  ptrace holds a new one until that counts, and holds the
 * command at its exec.  Tasks are seized, never sent SIGSTOP, so they run on if pfmon dies.
 */
#include <errno.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/procfs.h"
#include "measure/session.h"

#define REAPS_AT_ONCE 16
#define ATTACH_ROUNDS 1000

static long trace(int request, pid_t tid, long data)
{
	return ptrace(request, tid, NULL, data);
}

/* Tasks that are not followed stop once too, so that they can be told of. */
static long seize(const struct session *session, pid_t tid)
{
	const long births = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;

	return trace(PTRACE_SEIZE, tid, PTRACE_O_TRACEEXEC | (session->tracing ? births : 0));
}

/* For a new task, at its first stop. */
static bool is_followed(const struct session *session, pid_t tid)
{
	if (session->follow == FOLLOW_ALL)
		return true;
	if (procfs_status(tid, "Tgid") != tid)
		return session->follow & FOLLOW_PTHREAD;
	/* Whether a shell or posix_spawn() uses vfork is not the user's choice. */
	if (session->follow & FOLLOW_FORK)
		return true;
	return session->follow & FOLLOW_VFORK &&
	       syscall(SYS_kcmp, tid, procfs_status(tid, "PPid"), KCMP_VM, 0, 0) <= 0;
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
	} else if (target->account != session->total) {
		target->account->unit->command = procfs_command(pid, true);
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
	if (status >> 16 == PTRACE_EVENT_EXEC) {
		handle_exec(session, tid);
	} else if (!table_find(&session->traced, tid, 0)) {
		if (!is_followed(session, tid)) {
			session->results->runs[0].losses[UNMEASURED_TASKS]++;
			trace(PTRACE_DETACH, tid, 0);
			return;
		}
		begin_if_wanted(session, tid);
	}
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
	/* Any children that pfmon started out with belong to its main thread. */
	const int flags = WNOHANG | __WNOTHREAD;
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

void tracer_launch(struct session *session)
{
	const struct options *const options = session->options;
	struct command *const command = session->command;
	struct pfg_error error;
	bool began;

	session->tracing = session->follow || options->filter_exec;
	command_fork(command, options);
	if (seize(session, command->pid))
		die("cannot hold the command at its start: ptrace: %s; is pfmon itself being traced, or kernel.yama.ptrace_scope above 1?",
		    strerror(errno));
	if (options->sampling)
		watchers_record_process(session, command->pid);
	if (session->started)
		sockets_start(&session->sockets);
	command_release(command);
	began = wait_for_exec(session);
	command_check_exec(command, options);
	if (!began)
		exit(command_pass_status(command));

	if (is_wanted(session, command->pid) && !target_begin(session, command->pid, &error)) {
		kill(command->pid, SIGKILL);
		die("%s", error.text);
	}
	if (!session->tracing)
		watchers_count_births(session, command->pid);
	table_get(&session->traced, command->pid, 0);
	trace(session->tracing ? PTRACE_CONT : PTRACE_DETACH, command->pid, 0);
}

/* Returns whether the thread is new, and the list of threads worth reading again. */
static bool attach_thread(struct session *session, pid_t tid)
{
	struct pfg_error error;

	/* One that a seized thread has started is ours already, and will stop by itself. */
	if (table_find(&session->traced, tid, 0) || procfs_status(tid, "TracerPid") == gettid())
		return false;
	/* It may have started another before it ended.  Only a leader stays listed. */
	if (!procfs_alive(tid))
		return tid != session->options->attach;
	if (is_wanted(session, tid) && !target_begin(session, tid, &error)) {
		if (!procfs_alive(tid))
			return true;
		die("%s", error.text);
	}
	if (session->tracing && seize(session, tid)) {
		const int cause = errno;

		if (!procfs_alive(tid)) {
			finish_thread(session, tid);
			return true;
		}
		if (session->traced.count)
			die("cannot follow thread %d: ptrace: %s", tid, strerror(cause));
		session->tracing = false;
		targets_mark_short(session, session->total);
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
	const bool all_threads = session->whole_process;
	bool found = all_threads;

	session->tracing = session->follow || options->filter_exec;
	if (options->sampling)
		watchers_record_process(session, id);
	if (!all_threads)
		attach_thread(session, id);
	if (!all_threads && !session->tracing)
		watchers_count_births(session, id);
	for (int round = 0; found && round < ATTACH_ROUNDS; round++) {
		pid_t *const threads = procfs_list(pid);

		found = false;
		for (const pid_t *tid = threads; *tid; tid++)
			found |= attach_thread(session, *tid);
		/* Without ptrace the list might never settle. */
		found &= session->tracing;
		free(threads);
	}
	if (found)
		targets_note_failure(session, "threads came and went too fast for pfmon to attach");
	if (!session->traced.count)
		die("task %d has ended", id);
	if (options->sampling)
		sampler_learn(&session->sampler, pid);
	if (!options->delay_ns)
		targets_start(session);
}
