/* SPDX-License-Identifier: MIT */
/* The kernel's trace switches and statistics. */
#ifndef PFDBG_SWITCHES_H
#define PFDBG_SWITCHES_H

#include <stdbool.h>

/* The bits of the debug file. */
#define TRACE_CALLS 0x1
#define TRACE_OVERFLOWS 0x2

struct switch_request {
	unsigned int trace_off; /* applied first */
	unsigned int trace_on;
	bool lift_rate_limit;
	bool reset_stats;
};

/* Make the changes and report the state that the kernel then shows.  False if one failed. */
bool switches_apply(const struct switch_request *request);

#endif
