/* SPDX-License-Identifier: MIT */
/* From the groups on the command line to their metrics, and to the events that those need. */
#ifndef PFMON_OPERANDS_H
#define PFMON_OPERANDS_H

#include "options.h"

/* Adds both to @options.  Exits on failure. */
void operands_request(struct options *options);

#endif
