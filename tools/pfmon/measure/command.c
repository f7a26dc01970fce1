// SPDX-License-Identifier: MIT
#include "measure/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

void command_init(struct command *command)
{
	static const int handled[] = { SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2 };
	struct sigaction hangup;
	struct rlimit files;
	sigset_t blocked;

	*command = (struct command){ .gate = -1 };
	sigemptyset(&command->signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&command->signals, handled[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&command->signals, SIGHUP);
	/* With these two blocked, a write fails and is reported. */
	blocked = command->signals;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &command->original_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &command->original_sigchld);

	getrlimit(RLIMIT_NOFILE, &command->original_files);
	files = command->original_files;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static bool silence(void)
{
	const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	return null >= 0 && dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0;
}

static _Noreturn void run_child(const struct command *command, const struct options *options,
				int gate)
{
	int cause;
	char go;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	if (!options->silence_command || silence()) {
		setrlimit(RLIMIT_NOFILE, &command->original_files);
		sigaction(SIGCHLD, &command->original_sigchld, NULL);
		sigprocmask(SIG_SETMASK, &command->original_mask, NULL);
		execvp(options->arguments[0], options->arguments);
	}
	cause = errno;
	send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_RUN);
}

void command_fork(struct command *command, const struct options *options)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot start the command: %s", strerror(errno));
	command->pid = fork();
	if (command->pid < 0)
		die("cannot start the command: %s", strerror(errno));
	if (!command->pid) {
		close(ends[0]);
		run_child(command, options, ends[1]);
	}
	close(ends[1]);
	command->gate = ends[0];
}

void command_release(const struct command *command)
{
	send(command->gate, "", 1, MSG_NOSIGNAL);
}

void command_check_exec(struct command *command, const struct options *options)
{
	int cause;

	if (read(command->gate, &cause, sizeof(cause)) == sizeof(cause)) {
		say("cannot run %s: %s", options->arguments[0], strerror(cause));
		exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	close(command->gate);
	command->gate = -1;
}

void command_forward(const struct command *command, int signal, int code, pid_t sender)
{
	/* A terminal signals the whole job, but a hangup may reach only its leader. */
	const bool from_terminal = code == SI_KERNEL && signal != SIGHUP;

	if (command->pid && !command->ended && !from_terminal && sender != command->pid)
		kill(command->pid, signal);
}

void command_wait(struct command *command)
{
	siginfo_t info;

	while (command->pid && !command->ended) {
		if (waitpid(command->pid, &command->status, WNOHANG))
			command->ended = true;
		else if (sigwaitinfo(&command->signals, &info) > 0 && info.si_signo != SIGCHLD)
			command_forward(command, info.si_signo, info.si_code, info.si_pid);
	}
}

int command_pass_status(const struct command *command)
{
	const int number = WTERMSIG(command->status);
	sigset_t only;

	if (!WIFSIGNALED(command->status))
		return WEXITSTATUS(command->status);
	/* Our core would replace the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number;
}
