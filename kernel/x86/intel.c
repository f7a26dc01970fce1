// SPDX-License-Identifier: GPL-2.0
/*
 * perfmon's registers on Intel.  PMCn selects the event of PMDn, and nibble i
 * of PMC16 governs PMD16+i.  A few events take a second value from another PMC.
 */

#include <linux/bitfield.h>

#include <asm/cpu_device_id.h>

#include "pmu.h"

enum {
	PMC_FIXED_CTRL = 16,
	PMC_PEBS_ENABLE = 17,
	PMC_LOAD_LATENCY = 18,
	PMC_OFFCORE_0 = 19,
	PMC_FIRST_UNCORE = 20,
	PMC_LAST_UNCORE = 29,
	PMC_LBR_SELECT = 30,
	PMC_OFFCORE_1 = 31,
	PMC_FRONTEND = 32,
};

enum {
	PMD_FIXED = 16,
	PMD_FIRST_UNCORE = 20,
	PMD_LAST_UNCORE = 28,
	PMD_FIRST_LBR = 31,
	PMD_LAST_LBR = 63,
};

/* The bits that the driver leaves to the hardware between interrupts. */
#define COUNTER_WIDTH 31

/* libpfm 3 uses this many whatever the CPU says; perf finds them general counters. */
#define MIN_FIXED_COUNTERS 3

enum {
	FIXED_INSTRUCTIONS,
	FIXED_CYCLES,
	FIXED_REFERENCE_CYCLES,
	FIXED_SLOTS,
	NR_FIXED
};

/* perf's codes for them. */
static u16 fixed_events[NR_FIXED] __ro_after_init = { 0x00c0, 0x003c, 0x0300, 0x0400 };
#define GENERAL_REFERENCE_CYCLES 0x013c

#define FIXED_COUNTERS \
	GENMASK_ULL(INTEL_PMC_IDX_FIXED + INTEL_PMC_MAX_FIXED - 1, INTEL_PMC_IDX_FIXED)

/* The driver's tables for this CPU; either may be NULL. */
static const struct extra_reg *extra_regs __ro_after_init;
static struct event_constraint *constraints __ro_after_init;

/*
 * The number of fixed counters does not tell: their mask can have holes, and
 * the driver uses only those that its table names for the model.
 */
static bool has_fixed_counter(u64 selector)
{
	for (struct event_constraint *c = constraints; c && c->weight != -1; c++)
		if (constraint_match(c, selector))
			return c->idxmsk64 & FIXED_COUNTERS;
	return false;
}

static u64 fixed_as_selector(u64 control, unsigned int i)
{
	const unsigned int bits = control >> (i * INTEL_FIXED_BITS_STRIDE);

	return fixed_events[i] | ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT |
	       (bits & INTEL_FIXED_0_KERNEL ? ARCH_PERFMON_EVENTSEL_OS : 0) |
	       (bits & INTEL_FIXED_0_USER ? ARCH_PERFMON_EVENTSEL_USR : 0) |
	       (bits & INTEL_FIXED_0_ANYTHREAD ? ARCH_PERFMON_EVENTSEL_ANY : 0);
}

/* The driver's table says which events have a second register, and its valid bits. */
static const struct extra_reg *extra_of_event(u64 selector)
{
	const struct extra_reg *extra;

	for (extra = extra_regs; extra && extra->msr; extra++)
		if (extra->event == (selector & extra->config_mask))
			return extra;
	return NULL;
}

static unsigned int pmc_of_extra(const struct extra_reg *extra)
{
	switch (extra->msr) {
	case MSR_OFFCORE_RSP_0:
		return PMC_OFFCORE_0;
	case MSR_OFFCORE_RSP_1:
		return PMC_OFFCORE_1;
	case MSR_PEBS_FRONTEND:
		return PMC_FRONTEND;
	default:
		return PMC_LOAD_LATENCY;
	}
}

static u64 valid_bits_of_pmc(unsigned int reg)
{
	const struct extra_reg *extra;
	u64 valid = 0;

	for (extra = extra_regs; extra && extra->msr; extra++)
		if (pmc_of_extra(extra) == reg)
			valid |= extra->valid_mask;
	return valid;
}

/* Such a CPU keeps the bit in its registers, and ignores it. */
static bool any_thread_deprecated __ro_after_init;

static const char *check_any_thread(bool asked)
{
	return asked && any_thread_deprecated ? "this CPU has no any-thread mode" : NULL;
}

/*
 * Event 0 is none of the hardware's.  The driver takes its unit masks as names
 * for fixed counters, metrics and the LBR, and lets the others count nothing.
 */
static bool is_pseudo_event(u64 selector)
{
	return !(selector & ARCH_PERFMON_EVENTSEL_EVENT) &&
	       (selector & ARCH_PERFMON_EVENTSEL_UMASK);
}

static const char *check_selector(u64 selector)
{
	const struct extra_reg *extra = extra_of_event(selector);

	if (is_pseudo_event(selector) && !has_fixed_counter(selector))
		return "event 0 with these bits names no fixed counter of this CPU";
	if (extra && pmc_of_extra(extra) == PMC_LOAD_LATENCY)
		return "the event needs PEBS, which is not supported";
	if (extra && !extra->extra_msr_access)
		return "the event's second register cannot be reached on this machine";
	return check_any_thread(selector & ARCH_PERFMON_EVENTSEL_ANY);
}

static unsigned int intel_scope(unsigned int reg, u64 value)
{
	unsigned int scope = 0;

	if (reg < PMC_FIXED_CTRL)
		return pfm_x86_selector_scope(reg, value);
	if (reg > PMC_FIXED_CTRL)
		return 0;

	for (; value; value >>= INTEL_FIXED_BITS_STRIDE) {
		if (value & INTEL_FIXED_0_KERNEL)
			scope |= PFM_SCOPE_KERNEL;
		if (value & INTEL_FIXED_0_ANYTHREAD)
			scope |= PFM_SCOPE_CORE;
	}
	return scope;
}

static const char *intel_check(unsigned int reg, u64 value)
{
	if (reg < PMC_FIXED_CTRL)
		return check_selector(value);
	if (reg == PMC_FIXED_CTRL)
		return check_any_thread(intel_scope(reg, value) & PFM_SCOPE_CORE);
	if (reg == PMC_PEBS_ENABLE)
		return value ? "PEBS is not supported" : NULL;

	/* Dropping bits here would select some other event. */
	return value & ~valid_bits_of_pmc(reg) ? "it has bits that this CPU does not define" : NULL;
}

static void intel_decode(const u64 *pmcs, unsigned int reg, struct pfm_event *event)
{
	const struct extra_reg *extra;

	if (reg >= PMD_FIXED) {
		pfm_x86_selector_decode(fixed_as_selector(pmcs[PMC_FIXED_CTRL], reg - PMD_FIXED),
					event);
	} else if (pfm_x86_selector_decode(pmcs[reg], event)) {
		extra = extra_of_event(pmcs[reg]);
		event->extra = extra ? pmcs[pmc_of_extra(extra)] : 0;
	}
}

static const char *intel_name(u64 selector, u64 second_code, struct pfm_event *event)
{
	const unsigned int fixed = FIELD_GET(ARCH_PERFMON_EVENTSEL_UMASK, selector) - 1;
	const struct extra_reg *extra;
	const char *fault;

	/* Event lists name fixed counter n as event 0 with unit mask n + 1. */
	if (is_pseudo_event(selector) && fixed < NR_FIXED)
		selector = (selector & ~INTEL_ARCH_EVENT_MASK) | fixed_events[fixed];

	fault = check_selector(selector);
	if (fault)
		return fault;

	extra = extra_of_event(selector);
	if (second_code && !extra)
		return "the event has no second code";
	if (extra && (second_code & ~valid_bits_of_pmc(pmc_of_extra(extra))))
		return "its second code has bits that this CPU does not define";

	pfm_x86_selector_decode(selector, event);
	event->extra = second_code;
	return NULL;
}

static const char *intel_feature(unsigned int reg, bool is_pmd)
{
	if (is_pmd) {
		if (reg >= PMD_FIRST_LBR && reg <= PMD_LAST_LBR)
			return "LBR";
		return reg >= PMD_FIRST_UNCORE && reg <= PMD_LAST_UNCORE ? "uncore" : NULL;
	}

	if (reg == PMC_LOAD_LATENCY)
		return "PEBS";
	if (reg == PMC_LBR_SELECT)
		return "LBR";
	return reg >= PMC_FIRST_UNCORE && reg <= PMC_LAST_UNCORE ? "uncore" : NULL;
}

static void __init add_general(struct pfm_pmu *pmu, bool any_thread)
{
	const u64 reserved = PFM_SELECTOR_RESERVED & ~(any_thread ? ARCH_PERFMON_EVENTSEL_ANY : 0);

	for (unsigned int n = 0; n < pmu->nr_general; n++) {
		struct pfm_reg *pmc, *pmd;

		pmc = pfm_x86_add_selector(pmu, n, MSR_ARCH_PERFMON_EVENTSEL0 + n, reserved);
		pmd = pfm_x86_add_counter(pmu, n, MSR_ARCH_PERFMON_PERFCTR0 + n, COUNTER_WIDTH);
		scnprintf(pmc->name, sizeof(pmc->name), "PERFEVTSEL%u", n);
		scnprintf(pmd->name, sizeof(pmd->name), "PMC%u", n);
	}
}

static void __init add_fixed(struct pfm_pmu *pmu, bool any_thread)
{
	const u64 writable = INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER |
			     (any_thread ? INTEL_FIXED_0_ANYTHREAD : 0);
	const int nr = has_fixed_counter(fixed_events[FIXED_SLOTS]) ? NR_FIXED : MIN_FIXED_COUNTERS;
	struct pfm_reg *pmc, *pmd;

	if (!has_fixed_counter(fixed_events[FIXED_REFERENCE_CYCLES]))
		fixed_events[FIXED_REFERENCE_CYCLES] = GENERAL_REFERENCE_CYCLES;

	pmc = pfm_x86_add_pmc(pmu, PMC_FIXED_CTRL, MSR_ARCH_PERFMON_FIXED_CTR_CTRL);
	strscpy(pmc->name, "FIXED_CTRL");
	pmc->rsvd_msk = ~0ULL;

	for (int i = 0; i < nr; i++) {
		pmc->dfl_val |= intel_fixed_bits_by_idx(i, INTEL_FIXED_0_ENABLE_PMI);
		pmc->rsvd_msk &= ~intel_fixed_bits_by_idx(i, writable);
		pmd = pfm_x86_add_counter(pmu, PMD_FIXED + i, MSR_ARCH_PERFMON_FIXED_CTR0 + i,
					  COUNTER_WIDTH);
		scnprintf(pmd->name, sizeof(pmd->name), "FIXED_CTR%d", i);
	}
}

static void __init add_extras(struct pfm_pmu *pmu)
{
	const struct extra_reg *extra;
	struct pfm_reg *pmc;

	pmc = pfm_x86_add_pmc(pmu, PMC_PEBS_ENABLE, MSR_IA32_PEBS_ENABLE);
	strscpy(pmc->name, "PEBS_ENABLE");

	for (extra = extra_regs; extra && extra->msr; extra++) {
		const unsigned int reg = pmc_of_extra(extra);

		if (reg == PMC_LOAD_LATENCY || !extra->extra_msr_access)
			continue;

		pmc = pfm_x86_add_pmc(pmu, reg, extra->msr);
		if (reg == PMC_FRONTEND)
			strscpy(pmc->name, "FRONTEND");
		else
			scnprintf(pmc->name, sizeof(pmc->name), "OFFCORE_RSP_%d",
				  reg == PMC_OFFCORE_1);
	}
}

static const char *__init model_name(void)
{
	switch (boot_cpu_data.x86_vfm) {
	case INTEL_CORE2_MEROM:
	case INTEL_CORE2_PENRYN:
	case INTEL_CORE2_DUNNINGTON:
		return "Intel Core";
	case INTEL_ATOM_BONNELL:
		return "Intel Atom";
	default:
		return "Intel architectural";
	}
}

void __init pfm_intel_probe(struct pfm_pmu *pmu, const struct x86_pmu_capability *cap)
{
	struct pmu *driver = is_hybrid() ? &pfm_x86_big_cores()->pmu : NULL;
	const bool any_thread = cap->version >= 3;
	const union cpuid10_edx edx = { .full = cpuid_edx(0xa) };

	extra_regs = hybrid(driver, extra_regs);
	constraints = hybrid(driver, event_constraints);
	any_thread_deprecated = cap->version >= 5 && edx.split.anythread_deprecated;
	add_general(pmu, any_thread);
	add_fixed(pmu, any_thread);
	add_extras(pmu);

	pmu->shared = (x86_pmu.flags & PMU_FL_EXCL_CNTRS) ||
		      (extra_regs && !(x86_pmu.flags & PMU_FL_NO_HT_SHARING));
	pmu->model = model_name();
	pmu->check = intel_check;
	pmu->scope = intel_scope;
	pmu->decode = intel_decode;
	pmu->name = intel_name;
	pmu->feature = intel_feature;
}
