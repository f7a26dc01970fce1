// SPDX-License-Identifier: MIT
/*
 * Running a program with one library or the other.  This same binary is started once with each, as
 * a server.  PAPI_library_init() costs more than a whole program, so most programs are forked from
 * a server that has called it.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"

/* A server finds its run here.  Its standard input carries a byte each way for each program. */
#define RUN_FD 3

static const struct library_traits {
	const char *component;
	int patience_ms; /* with no step ending for so long, a program hangs */
} libraries[] = {
	[OURS] = { "perfmon", 30000 },
	[DEBIANS] = { "perf_event", 1000 }, /* which does happen, so it must not cost much */
};

static struct server {
	struct run *run;
	int socket, errors;
} servers[2];

static struct run *map_run(int fd)
{
	struct run *run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (run == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map the record of a run");
	return run;
}

static _Noreturn void exec_self(const char *option)
{
	execl("/proc/self/exe", "papi", option, NULL);
	err(EXIT_FAILURE, "cannot run this binary again");
}

static void supervise(struct run *run, pid_t child)
{
	struct pollfd exit_of_child = { .fd = pidfd_open(child, 0), .events = POLLIN };
	int seen = -1, status;

	if (exit_of_child.fd < 0)
		err(EXIT_FAILURE, "pidfd_open");
	while (!poll(&exit_of_child, 1, run->patience_ms)) {
		if (seen == run->nr_ended) {
			strcpy(run->accident, "it hangs");
			break;
		}
		seen = run->nr_ended;
	}
	close(exit_of_child.fd);
	kill(-child, SIGKILL);
	waitpid(child, &status, 0);
	if (status && !run->accident[0])
		sprintf(run->accident, "it ended with wait status %#x", status);
	while (wait(NULL) > 0)
		continue;
}

static _Noreturn void serve(struct run *run)
{
	char byte;

	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		err(EXIT_FAILURE, "cannot adopt orphans");
	interpreter_init();
	while (read(STDIN_FILENO, &byte, 1) == 1) {
		const pid_t child = fork();

		if (child < 0 || (!child && setpgid(0, 0)))
			err(EXIT_FAILURE, "cannot start a program");
		if (!child && run->program.is_fresh)
			exec_self("--interpret");
		if (!child)
			interpret(run);
		supervise(run, child);
		if (write(STDIN_FILENO, &byte, 1) != 1)
			break;
	}
	exit(EXIT_SUCCESS);
}

void obey_launcher(const char *option)
{
	if (!strcmp(option, "--serve"))
		serve(map_run(RUN_FD));
	if (!strcmp(option, "--interpret")) {
		interpreter_init();
		interpret(map_run(RUN_FD));
	}
}

static void start_server(struct server *server, enum library library)
{
	const int run_fd = memfd_create("run", 0);
	int ends[2];
	pid_t child;

	server->errors = memfd_create("errors", 0);
	if (ftruncate(run_fd, sizeof(*server->run)) || fcntl(server->errors, F_SETFL, O_APPEND) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || (child = fork()) < 0)
		err(EXIT_FAILURE, "cannot start a server");
	if (child) {
		server->run = map_run(run_fd);
		server->socket = ends[0];
		close(ends[1]);
		close(run_fd);
		return;
	}
	/* The test machine puts build/lib there. */
	if (library == DEBIANS)
		unsetenv("LD_LIBRARY_PATH");
	/* The emulator would translate the same code anew at each address. */
	personality(ADDR_NO_RANDOMIZE);
	dup2(ends[1], STDIN_FILENO);
	dup2(server->errors, STDOUT_FILENO);
	dup2(server->errors, STDERR_FILENO);
	dup2(run_fd, RUN_FD);
	closefrom(RUN_FD + 1);
	exec_self("--serve");
}

const struct run *launch(const struct program *program, enum library library)
{
	const struct library_traits *traits = &libraries[library];
	struct server *server = &servers[library];
	struct run *run;
	bool answered;
	char byte = 0;

	if (!server->run)
		start_server(server, library);
	run = server->run;
	memset(run, 0, sizeof(*run));
	run->program = *program;
	run->patience_ms = traits->patience_ms;
	answered = send(server->socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
		   read(server->socket, &byte, 1) == 1;
	if (pread(server->errors, run->errors, sizeof(run->errors) - 1, 0) < 0 ||
	    ftruncate(server->errors, 0))
		err(EXIT_FAILURE, "cannot read a program's standard error");
	if (!answered || !run->component[0])
		errx(EXIT_FAILURE, "PAPI with %s did not start: %s", traits->component,
		     run->errors);
	if (strcmp(run->component, traits->component))
		errx(EXIT_FAILURE, "the wrong libpapi was loaded: component 0 is %s, not %s",
		     run->component, traits->component);
	return run;
}
