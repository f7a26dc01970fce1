// SPDX-License-Identifier: GPL-2.0
/* perfmon's registers on AMD: PMCn selects the event of PMDn, and that is all. */

#include "pmu.h"

#define SELECTOR_WORLDS (AMD64_EVENTSEL_GUESTONLY | AMD64_EVENTSEL_HOSTONLY)

/* The bits that the driver leaves to the hardware between interrupts. */
#define COUNTER_WIDTH 47

/* Programs know IBS under two numberings, which begin after four or six counters. */
#define LAST_IBS_PMC 7
#define LAST_IBS_PMD 15

/* The event number with every bit set, which joins an odd counter to the one below. */
#define MERGE_EVENT AMD64_EVENTSEL_EVENT

/* perf would put it on any free counter, and so join it to some other event. */
static const char *amd_check(unsigned int reg, u64 value)
{
	if ((x86_pmu.flags & PMU_FL_PAIR) && (value & AMD64_EVENTSEL_EVENT) == MERGE_EVENT)
		return "the kernel adds the Merge event itself where one is needed";
	return NULL;
}

static void decode_selector(u64 selector, struct pfm_event *event)
{
	const u64 worlds = selector & SELECTOR_WORLDS;

	if (!pfm_x86_selector_decode(selector, event))
		return;

	/* Both bits, like neither, count both worlds. */
	if (worlds == AMD64_EVENTSEL_HOSTONLY)
		event->flags |= PFM_EVENT_NO_GUEST;
	if (worlds == AMD64_EVENTSEL_GUESTONLY)
		event->flags |= PFM_EVENT_NO_HOST;
}

static void amd_decode(const u64 *pmcs, unsigned int reg, struct pfm_event *event)
{
	decode_selector(pmcs[reg], event);
}

static const char *amd_name(u64 selector, u64 extra, struct pfm_event *event)
{
	decode_selector(selector, event);
	return extra ? "AMD's events have no second code" : amd_check(0, selector);
}

static const char *amd_feature(unsigned int reg, bool is_pmd)
{
	return reg <= (is_pmd ? LAST_IBS_PMD : LAST_IBS_PMC) ? "IBS" : NULL;
}

void __init pfm_amd_probe(struct pfm_pmu *pmu, const struct x86_pmu_capability *cap)
{
	const bool paired = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);
	u64 reserved = PFM_SELECTOR_RESERVED;

	if (boot_cpu_data.x86 >= 0x10)
		reserved &= ~(AMD64_EVENTSEL_EVENT | SELECTOR_WORLDS);

	for (unsigned int n = 0; n < pmu->nr_general; n++) {
		const u32 selector = paired ? MSR_F15H_PERF_CTL + 2 * n : MSR_K7_EVNTSEL0 + n;
		const u32 counter = paired ? MSR_F15H_PERF_CTR + 2 * n : MSR_K7_PERFCTR0 + n;
		struct pfm_reg *pmc = pfm_x86_add_selector(pmu, n, selector, reserved);
		struct pfm_reg *pmd = pfm_x86_add_counter(pmu, n, counter, COUNTER_WIDTH);

		scnprintf(pmc->name, sizeof(pmc->name), "PERFSEL%u", n);
		scnprintf(pmd->name, sizeof(pmd->name), "PERFCTR%u", n);
	}

	/* With a global status register, the driver objects to overflows of a stopped counter. */
	pmu->independent = !boot_cpu_has(X86_FEATURE_PERFMON_V2);
	pmu->shared = x86_pmu.amd_nb_constraints;
	pmu->model = "AMD64";
	pmu->check = amd_check;
	pmu->scope = pfm_x86_selector_scope;
	pmu->decode = amd_decode;
	pmu->name = amd_name;
	pmu->feature = amd_feature;
}
