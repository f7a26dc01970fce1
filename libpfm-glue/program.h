/* SPDX-License-Identifier: MIT */
/* Telling the kernel which event each PMD of each set counts. */
#ifndef PFG_PROGRAM_H
#define PFG_PROGRAM_H

#include <pfm-glue/registers.h>
#include <stdbool.h>

struct pfg_programming {
	const struct pfg_event *events;
	const struct pfg_slot *slots;
	size_t count;
	uint64_t switch_ns; /* the length of a turn; 0 is 2 ms */
	bool rotates; /* so the sets take no turns */
	bool software_in_every_set;
	uint64_t old_pmds; /* those that an earlier programming of set 0 may have named */
};

int pfg_write_sets(int fd, const struct pfg_programming *programming, struct pfg_error *error);

#endif
