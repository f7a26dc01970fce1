// SPDX-License-Identifier: GPL-2.0
/* Turns the tallies of generated code into counts, overflows and interrupts. */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/xxhash.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"
#include "tcg/pmu-state.h"

QEMU_BUILD_BUG_ON(sizeof_field(CPUX86State, pmu_tally) != NR_BASIC_TALLIES * sizeof(uint64_t));

/* In IA32_PERF_CAPABILITIES. */
#define CAPABILITY_FULL_WIDTH_WRITES BIT_ULL(13)
#define CAPABILITY_METRICS BIT_ULL(15)

uint32_t pmu_max_skid;
bool pmu_dead;
uint32_t pmu_energy_unit;

static bool get_dead(Object *cpu, Error **errp)
{
	return pmu_dead;
}

static void set_dead(Object *cpu, bool dead, Error **errp)
{
	pmu_dead = dead;
}

void x86_pmu_add_properties(ObjectClass *cpu_class)
{
	object_class_property_add_uint32_ptr(cpu_class, "x-pmu-skid", &pmu_max_skid,
					     OBJ_PROP_FLAG_READWRITE);
	object_class_property_add_bool(cpu_class, "x-pmu-dead", get_dead, set_dead);
	object_class_property_add_uint32_ptr(cpu_class, "x-pmu-energy-unit", &pmu_energy_unit,
					     OBJ_PROP_FLAG_READWRITE);
}

static enum pmu_ring ring_of(int cpl)
{
	return cpl ? RING_USER : RING_KERNEL;
}

static uint64_t occurrences(const struct pmu_rate *rate, const uint64_t *tally, uint64_t steps)
{
	uint64_t sum = 0;

	for (uint64_t set = rate->tallies; set; set &= set - 1)
		sum += tally[ctz64(set)] * rate->weights[ctz64(set)];
	return rate->inverted ? steps - sum : sum;
}

/* A merged pair overflows only when its upper 16 bits do. */
static bool carry_leaves(const struct pmu_active *counter)
{
	if (!counter->high_count)
		return true;
	*counter->high_count = (uint16_t)(*counter->high_count + 1);
	return !*counter->high_count;
}

/* What only the newer models do with the tallies; true if that asks for an interrupt. */
static bool collect_extras(struct X86PMU *pmu)
{
	const bool overflow = pmu->metrics_active[pmu->ring] && pmu_add_to_metrics(pmu);

	if (overflow)
		pmu->global_status |= BIT_ULL(PMU_METRICS_BIT);
	if (pmu->model->has_uncore)
		pmu_add_to_traffic(pmu);
	memset(&pmu->tally[TALLY_FIRST_EXTRA], 0,
	       (NR_TALLIES - TALLY_FIRST_EXTRA) * sizeof(pmu->tally[0]));
	return overflow &&
	       (pmu->fixed_ctrl >> (PMU_FIXED_SLOTS * FIXED_CTRL_BITS) & FIXED_CTRL_INT);
}

/* Overflows that happen while an interrupt is on its way share it. */
static bool interrupt_is_due(struct X86PMU *pmu, uint64_t steps, bool requested)
{
	if (!pmu_max_skid)
		return requested;

	if (pmu->skid_left) {
		pmu->skid_left -= steps;
		return !pmu->skid_left;
	}
	if (requested)
		pmu->skid_left = 1 + qemu_xxhash2(pmu->totals[RIG_PMIS]) % pmu_max_skid;
	return false;
}

/* Adds the steps since the last call to the counters; true if an interrupt is due. */
static bool collect(CPUX86State *env)
{
	struct X86PMU *pmu = env->pmu;
	const uint64_t steps = pmu->countdown_start - env->pmu_countdown;
	const uint64_t mask = pmu_count_mask(pmu);
	uint64_t *tally = pmu->tally;
	bool interrupt = false;

	memcpy(tally, env->pmu_tally, sizeof(env->pmu_tally));
	memset(env->pmu_tally, 0, sizeof(env->pmu_tally));
	tally[TALLY_RETIRED] = steps - tally[TALLY_REP_ROUND];
	tally[TALLY_STRAIGHT] = tally[TALLY_RETIRED] - tally[TALLY_COND_TAKEN] -
				tally[TALLY_COND_NOT_TAKEN] - tally[TALLY_NEAR_JUMP] -
				tally[TALLY_FAR_JUMP];
	pmu->countdown_start = 0;
	env->pmu_countdown = 0;

	pmu->totals[pmu->ring == RING_USER ? RIG_USER_INSTRUCTIONS : RIG_KERNEL_INSTRUCTIONS] +=
		tally[TALLY_RETIRED];

	for (unsigned int i = 0; i < pmu->nr_active[pmu->ring]; i++) {
		const struct pmu_active *counter = &pmu->active[pmu->ring][i];
		const uint64_t count = *counter->count + occurrences(counter->rate, tally, steps);

		*counter->count = count & mask;
		if (count > mask && carry_leaves(counter)) {
			pmu->global_status |= counter->status_bit;
			interrupt |= counter->interrupts;
		}
	}
	if (pmu->model->has_extra_tallies)
		interrupt |= collect_extras(pmu);
	return interrupt_is_due(pmu, steps, interrupt);
}

static void start_countdown(CPUX86State *env)
{
	struct X86PMU *pmu = env->pmu;
	const int64_t wrap = pmu_count_mask(pmu) + 1;
	int64_t nearest = pmu->skid_left ?: wrap;

	pmu->ring = ring_of(env->hflags & HF_CPL_MASK);
	for (unsigned int i = 0; i < pmu->nr_active[pmu->ring]; i++) {
		const struct pmu_active *counter = &pmu->active[pmu->ring][i];
		int64_t left = wrap - *counter->count;

		if (counter->rate->most > 1)
			left = DIV_ROUND_UP(left, counter->rate->most);
		nearest = MIN(nearest, left);
	}
	pmu->countdown_start = nearest;
	env->pmu_countdown = nearest;
}

static void raise_pmi(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);
	DeviceState *apic = env_archcpu(env)->apic_state;
	const bool was_locked = qemu_mutex_iothread_locked();
	const uint32_t could_do_io = cs->can_do_io;

	if (!apic)
		return;
	env->pmu->totals[RIG_PMIS]++;

	if (!was_locked)
		qemu_mutex_lock_iothread();
	/* icount allows interrupts only where it knows the time: we are between two blocks. */
	cs->can_do_io = 1;
	apic_deliver_pmi(apic, env->pmu->model->intel_version != 0);
	cs->can_do_io = could_do_io;
	if (!was_locked)
		qemu_mutex_unlock_iothread();
}

bool pmu_sync(CPUX86State *env)
{
	const bool interrupt = collect(env);

	start_countdown(env);
	if (interrupt)
		raise_pmi(env);
	return interrupt;
}

bool x86_pmu_poll(CPUX86State *env)
{
	/* This also ends a CPU's turn, after which another may read the socket's counters. */
	return env->pmu && (env->pmu_countdown <= 0 || env->pmu->model->has_uncore) &&
	       pmu_sync(env);
}

/*
 * The instruction that changes privilege belongs to the level it started in, and has yet to be
 * counted. It ends its block, so let the countdown expire and the next block change rings.
 */
void x86_pmu_change_cpl(CPUX86State *env, int cpl)
{
	if (ring_of(cpl) == env->pmu->ring)
		return;
	env->pmu->countdown_start -= env->pmu_countdown;
	env->pmu_countdown = 0;
}

/* Called at the head of a block that is longer than the countdown. */
void helper_pmu_block_head(CPUX86State *env, uint32_t length)
{
	CPUState *cs = env_cpu(env);

	if (!pmu_sync(env)) {
		if (env->pmu_countdown >= length)
			return;
		cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | env->pmu_countdown;
	}
	cpu_loop_exit_restore(cs, GETPC());
}

static struct X86PMU *power_on(const struct pmu_model *model)
{
	struct X86PMU *pmu = g_new0(struct X86PMU, 1);

	pmu->model = model;
	pmu->global_ctrl = MAKE_64BIT_MASK(0, model->nr_general);
	pmu->capabilities = (model->has_full_width_writes ? CAPABILITY_FULL_WIDTH_WRITES : 0) |
			    (model->has_metrics ? CAPABILITY_METRICS : 0);
	pmu_decode_fixed_events(pmu);
	return pmu;
}

/* Only power-on clears the registers: INIT, which also comes this way, must keep them. */
void x86_pmu_reset(CPUX86State *env)
{
	if (env->pmu)
		collect(env);
	else if (tcg_enabled() && env_archcpu(env)->enable_pmu)
		env->pmu = power_on(pmu_find_model(env));
}
