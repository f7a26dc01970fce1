/* SPDX-License-Identifier: MIT */
/* The kernel's records of mappings and tasks, through perf's dummy event. */
#ifndef PFMON_RECORDS_H
#define PFMON_RECORDS_H

#include "measure/timeline.h"

struct record_ring {
	int fd;
	int cpu;
	size_t size;
	int cpu_source; /* the event that records all tasks there, or -1 */
	struct perf_event_mmap_page *page;
};

struct records {
	struct record_ring *rings;
	size_t nr_rings;
	int *sources; /* the events that write to the rings */
	size_t nr_sources;
	uint64_t lost; /* by sources that have been closed */
	pid_t watched; /* by records_open_births() */
};

/* A ring of @size bytes for each CPU.  These four fail with false and errno. */
bool records_open(struct records *records, size_t size);
/* Adds a thread and all that it starts from now on. */
bool records_watch(struct records *records, pid_t tid);
/* Or everything that runs on those CPUs.  It is called again when they change. */
bool records_watch_cpus(struct records *records, const bool cpus[MAX_CPUS]);
/* Instead of those: one small ring that notes only what @tid itself starts. */
bool records_open_births(struct records *records, pid_t tid);

bool records_take(struct records *records, struct timeline *timeline, uint64_t until);
uint64_t records_lost(const struct records *records);
uint64_t records_births(const struct records *records);
void records_close(struct records *records);

#endif
