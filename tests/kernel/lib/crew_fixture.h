/* SPDX-License-Identifier: GPL-2.0 */
/* The test runs on CPU 0, and has a crew on CPU 1 that is gone before the next test begins. */
#ifndef PERFMON_CREW_FIXTURE_H
#define PERFMON_CREW_FIXTURE_H

#include "crew.h"
#include "../../kselftest_harness.h"

FIXTURE(crew)
{
	struct member *first;
};

FIXTURE_SETUP(crew)
{
	pin_to_cpu(0);
	self->first = crew_found(1);
}

FIXTURE_TEARDOWN(crew)
{
	crew_dismiss();
}

#endif
