/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing is switched on and off throughout such a test, and it must leave nothing behind. */
#ifndef PERFMON_RACE_FIXTURE_H
#define PERFMON_RACE_FIXTURE_H

#include "racing.h"
#include "../../kselftest_harness.h"

/* Seconds.  It only ends a test that hangs, and the debug kernel can be very slow. */
#define RACE_TIMEOUT 1800

FIXTURE(race)
{
	__u64 seed;
};

FIXTURE_SETUP(race)
{
	self->seed = first_seed();
	race_begin();
}

FIXTURE_TEARDOWN(race)
{
	race_end();
}

#endif
