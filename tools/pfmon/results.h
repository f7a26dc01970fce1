/* SPDX-License-Identifier: MIT */
/*
 * What a measurement found.  Sessions fill it, JSON saves and restores all of it, and every
 * report reads only this.  Strings are interned.
 *
 * A run is one use of pfmon.  It has units: threads, CPUs, or one total.  A unit has a count for
 * each event and a profile.  A profile counts samples by stack and event.  Stacks form one tree
 * of locations, whose roots name programs.  An interval is what a unit gained in a span of time.
 * Energy and uncore events are apart from all that; if there are any, there may be no others.
 * A command that marks regions has no units, but something like one for each region and thread.
 */
#ifndef PFMON_RESULTS_H
#define PFMON_RESULTS_H

#include "base/table.h"
#include "counts.h"
#include "metrics/metric.h"
#include "socket_results.h"

#define NONE UINT32_MAX
#define KERNEL_MODULE "kernel" /* or, in a module of it, such as "kernel[ext4]" */
#define MAX_DEPTH 1024 /* locations in a stack */
#define MAX_INLINED 128 /* calls at a location */

struct event {
	const char *name;
	const char *levels; /* "u", "k" or "uk" */
	uint32_t set;
	uint64_t period; /* 0 if it is only counted; the mean, if pfmon chose it */
	uint64_t frequency; /* if pfmon fitted the period to that; otherwise 0 */
};

enum loss {
	LOST_SAMPLES,
	MISSED_PERIODS,
	THROTTLES,
	LOST_RECORDS,
	UNMEASURED_TASKS,
	INCOMPLETE_UNITS,
	NR_LOSSES
};

struct run {
	const char *id;
	const char *command;
	const char *host;
	const char *boot_id; /* the same in all containers of a machine; NULL if unknown */
	const char *pmu;
	const char *started;
	int32_t rank; /* -1 outside a parallel job */
	uint32_t job_size; /* ranks; 0 if unknown */
	uint32_t repeat; /* its number among --runs, from 1; otherwise 0 */
	uint64_t real_ns;
	uint64_t user_ns;
	uint64_t system_ns;
	uint64_t losses[NR_LOSSES];
};

enum unit_kind {
	UNIT_TOTAL,
	UNIT_TASK,
	UNIT_CPU
};

struct unit {
	enum unit_kind kind;
	uint32_t run;
	uint32_t pid;
	uint32_t tid;
	uint32_t parent;
	uint32_t cpu;
	const char *command;
	uint64_t born; /* CLOCK_MONOTONIC, of a task that began meanwhile, or 0; not saved */
	uint64_t start_ns; /* of an interval, from the start of measuring */
	uint64_t end_ns; /* 0 unless it is one */
	const char *region; /* NULL unless it is a thread's part of one */
	uint64_t calls;
	uint64_t region_ns;
	struct table profile; /* (stack, event) to the number of samples */
	uint8_t *packed; /* takes its place in restored results; see unit_profile() */
	size_t nr_packed;
	struct count counts[];
};

/* What all threads, or those of one run, or one thread, did in a region. */
struct region {
	const char *name;
	uint32_t run; /* or NONE */
	const struct unit *thread; /* or NULL */
	const struct unit **threads;
	size_t nr_threads;
	uint64_t calls;
	uint64_t total_ns;
	uint64_t longest_ns; /* in one thread */
};

struct location {
	const char *module; /* NULL if the address was in no known mapping */
	uint64_t address; /* in the first process that was seen there */
	uint64_t file_address; /* as the module's own file numbers it; 0 if unknown */
	const char *symbol; /* NULL if unknown */
	uint64_t symbol_offset;
	const char *file; /* NULL if unknown */
	uint32_t line; /* within the innermost function that was inlined here */
	uint32_t inlined; /* 1 + the index of that call, or 0 */
};

/* A call that the compiler has replaced with the function's code. */
struct inlining {
	const char *function;
	const char *file; /* of the call; NULL if unknown */
	uint32_t line;
	uint32_t outer; /* 1 + the index of the inlined call that it is within, or 0 */
};

/* A function that is active at a location, and the line that it has got to. */
struct frame {
	const char *function; /* as location_name() */
	const char *file; /* NULL if unknown */
	uint32_t line;
	bool inlined;
};

/* Why a chain has no further caller. */
enum chain_end {
	END_UNKNOWN, /* frame pointers just stop, so only its names tell */
	END_NO_STACK, /* likewise, where the kernel had no stack to give */
	END_WHOLE,
	END_CUT, /* the kernel ended its walk early; all the rest are cuts too */
	END_TOO_DEEP,
	END_LONG_STACK,
	END_NO_TABLES,
	END_FULL_BUFFER,
	NR_ENDS
};

/* A root has no location, but a program and the reason why the chain ends. */
struct stack {
	uint32_t caller;
	uint32_t location;
	const char *program;
	enum chain_end end;
};

struct results {
	struct event *events;
	size_t nr_events;
	uint64_t switch_ns; /* if it was given and applied; not saved */
	bool call_chains;
	bool by_function; /* it was taken with --profile, and is reported like that */
	bool resolved;
	bool restored; /* from files, which should hold the whole job */
	struct run *runs;
	size_t nr_runs;
	struct unit **units;
	size_t nr_units;
	struct unit **intervals;
	size_t nr_intervals;
	bool marked; /* it was taken with --regions */
	struct unit **regions;
	size_t nr_regions;
	const struct region *region; /* if these are the results of just that; see region_open() */
	struct metric *metrics;
	size_t nr_metrics;
	struct socket_event *socket_events;
	size_t nr_socket_events;
	struct readings sockets;
	struct readings socket_intervals;
	struct location *locations;
	size_t nr_locations;
	struct table location_index; /* for merging saved results */
	struct inlining *inlinings;
	size_t nr_inlinings;
	struct table inlining_index;
	struct stack *stacks;
	size_t nr_stacks;
	struct table stack_index;
	const char **remarks;
	size_t nr_remarks;
	struct table remark_index;
	struct table run_index; /* the ids and ranks of restored runs */
	struct table periods; /* (restored run, event) to its own period */
};

struct unit *unit_new(const struct results *results, enum unit_kind kind);
/* Gives @unit the run and the thread or CPU of @other. */
void unit_name_as(struct unit *unit, const struct unit *other);
/* Shrinks its profile to a few bytes for each stack.  Nothing can be added from then on. */
void unit_pack(struct unit *unit);
/* Its profile, for table_for_each() alone and in no order.  The caller frees @scratch. */
const struct table *unit_profile(const struct unit *unit, struct table *scratch);
/* The slots of that by stack and event, and their number.  The caller frees them. */
struct slot *unit_sorted_profile(const struct unit *unit, size_t *count);
uint64_t unit_samples(const struct unit *unit, uint32_t event);
void unit_free(struct unit *unit);

struct unit *results_add_unit(struct results *results, enum unit_kind kind);
/* For each run, the sum of its units' counts of @event.  The caller frees what these return. */
struct count *results_counts_by_run(const struct results *results, uint32_t event);
struct unit *results_total(const struct results *results);
uint64_t results_loss(const struct results *results, enum loss loss);
/* The events that a sample of @run stands for. */
uint64_t results_period(const struct results *results, uint32_t run, uint32_t event);
/* Gives each event the mean period of all its samples. */
void results_average_periods(struct results *results);
bool results_sampled(const struct results *results);
bool results_have_sets(const struct results *results);
uint32_t results_root(struct results *results, const char *program, enum chain_end end);
uint32_t results_stack(struct results *results, uint32_t caller, uint32_t location);
/* Returns 1 + the index of the one copy. */
uint32_t results_inlining(struct results *results, const struct inlining *inlining);
/* Keeps one copy of each remark. */
PRINTF_LIKE(2) void results_remark(struct results *results, const char *format, ...);
void results_free(struct results *results);

/* The function, or else the module in brackets. */
const char *location_name(const struct location *location);
/* Innermost first.  Returns their number, which is at least 1. */
size_t location_frames(const struct results *results, const struct location *location,
		       struct frame frames[MAX_INLINED + 1]);
bool module_is_kernel(const char *module);
/* Into the function, or else into the module. */
uint64_t location_offset(const struct location *location);

#endif
