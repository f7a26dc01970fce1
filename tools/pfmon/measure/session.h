/* SPDX-License-Identifier: MIT */
/*
 * One measurement.  session.c runs the loop; targets.c keeps a context on each thread or CPU;
 * tracer.c finds the threads; intervals.c prints as the run goes.
 */
#ifndef PFMON_SESSION_H
#define PFMON_SESSION_H

#include "measure/command.h"
#include "measure/plan.h"
#include "measure/sampler.h"
#include "report/output.h"

/* Text that is written while measuring. */
struct stream {
	struct output output;
	uint64_t nr_samples;
};

struct target {
	uint64_t tag; /* unique in the session, unlike a thread id */
	pid_t id; /* a thread, or a CPU */
	int fd;
	struct unit *unit; /* shared by all if results are aggregated */
	struct stream own_stream;
	struct stream *stream;
	struct count *counts; /* as last read; the unit has them already */
	struct count *printed; /* as of the last interval */
};

struct session {
	const struct options *options;
	struct results *results;
	struct command *command;
	struct plan plan;
	struct sampler sampler; /* if options->sampling */
	struct records births; /* if nothing is followed */
	int epoll;

	struct table by_tag;
	struct table by_id;
	uint64_t next_tag;
	struct unit *total; /* NULL if each target has its own */
	struct stream stream; /* for targets without their own */
	bool started;

	struct table traced; /* the threads that are stopped or running under ptrace */
	bool tracing;
	bool inheriting; /* one context follows everything, and no thread is traced */

	struct table recent; /* the profile of this interval */
	struct count printed[MAX_EVENTS]; /* the total as of the last interval */
	uint64_t start_ns;
};

/* Measures until the end, the time-out or a signal.  The command may then still be running. */
void session_run(const struct options *options, struct command *command, struct results *results);
/* Makes the loop wake when @fd has @events. */
void session_poll(struct session *session, int fd, uint32_t events, uint64_t source);

/* The loop's sources are these, and the tags of targets. */
enum {
	SOURCE_SIGNALS,
	SOURCE_KEYBOARD,
	SOURCE_RINGS,
	FIRST_TAG
};

void targets_init(struct session *session);
struct target *targets_find(const struct session *session, pid_t id);
bool target_begin(struct session *session, pid_t id, struct pfg_error *error);
/* Counts a target that could not be measured in full, and keeps the cause for the report. */
void targets_note_failure(struct session *session, const char *cause);
void target_rename(struct session *session, struct target *target, pid_t id);
/* For a traced thread at its exec, which ends the measurement if the program is privileged. */
void target_check_exec(struct session *session, struct target *target);
void target_handle_message(struct session *session, uint64_t tag);
void target_finish(struct session *session, struct target *target);
void targets_start(struct session *session);
/* Brings the units' counts up to date. */
void targets_read(struct session *session);
void targets_finish(struct session *session);
sample_handler targets_take_sample;

/* Both exit on failure. */
void tracer_launch(struct session *session);
void tracer_attach(struct session *session, pid_t id);
/* Handles some of the tasks that have stopped or ended. */
enum reaping {
	TASKS_RUNNING,
	MORE_TO_REAP,
	NO_TASKS_LEFT
};
enum reaping tracer_reap(struct session *session);

void interval_print(struct session *session);
void interval_print_target(struct session *session, struct target *target);

#endif
