/* SPDX-License-Identifier: MIT */
/* Our definitions of PAPI's presets.  With no header of PAPI's, a host test can read them. */
#ifndef PAPI_PERFMON_PRESET_TABLE_H
#define PAPI_PERFMON_PRESET_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define MAX_PRESET_TERMS 8

/* A sum of native events.  The first term's weight is positive. */
struct preset_row {
	uint32_t cpus; /* enum cpu */
	const char *symbol;
	const char *note; /* where it counts more or less than PAPI's description says; or NULL */
	struct preset_term {
		int weight; /* 0 ends them */
		const char *native;
	} terms[MAX_PRESET_TERMS];
};

/* The first row that is for the CPU, and whose events it has, holds. */
extern const struct preset_row preset_rows[];
extern const size_t nr_preset_rows;

#endif
