// SPDX-License-Identifier: MIT
/* What one event needs: which counters can hold it, and which register its second code goes to. */
#include "counters.h"

#include <perfmon/pfmlib.h>

#include "cpu.h"

#define INTEL_INSTRUCTIONS 0xc0
#define AMD_RETIRED_FLOPS 0x03

/* The registers that could take the second code, in order of preference; returns their number. */
int pfg_extra_choices(const struct pfg_event *event, struct extra_choice choices[2])
{
	/* An offcore response event can use the other register under its twin's code. */
	static const uint16_t twins[][2] = { { 0x01b7, 0x01bb }, { 0x012a, 0x012b } };
	const uint64_t code = event->code & CODE_EVENT_AND_MASK, rest = event->code - code;

	for (size_t i = 0; i < ARRAY_SIZE(twins); i++) {
		const bool second = code == twins[i][1];

		if (!second && code != twins[i][0])
			continue;
		choices[second] = (struct extra_choice){ PMC_OFFCORE_0, rest | twins[i][0] };
		choices[!second] = (struct extra_choice){ PMC_OFFCORE_1, rest | twins[i][1] };
		return 2;
	}
	if (code == 0x02b7) {
		/* The Atoms' second offcore response event */
		choices[0] = (struct extra_choice){ PMC_OFFCORE_1, event->code };
		return 1;
	}
	choices[0] = (struct extra_choice){ PMC_FRONTEND, event->code };
	return (code & CODE_EVENT) == 0xc6 || code == 0x40ad || code == 0x04c2;
}

/* Event 0 with unit mask n is no event, but stands for fixed counter n - 1.  Otherwise -1. */
static int pseudo_counter(uint64_t code)
{
	const int unit_mask = code >> 8 & 0xff;

	return !(code & CODE_EVENT) && unit_mask <= NR_FIXED ? unit_mask - 1 : -1;
}

/* Refuses what no PMU of the vendor could count through perfmon. */
int pfg_check_supported(bool intel, const struct pfg_event *event, struct pfg_error *error)
{
	struct extra_choice choices[2];

	if (event->source == PFG_SOURCE_SOFTWARE) {
		if (event->code <= PFM_SW_MAJOR_FAULTS && !event->extra)
			return 0;
		return pfg_fail(error, EOPNOTSUPP, "%s: %s", event->name,
				"a software event takes no e, i, c, t or second code");
	}
	if (event->source != PFG_SOURCE_CORE)
		return pfg_fail(error, EOPNOTSUPP, "%s: there is no source number %u", event->name,
				event->source);
	if (event->extra && !intel)
		return pfg_fail(error, EOPNOTSUPP, "%s: AMD's events have no second code",
				event->name);
	if (event->extra && !pfg_extra_choices(event, choices))
		return pfg_fail(error, EOPNOTSUPP, "%s: %s %s", event->name,
				"only offcore response and frontend events can have a second code;",
				"load latency needs PEBS, which perfmon does not offer");
	if (!intel || event->code & CODE_EVENT)
		return 0;
	if (pseudo_counter(event->code) < 0)
		return pfg_fail(error, EOPNOTSUPP, "%s: %s", event->name,
				event->code & 0x8000 ?
					"perfmon does not offer the top-down metrics register" :
					"event code 0 stands for no counter that perfmon offers");
	if (event->code & ~(CODE_EVENT_AND_MASK | PFG_CODE_ANY_THREAD))
		return pfg_fail(error, EOPNOTSUPP, "%s: %s", event->name,
				"only a fixed counter has this event, and it takes no e, i or c");
	return 0;
}

/* Zen counts floating-point operations with two counters joined. */
unsigned int pfg_event_width(const struct pfg_pmu *pmu, const struct pfg_event *event)
{
	const bool zen = !pmu->table_id || pmu->table_id == PFM_PMU_AMD64_FAM17H ||
			 pmu->table_id >= PFM_PMU_AMD64_FAM17H_ZEN1;
	const uint64_t number = event->code & (CODE_EVENT | CODE_AMD_EVENT_HIGH);

	return pmu->vendor == PFG_AMD && zen && number == AMD_RETIRED_FLOPS ? 2 : 1;
}

static uint64_t intel_counters(const struct pfg_pmu *pmu, uint64_t code)
{
	const uint64_t fixed = pmu->pmcs & BIT(PMC_FIXED_CONTROL) ? pmu->pmds : 0;
	const uint64_t plain = code & ~PFG_CODE_ANY_THREAD;
	uint64_t counters;

	if (pseudo_counter(code) >= 0)
		return fixed & BIT(FIRST_FIXED_PMD + pseudo_counter(code));
	counters = pfg_general_counters(pmu, code);
	if (plain == INTEL_INSTRUCTIONS)
		counters |= fixed & BIT(FIRST_FIXED_PMD);
	if (plain == INTEL_CYCLES)
		counters |= fixed & BIT(FIRST_FIXED_PMD + 1);
	return counters;
}

static bool has_extra_register(const struct pfg_pmu *pmu, const struct pfg_event *event)
{
	struct extra_choice choices[2];

	for (int i = pfg_extra_choices(event, choices) - 1; i >= 0; i--) {
		if (pmu->pmcs & BIT(choices[i].pmc))
			return true;
	}
	return false;
}

/* Without one, the event would count by 0, or by another event's second code. */
static bool needs_second_code(const struct pfg_pmu *pmu, const struct pfg_event *event)
{
	const uint32_t cpu = pfg_cpu_of_table(pmu->table_id, pmu->table);
	/* On a CPU that is not known here, a table's name is trusted and a raw code is not. */
	const bool is_doubtful = cpu == CPU_OTHER_INTEL && event->index < 0;

	switch (event->code & CODE_EVENT_AND_MASK) {
	case 0x01b7:
	case 0x01bb:
		return cpu == CPU_OTHER_INTEL ? is_doubtful : !(cpu & CPUS_RAPIDS);
	case 0x012a:
	case 0x012b:
		return is_doubtful || cpu & CPUS_RAPIDS;
	case 0x01c6:
		return is_doubtful || cpu & (CPU_SKL | CPUS_ICE | CPU_SPR | CPU_EMR);
	case 0x02c6:
	case 0x03c6:
		return cpu == CPU_GNR;
	case 0x40ad:
	case 0x04c2:
		return cpu & CPUS_RAPIDS;
	default:
		return false;
	}
}

static bool lacks_second_code(const struct pfg_pmu *pmu, const struct pfg_event *event)
{
	return !event->extra && has_extra_register(pmu, event) && needs_second_code(pmu, event);
}

/* Each model has its own offcore response and frontend events.  On others the kernel decides. */
static bool takes_second_code(const struct pfg_pmu *pmu, const struct pfg_event *event)
{
	return pfg_cpu_of_table(pmu->table_id, pmu->table) == CPU_OTHER_INTEL ||
	       needs_second_code(pmu, event);
}

uint64_t pfg_event_counters(const struct pfg_pmu *pmu, const struct pfg_event *event,
			    struct pfg_error *error)
{
	const bool intel = pmu->vendor == PFG_INTEL;
	/* The kernel would clear these, and count some other event. */
	const uint64_t lacking = event->code & (pmu->selector_reserved | CODE_CONTROL);
	uint64_t counters;

	if (pfg_check_supported(intel, event, error))
		return 0;
	if (!event->levels || event->levels & ~(PFG_USER | PFG_KERNEL)) {
		pfg_describe(error, EOPNOTSUPP, "%s: levels must be PFG_USER, PFG_KERNEL or both",
			     event->name);
		return 0;
	}
	if (event->source == PFG_SOURCE_SOFTWARE)
		return SOFTWARE_PMDS;
	if (!pmu->pmds) {
		pfg_describe(error, EOPNOTSUPP, "%s needs hardware counters: %s; %s", event->name,
			     pfg_why_no_counters(pmu),
			     "software events such as task-clock work without them");
		return 0;
	}
	if (lacking) {
		pfg_describe(error, EOPNOTSUPP,
			     "%s: this PMU does not offer selector bits 0x%llx%s", event->name,
			     (unsigned long long)lacking,
			     lacking & PFG_CODE_ANY_THREAD ? " (any-thread counting)" : "");
		return 0;
	}
	if (lacks_second_code(pmu, event)) {
		pfg_describe(error, EOPNOTSUPP, "%s needs a second code; add :extra=N",
			     event->name);
		return 0;
	}
	if (event->extra && !has_extra_register(pmu, event)) {
		pfg_describe(error, EOPNOTSUPP, "%s: this PMU has no register for its second code",
			     event->name);
		return 0;
	}
	if (event->extra && !takes_second_code(pmu, event)) {
		pfg_describe(error, EOPNOTSUPP, "%s: event 0x%llx has no second code on this CPU",
			     event->name, (unsigned long long)(event->code & CODE_EVENT_AND_MASK));
		return 0;
	}
	counters = intel ? intel_counters(pmu, event->code) :
			   pfg_general_counters(pmu, event->code);
	if (!counters)
		pfg_describe(error, EOPNOTSUPP, "%s: this PMU has no counter for it", event->name);
	return counters;
}
