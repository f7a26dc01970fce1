// SPDX-License-Identifier: GPL-2.0
/* Asking perf for an event of each source. */

#include <linux/nmi.h>
#include <linux/perf_event.h>
#include <uapi/linux/perfmon.h>

#include "perf/source.h"

static_assert(PFM_SW_CPU_CLOCK == PERF_COUNT_SW_CPU_CLOCK);
static_assert(PFM_SW_TASK_CLOCK == PERF_COUNT_SW_TASK_CLOCK);
static_assert(PFM_SW_PAGE_FAULTS == PERF_COUNT_SW_PAGE_FAULTS);
static_assert(PFM_SW_CONTEXT_SWITCHES == PERF_COUNT_SW_CONTEXT_SWITCHES);
static_assert(PFM_SW_CPU_MIGRATIONS == PERF_COUNT_SW_CPU_MIGRATIONS);
static_assert(PFM_SW_MINOR_FAULTS == PERF_COUNT_SW_PAGE_FAULTS_MIN);
static_assert(PFM_SW_MAJOR_FAULTS == PERF_COUNT_SW_PAGE_FAULTS_MAJ);

bool pfm_source_has_software_event(u64 code)
{
	return code <= PFM_SW_MAJOR_FAULTS;
}

static void exclude_other_levels(const struct pfm_event *event, struct perf_event_attr *attr)
{
	attr->exclude_user = !(event->flags & PFM_EVENT_USER);
	attr->exclude_kernel = !(event->flags & PFM_EVENT_KERNEL);
}

/*
 * Told to exclude the kernel, perf would count no switch or migration, since all
 * happen there, and would drop a clock's samples that fall in a system call.  So
 * those events exclude nothing.  That reveals nothing new: /proc has their counts,
 * and a sample gets a kernel address only with PFM_EVENT_KERNEL.
 */
static enum pfm_alarm describe_software(const struct pfm_event *event, struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;

	switch (event->code) {
	case PFM_SW_CPU_CLOCK:
	case PFM_SW_TASK_CLOCK:
		return PFM_ALARM_TIMER;
	case PFM_SW_CONTEXT_SWITCHES:
	case PFM_SW_CPU_MIGRATIONS:
		return PFM_ALARM_CALL;
	default:
		exclude_other_levels(event, attr);
		return PFM_ALARM_CALL;
	}
}

/* Fill in the part of @attr that says what is counted. */
enum pfm_alarm pfm_source_describe(const struct pfm_event *event, struct perf_event_attr *attr)
{
	attr->config = event->code;
	if (event->source == PFM_SOURCE_SOFTWARE)
		return describe_software(event, attr);

	attr->type = PERF_TYPE_RAW;
	attr->config1 = event->extra;
	attr->exclude_guest = !!(event->flags & PFM_EVENT_NO_GUEST);
	attr->exclude_host = !!(event->flags & PFM_EVENT_NO_HOST);
	exclude_other_levels(event, attr);
	return PFM_ALARM_NMI;
}

bool pfm_watchdog_has_counter(void)
{
#ifdef CONFIG_HARDLOCKUP_DETECTOR_PERF
	return READ_ONCE(watchdog_enabled) & WATCHDOG_HARDLOCKUP_ENABLED;
#else
	return false;
#endif
}

/* True only if the event had a counter, and that stood still. */
static bool __init stands_still(u64 config)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
	};
	struct perf_event *event;
	u64 count, enabled, running;

	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL, NULL);
	if (IS_ERR(event))
		return false;

	count = perf_event_read_value(event, &enabled, &running);
	perf_event_release_kernel(event);
	return running && !count;
}

/* Some hypervisors advertise counters, keep what is written to them, and never run them. */
bool __init pfm_counters_are_dead(void)
{
	return stands_still(PERF_COUNT_HW_INSTRUCTIONS) && stands_still(PERF_COUNT_HW_CPU_CYCLES);
}
