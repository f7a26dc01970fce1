/* SPDX-License-Identifier: MIT */
/* The command line. */
#ifndef PFMON_OPTIONS_H
#define PFMON_OPTIONS_H

#include <regex.h>
#include <sys/types.h>

#include "base/numbers.h"
#include "metrics/metric.h"

#define MAX_EVENTS 256

enum action {
	MEASURE,
	CHECK_EVENTS,
	REPORT,
	DIFF,
	LIST,
	LIST_MASKS,
	LIST_METRICS,
	DESCRIBE,
	PMU_INFO,
	HELP,
	VERSION
};
enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF
};
enum grouping {
	BY_ADDRESS, /* the original's histogram */
	BY_FUNCTION,
	BY_LINE,
	BY_FILE,
	BY_MODULE,
	BY_THREAD,
	BY_RANK
};
enum unwinder {
	UNWIND_TABLES,
	UNWIND_FRAME_POINTERS,
	UNWIND_NONE
};
enum sample_module {
	MODULE_HISTOGRAM,
	MODULE_COMPACT,
	MODULE_DETAILED
};
enum level {
	LEVEL_USER = 1,
	LEVEL_KERNEL = 2
};
enum follow {
	FOLLOW_FORK = 1,
	FOLLOW_VFORK = 2,
	FOLLOW_PTHREAD = 4,
	FOLLOW_ALL = 7
};

struct event_request {
	const char *name; /* NULL for the default event */
	unsigned int group; /* the first event within the same braces, or else itself */
	unsigned int set;
	unsigned int levels;
	uint64_t short_period; /* 0 if the event is only counted */
	uint64_t long_period;
	bool period_is_time; /* either was written with a unit, and is in ns */
	uint64_t random_mask;
	unsigned int threshold;
	bool invert;
	bool edge;
};

struct socket_request {
	const char *name;
	bool grouped; /* within braces, and not alone there */
};

struct options {
	enum action action;
	const char *pattern; /* of -l, -L and -i */
	char **arguments; /* the command, or the files of --report or --diff; ends with NULL */
	bool verbose;

	struct event_request events[MAX_EVENTS];
	unsigned int nr_events;
	unsigned int nr_sets;
	uint64_t switch_ns;
	struct socket_request socket_events[MAX_EVENTS]; /* with any, nr_events may be 0 */
	unsigned int nr_socket_events;
	unsigned int levels; /* for events that are given none */
	char *groups; /* of --metrics, or NULL */
	struct metric *metrics; /* see operands_request() */
	size_t nr_metrics;
	bool regions;

	bool system_wide;
	const char *cpu_list;
	pid_t attach;
	bool first_thread;
	unsigned int follow; /* as given; 0 by default */
	bool filter_exec;
	regex_t exec_pattern;
	uint64_t timeout_ns;
	uint64_t delay_ns;
	uint64_t interval_ns;
	bool silence_command;
	uint64_t runs; /* 0 unless it is to be repeated */

	bool sampling;
	bool profile;
	bool choose_periods; /* for every event, as none was given */
	uint64_t frequency; /* 0 for the default */
	enum unwinder unwinder;
	enum sample_module module;
	uint64_t ring_entries; /* 0 for the default */
	unsigned int max_frames;
	bool block;

	enum format format;
	enum count_style count_style;
	const char *outfile;
	const char *sample_outfile;
	bool append;
	bool aggregate;
	bool with_header;
	bool show_time;
	bool print_counts;
	bool resolve;
	bool per_function;
	bool source_lines;
	enum grouping by;
	const char *function; /* whose callers and callees to list */
	const char *annotate;
	bool full_names;
	const char *debug_dir;
	const char *root;
	uint64_t show_top; /* 0 for all */
	double cumulative_limit; /* percent */
};

/* Ends with NULL. */
extern const char *const grouping_names[];

bool options_parse(struct options *options, int argc, char **argv, struct error *error);
/* Whether sets take turns of a given length.  Only a context on one thread or CPU can do that. */
bool options_time_the_sets(const struct options *options);
/* Whether tasks must be held through ptrace, to get a context each. */
bool options_stop_the_program(const struct options *options);
/* Whether results are written while measuring: each sample, or each interval.  And where. */
bool options_stream(const struct options *options);
const char *options_stream_name(const struct options *options);
/* Whether a format other than text goes there, which nothing else may then be mixed into. */
bool options_data_on_stdout(const struct options *options);
/* Whether the report is about source lines, and whether it at least holds them or inlined calls. */
bool options_show_lines(const struct options *options);
bool options_keep_lines(const struct options *options);
/* Whether a profile of the whole command must tell its threads apart, now or in a later report. */
bool options_keep_threads(const struct options *options);
void options_print_help(void);

#endif
