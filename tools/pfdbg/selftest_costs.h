/* SPDX-License-Identifier: MIT */
/* The self-test's costs: the same work through two interfaces, timed alike. */
#ifndef PFDBG_SELFTEST_COSTS_H
#define PFDBG_SELFTEST_COSTS_H

#include <signal.h>
#include <stddef.h>

#include "selftest.h"

#define MAX_COST_EVENTS 3

/* Events at user level in the calling thread.  A call returns 0, or -1 with errno. */
struct interface {
	/* Leaves them stopped.  With a period, the first signals.  A failure leaves a remark. */
	int (*open)(const struct loop_event *events, size_t count, uint64_t period,
		    struct reading *reading);
	void (*close)(void); /* also after a failure to open */
	int (*start)(void);
	int (*stop)(void);
	int (*read)(void);
	uint64_t (*first_count)(void); /* as last read */
	const volatile sig_atomic_t *overflows; /* each taken, and the event restarted */
};

/* selftest_costs_perfmon.c, selftest_costs_perf.c */
extern const struct interface perfmon_interface, perf_interface;

/* selftest_meter.c.  A cost is a median in time-stamp cycles, or -1 with errno. */
int stay_on_this_cpu(void);
int64_t cost_of_call(int (*call)(void));
int64_t cost_after_pause(int (*call)(void));
int64_t cost_of_overflow(const struct interface *interface, const struct loop_event *event,
			 uint64_t period);

/* selftest_partner.c */
int partner_start(void);
int partner_round_trip(void);
void partner_end(void);

#endif
