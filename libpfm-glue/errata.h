/* SPDX-License-Identifier: MIT */
/* Where the vendor's event list and the table in use disagree.  Names are as libpfm4 has them. */
#ifndef PFG_ERRATA_H
#define PFG_ERRATA_H

#include "catalog.h"

struct erratum {
	uint32_t cpus;
	const char *event;
	const char *masks; /* a pattern */
	uint32_t code; /* the selector's low half; 0 if the event needs PEBS */
	int32_t extra; /* or ERRATUM_SAME_EXTRA */
};

#define ERRATUM_SAME_EXTRA (-1)

/* NULL if the table is right. */
const struct erratum *pfg_erratum(const struct catalog *catalog, const char *event,
				  const char *mask);

/* Whether a stand-in has what the CPU's own list lacks: that mask, or with NULL the whole event. */
bool pfg_is_withheld(const struct catalog *catalog, const char *event, const char *mask);

#endif
