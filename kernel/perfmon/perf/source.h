/* SPDX-License-Identifier: GPL-2.0 */
/* The sources of events: the core PMU, and the kernel's own software events. */
#ifndef _PERFMON_PERF_SOURCE_H
#define _PERFMON_PERF_SOURCE_H

#include <linux/perfmon_pmu.h>

struct perf_event_attr;

/* How an event tells us that it has reached a given count. */
enum pfm_alarm {
	PFM_ALARM_NMI, /* a hardware counter wraps */
	PFM_ALARM_TIMER, /* a clock's timer expires, in hard interrupt context */
	PFM_ALARM_CALL, /* the fault handler or the scheduler calls us at every event */
};

bool pfm_source_has_software_event(u64 code);
enum pfm_alarm pfm_source_describe(const struct pfm_event *event, struct perf_event_attr *attr);

bool pfm_watchdog_has_counter(void);
bool __init pfm_counters_are_dead(void);

#endif /* _PERFMON_PERF_SOURCE_H */
