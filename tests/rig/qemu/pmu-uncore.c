// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's L3 and data-fabric counters, which the CPUs of a socket share.
 *
 * There are no caches, so the rule is made up: a non-temporal move misses the L3 and crosses the
 * fabric, and every other access hits.  Each CPU adds up its own traffic.  A counter catches up
 * with those sums when it is used, and so costs nothing while code runs.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "qemu/thread.h"
#include "cpu.h"
#include "tcg/pmu-state.h"

#define MAX_SOCKETS 256 /* as many as there are APIC IDs */

/* Selectors and counters alternate. */
#define MSR_L3_SELECT0 0xc0010230
#define MSR_FABRIC_SELECT0 0xc0010240
#define NR_L3_COUNTERS 6

/* The fabric's indices lie on both sides of the L3's. */
#define RDPMC_FABRIC 6
#define RDPMC_L3 10

#define L3_LOOKUP_STATE 0x04
#define L3_MISS 0x01
#define L3_HIT 0xfe
#define L3_ALL_SLICES BIT_ULL(46)
#define L3_ALL_CORES BIT_ULL(47)
#define L3_THREAD_0 BIT_ULL(56)

#define FABRIC_CHANNEL_0_BEATS 0x1f
#define FABRIC_LOCAL_READS 0x7fe
#define FABRIC_LOCAL_WRITES 0x7ff

struct counter {
	uint64_t select;
	uint64_t count;
	uint64_t seen; /* the selected traffic that the count has caught up with */
};

struct socket {
	QemuSpin lock;
	struct counter l3[NR_L3_COUNTERS];
	struct counter fabric[PMU_NR_FABRIC_COUNTERS];
};

static struct socket sockets[MAX_SOCKETS];

/* The set of enum pmu_traffic that a selector counts of one CPU. */
typedef unsigned int filter_fn(uint64_t select, const X86CPU *cpu);

/* Every address belongs to slice 0, and every core has thread 0 alone. */
static unsigned int l3_filter(uint64_t select, const X86CPU *cpu)
{
	const unsigned int unit_mask = extract64(select, 8, 8);
	const bool core = (select & L3_ALL_CORES) || extract64(select, 42, 3) == cpu->core_id;
	const bool slice = (select & L3_ALL_SLICES) || !extract64(select, 48, 3);

	if (extract64(select, 0, 8) != L3_LOOKUP_STATE || !core || !slice ||
	    !(select & L3_THREAD_0))
		return 0;
	return ((unit_mask & L3_HIT) == L3_HIT ? BIT(TRAFFIC_CACHED) : 0) |
	       (unit_mask & L3_MISS ? BIT(TRAFFIC_READS) | BIT(TRAFFIC_WRITES) : 0);
}

/* All memory is on channel 0 of the socket that asks for it. */
static unsigned int fabric_filter(uint64_t select, const X86CPU *cpu)
{
	const unsigned int code = extract64(select, 0, 8) | extract64(select, 32, 6) << 8;
	const unsigned int unit_mask = extract64(select, 8, 8) | extract64(select, 24, 4) << 8;

	if (code != FABRIC_CHANNEL_0_BEATS)
		return 0;
	return (unit_mask == FABRIC_LOCAL_READS ? BIT(TRAFFIC_READS) : 0) |
	       (unit_mask == FABRIC_LOCAL_WRITES ? BIT(TRAFFIC_WRITES) : 0);
}

static void add_traffic(struct X86PMU *pmu, enum pmu_traffic kind, uint64_t amount)
{
	qatomic_set(&pmu->traffic[kind], pmu->traffic[kind] + amount);
}

void pmu_add_to_traffic(struct X86PMU *pmu)
{
	const uint64_t *tally = pmu->tally;
	const uint64_t accesses = tally[TALLY_LOAD_ONLY] + tally[TALLY_STORE_ONLY] +
				  tally[TALLY_LOAD_AND_STORE];

	add_traffic(pmu, TRAFFIC_CACHED,
		    accesses - tally[TALLY_STREAM_LOAD] - tally[TALLY_STREAM_STORE]);
	add_traffic(pmu, TRAFFIC_READS, tally[TALLY_STREAM_LOAD]);
	add_traffic(pmu, TRAFFIC_WRITES, tally[TALLY_STREAM_STORE]);
}

static uint64_t selected_traffic(int socket_id, uint64_t select, filter_fn *filter)
{
	uint64_t sum = 0;

	if (!(select & EVTSEL_ENABLE) || pmu_dead)
		return 0;

	for (CPUState *cs = first_cpu; cs; cs = CPU_NEXT(cs)) {
		const X86CPU *cpu = X86_CPU(cs);

		if (cpu->socket_id != socket_id)
			continue;
		for (unsigned int set = filter(select, cpu); set; set &= set - 1)
			sum += qatomic_read(&cpu->env.pmu->traffic[ctz32(set)]);
	}
	return sum;
}

static bool access_register(CPUX86State *env, uint32_t msr, uint64_t *value, bool write)
{
	const int socket_id = env_archcpu(env)->socket_id;
	const bool is_count = msr % 2;
	struct counter *counter;
	struct socket *socket;
	filter_fn *filter;
	uint64_t traffic;

	if (!env->pmu->model->has_uncore)
		return false;

	socket = &sockets[socket_id];
	if (msr - MSR_L3_SELECT0 < 2 * NR_L3_COUNTERS) {
		counter = &socket->l3[(msr - MSR_L3_SELECT0) / 2];
		filter = l3_filter;
	} else if (msr - MSR_FABRIC_SELECT0 < 2 * PMU_NR_FABRIC_COUNTERS) {
		counter = &socket->fabric[(msr - MSR_FABRIC_SELECT0) / 2];
		filter = fabric_filter;
	} else {
		return false;
	}

	pmu_sync(env);
	QEMU_LOCK_GUARD(&socket->lock);
	traffic = selected_traffic(socket_id, counter->select, filter);
	counter->count += traffic - counter->seen;
	counter->seen = traffic;

	if (!write) {
		*value = is_count ? extract64(counter->count, 0, PMU_AMD_WIDTH) : counter->select;
	} else if (is_count) {
		counter->count = *value;
	} else {
		counter->select = *value;
		counter->seen = selected_traffic(socket_id, counter->select, filter);
	}
	return true;
}

bool pmu_read_uncore(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	return access_register(env, msr, value, false);
}

bool pmu_write_uncore(CPUX86State *env, uint32_t msr, uint64_t value)
{
	return access_register(env, msr, &value, true);
}

bool pmu_rdpmc_uncore(CPUX86State *env, uint32_t index, uint64_t *value)
{
	const uint32_t fabric = index - RDPMC_FABRIC - (index < RDPMC_L3 ? 0 : NR_L3_COUNTERS);

	if (index - RDPMC_L3 < NR_L3_COUNTERS)
		return pmu_read_uncore(env, MSR_L3_SELECT0 + 2 * (index - RDPMC_L3) + 1, value);
	return fabric < PMU_NR_FABRIC_COUNTERS &&
	       pmu_read_uncore(env, MSR_FABRIC_SELECT0 + 2 * fabric + 1, value);
}
