/* SPDX-License-Identifier: MIT */
/* The measured command: it gets pfmon's signals and limits as they were, and gives its status. */
#ifndef PFMON_COMMAND_H
#define PFMON_COMMAND_H

#include <signal.h>
#include <sys/resource.h>

#include "measure/witness.h"
#include "options.h"

/* One that was sent to the whole job. */
struct shared_signal {
	int signal;
	pid_t sender;
	uint64_t time;
};

struct command {
	pid_t pid; /* 0 if there is none */
	int gate; /* the child waits here before its exec, and reports a failure */
	uint64_t released_ns; /* CLOCK_MONOTONIC */
	bool ended;
	int status;
	struct rusage usage;

	sigset_t signals; /* blocked, for pfmon to wait for */
	struct witness witness;
	struct shared_signal last_shared;
	sigset_t original_mask;
	struct sigaction original_sigchld;
	struct rlimit original_files;
};

/* Blocks the signals that pfmon handles, and raises its limit on open files. */
void command_init(struct command *command);
/* After command_wait(), for another run. */
void command_forget(struct command *command);
/* The child waits for command_release(), and exits if pfmon does so first. */
void command_fork(struct command *command, const struct options *options);
void command_release(struct command *command);
/* Waits for the exec.  If that failed, says why and exits as a shell would. */
void command_check_exec(struct command *command, const struct options *options);

/*
 * Sends on a signal that pfmon received, unless the command has had it too.  False if this was
 * only a second copy of the one before.
 */
bool command_forward(struct command *command, int signal, int code, pid_t sender);
/* Takes its status, if it has ended. */
void command_reap(struct command *command);
void command_wait(struct command *command);
/* Returns the command's exit code, or dies of the signal that it died of. */
int command_pass_status(const struct command *command);

#endif
