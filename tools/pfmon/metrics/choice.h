/* SPDX-License-Identifier: MIT */
/* Which of a group's definitions this machine can count. */
#ifndef PFMON_CHOICE_H
#define PFMON_CHOICE_H

#include "metrics/group_file.h"
#include "options.h"

/*
 * Fills one for each metric that the group defines for this CPU, but not their operands.  Returns
 * their number, which is at most that of the definitions.
 */
size_t choose_metrics(const struct group *group, const struct options *options,
		      struct metric *metrics);
/* Whether these events, which exist, can be on the counters at once. */
bool events_fit_together(const char *const *names, size_t count, struct pfg_error *error);
/* For an event that exists. */
bool takes_a_counter(const char *name);

/* For --show-metrics.  False if a group has a mistake. */
bool show_metrics(const struct options *options);

#endif
