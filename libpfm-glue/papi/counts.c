// SPDX-License-Identifier: MIT
/*
 * Reading.  The PMDs only ever grow: a start, reset or write notes where they stand, and so costs
 * no system call where a read costs none, and leaves the sampling periods alone.
 */
#include <errno.h>

#include "component.h"

/* Fills pmds[].reg_value, and sets[] if there are several.  Returns 0, or -1 with errno. */
static int fetch(struct eventset *set)
{
	int i = 0;

	if (set->nr_sets > 1)
		return pfm_read_pmds(set->fd, set->pmds, set->count) ?:
			       pfm_getinfo_evtsets(set->fd, set->sets, set->nr_sets);
	if (pfg_view_is_mine(&set->view)) {
		uint64_t total;

		while (i < set->count && pfg_view_rdpmc(&set->view, set->counters[i].pmd, &total))
			set->pmds[i++].reg_value = total;
	}
	return i == set->count ? 0 : pfm_read_pmds(set->fd, set->pmds, set->count);
}

static int report_failed_fetch(struct eventset *set)
{
	const bool lost = errno == EBUSY;
	const int code = report_failed_call(set->fd, "cannot read the counters");

	return lost ? PAPI_ECLOST : code;
}

static uint64_t active_ns(const struct eventset *set, int position)
{
	return set->sets[set->slots[position].set].set_act_duration;
}

static uint64_t total_ns(const struct eventset *set)
{
	uint64_t sum = 0;

	for (int i = 0; i < set->nr_sets; i++)
		sum += set->sets[i].set_act_duration;
	return sum;
}

static void scale_by_time(struct eventset *set)
{
	const uint64_t elapsed_ns = total_ns(set) - set->base_ns;

	for (int i = 0; i < set->count; i++) {
		const struct counter *counter = &set->counters[i];
		struct pfg_value value;

		pfg_scale(set->pmds[i].reg_value - counter->base,
			  active_ns(set, i) - counter->base_ns, elapsed_ns, &value);
		set->values[i] = counter->written + value.count;
		if (value.state == PFG_NEVER_RAN && elapsed_ns)
			report_loss(LOSS_NEVER_RAN);
	}
}

/* Out of line, so that the path through RDPMC needs no stack frame. */
__attribute__((noinline)) static int read_slowly(struct eventset *set)
{
	if (fetch(set)) {
		const int code = report_failed_fetch(set);

		context_abandon(set);
		return code;
	}
	if (set->nr_sets > 1)
		scale_by_time(set);
	else
		for (int i = 0; i < set->count; i++)
			set->values[i] = set->pmds[i].reg_value - set->counters[i].base;
	return PAPI_OK;
}

int counts_read(hwd_context_t *thread, hwd_control_state_t *state, long long **values, int flags)
{
	struct eventset *set = state;
	const struct counter *counter = set->counters, *end = counter + set->count;
	long long *value = set->values;

	(void)thread;
	(void)flags;
	*values = value;
	if (!(set->flags & PFM_FL_USER_READ) || !pfg_view_is_mine(&set->view))
		return read_slowly(set);
	do {
		uint64_t total;

		if (!pfg_view_rdpmc(&set->view, counter->pmd, &total))
			return read_slowly(set);
		*value++ = total - counter->base;
	} while (++counter < end);
	return PAPI_OK;
}

int counts_reset(hwd_context_t *thread, hwd_control_state_t *state)
{
	struct eventset *set = state;

	(void)thread;
	if (fetch(set))
		return report_failed_fetch(set);
	for (int i = 0; i < set->count; i++)
		set->counters[i].base = set->pmds[i].reg_value;
	if (set->nr_sets == 1)
		return PAPI_OK;

	set->base_ns = total_ns(set);
	for (int i = 0; i < set->count; i++) {
		set->counters[i].base_ns = active_ns(set, i);
		set->counters[i].written = 0;
	}
	return PAPI_OK;
}

/* The values come in the user's order of events, which need not be that of the positions. */
int counts_write(hwd_context_t *thread, hwd_control_state_t *state, long long *values)
{
	struct eventset *set = state;
	const EventSetInfo_t *info = set->info;
	int result;

	for (int i = 0; i < info->NumberOfEvents; i++)
		if (info->EventInfoArray[i].derived != NOT_DERIVED)
			return report_refusal(PAPI_ENOSUPP, "a derived event cannot be written");
	result = counts_reset(thread, state);
	for (int i = 0; !result && i < info->NumberOfEvents; i++) {
		const int position = position_of(info, i);

		if (set->nr_sets > 1)
			set->counters[position].written = values[i];
		else
			set->counters[position].base = set->pmds[position].reg_value - values[i];
	}
	return result;
}
