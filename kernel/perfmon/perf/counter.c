// SPDX-License-Identifier: GPL-2.0
/*
 * Alarms of software events.  perf keeps no period for them that could be moved
 * as a hardware counter's can.  So an armed fault or switch counter calls at every
 * event, and a clock's timer is aimed anew each time that it expires.
 */

#include "perf/counter.h"

/* From the clock's own handler. */
void pfm_timer_expire_in(struct perf_event *clock, s64 ns)
{
	const u64 late = perf_event_lateness_local(clock);

	/* Leave the thread at least as much time as it took to get here. */
	ns = max_t(s64, ns, clamp_t(u64, late, PFM_SHORTEST_TIMER, TICK_NSEC));
	perf_event_stage_period_local(clock, late + ns);
}

/* As pfm_counter_program(). */
u64 pfm_counter_program_software(struct pfm_counter *counter, u64 left, u64 period)
{
	u64 count;

	if (counter->alarm == PFM_ALARM_CALL) {
		pfm_counter_stage(counter, 1);
		return pfm_counter_peek(counter);
	}

	count = perf_event_set_period_local(counter->event, left, period);
	counter->timer_due = count + left;
	return count;
}

/*
 * Have the alarm come no later than @left events after the last read.  NMI-safe.
 * Returns false if only pfm_counter_program() can do that.
 */
bool pfm_counter_follow_software(struct pfm_counter *counter, s64 left, bool in_own_handler)
{
	const u64 due = pfm_counter_peek(counter) + left;

	if (counter->alarm == PFM_ALARM_CALL) {
		pfm_counter_stage(counter, 1);
		return true;
	}
	if (!in_own_handler)
		return (s64)(due - counter->timer_due) >= 0;

	pfm_timer_expire_in(counter->event, left);
	counter->timer_due = due;
	return true;
}

/* From the counter's own handler. */
void pfm_counter_silence_software(struct pfm_counter *counter)
{
	pfm_counter_silence(counter);
	counter->timer_due = pfm_counter_peek(counter) + PFM_PERIOD_NEVER;
}
