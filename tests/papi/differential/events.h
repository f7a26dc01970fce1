/* SPDX-License-Identifier: MIT */
/* The events that both libraries know on the emulated skylake and zen, and what they count. */
#ifndef DIFFERENTIAL_EVENTS_H
#define DIFFERENTIAL_EVENTS_H

#include <stdbool.h>

#define MAX_EVENTS 14

struct event {
	const char *name;
	int per_round;
	unsigned int natives; /* a bit for each counter that it needs; derived events share them */
	bool is_difference;
};

struct machine {
	const char *model;
	int counters; /* so many native events of any kind fit beside the watchdog */
	unsigned int single_natives; /* that only one counter can count */
	int nr_events;
	struct event events[MAX_EVENTS];
};

const struct machine *this_machine(void);

static inline const struct event *event_at(int index)
{
	return &this_machine()->events[index];
}

/* The last two of each machine's events. */
#define NR_SOFTWARE_EVENTS 2

static inline bool is_software(const struct event *event)
{
	return !event->natives;
}

static inline bool is_derived(const struct event *event)
{
	return __builtin_popcount(event->natives) > 1;
}

#endif
