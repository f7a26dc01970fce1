// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "catalog.h"
#include "measure/session.h"
#include "report/report.h"

static int measure(const struct options *options)
{
	struct results results = {};
	struct command command;
	bool failed;
	int status;

	command_init(&command);
	session_run(options, &command, &results);
	report(&results, options);
	failed = output_failed() || results_loss(&results, INCOMPLETE_UNITS);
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

	sockets_open(&sockets, options, &results);
	sockets_finish(&sockets, &results);
	if (options->nr_events)
		plan_make(&plan, options, &results);
	puts("the events can be measured together");
	pfg_plan_free(&plan);
	results_free(&results);
}

static void report_saved(const struct options *options)
{
	struct results results = {};
	struct error error;

	for (char **name = options->arguments; *name; name++) {
		size_t size;
		char *const data = read_file(strcmp(*name, "-") ? *name : "/dev/stdin", &size);
		bool valid;

		if (!data)
			die("cannot read %s: %s", *name, strerror(errno));
		valid = json_read(&results, data, size, &error);
		free(data);
		if (!valid)
			die("%s: %s", *name, error.text);
	}
	report(&results, options);
	results_free(&results);
}

int main(int argc, char **argv)
{
	static struct options options;
	struct output output = { .file = stdout };
	struct error error;

	if (!options_parse(&options, argc, argv, &error))
		die("%s", error.text);
	options.outfile = output_name(options.outfile);
	options.sample_outfile = output_name(options.sample_outfile);
	if (options.outfile && options.sample_outfile &&
	    !strcmp(options.outfile, options.sample_outfile))
		options.sample_outfile = NULL;

	switch (options.action) {
	case MEASURE:
		return measure(&options);
	case CHECK_EVENTS:
		check_events(&options);
		break;
	case REPORT:
		report_saved(&options);
		break;
	case LIST:
	case LIST_MASKS:
		catalog_list(options.pattern, options.action == LIST_MASKS);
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
	return output_failed();
}
