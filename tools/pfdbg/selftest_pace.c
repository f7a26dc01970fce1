// SPDX-License-Identifier: MIT
/*
 * How far to stretch the period, so that perf's throttle does not spoil a check.  perf shares its
 * limit out among the ticks, and stops a counter from the interrupt that reaches a tick's share
 * until the next tick.
 */
#include <time.h>

#include "selftest.h"
#include "setting.h"

#define NS_PER_S 1000000000ULL
/* The CPU may run faster than when it was timed. */
#define SPEED_MARGIN 4
/* If every interrupt stops the counter, half of this keeps the loss within the tolerance. */
#define TICKS_TO_OUTWEIGH_A_STOP 24
#define TIMINGS 8

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
	return (dividend + divisor - 1) / divisor;
}

uint64_t stretch_for(uint64_t period_ns, uint64_t tick_ns, uint64_t max_sample_rate)
{
	const uint64_t ticks_per_s = (NS_PER_S + tick_ns / 2) / tick_ns;
	const uint64_t share = divide_up(max_sample_rate, ticks_per_s);
	const uint64_t shortest_ns = share > 1 ? divide_up(SPEED_MARGIN * tick_ns, share - 1) :
						 TICKS_TO_OUTWEIGH_A_STOP * tick_ns;

	return divide_up(shortest_ns, period_ns);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The least of several, since an interrupt or a slow clock only adds time.  Never 0. */
static uint64_t time_one_period(void)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TIMINGS; i++) {
		const uint64_t start = now_ns();
		uint64_t taken;

		run_loop(BRANCH_PERIOD);
		taken = now_ns() - start + 1;
		if (taken < least)
			least = taken;
	}
	return least;
}

uint64_t stretch_needed_now(void)
{
	static uint64_t period_ns;
	struct timespec tick;
	long rate;

	if (setting_read_number(KERNEL_SYSCTL "/perf_event_max_sample_rate", &rate) ||
	    clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return 1;
	if (!period_ns)
		period_ns = time_one_period();
	return stretch_for(period_ns, tick.tv_nsec, rate);
}
