/* SPDX-License-Identifier: MIT */
/* -l, -L, -i and -I.  Each exits on failure. */
#ifndef PFMON_CATALOG_H
#define PFMON_CATALOG_H

#include <stdbool.h>

void catalog_list(const char *pattern, bool with_masks);
void catalog_describe(const char *pattern);
void catalog_describe_pmu(void);

#endif
