// SPDX-License-Identifier: MIT
#include "program.h"

#include <assert.h>

#include "counters.h"
#include "plan.h"

#define DEFAULT_SWITCH_NS 2000000
#define PMDS_IN_SET (PFM_FIRST_SOFTWARE_PMD + PFM_NR_SOFTWARE_PMDS)

static_assert(PFG_USER == PFM_LEVEL_USER && PFG_KERNEL == PFM_LEVEL_KERNEL,
	      "levels are passed on as they are");

static int name_events(int fd, const struct pfg_programming *programming, unsigned int set,
		       uint64_t old_pmds, struct pfg_error *error)
{
	struct pfarg_event named[PMDS_IN_SET];
	uint64_t taken = 0;
	int count = 0;

	for (size_t i = 0; i < programming->count; i++) {
		const struct pfg_event *const event = &programming->events[i];
		const bool is_software = pfg_event_is_software(event);
		const struct pfg_slot slot = programming->slots[i];

		if (slot.set != set && !(is_software && programming->software_in_every_set))
			continue;
		if (slot.pmd >= PMDS_IN_SET || taken & BIT(slot.pmd))
			return pfg_fail(error, EINVAL, "the slots are not from pfg_assign()");
		taken |= BIT(slot.pmd);
		named[count++] = (struct pfarg_event){
			.reg_num = slot.pmd,
			.reg_set = set,
			.source = is_software ? PFM_SOURCE_SOFTWARE : PFM_SOURCE_CORE,
			.levels = event->levels,
			.code = event->code,
			.extra = event->extra,
		};
	}
	for (uint64_t left = old_pmds & ~taken & (BIT(PMDS_IN_SET) - 1); left; left &= left - 1)
		named[count++] = (struct pfarg_event){ .reg_num = __builtin_ctzll(left),
						       .reg_set = set,
						       .source = PFM_SOURCE_NONE };
	if (count && pfm_write_events(fd, named, count))
		return pfg_explain(fd, "cannot program the events", error);
	return 0;
}

int pfg_write_sets(int fd, const struct pfg_programming *programming, struct pfg_error *error)
{
	struct pfarg_setdesc description = { 0 };
	unsigned int last_set = 0;
	int result = 0;

	for (size_t i = 0; i < programming->count; i++) {
		if (programming->slots[i].set > last_set)
			last_set = programming->slots[i].set;
	}
	if (!last_set)
		return name_events(fd, programming, 0, programming->old_pmds, error);

	if (!programming->rotates) {
		description.set_flags = PFM_SETFL_TIME_SWITCH;
		description.set_timeout = programming->switch_ns ? programming->switch_ns :
								   DEFAULT_SWITCH_NS;
	}
	/* Creating a set clears the events that it had. */
	for (unsigned int set = 0; !result && set <= last_set; set++) {
		description.set_id = set;
		result = pfm_create_evtsets(fd, &description, 1) ?
				 pfg_explain(fd, "cannot create an event set", error) :
				 name_events(fd, programming, set, 0, error);
	}
	return result;
}

int pfg_program(int fd, const struct pfg_pmu *pmu, const struct pfg_event *events,
		const struct pfg_slot *slots, size_t count, uint64_t switch_ns,
		struct pfg_error *error)
{
	const struct pfg_programming programming = {
		.events = events,
		.slots = slots,
		.count = count,
		.switch_ns = switch_ns,
		.old_pmds = pmu->pmds | SOFTWARE_PMDS,
	};

	return pfg_write_sets(fd, &programming, error);
}
