// SPDX-License-Identifier: MIT
/*
 * One context, which the kernel hands on to new threads and children.  Nothing is traced.  It
 * rotates, so it makes do with the counters that the program and other users leave.
 */
#include "base/procfs.h"
#include "measure/session.h"

uint32_t family_flags(const struct session *session)
{
	const unsigned int follow = session->follow;

	return PFM_FL_INHERIT | PFM_FL_ROTATE |
	       /* Only a launch without a delay begins while counting is on. */
	       (session->started ? PFM_FL_START_ON_EXEC : 0) |
	       (session->whole_process ? PFM_FL_PROCESS : 0) |
	       (session->summed ? 0 : PFM_FL_THREAD_COUNTS) |
	       (follow & FOLLOW_PTHREAD ? 0 : PFM_FL_SKIP_THREADS) |
	       (follow & FOLLOW_FORK ? 0 : PFM_FL_SKIP_FORKS) |
	       /* Whether a shell or posix_spawn() uses vfork is not the user's choice. */
	       (follow & (FOLLOW_FORK | FOLLOW_VFORK) ? 0 : PFM_FL_SKIP_VFORKS);
}

/* Any thread can map code for the others, and a context records only once it is started. */
bool family_records_itself(const struct session *session)
{
	const struct options *const options = session->options;

	return session->inheriting && options->sampling && session->follow & FOLLOW_PTHREAD &&
	       (!options->attach || session->whole_process) && !options->delay_ns;
}

static void begin_family(struct session *session, pid_t id)
{
	const bool attaching = session->options->attach;
	struct pfg_error error;

	if (session->options->sampling && !family_records_itself(session))
		watchers_record_process(session, id);
	session->last_pid_unloaded = attaching ? procfs_last_pid() : 0;
	session->family = target_begin(session, id, &error);
	session->last_pid_loaded = attaching ? procfs_last_pid() : 0;
	if (!session->family)
		die("%s", error.text);
}

void family_launch(struct session *session)
{
	struct command *const command = session->command;

	command_fork(command, session->options);
	begin_family(session, command->pid);
	/* Until its exec, /proc has pfmon's own arguments for it. */
	if (!session->summed)
		tasks_expect(session, command->pid)->unit->command =
			command_label(session->results->runs[0].command);
	if (session->started)
		sockets_start(&session->sockets);
	command_release(command);
	command_check_exec(command, session->options);
}

static void expect_threads(struct session *session, pid_t pid)
{
	pid_t *const threads = procfs_list(pid);

	for (const pid_t *tid = threads; *tid; tid++)
		if (procfs_alive(*tid))
			tasks_expect(session, *tid);
		else if (*tid == pid)
			tasks_note_ended_leader(session, pid, monotonic_ns());
	free(threads);
}

void family_attach(struct session *session, pid_t id)
{
	const pid_t pid = procfs_status(id, "Tgid");

	begin_family(session, id);
	if (!session->summed && session->whole_process)
		expect_threads(session, pid);
	else if (!session->summed)
		tasks_expect(session, id);
	if (!session->options->delay_ns)
		targets_start(session);
	if (session->options->sampling && pid)
		sampler_learn(&session->sampler, pid);
}

bool family_runs_on(const struct session *session)
{
	return target_flags(session->family) & PFM_STATUS_DESCENDANTS;
}
