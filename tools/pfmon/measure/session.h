/* SPDX-License-Identifier: MIT */
/*
 * One measurement.  session.c runs the loop, and targets.c keeps a context on each thread or CPU.
 * Those are found by family.c where the kernel follows tasks itself, by tracer.c where ptrace
 * must, and by cpus.c.  accounts.c keeps what they measure, and reports it at intervals.
 */
#ifndef PFMON_SESSION_H
#define PFMON_SESSION_H

#include "libpfm-glue/context.h"
#include "measure/command.h"
#include "measure/plan.h"
#include "measure/sampler.h"
#include "report/output.h"

/* Text or CSV that is written while measuring. */
struct stream {
	struct output output;
	uint64_t nr_samples;
};

/* What is reported under one name: a thread, a CPU, or the total. */
struct account {
	struct unit *unit;
	struct unit *recent; /* since the last interval; NULL without --print-interval */
	struct stream own_stream;
	struct stream *stream;
};

struct target {
	uint64_t tag; /* unique in the session, unlike a thread id */
	pid_t id; /* a thread, or a CPU */
	struct pfg_context context; /* closed while its CPU is offline */
	struct account *account;
	struct pfg_value *values; /* as last read; the account has them already */
};

struct session {
	const struct options *options;
	struct results *results;
	struct command *command;
	struct pfg_plan plan;
	struct sampler sampler; /* if options->sampling */
	struct records births; /* if one thread is measured, untraced */
	int epoll;
	int process; /* a pidfd of the attached process, or -1 */
	int hotplug; /* a socket that tells of CPUs coming and going, or -1 */

	unsigned int follow; /* with the defaults applied */
	bool whole_command; /* the default: it follows everything, but ends with the first process */
	bool summed;
	bool inheriting; /* the kernel follows the tasks, and none is traced */
	bool tracing;
	struct table traced; /* the threads that are stopped or running under ptrace */

	struct table by_tag;
	struct table by_id;
	uint64_t next_tag;
	bool started;
	uint64_t start_ns;

	struct account *total; /* NULL if each target has its own */
	struct stream stream; /* for accounts without their own */
	struct table hottest; /* the profile of this interval, over all accounts */
};

/* Measures until the end, the time-out or a signal.  The command may then still be running. */
void session_run(const struct options *options, struct command *command, struct results *results);
/* Makes the loop wake when @fd has @events. */
void session_poll(struct session *session, int fd, uint32_t events, uint64_t source);
/* The time since measuring began. */
uint64_t session_elapsed_ns(const struct session *session);

/* The loop's sources are these, and the tags of targets. */
enum {
	SOURCE_SIGNALS,
	SOURCE_KEYBOARD,
	SOURCE_RINGS,
	SOURCE_PROCESS,
	SOURCE_HOTPLUG,
	FIRST_TAG
};

struct target *targets_find(const struct session *session, pid_t id);
/* NULL on failure. */
struct target *target_begin(struct session *session, pid_t id, struct pfg_error *error);
/* Counts a target that could not be measured in full, and keeps the cause for the report. */
void targets_mark_short(const struct session *session, struct account *account);
void targets_note_failure(struct session *session, const char *cause);
void target_rename(struct session *session, struct target *target, pid_t id);
void target_handle_message(struct session *session, uint64_t tag);
/* Its context's PFM_STATUS_* flags. */
uint32_t target_flags(const struct target *target);
/* Takes the last results of its context, and closes that.  A new one adds to them. */
void target_suspend(struct session *session, struct target *target);
bool target_resume(struct session *session, struct target *target, struct pfg_error *error);
void target_finish(struct session *session, struct target *target);
void targets_start(struct session *session);
/* Brings the accounts up to date. */
void targets_read(struct session *session);
/* In the order in which they began, ending with NULL.  The caller frees the array. */
struct target **targets_in_order(const struct session *session);
/* For targets that were never started, and share the total. */
void targets_discard(struct session *session);
void targets_finish(struct session *session);
sample_handler targets_take_sample;

struct account *account_open(struct session *session, enum unit_kind kind, pid_t id);
void accounts_begin(struct session *session);
void account_add_count(struct account *account, size_t event, const struct count *more);
void account_add_sample(struct session *session, struct account *account,
			const struct pfm_ring_entry *sample, uint32_t stack);
void account_close(struct session *session, struct account *account);
/* For --print-interval. */
void accounts_end_interval(struct session *session);

/* These and their like below exit on failure.  The second is false if the threads never settle. */
void family_launch(struct session *session);
bool family_attach(struct session *session, pid_t pid);
bool family_runs_on(const struct session *session);

void tracer_launch(struct session *session);
void tracer_attach(struct session *session, pid_t id);
/* Handles some of the tasks that have stopped or ended. */
enum reaping {
	TASKS_RUNNING,
	MORE_TO_REAP,
	NO_TASKS_LEFT
};
enum reaping tracer_reap(struct session *session);

void cpus_begin(struct session *session);
void cpus_handle_hotplug(struct session *session);
/* For CPUs whose coming was not announced. */
void cpus_check_at_end(struct session *session);

#endif
