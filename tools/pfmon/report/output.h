/* SPDX-License-Identifier: MIT */
/* Where reports go: names with a rank or host in them, and files that are replaced whole. */
#ifndef PFMON_OUTPUT_H
#define PFMON_OUTPUT_H

#include <stdio.h>

#include "results.h"

struct output {
	FILE *file; /* NULL until it is opened */
	char *path;
	char *temporary; /* NULL if the file is written in place */
};

/* Replaces %r, %h, %p and %%, and checks that the file can be written.  NULL stays NULL. */
const char *output_name(const char *pattern);
/* Whether reports on different units get a file each. */
bool output_splits(const char *name);

/*
 * Opens @name, or standard output for NULL.  The name of @unit's own file has its thread or CPU
 * added.  After a failure, which is reported, writes are discarded and output_failed() is true.
 */
FILE *output_open(struct output *output, const char *name, const struct unit *unit, bool append);
/* From now on the file is open only during each write.  This changes output->file. */
void output_give_up_descriptor(struct output *output);
/* Puts the file in place, or leaves the earlier one if any write failed. */
void output_close(struct output *output);
bool output_failed(void);

#endif
