// SPDX-License-Identifier: MIT
#include "measure/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/procfs.h"

#define NAME "signal-witness"

/* "pkill pfmon" must not reach it, or the signal would pass for one to the job. */
static void take_own_name(size_t command_line_size)
{
	memset(program_invocation_name, 0, command_line_size);
	memcpy(program_invocation_name, NAME, command_line_size > sizeof(NAME) ? sizeof(NAME) : 0);
	prctl(PR_SET_NAME, NAME);
}

/* Signals stay pending until it is asked, so the answer does not depend on who runs first. */
static _Noreturn void answer_questions(int socket)
{
	const struct timespec patience = { .tv_nsec = WITNESS_PATIENCE_NS };
	int signal;

	/* A pipe that it held open would keep its reader waiting. */
	close_range(0, socket - 1, 0);
	close_range(socket + 1, ~0U, 0);
	while (read(socket, &signal, sizeof(signal)) == sizeof(signal)) {
		siginfo_t info;
		sigset_t only;
		pid_t sender;

		sigemptyset(&only);
		sigaddset(&only, signal);
		sender = sigtimedwait(&only, &info, &patience) == signal ? info.si_pid : -1;
		send(socket, &sender, sizeof(sender), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

void witness_start(struct witness *witness)
{
	const size_t command_line_size = procfs_own_command_size();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		die("cannot start a process: %s", strerror(errno));
	/* A fork with no exit signal, so that waiting for the command's family ignores it. */
	witness->pid = (pid_t)syscall(SYS_clone, 0L, NULL, NULL, NULL, 0L);
	if (witness->pid < 0)
		die("cannot start a process: %s", strerror(errno));
	if (!witness->pid) {
		take_own_name(command_line_size);
		close(ends[0]);
		answer_questions(ends[1]);
	}
	close(ends[1]);
	witness->socket = ends[0];
}

bool witness_saw(const struct witness *witness, int signal, pid_t sender)
{
	pid_t seen;

	if (!witness->pid)
		return false;
	/* The job may have been stopped, and only pfmon continued. */
	kill(witness->pid, SIGCONT);
	return send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL) == sizeof(signal) &&
	       read(witness->socket, &seen, sizeof(seen)) == sizeof(seen) && seen == sender;
}

void witness_end(struct witness *witness)
{
	if (!witness->pid)
		return;
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, __WALL);
	close(witness->socket);
	witness->pid = 0;
}
