// SPDX-License-Identifier: MIT
/* Counting with contexts that the kernel hands on to new threads and children.  Nothing is traced. */
#include "base/procfs.h"
#include "measure/session.h"

#define ATTACH_TRIES 8

void family_launch(struct session *session)
{
	struct command *const command = session->command;
	struct pfg_error error;

	command_fork(command, session->options);
	if (!target_begin(session, command->pid, &error))
		die("%s", error.text);
	command_release(command);
	command_check_exec(command, session->options);
}

static void begin_threads(struct session *session, pid_t pid)
{
	pid_t *const threads = procfs_list(pid);
	struct pfg_error error;

	for (const pid_t *tid = threads; *tid; tid++)
		if (!target_begin(session, *tid, &error) && procfs_alive(*tid))
			die("%s", error.text);
	free(threads);
}

/* A listing can miss threads that come and go, but their number is read at one instant. */
static bool covers_every_thread(const struct session *session, pid_t pid)
{
	const size_t dead_leader = !targets_find(session, pid);
	const size_t threads = procfs_status(pid, "Threads");

	table_for_each(slot, &session->by_tag)
		if (!procfs_alive(((const struct target *)slot->pointer)->id))
			return false;
	return session->by_tag.count && threads == session->by_tag.count + dead_leader;
}

/*
 * A thread that starts meanwhile may or may not have inherited a context.  To give it one could
 * count it twice, and not to could miss it, so that attempt is given up.
 */
bool family_attach(struct session *session, pid_t pid)
{
	for (int try = 0; try < ATTACH_TRIES; try++) {
		begin_threads(session, pid);
		if (covers_every_thread(session, pid))
			return true;
		targets_discard(session);
	}
	return false;
}

bool family_runs_on(const struct session *session)
{
	table_for_each(slot, &session->by_tag)
		if (target_flags(slot->pointer) & PFM_STATUS_DESCENDANTS)
			return true;
	return false;
}
