// SPDX-License-Identifier: MIT
#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "libpfm-glue/list.h"
#include "libpfm-glue/number.h"
#include "option_rules.h"
#include "results.h"

enum {
	OPT_AGGREGATE = 256,
	OPT_ANNOTATE,
	OPT_APPEND,
	OPT_ATTACH,
	OPT_BLOCK,
	OPT_BY,
	OPT_CALL_CHAINS,
	OPT_CHECK,
	OPT_COMPACT,
	OPT_COUNTS,
	OPT_CPU_LIST,
	OPT_CUMULATIVE,
	OPT_DEBUG_DIR,
	OPT_DELAY,
	OPT_DEMANGLE,
	OPT_DIFF,
	OPT_ENTRIES,
	OPT_EU,
	OPT_FIRST_THREAD,
	OPT_FOLLOW_ALL,
	OPT_FOLLOW_EXEC,
	OPT_FOLLOW_FORK,
	OPT_FOLLOW_PTHREAD,
	OPT_FOLLOW_VFORK,
	OPT_FORMAT,
	OPT_FULL_NAMES,
	OPT_FUNCTION,
	OPT_HEADER,
	OPT_HEX,
	OPT_INTERVAL,
	OPT_METRICS,
	OPT_MODULE,
	OPT_OUTFILE,
	OPT_PER_FUNCTION,
	OPT_PROFILE,
	OPT_REPORT,
	OPT_RESOLVE,
	OPT_ROOT,
	OPT_SAMPLE_OUTFILE,
	OPT_SHOW_METRICS,
	OPT_SHOW_TIME,
	OPT_SILENCE,
	OPT_SOURCE_LINES,
	OPT_SWITCH,
	OPT_SYSTEM_WIDE,
	OPT_TOP,
	OPT_UNWIND,
	OPT_US,
	/* Lists with one value for each event of a set. */
	OPT_LONG_PERIODS,
	OPT_SHORT_PERIODS,
	OPT_RANDOM,
	OPT_LEVELS,
	OPT_THRESHOLD,
	OPT_INVERT,
	OPT_EDGE,
	OPT_END
};

#define FLAG(name, code)                      \
	{                                     \
		name, no_argument, NULL, code \
	}
#define VALUE(name, code)                           \
	{                                           \
		name, required_argument, NULL, code \
	}
#define OPTIONAL(name, code)                        \
	{                                           \
		name, optional_argument, NULL, code \
	}

static const char short_options[] = "+:e:uk0123l::L::i:It:vhVS:F:r:M:m";

static const struct option long_options[] = {
	FLAG("aggregate-results", OPT_AGGREGATE),
	VALUE("annotate", OPT_ANNOTATE),
	FLAG("append", OPT_APPEND),
	VALUE("attach-task", OPT_ATTACH),
	VALUE("by", OPT_BY),
	OPTIONAL("call-chains", OPT_CALL_CHAINS),
	FLAG("check-events-only", OPT_CHECK),
	VALUE("counter-mask", OPT_THRESHOLD),
	VALUE("cpu-list", OPT_CPU_LIST),
	VALUE("debug-dir", OPT_DEBUG_DIR),
	FLAG("demangle-cpp", OPT_DEMANGLE),
	FLAG("diff", OPT_DIFF),
	VALUE("edge-mask", OPT_EDGE),
	FLAG("eu-counter-format", OPT_EU),
	VALUE("event-info", 'i'),
	VALUE("events", 'e'),
	FLAG("first-thread", OPT_FIRST_THREAD),
	FLAG("follow-all", OPT_FOLLOW_ALL),
	OPTIONAL("follow-exec", OPT_FOLLOW_EXEC),
	FLAG("follow-fork", OPT_FOLLOW_FORK),
	FLAG("follow-pthread", OPT_FOLLOW_PTHREAD),
	FLAG("follow-vfork", OPT_FOLLOW_VFORK),
	VALUE("format", OPT_FORMAT),
	VALUE("frequency", 'F'),
	FLAG("full-names", OPT_FULL_NAMES),
	VALUE("function", OPT_FUNCTION),
	FLAG("help", 'h'),
	FLAG("hex-counter-format", OPT_HEX),
	FLAG("info", 'I'),
	VALUE("inv-mask", OPT_INVERT),
	FLAG("kernel-level", 'k'),
	VALUE("long-smpl-periods", OPT_LONG_PERIODS),
	OPTIONAL("metrics", OPT_METRICS),
	FLAG("no-cmd-output", OPT_SILENCE),
	VALUE("outfile", OPT_OUTFILE),
	FLAG("overflow-block", OPT_BLOCK),
	VALUE("print-interval", OPT_INTERVAL),
	VALUE("priv-levels", OPT_LEVELS),
	FLAG("profile", OPT_PROFILE),
	FLAG("regions", 'm'),
	FLAG("report", OPT_REPORT),
	FLAG("resolve-addresses", OPT_RESOLVE),
	VALUE("root", OPT_ROOT),
	VALUE("runs", 'r'),
	VALUE("session-timeout", 't'),
	VALUE("short-smpl-periods", OPT_SHORT_PERIODS),
	OPTIONAL("show-events", 'l'),
	FLAG("show-metrics", OPT_SHOW_METRICS),
	FLAG("show-time", OPT_SHOW_TIME),
	FLAG("smpl-compact", OPT_COMPACT),
	VALUE("smpl-cum-threshold", OPT_CUMULATIVE),
	VALUE("smpl-entries", OPT_ENTRIES),
	VALUE("smpl-module", OPT_MODULE),
	VALUE("smpl-outfile", OPT_SAMPLE_OUTFILE),
	FLAG("smpl-per-function", OPT_PER_FUNCTION),
	VALUE("smpl-periods-random", OPT_RANDOM),
	FLAG("smpl-print-counts", OPT_COUNTS),
	VALUE("smpl-show-top", OPT_TOP),
	FLAG("source-lines", OPT_SOURCE_LINES),
	VALUE("switch-timeout", OPT_SWITCH),
	FLAG("system-wide", OPT_SYSTEM_WIDE),
	VALUE("trigger-start-delay", OPT_DELAY),
	VALUE("unwind", OPT_UNWIND),
	FLAG("us-counter-format", OPT_US),
	FLAG("user-level", 'u'),
	FLAG("verbose", 'v'),
	FLAG("version", 'V'),
	FLAG("with-header", OPT_HEADER),
	{},
};

const char *const grouping_names[] = { "address", "function", "line", "file",
				       "module",  "thread",   "rank", NULL };

/* Timers fire no more often. */
#define MAX_FREQUENCY 100000
#define MAX_RUNS 10000
#define NR_LISTS (OPT_END - OPT_LONG_PERIODS)

struct parser {
	struct options *options;
	struct error *error;
	/* Kept until all events are known, as a list may come before the first -e. */
	const char *lists[MAX_EVENTS][NR_LISTS];
};

static const char *option_name(int code)
{
	const struct option *option = long_options;

	while (option->name && option->val != code)
		option++;
	return option->name;
}

static bool number(struct parser *parser, int code, const char *text, uint64_t least, uint64_t most,
		   uint64_t *value)
{
	struct pfg_error cause;

	if (pfg_parse_amount(text, value, &cause))
		return fail(parser->error, "--%s: %s", option_name(code), cause.text);
	return (*value >= least && *value <= most) ||
	       fail(parser->error, "--%s: '%s' is not between %ju and %ju", option_name(code), text,
		    (uintmax_t)least, (uintmax_t)most);
}

static bool within(struct parser *parser, int code, uint64_t value, uint64_t least, uint64_t most)
{
	return (value >= least && value <= most) ||
	       fail(parser->error, "--%s: '%s' is too %s", option_name(code), optarg,
		    value < least ? "small" : "large");
}

static bool duration(struct parser *parser, int code, const char *bare_unit, uint64_t least,
		     uint64_t *ns)
{
	struct pfg_error cause;

	if (pfg_parse_time(optarg, bare_unit, ns, &cause))
		return fail(parser->error, "--%s: %s", option_name(code), cause.text);
	return within(parser, code, *ns, least, INT64_MAX / 2);
}

static bool share(struct parser *parser, int code, double *percent)
{
	struct pfg_error cause;
	uint64_t hundredths;

	if (pfg_parse_percent(optarg, &hundredths, &cause))
		return fail(parser->error, "--%s: %s", option_name(code), cause.text);
	*percent = hundredths / 100.0;
	return within(parser, code, hundredths, 1, 10000);
}

static int find_word(const char *word, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (!strcasecmp(word, words[i]))
			return i;
	return -1;
}

static bool add_set(struct parser *parser, const char *text)
{
	struct options *const options = parser->options;
	struct pfg_list list = { .next = text };
	unsigned int group = 0;
	struct pfg_error error;
	int result;

	while ((result = pfg_list_next(&list, &error)) > 0) {
		if (!list.item[0])
			return fail(parser->error, "--events: '%s' has an empty name", text);
		if (options->nr_events == MAX_EVENTS)
			return fail(parser->error, "--events: the limit is %d events", MAX_EVENTS);
		group = list.joins_previous ? group : options->nr_events;
		options->events[options->nr_events++] = (struct event_request){
			.name = intern(list.item), .set = options->nr_sets, .group = group
		};
	}
	options->nr_sets++;
	return !result || fail(parser->error, "--events: %s", error.text);
}

static bool set_switch(struct parser *parser, int code, const char *text, bool *value)
{
	static const char *const words[] = { "0", "1", "n", "y", "f", "t", NULL };
	const int word = find_word(text, words);

	*value = word & 1;
	return word >= 0 ||
	       fail(parser->error, "--%s: '%s' is neither 0 nor 1", option_name(code), text);
}

static bool set_levels(struct parser *parser, const char *text, unsigned int *levels)
{
	if (text[strspn(text, "uk03")])
		return fail(parser->error, "--priv-levels: '%s' is not u, k or uk", text);
	*levels = (strpbrk(text, "u3") ? LEVEL_USER : 0) | (strpbrk(text, "k0") ? LEVEL_KERNEL : 0);
	return true;
}

/* 1m is more likely a slip for 1M than a minute.  The plan checks that a time goes to a clock. */
static bool period(struct parser *parser, int code, const char *text, struct event_request *event,
		   uint64_t *value)
{
	struct pfg_error cause;

	if (!pfg_parse_amount(text, value, NULL) || !strchr("scnh", text[strlen(text) - 1]))
		return number(parser, code, text, 0, INT64_MAX / 2, value);
	event->period_is_time = true;
	if (pfg_parse_time(text, "ns", value, &cause))
		return fail(parser->error, "--%s: %s", option_name(code), cause.text);
	return *value <= INT64_MAX / 2 ||
	       fail(parser->error, "--%s: '%s' is too large", option_name(code), text);
}

static bool apply_value(struct parser *parser, int code, char *text, struct event_request *event)
{
	uint64_t value;

	switch (code) {
	case OPT_LONG_PERIODS:
		return period(parser, code, text, event, &event->long_period);
	case OPT_SHORT_PERIODS:
		return period(parser, code, text, event, &event->short_period);
	case OPT_RANDOM:
		/* The kernel has its own generator, so the seed is only checked. */
		return number(parser, code, strsep(&text, ":"), 0, INT64_MAX / 2,
			      &event->random_mask) &&
		       (!text || number(parser, code, text, 0, UINT64_MAX, &value));
	case OPT_LEVELS:
		return set_levels(parser, text, &event->levels);
	case OPT_THRESHOLD:
		if (!number(parser, code, text, 0, 255, &value))
			return false;
		event->threshold = value;
		return true;
	default:
		return set_switch(parser, code, text,
				  code == OPT_INVERT ? &event->invert : &event->edge);
	}
}

static bool apply_list(struct parser *parser, int code, const char *list, unsigned int set)
{
	struct options *const options = parser->options;
	char *const copy = copy_string(list);
	char *rest = copy;
	bool ok = true;

	if (code <= OPT_RANDOM && list_is_ambiguous(list, code == OPT_RANDOM))
		ok = fail(
			parser->error,
			"--%s: '%s' is ambiguous, as commas part the events' values; write one number as 100000, 100k or 2.5M, and small ones as 1e2,5e2",
			option_name(code), list);
	for (unsigned int i = 0; ok && rest && i < options->nr_events; i++) {
		char *const text = options->events[i].set == set ? strsep(&rest, ",") : NULL;

		if (text && *text)
			ok = apply_value(parser, code, text, &options->events[i]);
	}
	if (ok && rest)
		ok = fail(parser->error, "--%s: '%s' has more values than its set has events",
			  option_name(code), list);
	free(copy);
	return ok;
}

static bool complete_events(struct parser *parser)
{
	struct options *const options = parser->options;

	if (!options->levels)
		options->levels = LEVEL_USER;
	if (!options->nr_sets)
		options->nr_sets = options->nr_events = 1;
	for (unsigned int set = 0; set < options->nr_sets; set++)
		for (int list = 0; list < NR_LISTS; list++)
			if (parser->lists[set][list] && !apply_list(parser, OPT_LONG_PERIODS + list,
								    parser->lists[set][list], set))
				return false;

	for (unsigned int i = 0; i < options->nr_events; i++) {
		struct event_request *const event = &options->events[i];

		if (!event->levels)
			event->levels = options->levels;
		if (!event->short_period)
			event->short_period = event->long_period;
		if (!event->long_period)
			event->long_period = event->short_period;
		if (event->random_mask && !event->short_period)
			return fail(parser->error, "--smpl-periods-random: event %u has no period",
				    i + 1);
		options->sampling |= event->short_period != 0;
	}
	return true;
}

static bool set_module(struct parser *parser, const char *name)
{
	static const char *const names[] = { "inst-hist", "compact", "detailed", NULL };
	const int module = find_word(name, names);

	if (module < 0)
		return fail(
			parser->error,
			"--smpl-module: '%s' is not supported; use inst-hist, compact or detailed",
			name);
	parser->options->module = module;
	return true;
}

static bool set_format(struct parser *parser, const char *name)
{
	static const char *const names[] = {
		"text", "json", "csv", "folded", "svg", "pprof", NULL
	};
	const int format = find_word(name, names);

	if (format < 0)
		return fail(parser->error,
			    "--format: '%s' is not text, json, csv, folded, svg or pprof", name);
	parser->options->format = format;
	return true;
}

static bool set_grouping(struct parser *parser, const char *name)
{
	const int by = find_word(name, grouping_names + BY_FUNCTION);

	if (by < 0)
		return fail(parser->error,
			    "--by: '%s' is not function, line, file, module, thread or rank", name);
	parser->options->by = BY_FUNCTION + by;
	return true;
}

static bool set_unwinder(struct parser *parser, const char *name)
{
	static const char *const names[] = { "dwarf", "fp", "none", NULL };
	const int unwinder = find_word(name, names);

	if (unwinder < 0)
		return fail(parser->error, "--unwind: '%s' is not dwarf, fp or none", name);
	parser->options->unwinder = unwinder;
	return true;
}

/* Not interned, since a group may be a path. */
static void add_groups(struct options *options, const char *list)
{
	char *const earlier = options->groups;

	options->groups = earlier ? format_string("%s,%s", earlier, list) : copy_string(list);
	free(earlier);
}

static bool set_function(struct parser *parser, int code, const char **name)
{
	*name = intern(optarg);
	return **name || fail(parser->error, "--%s needs a function's name", option_name(code));
}

static bool set_exec_pattern(struct parser *parser, const char *pattern)
{
	struct options *const options = parser->options;

	if (!pattern)
		return true;
	if (options->filter_exec)
		return fail(parser->error, "--follow-exec takes one pattern; join them with |");
	if (regcomp(&options->exec_pattern, pattern, REG_EXTENDED | REG_NOSUB))
		return fail(parser->error, "--follow-exec: '%s' is not a regular expression",
			    pattern);
	options->filter_exec = true;
	return true;
}

/* NULL unless all that the option does is to turn something on. */
static __attribute__((nonnull)) bool *switch_of(struct options *options, int code)
{
	switch (code) {
	case 'v':
		return &options->verbose;
	case 'm':
		return &options->regions;
	case OPT_AGGREGATE:
		return &options->aggregate;
	case OPT_APPEND:
		return &options->append;
	case OPT_BLOCK:
		return &options->block;
	case OPT_COUNTS:
		return &options->print_counts;
	case OPT_FIRST_THREAD:
		return &options->first_thread;
	case OPT_FULL_NAMES:
		return &options->full_names;
	case OPT_PROFILE:
		return &options->profile;
	case OPT_HEADER:
		return &options->with_header;
	case OPT_PER_FUNCTION:
		return &options->per_function;
	case OPT_RESOLVE:
		return &options->resolve;
	case OPT_SHOW_TIME:
		return &options->show_time;
	case OPT_SILENCE:
		return &options->silence_command;
	case OPT_SOURCE_LINES:
		return &options->source_lines;
	case OPT_SYSTEM_WIDE:
		return &options->system_wide;
	default:
		return NULL;
	}
}

static enum action action_of(int code)
{
	switch (code) {
	case 'h':
		return HELP;
	case 'V':
		return VERSION;
	case 'l':
		return LIST;
	case 'L':
		return LIST_MASKS;
	case 'i':
		return DESCRIBE;
	case 'I':
		return PMU_INFO;
	case OPT_SHOW_METRICS:
		return LIST_METRICS;
	case OPT_CHECK:
		return CHECK_EVENTS;
	case OPT_DIFF:
		return DIFF;
	case OPT_REPORT:
		return REPORT;
	default:
		return MEASURE;
	}
}

static bool take_value(struct parser *parser, int code)
{
	struct options *const options = parser->options;
	uint64_t value = MAX_DEPTH;
	bool ok;

	switch (code) {
	case 'e':
		return add_set(parser, optarg);
	case 't':
		return duration(parser, code, "s", NS_PER_MS, &options->timeout_ns);
	case OPT_DELAY:
		return duration(parser, code, "s", 0, &options->delay_ns);
	case OPT_INTERVAL:
		return duration(parser, code, "ms", NS_PER_MS, &options->interval_ns);
	case OPT_SWITCH:
		return duration(parser, code, "ms", NS_PER_MS / 10, &options->switch_ns);
	case OPT_ENTRIES:
		return number(parser, code, optarg, 1, 1 << 24, &options->ring_entries);
	case OPT_TOP:
		return number(parser, code, optarg, 1, UINT32_MAX, &options->show_top);
	case OPT_ATTACH:
		ok = number(parser, code, optarg, 1, INT_MAX, &value);
		options->attach = (pid_t)value;
		return ok;
	case OPT_CALL_CHAINS:
		ok = !optarg || number(parser, code, optarg, 2, MAX_DEPTH, &value);
		options->max_frames = value;
		return ok;
	case 'F':
		return number(parser, code, optarg, 1, MAX_FREQUENCY, &options->frequency);
	case 'r':
		return number(parser, code, optarg, 1, MAX_RUNS, &options->runs);
	case OPT_BY:
		return set_grouping(parser, optarg);
	case OPT_UNWIND:
		return set_unwinder(parser, optarg);
	case OPT_FUNCTION:
		return set_function(parser, code, &options->function);
	case OPT_ANNOTATE:
		return set_function(parser, code, &options->annotate);
	case OPT_CUMULATIVE:
		return share(parser, code, &options->cumulative_limit);
	case OPT_FOLLOW_EXEC:
		return set_exec_pattern(parser, optarg);
	case OPT_FORMAT:
		return set_format(parser, optarg);
	case OPT_MODULE:
		return set_module(parser, optarg);
	default:
		parser->lists[options->nr_sets ? options->nr_sets - 1 : 0]
			     [code - OPT_LONG_PERIODS] = optarg;
		return true;
	}
}

static bool take_option(struct parser *parser, int code)
{
	struct options *const options = parser->options;
	bool *const on = switch_of(options, code);

	if (on) {
		*on = true;
		return true;
	}
	if (action_of(code) != MEASURE) {
		options->action = action_of(code);
		options->pattern = optarg;
		return true;
	}
	switch (code) {
	case 'u':
	case '3':
		options->levels |= LEVEL_USER;
		break;
	case 'k':
	case '0':
		options->levels |= LEVEL_KERNEL;
		break;
	case OPT_FOLLOW_ALL:
		options->follow |= FOLLOW_ALL;
		break;
	case OPT_FOLLOW_FORK:
		options->follow |= FOLLOW_FORK;
		break;
	case OPT_FOLLOW_VFORK:
		options->follow |= FOLLOW_VFORK;
		break;
	case OPT_FOLLOW_PTHREAD:
		options->follow |= FOLLOW_PTHREAD;
		break;
	case OPT_US:
		options->count_style = COUNT_US;
		break;
	case OPT_EU:
		options->count_style = COUNT_EU;
		break;
	case OPT_HEX:
		options->count_style = COUNT_HEX;
		break;
	case OPT_COMPACT:
		options->module = MODULE_COMPACT;
		break;
	case OPT_DEMANGLE: /* Names always are. */
		break;
	case 'M':
	case OPT_METRICS:
		add_groups(options, optarg ? optarg : "default");
		break;
	case OPT_CPU_LIST:
		options->cpu_list = optarg;
		break;
	case OPT_DEBUG_DIR:
		options->debug_dir = optarg;
		break;
	case OPT_ROOT:
		options->root = optarg;
		break;
	case OPT_OUTFILE:
		options->outfile = optarg;
		break;
	case OPT_SAMPLE_OUTFILE:
		options->sample_outfile = optarg;
		break;
	default:
		return take_value(parser, code);
	}
	return true;
}

static bool refuse_letter(int letter, struct error *error)
{
	if (option_for_perfs(letter))
		return fail(error, "unknown option -%c; for what it does in perf, use %s", letter,
			    option_for_perfs(letter));
	return fail(error, "unknown option -%c; --help lists the options", letter);
}

static bool refuse_word(const char *word, struct error *error)
{
	const size_t length = strcspn(word, "=");
	const struct option *first = NULL;

	if (strncmp(word, "--", 2) != 0)
		return refuse_letter(optopt, error);
	for (const struct option *option = long_options; option->name; option++) {
		if (strncmp(option->name, word + 2, length - 2) != 0)
			continue;
		if (first)
			return fail(error, "%.*s is ambiguous: it could be --%s or --%s",
				    (int)length, word, first->name, option->name);
		first = option;
	}
	if (first)
		return fail(error, "--%s takes no value", first->name);
	if (!option_is_offered(word, true, error))
		return false;
	return fail(error, "unknown option %.*s; --help lists the options", (int)length, word);
}

static bool read_options(struct parser *parser, int argc, char **argv)
{
	optind = 0;
	for (;;) {
		const char *const word = argv[optind ? optind : 1];
		const int code = getopt_long(argc, argv, short_options, long_options, NULL);

		if (code == -1)
			return true;
		if (!option_is_offered(word, false, parser->error))
			return false;
		if (code == '?')
			return refuse_word(word, parser->error);
		if (code == '1' || code == '2' || code == 'S' || (code == ':' && optopt == 'S'))
			return fail(parser->error, "-%c of the original pfmon is not supported",
				    code == ':' ? optopt : code);
		if (code == ':')
			return fail(parser->error, "%s needs a value", word);
		if (!take_option(parser, code))
			return false;
	}
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
	struct parser parser = { .options = options, .error = error };

	*options = (struct options){ .cumulative_limit = 100 };
	if (!read_options(&parser, argc, argv) || !complete_events(&parser))
		return false;
	options->arguments = argv + optind;
	return options_settle(options, error);
}
