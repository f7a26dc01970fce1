// SPDX-License-Identifier: MIT
#include "values.h"

#include "counters.h"
#include "verdict.h"

#define PMDS_PER_CALL (CALL_BYTES / sizeof(struct pfarg_pmd))
#define SETS_PER_CALL (CALL_BYTES / sizeof(struct pfarg_setinfo))

/*
 * Returns 0, or -1 with errno.  Not inlined, like read_times(), so that a signal stack holds one
 * array at a time.
 */
static __attribute__((noinline)) int read_raw(const struct pfg_reading *reading,
					      struct pfg_value *values)
{
	const struct pfarg_pmd *const written = reading->written;
	struct pfarg_pmd pmds[PMDS_PER_CALL];
	int result = 0;

	for (size_t first = 0; first < reading->count; first += PMDS_PER_CALL) {
		const size_t left = reading->count - first;
		const size_t batch = left < PMDS_PER_CALL ? left : PMDS_PER_CALL;

		for (size_t i = 0; i < batch; i++)
			pmds[i] = written[first + i];
		result |= pfm_read_pmds(reading->fd, pmds, batch);
		if (result && errno != EBUSY)
			break;
		for (size_t i = 0; i < batch; i++)
			values[first + i] = (struct pfg_value){
				.raw = pmds[i].reg_value - written[first + i].reg_value
			};
	}
	return result;
}

/* Sets that take turns share the time.  A rotating set says itself for how long it was wanted. */
static __attribute__((noinline)) int read_times(const struct pfg_reading *reading,
						struct pfg_value *values, uint64_t *shared_ns)
{
	struct pfarg_setinfo sets[SETS_PER_CALL];

	for (size_t first = 0; first < reading->nr_sets; first += SETS_PER_CALL) {
		const size_t left = reading->nr_sets - first;
		const size_t batch = left < SETS_PER_CALL ? left : SETS_PER_CALL;

		for (size_t i = 0; i < batch; i++)
			sets[i] = (struct pfarg_setinfo){ .set_id = first + i };
		if (pfm_getinfo_evtsets(reading->fd, sets, batch))
			return -1;
		for (size_t i = 0; i < batch; i++)
			*shared_ns += sets[i].set_enabled_duration ? 0 : sets[i].set_act_duration;
		for (size_t i = 0; i < reading->count; i++) {
			const size_t place = reading->written[i].reg_set - first;

			if (place < batch) {
				values[i].active_ns = sets[place].set_act_duration;
				values[i].total_ns = sets[place].set_enabled_duration;
			}
		}
	}
	return 0;
}

/* Adds what a software event counted in the turns of the other sets, which leaves it no gap. */
static __attribute__((noinline)) int add_other_turns(const struct pfg_reading *reading,
						     struct pfg_value *values, uint64_t shared_ns)
{
	for (size_t i = 0; i < reading->count; i++) {
		const struct pfarg_pmd *const written = &reading->written[i];

		if (!(BIT(written->reg_num) & SOFTWARE_PMDS))
			continue;
		for (unsigned int set = 0; set < reading->nr_sets; set++) {
			struct pfarg_pmd copy = { .reg_num = written->reg_num, .reg_set = set };

			if (set == written->reg_set)
				continue;
			if (pfm_read_pmds(reading->fd, &copy, 1) && errno != EBUSY)
				return -1;
			values[i].raw += copy.reg_value - written->reg_value;
		}
		values[i].active_ns = shared_ns;
	}
	return 0;
}

int pfg_take_reading(const struct pfg_reading *reading, struct pfg_value *values,
		     struct pfg_error *error)
{
	static const char action[] = "cannot read the counters";
	const int result = read_raw(reading, values) ? pfg_explain(reading->fd, action, error) : 0;
	uint64_t shared_ns = 0, unseen_ns = reading->unseen_ns;
	uint32_t causes = reading->causes;

	if (result && result != -EBUSY)
		return result;
	if (!reading->without_status || result) {
		struct pfm_status status;

		if (pfg_status(reading->fd, &status, error))
			return -errno;
		causes |= pfg_causes(&status);
		unseen_ns += pfg_unseen_ns(&status);
	}
	if (!reading->without_times || causes & PFG_CAUSE_YIELDED) {
		if (read_times(reading, values, &shared_ns) ||
		    (reading->software_in_every_set && add_other_turns(reading, values, shared_ns)))
			return pfg_explain(reading->fd, action, error);
		shared_ns += unseen_ns;
	}

	for (struct pfg_value *value = values; value < values + reading->count; value++) {
		value->total_ns += shared_ns;
		value->causes = causes;
		pfg_judge(value);
	}
	return result;
}

int pfg_read_values(int fd, const struct pfarg_pmd *written, size_t count, struct pfg_value *values,
		    struct pfg_error *error)
{
	struct pfg_reading reading = { .fd = fd, .written = written, .count = count, .nr_sets = 1 };

	for (size_t i = 0; i < count; i++) {
		if (written[i].reg_set >= reading.nr_sets)
			reading.nr_sets = written[i].reg_set + 1;
	}
	return pfg_take_reading(&reading, values, error);
}
