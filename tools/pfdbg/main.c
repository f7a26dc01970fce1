// SPDX-License-Identifier: MIT
/* pfdbg: switch perfmon's tracing, say why a program gets no samples, and test the PMU. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "selftest.h"
#include "setting.h"
#include "switches.h"
#include "why.h"

#define PFDBG_VERSION "1.0"
#define EXIT_TROUBLE CANNOT_TELL

enum {
	OPT_ON = 256,
	OPT_OFF,
	OPT_OVFL_ON,
	OPT_OVFL_OFF,
	OPT_RESET_STATS,
	OPT_WHY,
	OPT_SELFTEST
};

static const struct option options[] = {
	{ "on", no_argument, NULL, OPT_ON },
	{ "off", no_argument, NULL, OPT_OFF },
	{ "ovfl-on", no_argument, NULL, OPT_OVFL_ON },
	{ "ovfl-off", no_argument, NULL, OPT_OVFL_OFF },
	{ "reset-stats", no_argument, NULL, OPT_RESET_STATS },
	{ "printk-off", no_argument, NULL, 'k' },
	{ "why", optional_argument, NULL, OPT_WHY },
	{ "selftest", no_argument, NULL, OPT_SELFTEST },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{ NULL, 0, NULL, 0 },
};

static const char usage[] =
	"usage: pfdbg [OPTION]...\n"
	"       pfdbg --why [PID]\n"
	"       pfdbg --selftest\n"
	"\n"
	"With no option, show what is being traced.\n"
	"\n"
	"      --on           trace calls to the kernel log\n"
	"      --off          trace nothing\n"
	"      --ovfl-on      trace overflows\n"
	"      --ovfl-off     stop tracing overflows\n"
	"  -k, --printk-off   lift the kernel log's rate limit\n"
	"      --reset-stats  zero the statistics in debugfs\n"
	"      --why [PID]    say why that process, or any, gets no samples\n"
	"      --selftest     measure known loops, and print a report to paste into a bug\n"
	"  -V, -v, --version  print pfdbg's version and the kernel interface's\n"
	"  -h, --help         print this text\n";

struct command {
	enum {
		SWITCH,
		WHY,
		SELFTEST,
		VERSION,
		HELP
	} action;
	struct switch_request switches;
	pid_t pid;
};

static pid_t parse_pid(const char *text)
{
	char *end;
	const long pid = strtol(text, &end, 10);

	if (!isdigit((unsigned char)text[0]) || *end || pid < 1 || pid > INT_MAX)
		errx(EXIT_TROUBLE, "'%s' is not a process id", text);
	return (pid_t)pid;
}

static void trace_off(struct switch_request *switches, unsigned int bits)
{
	switches->trace_off |= bits;
	switches->trace_on &= ~bits;
}

static struct command parse_command(int argc, char **argv)
{
	struct command command = { .action = SWITCH };
	struct switch_request *switches = &command.switches;
	int option, nr_options = 0;

	while ((option = getopt_long(argc, argv, "hkvV", options, NULL)) != -1) {
		nr_options++;
		switch (option) {
		case OPT_ON:
			switches->trace_on |= TRACE_CALLS;
			break;
		case OPT_OFF:
			trace_off(switches, TRACE_CALLS | TRACE_OVERFLOWS);
			break;
		case OPT_OVFL_ON:
			switches->trace_on |= TRACE_OVERFLOWS;
			break;
		case OPT_OVFL_OFF:
			trace_off(switches, TRACE_OVERFLOWS);
			break;
		case OPT_RESET_STATS:
			switches->reset_stats = true;
			break;
		case 'k':
			switches->lift_rate_limit = true;
			break;
		case OPT_WHY:
			command.action = WHY;
			command.pid = optarg ? parse_pid(optarg) : 0;
			break;
		case OPT_SELFTEST:
			command.action = SELFTEST;
			break;
		case 'v':
		case 'V':
			return (struct command){ .action = VERSION };
		case 'h':
			return (struct command){ .action = HELP };
		default:
			errx(EXIT_TROUBLE, "--help lists the options");
		}
	}
	if (command.action == WHY && !command.pid && optind < argc)
		command.pid = parse_pid(argv[optind++]);
	if (optind < argc)
		errx(EXIT_TROUBLE, "unexpected argument '%s'; --help lists the options",
		     argv[optind]);
	if (command.action != SWITCH && nr_options > 1)
		errx(EXIT_TROUBLE, "%s changes nothing, and takes no other option",
		     command.action == WHY ? "--why" : "--selftest");
	return command;
}

static int run(const struct command *command)
{
	char version[32] = "not in this kernel";
	const int error = pfg_read_text(PFG_SYSFS "version", version, sizeof(version)) ? errno : 0;

	switch (command->action) {
	case HELP:
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	case VERSION:
		printf("pfdbg %s\nperfmon interface: %s\n", PFDBG_VERSION, version);
		return EXIT_SUCCESS;
	case WHY:
		return why(command->pid);
	case SELFTEST:
		printf("pfdbg %s self-test\n", PFDBG_VERSION);
		return selftest();
	case SWITCH:
		break;
	}
	if (error)
		errx(EXIT_TROUBLE,
		     "no perfmon in this kernel: %sversion cannot be read (%s); boot a kernel built with CONFIG_PERFMON=y",
		     PFG_SYSFS, strerror(error));
	return switches_apply(&command->switches) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
	const struct command command = parse_command(argc, argv);
	const int status = run(&command);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_TROUBLE, "cannot write the output");
	return status;
}
