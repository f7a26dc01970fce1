// SPDX-License-Identifier: MIT
/* From PMDs to values that say what they are. */
#include "internal.h"

#define PMDS_PER_CALL (CALL_BYTES / sizeof(struct pfarg_pmd))
#define SETS_PER_CALL (CALL_BYTES / sizeof(struct pfarg_setinfo))

void pfg_scale(uint64_t raw, uint64_t active_ns, uint64_t total_ns, struct pfg_value *value)
{
	*value = (struct pfg_value){ .raw = raw, .active_ns = active_ns, .total_ns = total_ns };
	if (!active_ns) {
		value->state = PFG_NEVER_RAN;
	} else if (active_ns >= total_ns) {
		value->state = PFG_EXACT;
		value->coverage = 1;
		value->count = raw;
	} else {
		/* long double holds all 64 bits of a count. */
		const long double estimate = (long double)raw * total_ns / active_ns + 0.5L;

		value->state = PFG_SCALED;
		value->coverage = (double)active_ns / total_ns;
		value->count = estimate < 0x1p64L ? (uint64_t)estimate : UINT64_MAX;
	}
}

/* Not inlined, like read_durations(), so that a signal stack holds one array at a time. */
static __attribute__((noinline)) int read_raw(int fd, const struct pfarg_pmd *written, size_t count,
					      struct pfg_value *values)
{
	struct pfarg_pmd pmds[PMDS_PER_CALL];

	for (size_t first = 0; first < count; first += PMDS_PER_CALL) {
		const size_t batch = count - first < PMDS_PER_CALL ? count - first : PMDS_PER_CALL;

		for (size_t i = 0; i < batch; i++)
			pmds[i] = written[first + i];
		if (pfm_read_pmds(fd, pmds, batch))
			return -1;
		for (size_t i = 0; i < batch; i++)
			values[first + i].raw = pmds[i].reg_value - written[first + i].reg_value;
	}
	return 0;
}

static __attribute__((noinline)) int read_durations(int fd, const struct pfarg_pmd *written,
						    size_t count, unsigned int nr_sets,
						    struct pfg_value *values, uint64_t *total_ns)
{
	struct pfarg_setinfo sets[SETS_PER_CALL];

	for (size_t first = 0; first < nr_sets; first += SETS_PER_CALL) {
		const size_t left = nr_sets - first;
		const size_t batch = left < SETS_PER_CALL ? left : SETS_PER_CALL;

		for (size_t i = 0; i < batch; i++)
			sets[i] = (struct pfarg_setinfo){ .set_id = first + i };
		if (pfm_getinfo_evtsets(fd, sets, batch))
			return -1;
		for (size_t i = 0; i < batch; i++)
			*total_ns += sets[i].set_act_duration;
		for (size_t i = 0; i < count; i++) {
			const size_t place = written[i].reg_set - first;

			if (place < batch)
				values[i].active_ns = sets[place].set_act_duration;
		}
	}
	return 0;
}

int pfg_read_sets(int fd, const struct pfarg_pmd *written, size_t count, unsigned int nr_sets,
		  struct pfg_value *values, struct pfg_error *error)
{
	uint64_t total_ns = 0, unseen_ns;
	struct pfm_status status;
	int result;

	if (read_raw(fd, written, count, values) ||
	    read_durations(fd, written, count, nr_sets, values, &total_ns))
		return pfg_explain(fd, "cannot read the counters", error);
	result = pfg_status(fd, &status, error);
	if (result)
		return result;

	/* A masked target runs on unobserved, unless it is also blocked. */
	unseen_ns = status.ctx_flags & PFM_FL_NOTIFY_BLOCK ? 0 : status.time_masked;
	for (struct pfg_value *value = values; value < values + count; value++) {
		pfg_scale(value->raw, value->active_ns, total_ns + unseen_ns, value);
		/* A lone set misses nothing, even if its thread slept from start to stop. */
		if (nr_sets == 1 && !unseen_ns && status.flags & PFM_STATUS_EVER_STARTED) {
			value->state = PFG_EXACT;
			value->coverage = 1;
			value->count = value->raw;
		}
		if (status.throttles && value->state != PFG_NEVER_RAN)
			value->state = PFG_THROTTLED;
	}
	return 0;
}

int pfg_read_values(int fd, const struct pfarg_pmd *written, size_t count, struct pfg_value *values,
		    struct pfg_error *error)
{
	unsigned int last_set = 0;

	for (size_t i = 0; i < count; i++) {
		if (written[i].reg_set > last_set)
			last_set = written[i].reg_set;
	}
	return pfg_read_sets(fd, written, count, last_set + 1, values, error);
}
