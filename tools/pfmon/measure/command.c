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

/*
 * All that would end pfmon before its results, but for those of a crash.  Batch systems warn a job
 * with any of them, and with SIGURG.
 */
static void choose_signals(sigset_t *signals)
{
	static const int handled[] = { SIGCHLD, SIGINT,	 SIGTERM, SIGQUIT,   SIGUSR1,
				       SIGUSR2, SIGXCPU, SIGALRM, SIGVTALRM, SIGPROF,
				       SIGABRT, SIGIO,	 SIGPWR,  SIGSTKFLT, SIGURG };
	struct sigaction hangup;

	sigemptyset(signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(signals, handled[i]);
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
		sigaddset(signals, signal);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(signals, SIGHUP);
}

void command_init(struct command *command)
{
	struct rlimit files;
	sigset_t blocked;

	*command = (struct command){ .gate = -1 };
	choose_signals(&command->signals);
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

void command_forget(struct command *command)
{
	command->pid = 0;
	command->ended = false;
	command->usage = (struct rusage){};
}

static bool direct_output(const struct options *options)
{
	int null;

	if (!options->silence_command)
		return !options_data_on_stdout(options) || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
	null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	return null >= 0 && dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0;
}

static _Noreturn void run_child(const struct command *command, const struct options *options,
				int gate)
{
	int cause;
	char go;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	if (direct_output(options)) {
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
	/* Not earlier, or it could see a signal that came before there was a command. */
	witness_start(&command->witness);
}

void command_release(struct command *command)
{
	command->released_ns = monotonic_ns();
	send(command->gate, "", 1, MSG_NOSIGNAL);
}

void command_check_exec(struct command *command, const struct options *options)
{
	int cause;

	if (read(command->gate, &cause, sizeof(cause)) == sizeof(cause)) {
		say("cannot run %s: %s", options->arguments[0], strerror(cause));
		waitpid(command->pid, NULL, 0);
		witness_end(&command->witness);
		exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	close(command->gate);
	command->gate = -1;
}

bool command_forward(struct command *command, int signal, int code, pid_t sender)
{
	struct shared_signal *const last = &command->last_shared;
	/* timeout(1), for one, signals its child and then its group. */
	const bool repeated = last->signal == signal && last->sender == sender &&
			      monotonic_ns() - last->time < WITNESS_PATIENCE_NS;
	bool shared;

	/* The kernel's SIGXCPU is about pfmon's own time. */
	if (!command->pid || command->ended || (signal == SIGXCPU && code == SI_KERNEL))
		return true;
	shared = witness_saw(&command->witness, signal, sender);
	if (repeated && !shared)
		return false;
	if (shared)
		*last = (struct shared_signal){ signal, sender, monotonic_ns() };
	if (sender != command->pid && !(shared && getpgid(command->pid) == getpgrp()))
		kill(command->pid, signal);
	return true;
}

void command_reap(struct command *command)
{
	if (command->pid && !command->ended)
		command->ended = wait4(command->pid, &command->status, WNOHANG, &command->usage);
}

void command_wait(struct command *command)
{
	siginfo_t info;

	for (command_reap(command); command->pid && !command->ended; command_reap(command))
		if (sigwaitinfo(&command->signals, &info) > 0 && info.si_signo != SIGCHLD)
			command_forward(command, info.si_signo, info.si_code, info.si_pid);
	witness_end(&command->witness);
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
