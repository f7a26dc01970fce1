// SPDX-License-Identifier: MIT
#include "counts.h"

#include "libpfm-glue/verdict.h"

const struct cause causes[] = {
	{ PFG_CAUSE_THROTTLED, "throttled" },
	{ PFG_CAUSE_COUNTERS_TAKEN, "taken" },
	{ PFG_CAUSE_PRIVILEGED_EXEC, "privileged" },
	{ PFG_CAUSE_CPU_OFFLINE, "offline" },
	{ PFG_CAUSE_BROKEN_BLOCK, "unblocked" },
	{ PFG_CAUSE_MASKED, "masked" },
	{ PFG_CAUSE_YIELDED, "yielded" },
	{ CAUSE_UNMEASURED, "unmeasured" },
	{ CAUSE_UNFINISHED, "unfinished" },
	{ PFG_CAUSE_UNKNOWN, "other" },
	{},
};

const char *cause_text(uint32_t bit)
{
	if (bit == CAUSE_UNMEASURED)
		return "some of the threads, CPUs or runs did not count it";
	if (bit == CAUSE_UNFINISHED)
		return "a thread was still in the region, or still running, so calls are missing";
	return bit == PFG_CAUSE_CPU_OFFLINE ? "a CPU went offline or came online" :
					      pfg_cause_text(bit);
}

static uint32_t with_names(uint32_t bits)
{
	uint32_t named = 0;

	for (const struct cause *cause = causes; cause->bit; cause++)
		named |= cause->bit;
	return (bits & named) | (bits & ~named ? PFG_CAUSE_UNKNOWN : 0);
}

uint64_t add_counts(uint64_t a, uint64_t b)
{
	return a >= COUNT_MAX || b >= COUNT_MAX - a ? COUNT_MAX : a + b;
}

void count_judge(struct count *count)
{
	struct pfg_value value = { .raw = count->raw,
				   .active_ns = count->running_ns,
				   .total_ns = count->enabled_ns,
				   .causes = count->causes };

	/* What was counted in no time cannot be scaled, but did happen. */
	if (count->raw && !count->running_ns)
		value.total_ns = 0;
	pfg_judge(&value);
	count->value = add_counts(value.count, 0);
	count->state = value.state;
}

struct count count_since(const struct pfg_value *now, const struct pfg_value *earlier)
{
	struct pfg_value gain = *now;

	/* A thread that ended before the start delay has missed nothing. */
	gain.causes &= ~PFG_CAUSE_NOT_STARTED;
	pfg_value_since(&gain, earlier);
	return (struct count){
		.value = add_counts(gain.count, 0),
		.raw = gain.raw,
		/* A running context's times are not all read at one instant. */
		.running_ns = gain.active_ns < gain.total_ns ? gain.active_ns : gain.total_ns,
		.enabled_ns = gain.total_ns,
		.state = gain.state,
		.causes = with_names(gain.causes),
	};
}

void count_pool(struct count *sum, const struct count *count)
{
	sum->raw = add_counts(sum->raw, count->raw);
	sum->running_ns = add_counts(sum->running_ns, count->running_ns);
	sum->enabled_ns = add_counts(sum->enabled_ns, count->enabled_ns);
	sum->causes |= count->causes;
	count_judge(sum);
}

void count_add(struct count *sum, const struct count *count)
{
	const uint64_t value = add_counts(sum->value, count->value);

	count_pool(sum, count);
	sum->value = value;
}

uint64_t scale_count(uint64_t raw, uint64_t running_ns, uint64_t enabled_ns)
{
	struct count count = { .raw = raw, .running_ns = running_ns, .enabled_ns = enabled_ns };

	count_judge(&count);
	return count.value;
}

bool count_never_ran(const struct count *count)
{
	return count->state == PFG_NEVER_RAN;
}

bool count_scaled(const struct count *count)
{
	return count->running_ns && count->running_ns < count->enabled_ns;
}

const char *count_state_name(const struct count *count)
{
	switch (count->state) {
	case PFG_EXACT:
		return "exact";
	case PFG_SCALED:
		return "scaled";
	case PFG_NEVER_RAN:
		return "never ran";
	default:
		return "short";
	}
}
