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

QEMU_BUILD_BUG_ON(sizeof_field(CPUX86State, pmu_tally) != NR_GENERATED_TALLIES * sizeof(uint64_t));

uint32_t pmu_max_skid;
bool pmu_dead;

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
}

static enum pmu_ring ring_of(int cpl)
{
	return cpl ? RING_USER : RING_KERNEL;
}

static uint64_t occurrences(const struct pmu_active *counter, const uint64_t *tally, uint64_t steps)
{
	uint64_t sum = 0;

	for (unsigned int set = counter->tallies; set; set &= set - 1)
		sum += tally[ctz32(set)];
	return counter->inverted ? steps - sum : sum;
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
	uint64_t tally[NR_TALLIES];
	bool interrupt = false;

	memcpy(tally, env->pmu_tally, sizeof(env->pmu_tally));
	memset(env->pmu_tally, 0, sizeof(env->pmu_tally));
	tally[TALLY_RETIRED] = steps - tally[TALLY_REP_ROUND];
	pmu->countdown_start = 0;
	env->pmu_countdown = 0;

	pmu->totals[pmu->ring == RING_USER ? RIG_USER_INSTRUCTIONS : RIG_KERNEL_INSTRUCTIONS] +=
		tally[TALLY_RETIRED];

	for (unsigned int i = 0; i < pmu->nr_active[pmu->ring]; i++) {
		const struct pmu_active *counter = &pmu->active[pmu->ring][i];
		const uint64_t count = *counter->count + occurrences(counter, tally, steps);

		*counter->count = count & mask;
		if (count > mask) {
			pmu->global_status |= counter->status_bit;
			interrupt |= counter->interrupts;
		}
	}
	return interrupt_is_due(pmu, steps, interrupt);
}

static void start_countdown(CPUX86State *env)
{
	struct X86PMU *pmu = env->pmu;
	const int64_t wrap = pmu_count_mask(pmu) + 1;
	int64_t nearest = pmu->skid_left ?: wrap;

	pmu->ring = ring_of(env->hflags & HF_CPL_MASK);
	for (unsigned int i = 0; i < pmu->nr_active[pmu->ring]; i++) {
		const int64_t left = wrap - *pmu->active[pmu->ring][i].count;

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
	return env->pmu && env->pmu_countdown <= 0 && pmu_sync(env);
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

/* Only power-on clears the registers: INIT, which also comes this way, must keep them. */
void x86_pmu_reset(CPUX86State *env)
{
	if (env->pmu) {
		collect(env);
	} else if (tcg_enabled() && env_archcpu(env)->enable_pmu) {
		env->pmu = g_new0(struct X86PMU, 1);
		env->pmu->model = pmu_find_model(env);
		env->pmu->global_ctrl = MAKE_64BIT_MASK(0, env->pmu->model->nr_general);
	}
}
