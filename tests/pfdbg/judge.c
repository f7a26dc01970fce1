// SPDX-License-Identifier: MIT
/* The self-test's judgements, on readings that only real hardware gives. */
#include "../check.h"
#include "selftest.h"

#define NOT_TAKEN UINT64_MAX

static const struct row {
	const char *name;
	uint64_t perfmon, perf, expected;
	enum judgement judgement;
} rows[] = {
	{ "at the upper limit", 1100, 1000, 1000, AGREES },
	{ "at the lower limit", 900, 1000, 1000, AGREES },
	{ "over it", 1101, 1000, 1000, FAILED },
	{ "under it", 899, 1000, 1000, FAILED },
	{ "only perf_event is off", 1000, 2000, 1000, AGREES },
	{ "both are off alike", 2050, 2000, 1000, BOTH_OFF },
	{ "both are off, differently", 3000, 2000, 1000, FAILED },
	{ "both count nothing", 0, 0, 1000, BOTH_OFF },
	{ "perfmon has no reading", NOT_TAKEN, 1000, 1000, FAILED },
	{ "right without a peer", 1000, NOT_TAKEN, 1000, AGREES },
	{ "wrong without a peer", 2000, NOT_TAKEN, 1000, FAILED },
	{ "cycles agree", 1050, 1000, 0, AGREES },
	{ "cycles differ", 1200, 1000, 0, FAILED },
	{ "no cycles in either", 0, 0, 0, BOTH_OFF },
	{ "cycles without a peer", 1000, NOT_TAKEN, 0, UNCHECKED },
	{ "no cycles, and no peer", 0, NOT_TAKEN, 0, FAILED },
}, *row;

static void judges(void)
{
	const struct readings readings = {
		.perfmon = { .taken = row->perfmon != NOT_TAKEN, .value = row->perfmon },
		.perf = { .taken = row->perf != NOT_TAKEN, .value = row->perf },
	};

	CHECK_EQ(judge(&readings, row->expected, 0.1), row->judgement);
}

int main(void)
{
	for (row = rows; row < rows + COUNT_OF(rows); row++)
		run_test(row->name, NULL, judges);
	return finish_tests();
}
