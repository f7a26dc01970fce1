/* SPDX-License-Identifier: MIT */
/*
 * One measurement.  session.c runs the loop, and targets.c keeps the contexts that count.  There
 * are three ways to place those:
 *
 *	family.c	one context, which the kernel hands on to new threads and children
 *	tracer.c	one on each thread, through ptrace, for options that must stop the program
 *	cpus.c		one on each CPU
 *
 * accounts.c keeps what they measure, and reports it at intervals.  tasks.c divides a family's
 * results among its threads.  watchers.c has contexts that count nothing, and only tell what
 * tasks do.  children.c finds the children that attaching leaves out.  sockets.c counts energy and
 * uncore events, which need no context.
 */
#ifndef PFMON_SESSION_H
#define PFMON_SESSION_H

#include "libpfm-glue/context.h"
#include "measure/command.h"
#include "measure/plan.h"
#include "measure/sampler.h"
#include "measure/sockets.h"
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
	struct account *account; /* NULL if tasks.c keeps one for each thread */
	struct pfg_value *values; /* as last read; the account has them already */
};

struct tasks {
	struct table by_tid; /* those that have not ended */
	struct table ended_leaders; /* pid to the time by which that was born */
	struct pfm_thread_counts *reports; /* from the kernel, oldest first */
	size_t nr_reports, nr_applied, room;
	uint32_t causes; /* that may concern any thread */
	uint64_t nr_privileged;
};

struct watchers {
	struct pfg_plan plan; /* with no events */
	struct table recorders; /* a thread or CPU to the context that writes its records */
	struct pfg_context births;
};

struct session {
	const struct options *options;
	struct results *results;
	struct command *command;
	struct pfg_plan plan;
	struct sampler sampler; /* if options->sampling */
	struct sockets sockets;
	struct watchers watchers;
	struct tasks tasks; /* if there is a family, and no total */
	int epoll;
	int process; /* a pidfd of the attached process, or -1 */
	int hotplug; /* a socket that tells of CPUs coming and going, or -1 */

	unsigned int follow; /* with the defaults applied */
	bool whole_command; /* the default: it follows everything, but ends with the first process */
	bool whole_process; /* attached to all its threads */
	bool summed;
	bool inheriting; /* the kernel follows the tasks, and none is traced */
	struct target *family; /* then the only target */
	pid_t last_pid_unloaded, last_pid_loaded; /* the newest id before and after its attach */
	bool tracing; /* ptrace holds each new task */
	struct table traced; /* the threads that are stopped or running under ptrace */

	struct table by_tag;
	struct table by_id;
	uint64_t next_tag;
	bool started;
	uint64_t start_ns;
	uint64_t interval_start_ns; /* from then */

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
/* The same, at a time of CLOCK_MONOTONIC. */
uint64_t session_elapsed_at(const struct session *session, uint64_t time);
/* Takes in the samples and the threads' reports that have come so far. */
void session_drain(struct session *session);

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
void targets_finish(struct session *session);
sample_handler targets_take_sample;

/* For a thread that lives, a CPU or the total. */
struct account *account_open(struct session *session, enum unit_kind kind, pid_t id);
/* For a unit that has been named, and whose first interval begins at @start_ns. */
struct account *account_open_unit(struct session *session, struct unit *unit, uint64_t start_ns);
void accounts_begin(struct session *session);
void account_add_count(struct account *account, size_t event, const struct count *more);
void account_add_sample(struct session *session, struct account *account,
			const struct pfm_ring_entry *sample, uint32_t stack);
void account_close(struct session *session, struct account *account, uint64_t end_ns);
/* For --print-interval. */
void accounts_end_interval(struct session *session);
void accounts_end_socket_interval(struct session *session, uint64_t end_ns);

/* Gives a thread that lives its account, which it keeps even if it never runs. */
struct account *tasks_expect(struct session *session, pid_t tid);
/* For a process whose first thread ended before the load. */
void tasks_note_ended_leader(struct session *session, pid_t pid, uint64_t born_by);
/* Samples carry no time of birth, so the record of a fork must say that @pid is used again. */
void tasks_note_new_process(struct session *session, pid_t pid, uint64_t time);
/* Has every living thread report. */
void tasks_ask(struct session *session);
/* Takes the reports from the kernel.  They wait until the samples before them are in. */
void tasks_fetch(struct session *session);
void tasks_apply(struct session *session, uint64_t until);
struct account *tasks_account_of(struct session *session, const struct pfm_ring_entry *sample);
/* The open ones, oldest first and ending with NULL.  The caller frees the array. */
struct account **tasks_accounts(const struct session *session);
/* After the unload and the last drain. */
void tasks_finish(struct session *session);

/* Has the mappings of @tid's process, and of the children that are followed, recorded. */
void watchers_record_process(struct session *session, pid_t tid);
/* Or those made on these CPUs.  It is called again when they change. */
bool watchers_record_cpus(struct session *session, const bool cpus[MAX_CPUS],
			  struct pfg_error *error);
/* Counts the tasks that @tid starts, for a thread that is measured alone and untraced. */
void watchers_count_births(struct session *session, pid_t tid);
void watchers_finish(struct session *session);

/* These and their like below exit on failure. */
void family_launch(struct session *session);
void family_attach(struct session *session, pid_t id);
/* The flags of its context. */
uint32_t family_flags(const struct session *session);
/* Whether that context can write the records too: it sees every mapping that a sample may hit. */
bool family_records_itself(const struct session *session);
/* Once the first process has ended: whether any task is still followed. */
bool family_runs_on(const struct session *session);

/* After attaching, tells of the children that are not followed.  @before lists those from before. */
void children_note(struct session *session, const pid_t *before);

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
