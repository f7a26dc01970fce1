// SPDX-License-Identifier: GPL-2.0
/* perfmon on x86: finding the PMU, and what Intel and AMD have in common. */

#include <linux/compat.h>
#include <linux/mm_types.h>
#include <linux/mmu_context.h>
#include <linux/smp.h>
#include <uapi/linux/perfmon.h>

#include <asm/unistd.h>

#include "pmu.h"

#define SELECTOR_LEVELS (ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS)
#define SELECTOR_CONTROL                                                                   \
	(SELECTOR_LEVELS | ARCH_PERFMON_EVENTSEL_PIN_CONTROL | ARCH_PERFMON_EVENTSEL_INT | \
	 ARCH_PERFMON_EVENTSEL_ENABLE)

/* Register 16 and those above it have other uses. */
#define MAX_GENERAL_COUNTERS 16

struct pfm_reg *__init pfm_x86_add_pmc(struct pfm_pmu *pmu, unsigned int reg, u32 msr)
{
	__set_bit(reg, &pmu->pmcs);
	pmu->pmc[reg].addr = msr;
	pmu->pmc[reg].width = 64;
	return &pmu->pmc[reg];
}

struct pfm_reg *__init pfm_x86_add_selector(struct pfm_pmu *pmu, unsigned int reg, u32 msr,
					    u64 reserved)
{
	struct pfm_reg *pmc = pfm_x86_add_pmc(pmu, reg, msr);

	pmc->dfl_val = ARCH_PERFMON_EVENTSEL_INT;
	pmc->interrupt = ARCH_PERFMON_EVENTSEL_INT;
	pmc->rsvd_msk = reserved;
	return pmc;
}

struct pfm_reg *__init pfm_x86_add_counter(struct pfm_pmu *pmu, unsigned int reg, u32 msr,
					   u32 width)
{
	__set_bit(reg, &pmu->pmds);
	pmu->pmd[reg].addr = msr;
	pmu->pmd[reg].width = width;
	pmu->pmd[reg].rsvd_msk = GENMASK_ULL(63, pmu->counter_width);
	return &pmu->pmd[reg];
}

static bool selector_counts(u64 selector)
{
	return (selector & ARCH_PERFMON_EVENTSEL_ENABLE) && (selector & SELECTOR_LEVELS);
}

unsigned int pfm_x86_selector_scope(unsigned int reg, u64 selector)
{
	if (!selector_counts(selector))
		return 0;

	return (selector & ARCH_PERFMON_EVENTSEL_OS ? PFM_SCOPE_KERNEL : 0) |
	       (selector & ARCH_PERFMON_EVENTSEL_ANY ? PFM_SCOPE_CORE : 0);
}

/* Leaves @event alone, and returns false, if the selector counts nothing. */
bool pfm_x86_selector_decode(u64 selector, struct pfm_event *event)
{
	if (!selector_counts(selector))
		return false;

	event->source = PFM_SOURCE_CORE;
	event->code = selector & (AMD64_RAW_EVENT_MASK | ARCH_PERFMON_EVENTSEL_ANY);
	event->flags = (selector & ARCH_PERFMON_EVENTSEL_USR ? PFM_EVENT_USER : 0) |
		       (selector & ARCH_PERFMON_EVENTSEL_OS ? PFM_EVENT_KERNEL : 0) |
		       (selector & ARCH_PERFMON_EVENTSEL_ANY ? PFM_EVENT_WHOLE_CORE : 0) |
		       (selector & ARCH_PERFMON_EVENTSEL_INT ? 0 : PFM_EVENT_NO_OVERFLOW);
	return true;
}

const char *pfm_arch_name_event(const struct pfm_pmu *pmu, const struct pfarg_event *arg,
				struct pfm_event *event)
{
	u64 selector = arg->code | ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT;

	if (arg->code & SELECTOR_CONTROL)
		return "it has level, interrupt, pin or enable bits";
	if (arg->code & pmu->pmc[0].rsvd_msk)
		return "it has bits that this PMU does not offer";

	if (arg->levels & PFM_LEVEL_USER)
		selector |= ARCH_PERFMON_EVENTSEL_USR;
	if (arg->levels & PFM_LEVEL_KERNEL)
		selector |= ARCH_PERFMON_EVENTSEL_OS;
	return pmu->name(selector, arg->extra, event);
}

static bool __init may_have_small_cores(void)
{
	if (cpu_feature_enabled(X86_FEATURE_HYBRID_CPU))
		return true;

	/* A driver that has failed to start can still call itself hybrid. */
	return is_hybrid() && x86_pmu.hybrid_pmu &&
	       !cpumask_subset(cpu_online_mask, &pfm_x86_big_cores()->supported_cpus);
}

const char *__init pfm_arch_probe(struct pfm_pmu *pmu)
{
	struct x86_pmu_capability cap;

	/* A thread would count on one kind of core and silently not on the other. */
	if (may_have_small_cores())
		return "hybrid CPUs are not supported";

	perf_get_x86_pmu_capability(&cap);
	if (!cap.num_counters_gp)
		return "no PMU: the CPU or the hypervisor offers no performance counters";

	/* perf refuses sampling here only in its system call, and no overflow would ever come. */
	if (!x86_pmu.apic)
		return "the PMU cannot interrupt: there is no local APIC";

	pmu->nr_general = min(cap.num_counters_gp, MAX_GENERAL_COUNTERS);
	pmu->counter_width = cap.bit_width_gp;

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL && boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		pfm_intel_probe(pmu, &cap);
	else if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
		 boot_cpu_data.x86_vendor == X86_VENDOR_HYGON)
		pfm_amd_probe(pmu, &cap);
	else
		return "the PMU is neither Intel's architectural one nor AMD's";

	return NULL;
}

int pfm_arch_perf_open_call(void)
{
#ifdef CONFIG_IA32_EMULATION
	if (in_ia32_syscall())
		return __NR_ia32_perf_event_open;
#endif
	return __NR_perf_event_open | (in_x32_syscall() ? __X32_SYSCALL_BIT : 0);
}

/* The count is perf's own, so its rdpmc setting and its clearing of old counts apply. */
void pfm_arch_user_read_get(struct mm_struct *mm)
{
	mmap_assert_write_locked(mm);
	if (atomic_inc_return(&mm->context.perf_rdpmc_allowed) == 1)
		on_each_cpu_mask(mm_cpumask(mm), cr4_update_pce, NULL, true);
}

void pfm_arch_user_read_put(struct mm_struct *mm)
{
	if (atomic_dec_and_test(&mm->context.perf_rdpmc_allowed))
		on_each_cpu_mask(mm_cpumask(mm), cr4_update_pce, NULL, true);
}

bool pfm_arch_user_read_allowed(void)
{
	return !static_branch_unlikely(&rdpmc_never_available_key);
}
