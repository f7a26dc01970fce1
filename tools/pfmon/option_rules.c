// SPDX-License-Identifier: MIT
#include "option_rules.h"

#include <pfm-glue.h>
#include <string.h>

#include "results.h"

/* Kept from getopt, where they would make the short forms of other options ambiguous. */
static const struct {
	const char *name;
	const char *advice;
} lacking[] = {
	{ "anythread-mask", "" },
	{ "cpu-mask", "; use --cpu-list" },
	{ "cpu-set-relative", "" },
	{ "debug", "; use --verbose, or pfdbg" },
	{ "demangle-java", "" },
	{ "dont-start", "" },
	{ "exec-split-results", "" },
	{ "extra-smpl-pmds", "" },
	{ "follow-exec-exclude", "" },
	{ "guest-mask", "" },
	{ "host-mask", "" },
	{ "ld-lat-threshold", "" },
	{ "long-show-events", "; use -L" },
	{ "pin-command", "; use taskset" },
	{ "print-syms", "" },
	{ "reset-non-smpl-periods", "" },
	{ "restart-wait", "" },
	{ "saturate-smpl-buffer", "" },
	{ "smpl-ignore-pids", "" },
	{ "smpl-module-info", "" },
	{ "symbol-file", "" },
	{ "sysmap-file", "" },
	{ "trigger-address", "" },
	{ "trigger-code-follow", "" },
	{ "trigger-code-repeat", "" },
	{ "trigger-code-start-addresses", "" },
	{ "trigger-code-stop-addresses", "" },
	{ "trigger-data-follow", "" },
	{ "trigger-data-repeat", "" },
	{ "trigger-data-ro", "" },
	{ "trigger-data-start-addresses", "" },
	{ "trigger-data-stop-addresses", "" },
	{ "trigger-data-wo", "" },
};

bool option_is_offered(const char *word, bool shortened, struct error *error)
{
	const size_t length = strcspn(word, "=");

	for (size_t i = 0; length > 2 && !strncmp(word, "--", 2) && i < ARRAY_SIZE(lacking); i++)
		if (!strncmp(lacking[i].name, word + 2, length - 2) &&
		    (shortened || !lacking[i].name[length - 2]))
			return fail(error, "%.*s of the original pfmon is not supported%s",
				    (int)length, word, lacking[i].advice);
	return true;
}

const char *option_for_perfs(int letter)
{
	switch (letter) {
	case 'a':
		return "--system-wide";
	case 'C':
		return "--system-wide --cpu-list";
	case 'c':
		return "--long-smpl-periods";
	case 'd':
		return "--metrics";
	case 'g':
		return "--profile";
	case 'o':
		return "--outfile";
	case 'p':
		return "--attach-task";
	case 'x':
		return "--format=csv";
	default:
		return NULL;
	}
}

static const char *metrics_conflict(const struct options *o)
{
	if ((o->groups || o->regions) && o->sampling)
		return "--metrics and --regions count, and do not sample; take the profile in a run of its own";
	if ((o->groups || o->regions) && o->nr_sets > 1)
		return "--metrics and --regions go with one -e list; braces keep its events together";
	if (o->regions && (!o->arguments[0] || o->attach || o->system_wide || o->follow ||
			   o->filter_exec || o->first_thread))
		return "--regions needs a command, and sees all its tasks; --by=thread lists them";
	if (o->regions && (o->interval_ns || o->delay_ns || o->switch_ns))
		return "with --regions the program says when to count; leave out --print-interval, --trigger-start-delay and --switch-timeout";
	if (o->regions && o->nr_socket_events)
		return "energy and uncore events belong to a socket, and not to a region";
	return NULL;
}

static const char *measuring_conflict(const struct options *o)
{
	const bool command = o->arguments[0];

	if (metrics_conflict(o))
		return metrics_conflict(o);
	if (o->cpu_list && !o->system_wide)
		return "--cpu-list needs --system-wide";
	if (!command && !o->attach && !o->system_wide)
		return "name a command, or give --attach-task or --system-wide; see --help";
	if (o->attach && (command || o->system_wide))
		return "--attach-task goes with neither a command nor --system-wide";
	if (o->system_wide && (o->follow || o->filter_exec))
		return "--system-wide sees every task already; leave out the --follow options";
	if (o->first_thread && (o->follow || o->system_wide))
		return "--first-thread follows nothing; it goes with neither --system-wide nor the options that follow tasks";
	if (o->system_wide && o->block)
		return "--overflow-block cannot stop a CPU; leave it out with --system-wide";
	if (!o->nr_events && !o->groups && (o->follow || o->filter_exec || o->first_thread))
		return "energy and uncore events belong to no task; add another event, or leave out the options that choose tasks";
	if (!o->nr_events && o->profile)
		return "energy and uncore events cannot be sampled; add another event for --profile";
	if (!o->sampling && (o->max_frames || o->block || o->module != MODULE_HISTOGRAM ||
			     o->sample_outfile || o->per_function || o->source_lines))
		return "a profile needs a period, such as --long-smpl-periods=1M, or --profile";
	if (o->frequency && !o->choose_periods)
		return "--frequency chooses the period, so it goes with none that is given";
	if (o->runs && (!command || o->interval_ns || o->module != MODULE_HISTOGRAM))
		return "--runs repeats a command, and reports at the end; it goes with neither --print-interval nor a module that prints each sample";
	return NULL;
}

static const char *view_conflict(const struct options *o)
{
	const bool one_function = o->function || o->annotate;

	if (one_function && (o->by != BY_FUNCTION || o->format != FORMAT_TEXT))
		return "--function and --annotate print text about functions; they go with neither --by nor --format";
	if (o->by && (o->per_function || o->module != MODULE_HISTOGRAM))
		return "--by, --function and --annotate go with neither --smpl-per-function nor --smpl-module";
	if (o->by && o->format != FORMAT_TEXT && (o->format != FORMAT_CSV || o->interval_ns))
		return "--by makes one table, as text or CSV; a result that is saved as JSON can be regrouped later";
	return NULL;
}

static const char *diff_conflict(const struct options *o)
{
	if (!o->arguments[0] || !o->arguments[1] || o->arguments[2])
		return "--diff needs two files, before and after; merge more into one with --report --format=json";
	if ((o->format != FORMAT_TEXT && o->format != FORMAT_SVG) || o->by > BY_FUNCTION ||
	    o->function || o->annotate)
		return "--diff compares counts and functions, as text or with --format=svg";
	return NULL;
}

/* They would be ignored, and in perf these letters go with a command. */
static const char *stray_words(const struct options *o)
{
	if (!o->arguments[0])
		return NULL;
	if (o->action == PMU_INFO)
		return "-I describes the PMU, and runs no command; for counts at intervals, use --print-interval";
	if (o->action == LIST_METRICS)
		return "--show-metrics lists the groups, and runs no command; to measure, use --metrics";
	if (o->action == DESCRIBE)
		return "-i describes the events of one pattern, and runs no command; for saved results, use --report";
	if ((o->action == LIST || o->action == LIST_MASKS) &&
	    (o->pattern != o->arguments[0] || o->arguments[1]))
		return "-l and -L take one pattern; join several with |";
	return NULL;
}

static const char *conflict(const struct options *o)
{
	if (o->module != MODULE_HISTOGRAM && (o->format != FORMAT_TEXT || o->action == REPORT))
		return "the compact and detailed modules print samples as text while they are taken; they go with neither --format nor --report";
	if (o->append && (o->format == FORMAT_JSON || o->format == FORMAT_SVG))
		return "--append would spoil a JSON or SVG file; use --report to merge results";
	if (o->action == REPORT && !o->arguments[0])
		return "--report needs files that were saved with --format=json";
	for (char **file = o->arguments; (o->action == REPORT || o->action == DIFF) && *file;
	     file++)
		if (!strncmp(*file, "--", 2))
			return "options go before the files of --report and --diff";
	if (stray_words(o))
		return stray_words(o);
	if (o->append && o->format == FORMAT_PPROF)
		return "--append would spoil a pprof file; use --report to merge results";
	if (o->groups && strcmp(o->groups, "default") != 0 &&
	    (o->action == REPORT || o->action == DIFF))
		return "a saved result has the metrics that it was taken with; leave out the groups";
	if (o->action == DIFF)
		return diff_conflict(o);
	if (view_conflict(o))
		return view_conflict(o);
	if (o->action == CHECK_EVENTS && o->groups && o->nr_sets > 1)
		return metrics_conflict(o);
	return o->action == MEASURE ? measuring_conflict(o) : NULL;
}

static void imply_profile(struct options *options)
{
	const bool one_table = options->format == FORMAT_TEXT ||
			       (options->format == FORMAT_CSV && !options->interval_ns);

	if (!options->by && (options->function || options->annotate))
		options->by = BY_FUNCTION;
	options->profile |= options->frequency ||
			    (options->by && !(options->regions && options->by >= BY_THREAD));
	if (!options->profile)
		return;
	if (!options->by && one_table && !options->per_function &&
	    options->module == MODULE_HISTOGRAM)
		options->by = BY_FUNCTION;
	options->choose_periods = !options->sampling;
	options->sampling = options->resolve = true;
	if (!options->max_frames && options->action == MEASURE)
		options->max_frames = MAX_DEPTH;
}

static void imply(struct options *options)
{
	imply_profile(options);
	if (options->format == FORMAT_FOLDED || options->format == FORMAT_SVG)
		options->aggregate = true;
	if (!options->max_frames &&
	    (options->format == FORMAT_FOLDED || options->format == FORMAT_SVG ||
	     options->format == FORMAT_PPROF))
		options->max_frames = MAX_DEPTH;
	if (options->unwinder == UNWIND_NONE)
		options->max_frames = 0;
	if (options->per_function || options->source_lines || options->max_frames ||
	    options->format != FORMAT_TEXT || options->action == REPORT || options->interval_ns)
		options->resolve = true;
	if (!options->pattern && (options->action == LIST || options->action == LIST_MASKS))
		options->pattern = options->arguments[0];
}

static bool is_grouped(const struct options *options, unsigned int i)
{
	return options->events[i].group != i ||
	       (i + 1 < options->nr_events && options->events[i + 1].group == i);
}

/* Takes them out of the events, and numbers the sets and groups that are left without gaps. */
static bool set_socket_events_apart(struct options *options, struct error *error)
{
	unsigned int kept = 0, nr_sets = 0, old_set = MAX_EVENTS, old_group = MAX_EVENTS, group = 0;

	for (unsigned int i = 0; i < options->nr_events; i++) {
		struct event_request event = options->events[i];

		if (event.name && pfg_is_socket_event(event.name)) {
			if (event.short_period)
				return fail(
					error,
					"%s belongs to a socket, and can be counted but not sampled",
					event.name);
			if (event.threshold || event.invert || event.edge)
				return fail(
					error,
					"%s belongs to a socket; give a threshold, invert or edge bit among its terms",
					event.name);
			options->socket_events[options->nr_socket_events++] =
				(struct socket_request){ event.name, is_grouped(options, i) };
			continue;
		}
		nr_sets += event.set != old_set;
		group = event.group == old_group ? group : kept;
		old_set = event.set;
		old_group = event.group;
		event.set = nr_sets - 1;
		event.group = group;
		options->events[kept++] = event;
	}
	options->nr_events = kept;
	options->nr_sets = nr_sets;
	return true;
}

bool options_settle(struct options *options, struct error *error)
{
	const char *problem;

	if (!set_socket_events_apart(options, error))
		return false;
	imply(options);
	problem = conflict(options);
	return !problem || fail(error, "%s", problem);
}

bool options_time_the_sets(const struct options *options)
{
	return options->switch_ns && options->nr_sets > 1;
}

bool options_stop_the_program(const struct options *options)
{
	return options->filter_exec || options->block ||
	       (options_time_the_sets(options) && !options->system_wide);
}

bool options_stream(const struct options *options)
{
	if (options->action != MEASURE)
		return false;
	if (options->format != FORMAT_TEXT)
		return options->format == FORMAT_CSV && options->interval_ns;
	return options->sampling ? options->module != MODULE_HISTOGRAM : options->interval_ns != 0;
}

bool options_show_lines(const struct options *options)
{
	return options->source_lines || options->annotate || options->by == BY_LINE ||
	       options->by == BY_FILE;
}

bool options_keep_lines(const struct options *options)
{
	if (options->by)
		return options->by < BY_MODULE;
	return options->source_lines ||
	       (options->format != FORMAT_TEXT && options->format != FORMAT_CSV);
}

bool options_keep_threads(const struct options *options)
{
	return options->by == BY_THREAD || (options->profile && (options->format == FORMAT_JSON ||
								 options->format == FORMAT_PPROF));
}

static bool is_stdout(const char *name)
{
	return !name || !strcmp(name, "/dev/stdout") || !strcmp(name, "/dev/fd/1") ||
	       !strcmp(name, "/proc/self/fd/1");
}

bool options_data_on_stdout(const struct options *options)
{
	if (options->format == FORMAT_CSV && options->print_counts && is_stdout(options->outfile))
		return true;
	return options->format != FORMAT_TEXT && is_stdout(options_stream_name(options));
}

const char *options_stream_name(const struct options *options)
{
	return options->sample_outfile ? options->sample_outfile : options->outfile;
}
