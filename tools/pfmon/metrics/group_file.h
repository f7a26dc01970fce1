/* SPDX-License-Identifier: MIT */
/* The text of a group of metrics.  Documentation/pfmon-metrics.rst describes it. */
#ifndef PFMON_GROUP_FILE_H
#define PFMON_GROUP_FILE_H

#include "metrics/formula.h"

/* A metric can have several, of which the first that a machine can count holds. */
struct definition {
	const char *name;
	const char *unit;
	const struct formula *formula;
	uint32_t cpus; /* of enum cpu */
	unsigned int line;
};

struct group {
	const char *name;
	const char *path;
	const char *description;
	struct definition *definitions; /* the caller frees them, even after a failure */
	size_t nr_definitions;
};

/* Fills all but the name and path, from @size bytes and a NUL.  An error begins with "PATH:LINE". */
bool group_parse(struct group *group, const char *data, size_t size, struct error *error);

#endif
