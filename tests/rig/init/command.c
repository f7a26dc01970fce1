// SPDX-License-Identifier: MIT
/*
 * The command and its three streams.  It gets pipes or a terminal, not the ports themselves:
 * a port cannot be opened twice, as /dev/stdout would, and it cuts long writes short.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

#define STREAMS 3

/* Relays are threads, so that they outlive the killing of every other process. */
struct relay {
	pthread_t thread;
	int from, to;
};

int open_port(enum port port)
{
	struct pollfd poller = { .events = POLLOUT };
	char path[32];

	/* The driver learns of its ports, and then of their far ends, in the background. */
	snprintf(path, sizeof(path), "/dev/vport0p%d", port);
	while ((poller.fd = open(path, O_RDWR | O_CLOEXEC)) < 0) {
		if (errno != ENOENT && errno != ENXIO)
			die("open %s", path);
		usleep(1000);
	}
	while (port != PORT_STDIN && poll(&poller, 1, 0) >= 0 && !(poller.revents & POLLOUT))
		usleep(1000);
	return poller.fd;
}

bool copy_stream(int from, int to)
{
	char buffer[32768];
	ssize_t length;

	while ((length = read(from, buffer, sizeof(buffer))) > 0) {
		for (ssize_t done = 0, written; done < length; done += written) {
			written = write(to, buffer + done, length - done);
			if (written < 0)
				return errno == EPIPE || errno == EIO;
		}
	}
	/* A terminal whose other side is closed ends with EIO. */
	return !length || errno == EIO;
}

static void *run_relay(void *argument)
{
	const struct relay *relay = argument;
	cpu_set_t first_cpu;
	sigset_t all;

	/* Output is relayed at moments that the host decides.  Tests count all of CPU 1 exactly. */
	CPU_ZERO(&first_cpu);
	CPU_SET(0, &first_cpu);
	if (sched_setaffinity(0, sizeof(first_cpu), &first_cpu))
		die("move a relay to CPU 0");

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	if (!copy_stream(relay->from, relay->to))
		die("relay a stream");
	close(relay->to);
	return NULL;
}

/* Makes both ends of each stream: the command's in @inner, the relay's in @outer. */
static void make_streams(const struct job *job, int inner[STREAMS], int outer[STREAMS])
{
	const struct winsize size = { .ws_row = job->rows, .ws_col = job->columns };

	for (int fd = 0; fd < STREAMS; fd++) {
		int ends[2];

		if (pipe(ends))
			die("make a pipe");
		inner[fd] = ends[fd != STDIN_FILENO];
		outer[fd] = ends[fd == STDIN_FILENO];
	}
	if (job->rows) {
		int master, slave;

		if (openpty(&master, &slave, NULL, NULL, &size))
			die("make a terminal");
		for (int fd = 0; fd < STREAMS; fd++)
			dup2(slave, inner[fd]);
		dup2(master, outer[STDIN_FILENO]);
		dup2(master, outer[STDOUT_FILENO]);
		close(master);
		close(slave);
	}
}

static _Noreturn void become_command(const struct job *job, const int streams[STREAMS])
{
	int error;

	setsid();
	for (int fd = 0; fd < STREAMS; fd++) {
		if (dup2(streams[fd], fd) < 0 || fchown(fd, job->uid, job->gid))
			die("give the command its streams");
	}
	closefrom(STREAMS);
	if (job->rows && ioctl(STDIN_FILENO, TIOCSCTTY, 0))
		die("give the command its terminal");
	if (setgroups(0, NULL) || setgid(job->gid) || setuid(job->uid))
		die("become user %u", job->uid);

	environ = job->env;
	execvp(job->argv[0], job->argv);
	error = errno;
	fprintf(stderr, "vm: %s: %s\n", job->argv[0], strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

/* Reaps orphans too, and leaves no process behind to hold a stream open. */
static int wait_for(pid_t command)
{
	int status;
	pid_t pid;

	while ((pid = wait(&status)) != command) {
		if (pid < 0)
			die("wait for the command");
	}
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run_command(const struct job *job)
{
	static struct relay relays[STREAMS];
	int inner[STREAMS], outer[STREAMS], status;
	pid_t command;

	make_streams(job, inner, outer);
	for (int fd = STDOUT_FILENO; fd < STREAMS; fd++)
		relays[fd] = (struct relay){ .from = outer[fd], .to = open_port(PORT_STDIN + fd) };
	/* Ports connect in order, so by now an unconnected input means the end of the input. */
	relays[STDIN_FILENO] = (struct relay){ .from = open_port(PORT_STDIN), .to = outer[0] };

	for (int fd = 0; fd < STREAMS; fd++) {
		errno = pthread_create(&relays[fd].thread, NULL, run_relay, &relays[fd]);
		if (errno)
			die("start a relay");
	}
	command = fork();
	if (command < 0)
		die("start the command");
	if (!command)
		become_command(job, inner);
	for (int fd = 0; fd < STREAMS; fd++)
		close(inner[fd]);

	status = wait_for(command);
	pthread_join(relays[STDOUT_FILENO].thread, NULL);
	pthread_join(relays[STDERR_FILENO].thread, NULL);
	return status;
}
