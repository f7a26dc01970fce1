/* SPDX-License-Identifier: MIT */
/* The records of a run, matched to the rows of the tables. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include <stdio.h>

#include "meter.h"

#define MAX_MACHINES 8
#define MAX_ROWS 64

enum side {
	OURS,
	PEER,
	NR_SIDES
};
enum section {
	TARGETS,
	OTHERS,
	FLATNESS,
	UNUSED,
	NR_SECTIONS
};

struct row {
	enum section section;
	const char *name;
	const char *title;
	int target; /* the most that ours may cost, in percent of the peer; 0 for none */
	/* A target that is out of reach stays missed, but tests fail only above this percentage. */
	int held_at;
	const char *held_on; /* a pattern of the machines where that is so, or NULL for all */
	const char *baseline; /* a row to subtract */
};

struct result {
	bool has[NR_SIDES];
	struct cost cost[NR_SIDES];
};

struct machine {
	char name[32];
	bool in_cycles; /* real hardware, where MSR accesses cannot be counted */
	struct result results[MAX_ROWS];
};

extern const struct row rows[];
extern const size_t nr_rows;

/* A line "machine NAME" comes before each machine's records.  Returns how many; exits on error. */
size_t results_read(FILE *file, struct machine *machines);

bool result_is_whole(const struct result *result);
double result_ratio(const struct result *result);
/* NULL if the row meets its target, or else what is wrong. */
const char *result_fault(const struct row *row, const struct result *result);
/* Whether it misses only a target that is known to be out of reach, and has got no worse. */
bool result_is_held(const struct row *row, const struct result *result, const char *machine);

void chart_print(const struct machine *machines, size_t nr_machines);

#endif
