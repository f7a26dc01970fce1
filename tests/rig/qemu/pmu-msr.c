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
#define MSR_AMD_GLOBAL_STATUS 0xc0000300
#define MSR_AMD_GLOBAL_CTRL 0xc0000301
#define MSR_AMD_GLOBAL_STATUS_CLEAR 0xc0000302
#define MSR_INTEL_METRICS 0x329
#define MSR_INTEL_FULL_WIDTH_COUNTER0 0x4c1

#define RDPMC_METRICS BIT(29)
#define RDPMC_FIXED BIT(30)

/* Two off-core response selectors, the load latency threshold, the front-end selector. */
static const uint32_t extra_msrs[PMU_NR_EXTRA_MSRS] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7 };

enum write_rule {
	WRITE_PLAIN,
	WRITE_SELECTS, /* an event */
	WRITE_TRUNCATES, /* to the counter width; reads include a merged counter */
	WRITE_EXTENDS_BIT_31,
	WRITE_CLEARS_BITS, /* and reads give zero */
	WRITE_METRICS, /* which are kept in another form */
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
	       MAKE_64BIT_MASK(PMU_FIRST_FIXED_BIT, model->nr_fixed) |
	       (model->has_metrics ? BIT_ULL(PMU_METRICS_BIT) : 0);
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
		return (struct pmu_register){ &pmu->select[msr - MSR_P6_EVNTSEL0], WRITE_SELECTS,
					      select_reserved };
	if (msr - MSR_P6_PERFCTR0 < model->nr_general)
		return (struct pmu_register){ &pmu->general[msr - MSR_P6_PERFCTR0],
					      WRITE_EXTENDS_BIT_31 };
	if (model->has_full_width_writes && msr - MSR_INTEL_FULL_WIDTH_COUNTER0 < model->nr_general)
		return (struct pmu_register){ &pmu->general[msr - MSR_INTEL_FULL_WIDTH_COUNTER0],
					      WRITE_PLAIN, ~pmu_count_mask(pmu) };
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

	if (msr == MSR_IA32_PERF_CAPABILITIES && pmu->capabilities)
		return (struct pmu_register){ &pmu->capabilities, WRITE_FAULTS };
	if (msr == MSR_INTEL_METRICS && model->has_metrics)
		return (struct pmu_register){ pmu->metric_slots, WRITE_METRICS };
	for (unsigned int i = 0; model->has_extra_msrs && i < PMU_NR_EXTRA_MSRS; i++) {
		if (msr == extra_msrs[i])
			return (struct pmu_register){ &pmu->extra[i], WRITE_PLAIN };
	}
	return (struct pmu_register){};
}

static struct pmu_register find_amd_global_register(struct X86PMU *pmu, uint32_t msr)
{
	switch (pmu->model->has_perfmon_v2 ? msr : 0) {
	case MSR_AMD_GLOBAL_STATUS:
		return (struct pmu_register){ &pmu->global_status, WRITE_FAULTS };
	case MSR_AMD_GLOBAL_CTRL:
		return (struct pmu_register){ &pmu->global_ctrl, WRITE_PLAIN,
					      ~MAKE_64BIT_MASK(0, pmu->model->nr_general) };
	case MSR_AMD_GLOBAL_STATUS_CLEAR:
		return (struct pmu_register){ &pmu->global_status, WRITE_CLEARS_BITS };
	default:
		return (struct pmu_register){};
	}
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
		return find_amd_global_register(pmu, msr);
	}

	if (is_counter)
		return (struct pmu_register){ &pmu->general[index], WRITE_TRUNCATES };
	return (struct pmu_register){ &pmu->select[index], WRITE_SELECTS };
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

static uint64_t read_general(const struct X86PMU *pmu, unsigned int index)
{
	const uint64_t high = pmu_is_merged(pmu, index) ? pmu->general[index + 1] : 0;

	return pmu->general[index] | high << PMU_AMD_WIDTH;
}

static uint64_t read_register(const struct X86PMU *pmu, const struct pmu_register *reg)
{
	switch (reg->rule) {
	case WRITE_TRUNCATES:
		return read_general(pmu, reg->value - pmu->general);
	case WRITE_CLEARS_BITS:
		return 0;
	case WRITE_METRICS:
		return pmu_read_metrics(pmu);
	default:
		return *reg->value;
	}
}

static void write_register(struct X86PMU *pmu, const struct pmu_register *reg, uint64_t value)
{
	switch (reg->rule) {
	case WRITE_SELECTS:
		*reg->value = value;
		pmu_decode_selector(pmu, reg->value - pmu->select);
		break;
	case WRITE_TRUNCATES:
		*reg->value = value & pmu_count_mask(pmu);
		break;
	case WRITE_EXTENDS_BIT_31:
		*reg->value = sextract64(value, 0, 32) & pmu_count_mask(pmu);
		break;
	case WRITE_CLEARS_BITS:
		*reg->value &= ~value;
		break;
	case WRITE_METRICS:
		pmu_write_metrics(pmu, value);
		break;
	default:
		*reg->value = value;
	}
}

bool x86_pmu_rdmsr(CPUX86State *env)
{
	const struct pmu_register reg = find_register(env);
	const uint32_t msr = env->regs[R_ECX];
	uint64_t value;

	if (reg.value) {
		pmu_sync(env);
		value = read_register(env->pmu, &reg);
	} else if (!env->pmu ||
		   !(pmu_read_energy(env, msr, &value) || pmu_read_uncore(env, msr, &value))) {
		return false;
	}
	env->pmu->totals[RIG_RDMSRS]++;
	set_edx_eax(env, value);
	return true;
}

static bool write_socket_register(CPUX86State *env, uint64_t value, uintptr_t retaddr)
{
	const uint32_t msr = env->regs[R_ECX];
	uint64_t energy;

	if (pmu_read_energy(env, msr, &energy))
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);
	if (!pmu_write_uncore(env, msr, value))
		return false;
	env->pmu->totals[RIG_WRMSRS]++;
	return true;
}

bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr)
{
	const struct pmu_register reg = find_register(env);
	struct X86PMU *pmu = env->pmu;

	if (!reg.value)
		return pmu && write_socket_register(env, value, retaddr);
	if (reg.rule == WRITE_FAULTS || (value & reg.reserved))
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);

	pmu_sync(env);
	pmu->totals[RIG_WRMSRS]++;
	write_register(pmu, &reg, value);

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
	uint64_t value;

	pmu_sync(env);
	if (index < pmu->model->nr_general)
		value = read_general(pmu, index);
	else if ((index ^ RDPMC_FIXED) < pmu->model->nr_fixed)
		value = pmu->fixed[index ^ RDPMC_FIXED];
	else if (index == RDPMC_METRICS && pmu->model->has_metrics)
		value = pmu_read_metrics(pmu);
	else if (!pmu_rdpmc_uncore(env, index, &value))
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);

	pmu->totals[RIG_RDPMCS]++;
	set_edx_eax(env, value);
}
