/* SPDX-License-Identifier: MIT */
/*
 * The values of energy and uncore events.  They are kept apart from the units' counts: a socket's
 * value is no thread's, and runs that watch one socket at once all see the same events.
 */
#ifndef PFMON_SOCKET_RESULTS_H
#define PFMON_SOCKET_RESULTS_H

#include "counts.h"

struct results;

struct socket_event {
	const char *name;
	const char *unit; /* "" for plain events */
	double scale; /* from a count to the unit */
};

struct amount {
	double value; /* in the event's unit; a job's energy would overflow a count */
	struct count count;
};

/* What one run saw of one socket, in all or in an interval. */
struct reading {
	uint32_t run;
	uint32_t socket;
	const char *machine; /* only in distinct ones */
	uint64_t began_us; /* by the host's calendar clock; 0 in an interval */
	uint64_t span_ns;
	uint64_t start_ns, end_ns; /* as in a unit */
	struct amount amounts[];
};

struct readings {
	struct reading **all;
	size_t count;
};

/* Appends an empty one. */
struct reading *readings_add(struct readings *readings, const struct results *results);
void readings_free(struct readings *readings);

/*
 * Copies in which nothing is twice.  Of readings that overlap on one socket of one host the longest
 * stays, and is scaled to the time in which any of them ran.
 */
struct readings readings_distinct(const struct results *results);
/*
 * The sum of distinct readings, with no run or socket.  Its span is the longest for which any socket
 * was watched.  The caller frees it.
 */
struct reading *readings_total(const struct results *results, const struct readings *distinct);

#endif
