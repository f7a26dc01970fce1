/* SPDX-License-Identifier: GPL-2.0 */
/* Naming events without PMCs, and causing page faults.  Errors are reported as in support.h. */
#ifndef PERFMON_EVENTS_H
#define PERFMON_EVENTS_H

#include "acts.h"
#include "support.h"

#define PMD_SOFT PFM_FIRST_SOFTWARE_PMD
#define BOTH_LEVELS (PFM_LEVEL_USER | PFM_LEVEL_KERNEL)

/* At user level. */
struct pfarg_event core_event(int set, int reg, enum event event);
struct pfarg_event software_event(int set, int reg, __u64 code);

int write_events(int fd, const struct pfarg_event *events, int n);
int write_event(int fd, struct pfarg_event event);
/* Names the event and zeroes its PMD. */
void count_event(int fd, struct pfarg_event event);
/* Strict and unloaded.  PMD_SOFT counts the event at user level. */
int software_context(__u32 flags, __u64 code);
/* Every general counter counts branches, which no fixed counter can. */
void fill_counters(int fd, int set);

/* In a buffer that the next call reuses. */
const char *fdinfo_of(int fd);

/* The first read of each of these pages is one minor fault, in any process forked since. */
const void *fresh_pages(__u64 count);
void renew_fresh_pages(void);
/* Maps all of the program, so that it causes no faults but those that it means to. */
void prefault(void);

/* Reads a page in each round. */
loop_fn loop_touch;
/* run_counted() over so many fresh pages. */
int touch_counted(int fd, __u64 pages);

#endif
