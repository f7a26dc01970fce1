/* SPDX-License-Identifier: MIT */
/* For --regions, where the command counts its own events, and pfmon holds no counter. */
#ifndef PFMON_MEASURE_REGIONS_H
#define PFMON_MEASURE_REGIONS_H

#include "measure/command.h"
#include "results.h"

/* As session_run(). */
void regions_run(const struct options *options, struct command *command, struct results *results);

#endif
