/* SPDX-License-Identifier: GPL-2.0 */
/* Periods that run in many threads at once, each in its own copy of an event. */
#ifndef _PERFMON_PERF_TICK_H
#define _PERFMON_PERF_TICK_H

#include "perf/counter.h"

/**
 * struct pfm_tick - the end of a period, in the current thread
 * @event: The copy that has counted it.
 * @regs: Where the alarm went off.
 * @period: The number of events for which the sample stands.
 * @missed: Further periods that have passed with no alarm.
 * @throttled: perf has stopped the event until its next timer tick.
 */
struct pfm_tick {
	struct perf_event *event;
	struct pt_regs *regs;
	u64 period;
	u64 missed;
	bool throttled;
};

void pfm_tick_begin(struct pfm_counter *counter, struct perf_event *event, u64 first);
bool pfm_tick_take(const struct pfm_counter *counter, struct pfm_tick *tick);

/* The current thread's counts in the tick's group. */
static inline void pfm_tick_counts(const struct pfm_tick *tick, struct perf_task_counts *counts)
{
	perf_event_task_counts(tick->event, counts);
}

#endif /* _PERFMON_PERF_TICK_H */
