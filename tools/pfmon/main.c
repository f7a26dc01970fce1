// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>

#include "base/job.h"
#include "catalog.h"
#include "measure/regions.h"
#include "measure/session.h"
#include "metrics/choice.h"
#include "metrics/operands.h"
#include "report/diff.h"
#include "report/report.h"
#include "report/saved.h"

/* Runs add up just as saved ones do. */
static void merge(struct results *results, const struct results *run)
{
	struct error error;
	char *text;
	size_t size;
	FILE *const file = open_memstream(&text, &size);

	if (!file)
		die("out of memory");
	json_write(file, run);
	if (fclose(file))
		die("out of memory");
	if (!json_read(results, text, size, false, &error))
		die("cannot add run %u: %s", run->runs[0].repeat, error.text);
	free(text);
	results->restored = false;
	results->resolved = run->resolved;
	results->switch_ns = run->switch_ns;
}

static void run_once(const struct options *options, struct command *command,
		     struct results *results)
{
	for (size_t i = 0; i < options->nr_metrics; i++)
		*APPEND(results->metrics, results->nr_metrics) = options->metrics[i];
	(options->regions ? regions_run : session_run)(options, command, results);
	results->runs[0].boot_id = host_boot_id();
}

static void repeat(const struct options *options, struct command *command, struct results *results)
{
	for (uint32_t number = 1; number <= options->runs && !command->status; number++) {
		struct results run = {};

		command_forget(command);
		run_once(options, command, &run);
		command_wait(command);
		run.runs[0].repeat = number;
		merge(results, &run);
		results_free(&run);
	}
	if (command->status)
		results_remark(results, "the command failed in run %zu of %ju, which was the last",
			       results->nr_runs, (uintmax_t)options->runs);
}

static int measure(const struct options *options)
{
	struct results results = {};
	struct command command;
	bool failed;
	int status;

	command_init(&command);
	if (options->runs)
		repeat(options, &command, &results);
	else
		run_once(options, &command, &results);
	failed = !report(&results, options) || output_failed() ||
		 results_loss(&results, INCOMPLETE_UNITS);
	results_free(&results);

	if (command.pid && !command.ended)
		say("measuring has ended; waiting for the command");
	command_wait(&command);
	status = command_pass_status(&command);
	return status ? status : failed;
}

static void check_events(const struct options *options)
{
	struct results results = {};
	struct sockets sockets = {};
	struct pfg_plan plan = {};
	struct command command;

	/* This raises the limit on open files, as for a measurement. */
	command_init(&command);
	sockets_open(&sockets, options, &results);
	sockets_finish(&sockets, &results);
	if (options->nr_events)
		plan_make(&plan, options, &results);
	puts("the events can be measured together");
	pfg_plan_free(&plan);
	results_free(&results);
}

static bool report_saved(const struct options *options)
{
	struct results results = {};
	size_t count = 0;
	bool ok;

	while (options->arguments[count])
		count++;
	saved_load(&results, options->arguments, count);
	ok = report(&results, options);
	results_free(&results);
	return ok;
}

static void compare_saved(const struct options *options)
{
	struct results sides[NR_SIDES] = {};

	for (enum side side = BEFORE; side < NR_SIDES; side++)
		saved_load(&sides[side], options->arguments + side, 1);
	diff_report(sides, options);
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		results_free(&sides[side]);
}

int main(int argc, char **argv)
{
	static struct options options;
	struct output output = { .file = stdout };
	bool failed = false;
	struct error error;

	if (!options_parse(&options, argc, argv, &error))
		die("%s", error.text);
	options.outfile = output_name(options.outfile);
	options.sample_outfile = output_name(options.sample_outfile);
	if (options.outfile && options.sample_outfile &&
	    !strcmp(options.outfile, options.sample_outfile))
		options.sample_outfile = NULL;
	if (options.format == FORMAT_PPROF && options_data_on_stdout(&options) &&
	    isatty(STDOUT_FILENO))
		die("pprof's format is not for a terminal; give --outfile");

	if (options.groups && (options.action == MEASURE || options.action == CHECK_EVENTS))
		operands_request(&options);

	switch (options.action) {
	case MEASURE:
		return measure(&options);
	case CHECK_EVENTS:
		check_events(&options);
		break;
	case REPORT:
		failed = !report_saved(&options);
		break;
	case DIFF:
		compare_saved(&options);
		break;
	case LIST:
	case LIST_MASKS:
		catalog_list(options.pattern, options.action == LIST_MASKS);
		break;
	case LIST_METRICS:
		failed = !show_metrics(&options);
		break;
	case DESCRIBE:
		catalog_describe(options.pattern);
		break;
	case PMU_INFO:
		catalog_describe_pmu();
		break;
	case HELP:
		options_print_help();
		break;
	case VERSION:
		puts("pfmon " PFMON_VERSION);
		break;
	}
	output_close(&output);
	return failed || output_failed();
}
