// SPDX-License-Identifier: GPL-2.0
/* The PMU's registers, as RDMSR, WRMSR and RDPMC reach them. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/helper-tcg.h"
#include "tcg/pmu-state.h"

#define MSR_AMD_LEGACY_SELECT0 0xc0010000
#define MSR_AMD_LEGACY_COUNTER0 0xc0010004
#define AMD_NR_LEGACY 4
#define MSR_AMD_CORE_SELECT0 0xc0010200 /* selectors and counters alternate */

#define RDPMC_FIXED BIT(30)

/* Two off-core response selectors, the load latency threshold, the front-end selector. */
static const uint32_t extra_msrs[PMU_NR_EXTRA_MSRS] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7 };

enum write_rule {
	WRITE_PLAIN,
	WRITE_TRUNCATES, /* to the counter width */
	WRITE_EXTENDS_BIT_31,
	WRITE_CLEARS_BITS, /* and reads give zero */
	WRITE_FAULTS,
};

struct pmu_register {
	uint64_t *value; /* NULL if the PMU has no such register */
	enum write_rule rule;
	uint64_t reserved; /* writing one of these bits faults */
};

static uint64_t counter_bits(const struct pmu_model *model)
{
	return MAKE_64BIT_MASK(0, model->nr_general) |
	       MAKE_64BIT_MASK(PMU_FIRST_FIXED_BIT, model->nr_fixed);
}

static uint64_t fixed_ctrl_bits(const struct pmu_model *model)
{
	uint64_t one = FIXED_CTRL_OS | FIXED_CTRL_USR | FIXED_CTRL_INT, all = 0;

	if (model->intel_version >= 3)
		one |= FIXED_CTRL_ANY_THREAD;
	for (unsigned int i = 0; i < model->nr_fixed; i++)
		all |= one << (i * FIXED_CTRL_BITS);
	return all;
}

static struct pmu_register find_intel_register(struct X86PMU *pmu, uint32_t msr)
{
	const struct pmu_model *model = pmu->model;
	const uint64_t select_reserved = MAKE_64BIT_MASK(32, 32) |
					 (model->intel_version < 3 ? EVTSEL_ANY_THREAD : 0);

	if (msr - MSR_P6_EVNTSEL0 < model->nr_general)
		return (struct pmu_register){ &pmu->select[msr - MSR_P6_EVNTSEL0], WRITE_PLAIN,
					      select_reserved };
	if (msr - MSR_P6_PERFCTR0 < model->nr_general)
		return (struct pmu_register){ &pmu->general[msr - MSR_P6_PERFCTR0],
					      WRITE_EXTENDS_BIT_31 };
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < model->nr_fixed)
		return (struct pmu_register){ &pmu->fixed[msr - MSR_CORE_PERF_FIXED_CTR0],
					      WRITE_PLAIN, ~pmu_count_mask(pmu) };

	switch (msr) {
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
		return (struct pmu_register){ &pmu->fixed_ctrl, WRITE_PLAIN,
					      ~fixed_ctrl_bits(model) };
	case MSR_CORE_PERF_GLOBAL_STATUS:
		return (struct pmu_register){ &pmu->global_status, WRITE_FAULTS };
	case MSR_CORE_PERF_GLOBAL_CTRL:
		return (struct pmu_register){ &pmu->global_ctrl, WRITE_PLAIN,
					      ~counter_bits(model) };
	case MSR_CORE_PERF_GLOBAL_OVF_CTRL:
		return (struct pmu_register){ &pmu->global_status, WRITE_CLEARS_BITS };
	}

	for (unsigned int i = 0; model->has_extra_msrs && i < PMU_NR_EXTRA_MSRS; i++) {
		if (msr == extra_msrs[i])
			return (struct pmu_register){ &pmu->extra[i], WRITE_PLAIN };
	}
	return (struct pmu_register){};
}

static struct pmu_register find_amd_register(struct X86PMU *pmu, uint32_t msr)
{
	const unsigned int nr_general = pmu->model->nr_general;
	unsigned int index;
	bool is_counter;

	if (msr - MSR_AMD_LEGACY_SELECT0 < 2 * AMD_NR_LEGACY) {
		index = (msr - MSR_AMD_LEGACY_SELECT0) % AMD_NR_LEGACY;
		is_counter = msr >= MSR_AMD_LEGACY_COUNTER0;
	} else if (nr_general > AMD_NR_LEGACY && msr - MSR_AMD_CORE_SELECT0 < 2 * nr_general) {
		index = (msr - MSR_AMD_CORE_SELECT0) / 2;
		is_counter = msr % 2;
	} else {
		return (struct pmu_register){};
	}

	if (is_counter)
		return (struct pmu_register){ &pmu->general[index], WRITE_TRUNCATES };
	return (struct pmu_register){ &pmu->select[index], WRITE_PLAIN };
}

static struct pmu_register find_register(CPUX86State *env)
{
	if (!env->pmu)
		return (struct pmu_register){};
	if (env->pmu->model->intel_version)
		return find_intel_register(env->pmu, env->regs[R_ECX]);
	return find_amd_register(env->pmu, env->regs[R_ECX]);
}

static void set_edx_eax(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

bool x86_pmu_rdmsr(CPUX86State *env)
{
	const struct pmu_register reg = find_register(env);

	if (!reg.value)
		return false;
	pmu_sync(env);
	env->pmu->totals[RIG_RDMSRS]++;
	set_edx_eax(env, reg.rule == WRITE_CLEARS_BITS ? 0 : *reg.value);
	return true;
}

bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr)
{
	const struct pmu_register reg = find_register(env);
	struct X86PMU *pmu = env->pmu;

	if (!reg.value)
		return false;
	if (reg.rule == WRITE_FAULTS || (value & reg.reserved))
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);

	pmu_sync(env);
	pmu->totals[RIG_WRMSRS]++;
	if (reg.rule == WRITE_TRUNCATES)
		value &= pmu_count_mask(pmu);
	else if (reg.rule == WRITE_EXTENDS_BIT_31)
		value = sextract64(value, 0, 32) & pmu_count_mask(pmu);
	else if (reg.rule == WRITE_CLEARS_BITS)
		value = *reg.value & ~value;
	*reg.value = value;

	/* The distance to the next overflow may have changed. */
	pmu_decode_controls(pmu);
	pmu_sync(env);
	return true;
}

bool x86_pmu_read_total(CPUX86State *env)
{
	const uint32_t which = env->regs[R_ECX] - RIG_TOTALS_RDPMC_BASE;

	if (!env->pmu || which >= RIG_NR_TOTALS)
		return false;
	pmu_sync(env);
	set_edx_eax(env, env->pmu->totals[which]);
	return true;
}

void x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	const uint32_t index = env->regs[R_ECX];
	struct X86PMU *pmu = env->pmu;
	const uint64_t *count;

	if (index < pmu->model->nr_general)
		count = &pmu->general[index];
	else if ((index ^ RDPMC_FIXED) < pmu->model->nr_fixed)
		count = &pmu->fixed[index ^ RDPMC_FIXED];
	else
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);

	pmu_sync(env);
	pmu->totals[RIG_RDPMCS]++;
	set_edx_eax(env, *count);
}
