// SPDX-License-Identifier: MIT
#include "verdict.h"

#include <assert.h>

#include "internal.h"

/* The time that these hide is known, so an estimate can make up for them. */
#define SCALABLE_CAUSES (PFG_CAUSE_NOT_STARTED | PFG_CAUSE_MASKED | PFG_CAUSE_YIELDED)

/* The kernel records a new kind of loss in a word that it takes from reserved2. */
static_assert(sizeof(((struct pfm_status *)NULL)->reserved2) == 4 * sizeof(uint64_t),
	      "pfg_causes() must learn of the new field in struct pfm_status");

/* A target that blocks is masked too, on its way into the sleep, but runs none of its own code. */
static uint64_t masked_ns(const struct pfm_status *status)
{
	const bool slept = status->ctx_flags & PFM_FL_NOTIFY_BLOCK && !status->broken_blocks;

	return slept ? 0 : status->time_masked;
}

/* Lost records and reports leave the sums whole, and skipped tasks were not to be counted. */
uint32_t pfg_causes(const struct pfm_status *status)
{
	uint32_t causes = (status->flags & PFM_STATUS_EVER_STARTED ? 0 : PFG_CAUSE_NOT_STARTED) |
			  (status->throttles ? PFG_CAUSE_THROTTLED : 0) |
			  (status->broken_blocks ? PFG_CAUSE_BROKEN_BLOCK : 0) |
			  (status->privileged_execs ? PFG_CAUSE_PRIVILEGED_EXEC : 0) |
			  (status->cpu_offlines ? PFG_CAUSE_CPU_OFFLINE : 0) |
			  (status->time_yielded ? PFG_CAUSE_YIELDED : 0);

	if (masked_ns(status) && !status->broken_blocks)
		causes |= PFG_CAUSE_MASKED;
	if (status->flags & PFM_STATUS_COUNTERS_LOST || status->time_without_counters)
		causes |= PFG_CAUSE_COUNTERS_TAKEN;
	for (size_t i = 0; i < ARRAY_SIZE(status->reserved2); i++)
		causes |= status->reserved2[i] ? PFG_CAUSE_UNKNOWN : 0;
	return causes;
}

uint64_t pfg_unseen_ns(const struct pfm_status *status)
{
	return masked_ns(status) + status->time_without_counters + status->time_yielded;
}

const char *pfg_cause_text(uint32_t causes)
{
	switch (causes & -causes) {
	case 0:
		return "";
	case PFG_CAUSE_NOT_STARTED:
		return "counting was never started";
	case PFG_CAUSE_THROTTLED:
		return "the kernel throttled an event that overflowed too often";
	case PFG_CAUSE_MASKED:
		return "the target ran on while counting waited for a restart";
	case PFG_CAUSE_COUNTERS_TAKEN:
		return "another user took the counters";
	case PFG_CAUSE_BROKEN_BLOCK:
		return "the target ran on in the kernel, or was woken, when it was to wait for a restart";
	case PFG_CAUSE_PRIVILEGED_EXEC:
		return "a process ran a set-user-ID or unreadable program, which may not be measured";
	case PFG_CAUSE_CPU_OFFLINE:
		return "a CPU went offline";
	case PFG_CAUSE_HANDLER_SKIPPED:
		return "counting paused for the overflow signal's handler, which did not run to its end";
	case PFG_CAUSE_YIELDED:
		return "the target needed the counters to measure itself";
	default:
		return "the kernel missed events in a way that this library does not know";
	}
}

void pfg_judge(struct pfg_value *value)
{
	const uint64_t active_ns = value->active_ns, total_ns = value->total_ns;

	/* With no time at all, as when the thread slept from start to stop, nothing was missed. */
	if (!active_ns && (total_ns || value->causes & PFG_CAUSE_NOT_STARTED)) {
		value->state = PFG_NEVER_RAN;
		value->coverage = 0;
		value->count = 0;
		return;
	}
	if (active_ns >= total_ns) {
		value->state = PFG_EXACT;
		value->coverage = 1;
		value->count = value->raw;
	} else {
		/* long double holds all 64 bits of a count. */
		const long double estimate = (long double)value->raw * total_ns / active_ns + 0.5L;

		value->state = PFG_SCALED;
		value->coverage = (double)active_ns / total_ns;
		value->count = estimate < 0x1p64L ? (uint64_t)estimate : UINT64_MAX;
	}
	if (value->causes & ~(SCALABLE_CAUSES | PFG_CAUSE_THROTTLED))
		value->state = PFG_SHORT;
	else if (value->causes & PFG_CAUSE_THROTTLED)
		value->state = PFG_THROTTLED;
}

void pfg_scale(uint64_t raw, uint64_t active_ns, uint64_t total_ns, struct pfg_value *value)
{
	*value = (struct pfg_value){
		.raw = raw,
		.active_ns = active_ns,
		.total_ns = total_ns,
		.causes = active_ns || total_ns ? 0 : PFG_CAUSE_NOT_STARTED,
	};
	pfg_judge(value);
}

void pfg_value_since(struct pfg_value *value, const struct pfg_value *earlier)
{
	value->raw -= earlier->raw;
	value->active_ns -= earlier->active_ns;
	value->total_ns -= earlier->total_ns;
	pfg_judge(value);
}

void pfg_sum_add(struct pfg_sum *sum, const struct pfg_value *part)
{
	if (__builtin_add_overflow(sum->value.count, part->count, &sum->value.count))
		sum->value.count = UINT64_MAX;
	sum->value.raw += part->raw;
	sum->value.active_ns += part->active_ns;
	sum->value.total_ns += part->total_ns;
	sum->value.causes |= part->causes;
	sum->nr_parts++;
	sum->nr_never_ran += part->state == PFG_NEVER_RAN;
}

struct pfg_value pfg_sum_value(const struct pfg_sum *sum)
{
	struct pfg_value value = sum->value;

	/* Nothing can stand in for a part that had no turn. */
	if (sum->nr_never_ran && sum->nr_never_ran < sum->nr_parts)
		value.causes |= PFG_CAUSE_COUNTERS_TAKEN;
	pfg_judge(&value);
	value.count = sum->value.count;
	if (sum->nr_parts) {
		value.active_ns /= sum->nr_parts;
		value.total_ns /= sum->nr_parts;
	}
	return value;
}
