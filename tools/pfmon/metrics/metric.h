/* SPDX-License-Identifier: MIT */
/* A formula that has been tied to the events of a measurement, and its value. */
#ifndef PFMON_METRIC_H
#define PFMON_METRIC_H

#include "metrics/formula.h"
#include "socket_results.h"

#define MAX_METRICS 256

struct operand {
	bool of_socket;
	uint16_t event; /* among the sockets' events, or among the others */
};

struct metric {
	const char *group;
	const char *name;
	const char *unit; /* "" for a plain number */
	const struct formula *formula; /* NULL if this machine cannot measure it */
	const char *lacking; /* and then the cause */
	struct operand operands[MAX_OPERANDS]; /* in the formula's order */
};

/* What was measured of a thread, a CPU, a socket, or all of them. */
struct scope {
	const struct count *counts; /* NULL for a socket */
	const struct amount *amounts; /* NULL for a thread or CPU */
	double seconds; /* NAN if unknown */
	double socket_seconds; /* for a metric that has a socket's operand */
};

struct metric_value {
	const char *excuse; /* why there is none; otherwise NULL */
	double value;
	uint32_t state; /* the worst of its operands': PFG_EXACT, PFG_SCALED or PFG_SHORT */
};

/* Whether it has operands, and the scope has all of them. */
bool metric_applies(const struct metric *metric, const struct scope *scope);
/* Whether part of a region's time is missing. */
bool time_is_short(const struct count *first);
/* The scope must have its operands. */
struct metric_value metric_evaluate(const struct metric *metric, const struct scope *scope);
/* "exact", "scaled", "short" or "no value". */
const char *metric_state_name(const struct metric_value *value);
/* Its name with the unit, such as "power [W]". */
const char *metric_label(const struct metric *metric);
/* Enough for four significant digits. */
int metric_decimals(double value);

#endif
