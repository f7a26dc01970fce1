// SPDX-License-Identifier: GPL-2.0
/* The processor models: their counters, their events, and what CPUID says of them. */
#include "qemu/osdep.h"
#include "tcg/pmu-state.h"

#define NOT_TAKEN BIT(TALLY_COND_NOT_TAKEN)
#define CONDITIONAL (BIT(TALLY_COND_TAKEN) | NOT_TAKEN)
#define NEAR_TAKEN (BIT(TALLY_COND_TAKEN) | BIT(TALLY_NEAR_JUMP))
#define FAR BIT(TALLY_FAR_JUMP)
#define TAKEN (NEAR_TAKEN | FAR)
#define BRANCHES (TAKEN | NOT_TAKEN)
#define LOADS (BIT(TALLY_LOAD_ONLY) | BIT(TALLY_LOAD_AND_STORE))
#define STORES (BIT(TALLY_STORE_ONLY) | BIT(TALLY_LOAD_AND_STORE))

#define SLOTS(which) PMU_BY_WEIGHT, pmu_topdown_weights[TOPDOWN_##which]

#define FP_BIT(kind, shape) BIT_ULL(TALLY_FP(kind, shape))
#define FP_SHAPE(shape)                                                                  \
	(FP_BIT(FP_ADD, shape) | FP_BIT(FP_MULTIPLY, shape) | FP_BIT(FP_DIVIDE, shape) | \
	 FP_BIT(FP_MULTIPLY_ADD, shape) | FP_BIT(FP_OTHER, shape))
#define FP_KIND(kind) MAKE_64BIT_MASK(TALLY_FP(kind, 0), NR_FP_SHAPES)

/* Intel counts instructions, and a multiply-add as two. */
static const uint8_t fp_instructions[NR_TALLIES] = {
	[TALLY_FP(FP_ADD, 0)... TALLY_FP(FP_MULTIPLY_ADD, 0) - 1] = 1,
	[TALLY_FP(FP_MULTIPLY_ADD, 0)... TALLY_FP(FP_OTHER, 0) - 1] = 2,
	[TALLY_FP(FP_OTHER, 0)... NR_TALLIES - 1] = 1,
};

/* AMD counts the operations on each element. */
#define ELEMENTS(each) each, each, 2 * (each), 4 * (each), 4 * (each), 8 * (each)
static const uint8_t fp_operations[NR_TALLIES] = {
	[TALLY_FP(FP_ADD, 0)] = ELEMENTS(1),
	[TALLY_FP(FP_MULTIPLY, 0)] = ELEMENTS(1),
	[TALLY_FP(FP_DIVIDE, 0)] = ELEMENTS(1),
	[TALLY_FP(FP_MULTIPLY_ADD, 0)] = ELEMENTS(2),
};

/* Nothing is speculated or mispredicted here, so whatever executes also retires. */
static const struct pmu_event core2_events[] = {
	{ 0x3c, 0x00, PMU_CYCLES }, /* CPU_CLK_UNHALTED.CORE_P */
	{ 0x3c, 0x01, PMU_CYCLES }, /* CPU_CLK_UNHALTED.BUS */
	{ 0x88, 0x00, BRANCHES }, /* BR_INST_EXEC */
	{ 0x8b, 0x00, CONDITIONAL }, /* BR_CND_EXEC */
	{ 0xc0, 0x00, PMU_INSTRUCTIONS }, /* INST_RETIRED.ANY_P */
	{ 0xc0, 0x01, LOADS }, /* INST_RETIRED.LOADS */
	{ 0xc0, 0x02, STORES }, /* INST_RETIRED.STORES */
	{ 0xc4, 0x00, BRANCHES }, /* BR_INST_RETIRED.ANY */
	{ 0xc4, 0x01, NOT_TAKEN }, /* BR_INST_RETIRED.PRED_NOT_TAKEN */
	{ 0xc4, 0x04, TAKEN }, /* BR_INST_RETIRED.PRED_TAKEN */
	{}
};

static const struct pmu_event skylake_events[] = {
	{ 0x3c, 0x00, PMU_CYCLES }, /* CPU_CLK_UNHALTED.THREAD_P */
	{ 0x3c, 0x01, PMU_CYCLES }, /* CPU_CLK_UNHALTED.REF_XCLK */
	{ 0xc0, 0x00, PMU_INSTRUCTIONS }, /* INST_RETIRED.ANY_P */
	{ 0xc0, 0x01, PMU_INSTRUCTIONS }, /* INST_RETIRED.PREC_DIST */
	{ 0xc4, 0x00, BRANCHES }, /* BR_INST_RETIRED.ALL_BRANCHES */
	{ 0xc4, 0x01, CONDITIONAL }, /* BR_INST_RETIRED.CONDITIONAL */
	{ 0xc4, 0x10, NOT_TAKEN }, /* BR_INST_RETIRED.NOT_TAKEN */
	{ 0xc4, 0x20, NEAR_TAKEN }, /* BR_INST_RETIRED.NEAR_TAKEN */
	{ 0xc4, 0x40, FAR }, /* BR_INST_RETIRED.FAR_BRANCH */
	{ 0xd0, 0x81, LOADS }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ 0xd0, 0x82, STORES }, /* MEM_INST_RETIRED.ALL_STORES */
	{}
};

static const struct pmu_event spr_events[] = {
	{ 0x3c, 0x00, PMU_CYCLES }, /* CPU_CLK_UNHALTED.THREAD_P */
	{ 0x3c, 0x01, PMU_CYCLES }, /* CPU_CLK_UNHALTED.REF_TSC_P */
	{ 0x9c, 0x01, SLOTS(FRONT_END) }, /* IDQ_BUBBLES.CORE */
	{ 0xa4, 0x01, SLOTS(SLOTS) }, /* TOPDOWN.SLOTS_P */
	{ 0xa4, 0x02, SLOTS(BACK_END) }, /* TOPDOWN.BACKEND_BOUND_SLOTS */
	{ 0xa4, 0x04, SLOTS(BAD_SPECULATION) }, /* TOPDOWN.BAD_SPEC_SLOTS */
	{ 0xa4, 0x08, SLOTS(MISPREDICTS) }, /* TOPDOWN.BR_MISPREDICT_SLOTS */
	{ 0xa4, 0x10, SLOTS(MEMORY) }, /* TOPDOWN.MEMORY_BOUND_SLOTS */
	{ 0xae, 0x01, SLOTS(ISSUED) }, /* UOPS_ISSUED.ANY */
	{ 0xc0, 0x00, PMU_INSTRUCTIONS }, /* INST_RETIRED.ANY_P */
	{ 0xc2, 0x01, SLOTS(HEAVY) }, /* UOPS_RETIRED.HEAVY */
	{ 0xc2, 0x02, SLOTS(RETIRING) }, /* UOPS_RETIRED.SLOTS */
	{ 0xc4, 0x00, BRANCHES }, /* BR_INST_RETIRED.ALL_BRANCHES */
	{ 0xc4, 0x01, BIT(TALLY_COND_TAKEN) }, /* BR_INST_RETIRED.COND_TAKEN */
	{ 0xc4, 0x10, NOT_TAKEN }, /* BR_INST_RETIRED.COND_NTAKEN */
	{ 0xc4, 0x20, NEAR_TAKEN }, /* BR_INST_RETIRED.NEAR_TAKEN */
	{ 0xc4, 0x40, FAR }, /* BR_INST_RETIRED.FAR_BRANCH */
	{ 0xc7, 0x01, FP_SHAPE(FP_SCALAR_DOUBLE), fp_instructions }, /* FP_ARITH_INST_RETIRED */
	{ 0xc7, 0x02, FP_SHAPE(FP_SCALAR_SINGLE), fp_instructions },
	{ 0xc7, 0x04, FP_SHAPE(FP_128_DOUBLE), fp_instructions },
	{ 0xc7, 0x08, FP_SHAPE(FP_128_SINGLE), fp_instructions },
	{ 0xc7, 0x10, FP_SHAPE(FP_256_DOUBLE), fp_instructions },
	{ 0xc7, 0x20, FP_SHAPE(FP_256_SINGLE), fp_instructions },
	{ 0xd0, 0x81, LOADS }, /* MEM_INST_RETIRED.ALL_LOADS */
	{ 0xd0, 0x82, STORES }, /* MEM_INST_RETIRED.ALL_STORES */
	{}
};

static const struct pmu_event k10_events[] = {
	{ 0x76, 0x00, PMU_CYCLES }, /* CPU clocks not halted */
	{ 0xc0, 0x00, PMU_INSTRUCTIONS }, /* retired instructions */
	{ 0xc2, 0x00, BRANCHES }, /* retired branch instructions */
	{ 0xc4, 0x00, TAKEN }, /* retired taken branch instructions */
	{ 0xc6, 0x00, FAR }, /* retired far control transfers */
	{}
};

static const struct pmu_event zen_events[] = {
	{ 0x29, 0x01, BIT(TALLY_LOAD_ONLY) }, /* LsDispatch.LdDispatch */
	{ 0x29, 0x02, BIT(TALLY_STORE_ONLY) }, /* LsDispatch.StoreDispatch */
	{ 0x29, 0x04, BIT(TALLY_LOAD_AND_STORE) }, /* LsDispatch.LdStDispatch */
	{ 0x76, 0x00, PMU_CYCLES }, /* LsNotHaltedCyc */
	{ 0xc0, 0x00, PMU_INSTRUCTIONS }, /* ExRetInstr */
	{ 0xc2, 0x00, BRANCHES }, /* ExRetBrn */
	{ 0xc4, 0x00, TAKEN }, /* ExRetBrnTkn */
	{ 0xc6, 0x00, FAR }, /* ExRetBrnFar */
	{ 0xd1, 0x00, CONDITIONAL }, /* ExRetCond */
	{}
};

/* Besides those. */
static const struct pmu_event zen4_events[] = {
	{ 0x003, 0x01, FP_KIND(FP_ADD), fp_operations }, /* FpRetSseAvxOps */
	{ 0x003, 0x02, FP_KIND(FP_MULTIPLY), fp_operations },
	{ 0x003, 0x04, FP_KIND(FP_DIVIDE), fp_operations },
	{ 0x003, 0x08, FP_KIND(FP_MULTIPLY_ADD), fp_operations },
	{ 0x0aa, 0x02, SLOTS(ISSUED) }, /* DeSrcOpDisp.OpCache */
	{ 0x0c1, 0x00, SLOTS(RETIRING) }, /* ExRetOps */
	{ 0x120, 0x01, PMU_CYCLES }, /* LsNotHaltedP0Cyc */
	{ 0x1a0, 0x01, SLOTS(FRONT_END) }, /* DeNoDispatchPerSlot.NoOpsFromFrontend */
	{ 0x1a0, 0x1e, SLOTS(BACK_END) }, /* DeNoDispatchPerSlot.BackendStalls */
	{}
};

static unsigned int spr_counters_for(unsigned int code, unsigned int unit_mask)
{
	const unsigned int first = 0x01, lower = 0x0f, all = 0xff;

	switch (code) {
	case 0x2e:
	case 0x3c:
		return all;
	case 0xa3:
		return unit_mask == 0x01 || unit_mask == 0x02 || unit_mask == 0x08 ? lower : all;
	case 0xa4:
		return unit_mask == 0x04 || unit_mask == 0x08 ? first : all;
	case 0xcd:
		return unit_mask == 0x02 ? first : all;
	case 0xce:
		return first;
	case 0xd0 ... 0xdf:
		return lower;
	default:
		return code < 0x90 ? lower : all;
	}
}

static const struct pmu_model core2 = {
	.intel_version = 2,
	.nr_general = 2,
	.nr_fixed = 3,
	.width = 40,
	.events = { core2_events },
};

static const struct pmu_model skylake = {
	.intel_version = 4,
	.nr_general = 4,
	.nr_fixed = 3,
	.width = 48,
	.has_extra_msrs = true,
	.events = { skylake_events },
};

static const struct pmu_model spr = {
	.intel_version = 5,
	.nr_general = 8,
	.nr_fixed = 4,
	.width = 48,
	.has_extra_msrs = true,
	.has_extra_tallies = true,
	.has_full_width_writes = true,
	.has_metrics = true,
	.has_energy = true,
	.events = { spr_events },
	.counters_for = spr_counters_for,
};

static const struct pmu_model k10 = {
	.nr_general = 4,
	.width = PMU_AMD_WIDTH,
	.events = { k10_events },
};

static const struct pmu_model zen = {
	.nr_general = 6,
	.width = PMU_AMD_WIDTH,
	.events = { zen_events },
};

static const struct pmu_model zen4 = {
	.nr_general = 6,
	.width = PMU_AMD_WIDTH,
	.has_extra_tallies = true,
	.has_perfmon_v2 = true,
	.has_merge_event = true,
	.has_energy = true,
	.has_uncore = true,
	.events = { zen_events, zen4_events },
};

/* Families and models, as EAX of CPUID's leaf 1 has them. */
#define SIGNATURE_MASK 0x0fff0ff0
#define SIGNATURE_SAPPHIRE_RAPIDS 0x000806f0
#define SIGNATURE_GENOA 0x00a10f10

const struct pmu_model *pmu_find_model(const CPUX86State *env)
{
	const uint32_t signature = env->cpuid_version & SIGNATURE_MASK;

	if (IS_AMD_CPU(env)) {
		if (signature == SIGNATURE_GENOA)
			return &zen4;
		return env->features[FEAT_8000_0001_ECX] & CPUID_EXT3_PERFCORE ? &zen : &k10;
	}
	if (signature == SIGNATURE_SAPPHIRE_RAPIDS)
		return &spr;
	return env->features[FEAT_1_ECX] & CPUID_EXT_SSE42 ? &skylake : &core2;
}

static void describe_intel_pmu(const struct pmu_model *model, uint32_t *eax, uint32_t *ebx,
			       uint32_t *ecx, uint32_t *edx)
{
	/* Of the architectural events: cache references, cache misses, mispredictions. */
	const uint32_t absent_events = BIT(3) | BIT(4) | BIT(6);
	const uint32_t any_thread_deprecated = BIT(15);
	/* Version 5 has an eighth, slots.  Its model lists them all, as the real one does. */
	const bool version_5 = model->intel_version >= 5;
	const uint32_t nr_events = version_5 ? 8 : 7;

	*eax = model->intel_version | model->nr_general << 8 | model->width << 16 | nr_events << 24;
	*ebx = version_5 ? 0 : absent_events;
	*ecx = version_5 ? MAKE_64BIT_MASK(0, model->nr_fixed) : 0;
	*edx = model->nr_fixed | model->width << 5 | (version_5 ? any_thread_deprecated : 0);
}

#define CPUID_EXT3_PERFLLC BIT(28)
#define CPUID_APM_RAPL BIT(14)
#define CPUID_PERFMON_V2 BIT(0)

/* TCG removes from a CPU model the features that it lacks, so the PMU's own are added here. */
void x86_pmu_cpuid(const CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx)
{
	const struct pmu_model *model = env->pmu->model;

	if (leaf == RIG_TOTALS_CPUID_LEAF) {
		*ebx = RIG_TOTALS_SIGNATURE;
		*ecx = pmu_max_skid;
	} else if (leaf == 1 && env->pmu->capabilities) {
		*ecx |= CPUID_EXT_PDCM;
	} else if (leaf == 0xa && model->intel_version) {
		describe_intel_pmu(model, eax, ebx, ecx, edx);
	} else if (leaf == 0x80000001 && model->has_uncore) {
		*ecx |= CPUID_EXT3_TOPOEXT | CPUID_EXT3_PERFNB | CPUID_EXT3_PERFLLC;
	} else if (leaf == 0x80000007 && model->has_energy && !model->intel_version) {
		*edx |= CPUID_APM_RAPL;
	} else if (leaf == 0x80000022 && model->has_perfmon_v2) {
		*eax = CPUID_PERFMON_V2;
		*ebx = model->nr_general | PMU_NR_FABRIC_COUNTERS << 10;
	}
}
