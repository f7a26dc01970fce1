// SPDX-License-Identifier: GPL-2.0
/* Choosing the periods of inherited events, and telling when one has ended. */

#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/siphash.h>

#include "perf/tick.h"

/**
 * struct pfm_progress - kept in each copy of a sampling event
 * @due: The copy's count at which the present period ends.
 * @period: What the sample at its end will stand for.
 */
struct pfm_progress {
	u64 due;
	u64 period;
};

static_assert(sizeof(struct pfm_progress) <= sizeof_field(struct perf_event, owner_data));

/* A generator would need a state that all CPUs write, so hash the copy's count instead. */
static u64 draw_period(const struct pfm_counter *counter, u64 salt)
{
	const siphash_key_t key = { { atomic64_read(&counter->phase) } };
	u64 period = counter->period;

	if (counter->random_mask)
		period += siphash_1u64(salt, &key) & counter->random_mask & (PFM_PERIOD_NEVER - 1);

	/* With 1, the Intel driver would turn to the branch trace store. */
	return pfm_counter_is_hardware(counter) ? max(period, 2ULL) : period;
}

/*
 * If each thread began with a whole period, those that are shorter would never be
 * sampled.  So it begins with a part of one.  Steps of the golden ratio spread those
 * parts more evenly than random numbers would, for any number of threads in a row.
 */
static u64 next_part_of(struct pfm_counter *counter, u64 period)
{
	const u64 phase = atomic64_add_return(GOLDEN_RATIO_64, &counter->phase);

	return mul_u64_u64_shr(phase, period, 64) + 1;
}

/* For @counter's event or a copy of it, which has not run.  @first is 0 to spread the threads. */
void pfm_tick_begin(struct pfm_counter *counter, struct perf_event *event, u64 first)
{
	struct pfm_progress *progress = perf_event_owner_data(event);

	progress->period = first ? first : draw_period(counter, 0);
	progress->due = first ? first : next_part_of(counter, progress->period);

	if (counter->alarm == PFM_ALARM_CALL) {
		perf_event_stage_period_local(event, 1);
	} else {
		perf_event_set_first_period(event, progress->due);
		perf_event_stage_period_local(event, draw_period(counter, progress->due));
	}
}

/* The alarm of @tick's event has gone off.  If a period has ended, fill in @tick, and go on. */
bool pfm_tick_take(const struct pfm_counter *counter, struct pfm_tick *tick)
{
	struct perf_event *event = tick->event;
	struct pfm_progress *progress = perf_event_owner_data(event);
	const u64 count = perf_event_peek_local(event);
	const s64 late = count - progress->due;
	u64 next;

	/* A timer can be early, and a fault or switch counter calls at every event. */
	if (late < 0 && !pfm_counter_is_hardware(counter) &&
	    !perf_event_is_throttled_local(event)) {
		if (counter->alarm == PFM_ALARM_TIMER)
			pfm_timer_expire_in(event, -late);
		return false;
	}

	next = draw_period(counter, count);
	if (pfm_counter_is_hardware(counter)) {
		/* The driver has already loaded the period that was staged before. */
		const u64 loaded = perf_event_staged_period_local(event);

		perf_event_stage_period_local(event, next);
		next = loaded;
	}

	tick->period = progress->period;
	tick->missed = unlikely(late >= (s64)next) ? div64_u64(late, next) : 0;
	tick->throttled = perf_event_is_throttled_local(event);
	progress->due += (tick->missed + 1) * next;
	progress->period = next;

	if (counter->alarm == PFM_ALARM_TIMER)
		pfm_timer_expire_in(event, progress->due - count);
	return true;
}
