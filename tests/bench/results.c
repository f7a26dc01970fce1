// SPDX-License-Identifier: MIT
#include "results.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* Debian's PAPI has no presets to define there, which halves its start. */
#define NO_PEER_PRESETS "@(spr|zen4)"

const struct row rows[] = {
	{ TARGETS, "read-1", "Read by system call, 1 counter", .target = 52 },
	{ TARGETS, "read-3", "Read by system call, 3 counters", .target = 50 },
	{ TARGETS, "start-stop", "Start + stop", .target = 20 },
	{ TARGETS, "start-stop-rdpmc", "Start + stop, with RDPMC", .target = 25 },
	{ TARGETS, "start-stop-cold", "Start + stop, after 30 ms", .target = 30 },
	{ TARGETS, "overflow", "Overflow: signal, read, restart", .target = 60 },
	{ TARGETS, "rearm", "Overflow that re-arms itself", .target = 85 },
	{ TARGETS, "sample-default", "Buffered sample, default format", .target = 70 },
	{ TARGETS, "sample-ring", "Buffered sample, ring format", .target = 70 },
	{ TARGETS, "reload", "Write, load, start, stop, unload", .target = 50 },
	{ TARGETS, "switch", "Task switch, counting", .target = 60, .held_at = 105 },
	{ TARGETS, "switch-rdpmc", "Task switch, counting, with RDPMC", .target = 105 },
	{ TARGETS, "switch-stopped", "Task switch, long stopped", .target = 105 },
	{ TARGETS, "switch-unloaded", "Task switch, long unloaded", .target = 105 },
	{ TARGETS, "papi-read-1", "PAPI_read, 1 event", .target = 85 },
	{ TARGETS, "papi-read-3", "PAPI_read, 3 events", .target = 85 },
	{ TARGETS, "papi-start-stop", "PAPI_start + PAPI_stop", .target = 30 },
	{ TARGETS, "papi-start-stop-cold", "The same, after 30 ms", .target = 30 },
	{ TARGETS, "papi-two-sets", "The same, two event sets in turn", .target = 15 },
	{ TARGETS, "papi-overflow-1", "PAPI_overflow call, 1 event", .target = 60 },
	{ TARGETS, "papi-overflow-3", "PAPI_overflow call, 3 events", .target = 50 },
	{ TARGETS, "papi-profil", "PAPI_profil sample (mean)", .target = 20 },
	{ TARGETS, "papi-init", "PAPI's start, and a first set", .target = 30, .held_at = 36,
	  .held_on = NO_PEER_PRESETS },
	{ TARGETS, "papi-thread", "PAPI thread set-up", .target = 40 },
	{ TARGETS, "program-1e5", "Added to zlib by PAPI, period 10^5", .target = 50, .held_at = 57,
	  .held_on = "!(skylake)", .baseline = "program-alone" },
	{ TARGETS, "program-1e6", "Added to zlib by PAPI, period 10^6", .target = 40, .held_at = 47,
	  .held_on = NO_PEER_PRESETS, .baseline = "program-alone" },
	{ TARGETS, "life", "Create, start, stop, close", .target = 100 },
	{ TARGETS, "memory", "Kernel memory, 3 events (bytes)", .target = 130, .held_at = 170 },

	{ OTHERS, "overflow-lean", "Overflow, perf without DISABLE", .target = 0 },
	{ OTHERS, "program-alone", "zlib, not sampled", .target = 0 },

	{ FLATNESS, "flat-read-3", "Read by system call", .target = 105 },
	{ FLATNESS, "flat-start-stop", "Start + stop", .target = 105 },
	{ FLATNESS, "flat-overflow", "Overflow: signal, read, restart", .target = 105 },
	{ FLATNESS, "flat-sample-ring", "Buffered sample, ring format", .target = 105 },
	{ FLATNESS, "flat-reload", "Write, load, start, stop, unload", .target = 105 },
	{ FLATNESS, "flat-life", "Create, start, stop, close", .target = 105 },
	{ FLATNESS, "flat-switch", "Task switch, counting", .target = 105 },

	{ UNUSED, "unused-syscall", "System call", .target = 100 },
	{ UNUSED, "unused-switch", "Task switch, out and back", .target = 100 },
	/* The allocators' state moves this one by 1% between runs on one kernel. */
	{ UNUSED, "unused-fork", "Fork, exit and wait", .target = 102 },
};

const size_t nr_rows = ARRAY_SIZE(rows);
_Static_assert(ARRAY_SIZE(rows) <= MAX_ROWS, "too many rows");

static struct result *find_result(struct machine *machine, const char *name)
{
	for (size_t i = 0; i < nr_rows; i++)
		if (!strcmp(rows[i].name, name))
			return &machine->results[i];
	errx(1, "there is no row '%s'", name);
}

static void add_record(struct machine *machine, const char *line)
{
	char name[32], side_name[8], unit[16];
	struct result *result;
	struct cost cost;
	enum side side;

	if (sscanf(line, "%31s %7s %15s %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64, name,
		   side_name, unit, &cost.median, &cost.p99, &cost.rdmsrs, &cost.wrmsrs) != 7 ||
	    (strcmp(side_name, "ours") && strcmp(side_name, "peer")))
		errx(1, "not a record: %s", line);

	side = strcmp(side_name, "ours") ? PEER : OURS;
	result = find_result(machine, name);
	if (result->has[side])
		errx(1, "%s has two records of %s for %s", machine->name, name, side_name);
	result->has[side] = true;
	result->cost[side] = cost;
	machine->in_cycles |= !strcmp(unit, "cycles");
}

static void subtract_baselines(struct machine *machine)
{
	for (size_t i = 0; i < nr_rows; i++) {
		struct result *const result = &machine->results[i];
		const struct result *baseline;

		if (!rows[i].baseline)
			continue;
		baseline = find_result(machine, rows[i].baseline);
		for (enum side side = OURS; side < NR_SIDES; side++) {
			if (result->has[side] && !baseline->has[side])
				errx(1, "%s needs %s too", rows[i].name, rows[i].baseline);
			result->cost[side] = cost_less(result->cost[side], baseline->cost[side]);
		}
	}
}

size_t results_read(FILE *file, struct machine *machines)
{
	char line[256], name[sizeof(machines->name)];
	size_t count = 0;

	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		/* Only such names, as they go into the chart unescaped. */
		if (sscanf(line, "machine %31[a-zA-Z0-9_-]", name) == 1) {
			if (count == MAX_MACHINES)
				errx(1, "more than %d machines", MAX_MACHINES);
			strcpy(machines[count++].name, name);
		} else if (count) {
			add_record(&machines[count - 1], line);
		} else {
			errx(1, "the first line must name a machine");
		}
	}
	if (!count)
		errx(1, "no results");
	for (size_t i = 0; i < count; i++)
		subtract_baselines(&machines[i]);
	return count;
}

bool result_is_whole(const struct result *result)
{
	return result->has[OURS] && result->has[PEER];
}

double result_ratio(const struct result *result)
{
	return (double)result->cost[OURS].median / (double)result->cost[PEER].median;
}

const char *result_fault(const struct row *row, const struct result *result)
{
	const struct cost *const ours = &result->cost[OURS], *const peer = &result->cost[PEER];

	if (!row->target)
		return NULL;
	if (ours->median <= 0 || peer->median <= 0)
		return "no cost seen";
	if (ours->median * 100 > peer->median * row->target)
		return "missed";
	return ours->wrmsrs > peer->wrmsrs ? "more MSR writes" : NULL;
}

bool result_is_held(const struct row *row, const struct result *result, const char *machine)
{
	return row->held_at && (!row->held_on || !fnmatch(row->held_on, machine, FNM_EXTMATCH)) &&
	       !result_fault(&(struct row){ .target = row->held_at }, result);
}
