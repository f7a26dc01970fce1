/* SPDX-License-Identifier: MIT */
/* Parts of the table of presets that is built into PAPI, in its own format.  The caller frees them. */
#ifndef PERFMON_PRESET_ROWS_H
#define PERFMON_PRESET_ROWS_H

/* The sections that have a CPU line for @cpu, each under that line alone.  NULL without memory. */
char *preset_rows_of_cpu(const char *table, const char *cpu);
/* Of those, one preset's rows.  Empty if there are none. */
char *preset_rows_of(const char *sections, const char *symbol);

#endif
