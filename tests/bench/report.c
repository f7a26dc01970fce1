// SPDX-License-Identifier: MIT
/* Turns the records on standard input into tables, TAP, the manual's tables or its chart. */
#include <inttypes.h>
#include <string.h>

#include "results.h"

#define TITLE "%-34s"

static const struct {
	const char *title, *ours, *peer;
} sections[NR_SECTIONS] = {
	[TARGETS] = { "Beside perf_event", "ours", "perf" },
	[OTHERS] = { "Without a target", "ours", "perf" },
	[FLATNESS] = { "By number of contexts", "1,000", "100" },
	[UNUSED] = { "By CONFIG_PERFMON, unused", "on", "off" },
};

static struct machine machines[MAX_MACHINES];
static size_t nr_machines;

static bool has_section(const struct machine *machine, enum section section)
{
	for (size_t i = 0; i < nr_rows; i++)
		if (rows[i].section == section && result_is_whole(&machine->results[i]))
			return true;
	return false;
}

static void print_cost(const struct machine *machine, const struct cost *cost)
{
	char msrs[48] = "-";

	if (!machine->in_cycles)
		snprintf(msrs, sizeof(msrs), "%" PRId64 "/%" PRId64, cost->rdmsrs, cost->wrmsrs);
	printf(" %9" PRId64 " %9" PRId64 " %10s", cost->median, cost->p99, msrs);
}

static void print_section(const struct machine *machine, enum section section)
{
	printf("\n" TITLE " %9s %9s %10s %9s %9s %10s %6s %6s\n", sections[section].title,
	       sections[section].ours, "p99", "MSR r/w", sections[section].peer, "p99", "MSR r/w",
	       "ratio", "target");
	for (size_t i = 0; i < nr_rows; i++) {
		const struct result *const result = &machine->results[i];

		if (rows[i].section != section || !result_is_whole(result))
			continue;
		printf(TITLE, rows[i].title);
		print_cost(machine, &result->cost[OURS]);
		print_cost(machine, &result->cost[PEER]);
		printf(" %6.3f", result_ratio(result));
		if (rows[i].target)
			printf(" %6.2f %s", rows[i].target / 100.0,
			       result_fault(&rows[i], result) ?: "ok");
		putchar('\n');
	}
}

/* Returns the number of rows that miss, or for TAP that fail, and counts in *judged those with a target. */
static unsigned int judge(bool as_tap, unsigned int *judged)
{
	unsigned int missed = 0;

	*judged = 0;
	for (const struct machine *machine = machines; machine < machines + nr_machines;
	     machine++) {
		for (size_t i = 0; i < nr_rows; i++) {
			const struct result *const result = &machine->results[i];
			const char *fault;
			bool fails;

			if (!rows[i].target || !result_is_whole(result))
				continue;
			fault = result_fault(&rows[i], result);
			fails = fault &&
				!(as_tap && result_is_held(&rows[i], result, machine->name));
			missed += fails;
			++*judged;
			if (as_tap)
				printf("%s %u - %s %s: %" PRId64 " against %" PRId64 "%s%s%s\n",
				       fails ? "not ok" : "ok", *judged, machine->name,
				       rows[i].name, result->cost[OURS].median,
				       result->cost[PEER].median, fault ? ", " : "", fault ?: "",
				       fault && !fails ? " as known, and no worse" : "");
		}
	}
	return missed;
}

static void print_tables(void)
{
	unsigned int judged, missed;

	for (const struct machine *machine = machines; machine < machines + nr_machines;
	     machine++) {
		printf("\n%s: median %s\n", machine->name,
		       machine->in_cycles ? "time-stamp cycles" : "instructions, user plus kernel");
		for (enum section section = TARGETS; section < NR_SECTIONS; section++)
			if (has_section(machine, section))
				print_section(machine, section);
	}
	missed = judge(false, &judged);
	printf("\n%u of %u targets met\n", judged - missed, judged);
}

static void print_rule(void)
{
	printf("================================== ========= =========");
	for (size_t i = 0; i < nr_machines; i++)
		printf(" ========");
	putchar('\n');
}

/* The first machine's costs and every machine's ratio, as reStructuredText.  A miss is bold. */
static void print_summary(enum section section)
{
	print_rule();
	printf(TITLE " %9s %9s", sections[section].title, sections[section].ours,
	       sections[section].peer);
	for (size_t i = 0; i < nr_machines; i++)
		printf(" %8s", machines[i].name);
	putchar('\n');
	print_rule();
	for (size_t row = 0; row < nr_rows; row++) {
		const struct result *const first = &machines->results[row];

		if (rows[row].section != section || !result_is_whole(first))
			continue;
		printf(TITLE " %9" PRId64 " %9" PRId64, rows[row].title, first->cost[OURS].median,
		       first->cost[PEER].median);
		for (size_t i = 0; i < nr_machines; i++) {
			const struct result *const result = &machines[i].results[row];

			printf(result_fault(&rows[row], result) ? " **%.2f**" : " %8.2f",
			       result_ratio(result));
		}
		putchar('\n');
	}
	print_rule();
	putchar('\n');
}

int main(int argc, char **argv)
{
	const char *const form = argc == 2 ? argv[1] : "";
	unsigned int judged, missed = 0;

	if (strcmp(form, "tables") && strcmp(form, "tap") && strcmp(form, "summary") &&
	    strcmp(form, "chart"))
		errx(2, "usage: report tables|tap|summary|chart <RECORDS");
	nr_machines = results_read(stdin, machines);

	if (!strcmp(form, "tables")) {
		print_tables();
	} else if (!strcmp(form, "tap")) {
		missed = judge(true, &judged);
		printf("1..%u\n", judged);
	} else if (!strcmp(form, "summary")) {
		for (enum section section = TARGETS; section < NR_SECTIONS; section++)
			if (has_section(machines, section))
				print_summary(section);
	} else {
		chart_print(machines, nr_machines);
	}
	return missed || fflush(stdout);
}
