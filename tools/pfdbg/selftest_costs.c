// SPDX-License-Identifier: MIT
/* What the common operations cost, beside perf_event.  Nothing here is judged. */
#include <errno.h>
#include <string.h>

#include <linux/perf_event.h>

#include "selftest_costs.h"

/* Enough work for the first event to count. */
#define PROOF_ROUNDS 100

static const struct loop_event hardware_events[MAX_COST_EVENTS] = {
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS, INSTRUCTION_PERIOD, PROOF_ROUNDS, false },
	{ .name = "cycles", .perf_config = PERF_COUNT_HW_CPU_CYCLES },
	{ .name = "branches", .perf_config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
};
static const struct loop_event software_events[MAX_COST_EVENTS] = {
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD, PROOF_ROUNDS, true },
	{ .name = "minor-faults",
	  .perf_config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
	  .is_software = true },
	{ .name = "major-faults",
	  .perf_config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	  .is_software = true },
};

struct row {
	const char *name;
	int64_t (*cost)(const struct loop_event *events);
	size_t nr_events;
	bool overflows, switches;
};

/* What is being measured. */
static const struct row *row;
static const struct interface *interface;
static uint64_t period;
static int64_t bare_round_trip;

static int start_and_stop(void)
{
	return interface->start() || interface->stop();
}

static int64_t reads(const struct loop_event *events)
{
	(void)events;
	return interface->start() ? -1 : cost_of_call(interface->read);
}

static int64_t starts(const struct loop_event *events)
{
	(void)events;
	return cost_of_call(start_and_stop);
}

static int64_t late_starts(const struct loop_event *events)
{
	(void)events;
	return cost_after_pause(start_and_stop);
}

static int64_t overflows(const struct loop_event *events)
{
	return cost_of_overflow(interface, events, period);
}

static int64_t switches(const struct loop_event *events)
{
	const int64_t cost = interface->start() ? -1 : cost_of_call(partner_round_trip);

	(void)events;
	if (cost < 0)
		return cost;
	return cost > bare_round_trip ? cost - bare_round_trip : 0;
}

static const struct row rows[] = {
	{ "read by system call", reads, .nr_events = 3 },
	{ "start + stop", starts, .nr_events = 3 },
	{ "the same after a pause", late_starts, .nr_events = 3 },
	{ "overflow round trip", overflows, .nr_events = 1, .overflows = true },
	{ "task switch, counting", switches, .nr_events = 2, .switches = true },
};

/* Events that got no counter would look cheap. */
static bool is_counting(const struct loop_event *events)
{
	uint64_t before;

	if (interface->stop() || interface->read())
		return false;
	before = interface->first_count();
	if (interface->start())
		return false;
	run_work(events);
	return !interface->stop() && !interface->read() &&
	       interface->first_count() - before >= PROOF_ROUNDS;
}

static void take_cost(const struct loop_event *events, struct reading *reading)
{
	const int64_t cost = row->cost(events);

	if (cost < 0 && errno == ETIME)
		strcpy(reading->remark, "an overflow did not come");
	else if (cost < 0)
		remark_errno(reading, "a call failed");
	else if (!row->overflows && !is_counting(events))
		strcpy(reading->remark, "the events did not count");
	else if (!cost)
		strcpy(reading->remark, "too small to tell from the noise");
	else
		*reading = (struct reading){ .taken = true, .value = cost };
}

static void measure_through(const struct interface *chosen, const struct loop_event *events,
			    struct reading *reading)
{
	interface = chosen;
	if (!interface->open(events, row->nr_events, period, reading))
		take_cost(events, reading);
	interface->close();
}

/* The row before has switched perf's scheduler hooks on, so the bare trip pays for them too. */
static int prepare_to_switch(void)
{
	bare_round_trip = partner_start() ? -1 : cost_of_call(partner_round_trip);
	return bare_round_trip < 0 ? -1 : 0;
}

static void measure_row(const struct loop_event *events, struct readings *readings)
{
	if (stay_on_this_cpu()) {
		remark_errno(&readings->perf, "cannot stay on one CPU");
		readings->perfmon = readings->perf;
	} else if (row->switches && prepare_to_switch()) {
		remark_errno(&readings->perf, "cannot start a process to switch to");
		readings->perfmon = readings->perf;
	} else {
		measure_through(&perf_interface, events, &readings->perf);
		measure_through(&perfmon_interface, events, &readings->perfmon);
		if (row->switches)
			partner_end();
	}
}

static void explain_gap(struct reading *reading, const struct reading *death)
{
	if (!reading->taken && !*reading->remark)
		*reading = *death;
}

static void report_row(const struct loop_event *events, struct readings *shared)
{
	struct reading death = { 0 };

	printf("%-24s", row->name);
	fflush(stdout);
	period = row->overflows ? events->period : 0;
	if (period && !events->is_software)
		period *= stretch_needed_now();
	memset(shared, 0, sizeof(*shared));
	measure_apart(measure_row, events, shared, &death);
	explain_gap(&shared->perfmon, &death);
	explain_gap(&shared->perf, &death);

	print_figure(shared->perfmon.taken, shared->perfmon.value);
	print_figure(shared->perf.taken, shared->perf.value);
	if (shared->perfmon.taken && shared->perf.taken)
		printf(" %10.2f\n", (double)shared->perfmon.value / shared->perf.value);
	else
		printf(" %10s\n", "-");
	print_remarks(shared);
}

void report_costs(bool has_pmu, struct readings *shared)
{
	printf("\nCosts of %s events, as medians in time-stamp cycles; they are not judged.\n",
	       has_pmu ? "hardware" : "software");
	printf("%-24s %10s %10s %10s\n", "cost", "perfmon", "perf_event", "ratio");
	for (row = rows; row < rows + sizeof(rows) / sizeof(*rows); row++)
		report_row(has_pmu ? hardware_events : software_events, shared);
}
