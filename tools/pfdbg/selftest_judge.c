// SPDX-License-Identifier: MIT
/* Whether a pair of readings is right. */
#include "selftest.h"

static bool is_near(uint64_t value, uint64_t reference, double tolerance)
{
	return (double)distance(value, reference) <= tolerance * (double)reference;
}

/* An expected value of 0 means that only perf_event can say.  The tolerance is a fraction. */
enum judgement judge(const struct readings *readings, uint64_t expected, double tolerance)
{
	const struct reading *ours = &readings->perfmon, *peer = &readings->perf;

	if (!ours->taken)
		return FAILED;
	if (expected && is_near(ours->value, expected, tolerance))
		return AGREES;
	if (!peer->taken)
		return expected || !ours->value ? FAILED : UNCHECKED;
	if (!is_near(ours->value, peer->value, tolerance))
		return FAILED;
	/* No loop takes 0 cycles. */
	return expected || !ours->value ? BOTH_OFF : AGREES;
}
