/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_PERFMON_PMU_H
#define _X86_PERFMON_PMU_H

#include <linux/perf_event.h>
#include <linux/perfmon_pmu.h>

#include "../events/perf_event.h"

/* Intel and AMD lay out the low half of an event selector alike. */
#define PFM_SELECTOR_RESERVED \
	(GENMASK_ULL(63, 32) | ARCH_PERFMON_EVENTSEL_INT | ARCH_PERFMON_EVENTSEL_ANY)

/*
 * The driver is hybrid by model, so also on a part or in a guest that has only
 * big cores.  Its tables are then here, and those in x86_pmu are empty.
 */
static inline struct x86_hybrid_pmu *pfm_x86_big_cores(void)
{
	return &x86_pmu.hybrid_pmu[X86_HYBRID_PMU_CORE_IDX];
}

struct pfm_reg *__init pfm_x86_add_pmc(struct pfm_pmu *pmu, unsigned int reg, u32 msr);
struct pfm_reg *__init pfm_x86_add_selector(struct pfm_pmu *pmu, unsigned int reg, u32 msr,
					    u64 reserved);
struct pfm_reg *__init pfm_x86_add_counter(struct pfm_pmu *pmu, unsigned int reg, u32 msr,
					   u32 width);

unsigned int pfm_x86_selector_scope(unsigned int reg, u64 selector);
bool pfm_x86_selector_decode(u64 selector, struct pfm_event *event);

void __init pfm_amd_probe(struct pfm_pmu *pmu, const struct x86_pmu_capability *cap);
void __init pfm_intel_probe(struct pfm_pmu *pmu, const struct x86_pmu_capability *cap);

#endif /* _X86_PERFMON_PMU_H */
