/* SPDX-License-Identifier: MIT */
/* Where groups of metrics are found: the user's directories, and then pfmon's own. */
#ifndef PFMON_GROUPS_H
#define PFMON_GROUPS_H

#include "metrics/group_file.h"

/* By its name, or by the path of its file.  Exits on failure. */
struct group group_load(const char *name);
/* All that can be found by name, in order.  One with a mistake is told of, and left out. */
struct group *groups_load_all(size_t *count, bool *faultless);

#endif
