// SPDX-License-Identifier: GPL-2.0
/* The processor models, and what their control registers select. */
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

/* Instructions, core cycles, reference cycles. */
static const uint16_t fixed_events[PMU_MAX_FIXED] = { PMU_INSTRUCTIONS, PMU_CYCLES, PMU_CYCLES };

static const struct pmu_model core2 = {
	.intel_version = 2,
	.nr_general = 2,
	.nr_fixed = 3,
	.width = 40,
	.events = core2_events,
};

static const struct pmu_model skylake = {
	.intel_version = 4,
	.nr_general = 4,
	.nr_fixed = 3,
	.width = 48,
	.has_extra_msrs = true,
	.events = skylake_events,
};

static const struct pmu_model k10 = { .nr_general = 4, .width = 48, .events = k10_events };
static const struct pmu_model zen = { .nr_general = 6, .width = 48, .events = zen_events };

const struct pmu_model *pmu_find_model(const CPUX86State *env)
{
	if (IS_AMD_CPU(env))
		return env->features[FEAT_8000_0001_ECX] & CPUID_EXT3_PERFCORE ? &zen : &k10;
	return env->features[FEAT_1_ECX] & CPUID_EXT_SSE42 ? &skylake : &core2;
}

void x86_pmu_cpuid(const CPUX86State *env, uint32_t leaf, uint32_t *eax, uint32_t *ebx,
		   uint32_t *ecx, uint32_t *edx)
{
	/* Of the seven architectural events: cache references, cache misses, mispredictions. */
	const uint32_t nr_events = 7, absent_events = BIT(3) | BIT(4) | BIT(6);
	const struct pmu_model *model = env->pmu->model;

	if (leaf == RIG_TOTALS_CPUID_LEAF) {
		*ebx = RIG_TOTALS_SIGNATURE;
		*ecx = pmu_max_skid;
	} else if (leaf == 0xa && model->intel_version) {
		*eax = model->intel_version | model->nr_general << 8 | model->width << 16 |
		       nr_events << 24;
		*ebx = absent_events;
		*ecx = 0;
		*edx = model->nr_fixed | model->width << 5;
	}
}

/* A unit mask with several bits set selects the union of what they select. */
static uint16_t selected_tallies(const struct pmu_model *model, uint64_t select)
{
	const unsigned int unit_mask = extract64(select, 8, 8);
	unsigned int code = extract64(select, 0, 8);
	uint16_t tallies = 0;

	if (!model->intel_version)
		code |= extract64(select, 32, 4) << 8;

	for (const struct pmu_event *event = model->events; event->tallies; event++) {
		const bool selected = event->unit_mask ? !(event->unit_mask & ~unit_mask) :
							 !unit_mask;

		if (event->code == code && selected)
			tallies |= event->tallies;
	}
	return tallies;
}

static void activate(struct X86PMU *pmu, const struct pmu_active *counter, bool kernel, bool user)
{
	if (!(pmu->global_ctrl & counter->status_bit) || !(counter->tallies || counter->inverted))
		return;
	if (kernel)
		pmu->active[RING_KERNEL][pmu->nr_active[RING_KERNEL]++] = *counter;
	if (user)
		pmu->active[RING_USER][pmu->nr_active[RING_USER]++] = *counter;
}

static void decode_general(struct X86PMU *pmu, unsigned int index)
{
	const uint64_t select = pmu->select[index];
	const unsigned int threshold = extract64(select, 24, 8);
	const struct pmu_active counter = {
		.count = &pmu->general[index],
		.status_bit = BIT_ULL(index),
		/* No cycle has two occurrences of an event. */
		.tallies = threshold > 1 ? 0 : selected_tallies(pmu->model, select),
		.inverted = threshold && (select & EVTSEL_INVERT),
		.interrupts = select & EVTSEL_INT,
	};

	if (select & EVTSEL_ENABLE)
		activate(pmu, &counter, select & EVTSEL_OS, select & EVTSEL_USR);
}

static void decode_fixed(struct X86PMU *pmu, unsigned int index)
{
	const uint64_t ctrl = pmu->fixed_ctrl >> (index * FIXED_CTRL_BITS);
	const struct pmu_active counter = {
		.count = &pmu->fixed[index],
		.status_bit = BIT_ULL(PMU_FIRST_FIXED_BIT + index),
		.tallies = fixed_events[index],
		.interrupts = ctrl & FIXED_CTRL_INT,
	};

	activate(pmu, &counter, ctrl & FIXED_CTRL_OS, ctrl & FIXED_CTRL_USR);
}

void pmu_decode_controls(struct X86PMU *pmu)
{
	memset(pmu->nr_active, 0, sizeof(pmu->nr_active));
	/* As under a hypervisor that keeps a guest's registers, but allows it no event. */
	if (pmu_dead)
		return;

	for (unsigned int i = 0; i < pmu->model->nr_general; i++)
		decode_general(pmu, i);
	for (unsigned int i = 0; i < pmu->model->nr_fixed; i++)
		decode_fixed(pmu, i);
}
