/* SPDX-License-Identifier: MIT */
/* From a descriptor's PMDs to values. */
#ifndef PFG_VALUES_H
#define PFG_VALUES_H

#include <pfm-glue/registers.h>
#include <stdbool.h>

struct pfg_reading {
	int fd;
	const struct pfarg_pmd *written;
	size_t count;
	unsigned int nr_sets;
	uint32_t causes; /* that the caller knows of */
	uint64_t unseen_ns; /* for which those kept it from counting */
	bool software_in_every_set; /* under the same number, though written[] names one set */
	bool without_times; /* each of these saves a system call; unless the target was yielded to */
	bool without_status; /* unless the read fails */
};

/* With EBUSY, when the counters were taken, the values are filled in all the same. */
int pfg_take_reading(const struct pfg_reading *reading, struct pfg_value *values,
		     struct pfg_error *error);

#endif
