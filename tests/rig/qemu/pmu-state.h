/* SPDX-License-Identifier: GPL-2.0 */
/* The emulated PMU's registers and models, shared by its source files. */
#ifndef I386_TCG_PMU_STATE_H
#define I386_TCG_PMU_STATE_H

#include "pmu.h"
#include "totals.h"

#define PMU_MAX_GENERAL 8
#define PMU_MAX_FIXED 4
#define PMU_NR_EXTRA_MSRS 4
#define PMU_FIXED_SLOTS 3
#define PMU_AMD_WIDTH 48

/* In the global control and status registers. */
#define PMU_FIRST_FIXED_BIT 32
#define PMU_METRICS_BIT 48

#define EVTSEL_USR BIT_ULL(16)
#define EVTSEL_OS BIT_ULL(17)
#define EVTSEL_INT BIT_ULL(20)
#define EVTSEL_ANY_THREAD BIT_ULL(21)
#define EVTSEL_ENABLE BIT_ULL(22)
#define EVTSEL_INVERT BIT_ULL(23)

/* Each fixed counter has four bits of IA32_FIXED_CTR_CTRL. */
#define FIXED_CTRL_BITS 4
#define FIXED_CTRL_OS BIT(0)
#define FIXED_CTRL_USR BIT(1)
#define FIXED_CTRL_ANY_THREAD BIT(2)
#define FIXED_CTRL_INT BIT(3)

/* Sets of tallies. */
#define PMU_INSTRUCTIONS BIT_ULL(TALLY_RETIRED)
#define PMU_CYCLES (BIT_ULL(TALLY_RETIRED) | BIT_ULL(TALLY_REP_ROUND))
#define PMU_ACCESSES MAKE_64BIT_MASK(TALLY_LOAD_ONLY, 3)
#define PMU_EXTRAS MAKE_64BIT_MASK(TALLY_FIRST_EXTRA, NR_TALLIES - TALLY_FIRST_EXTRA)
#define PMU_BY_WEIGHT MAKE_64BIT_MASK(0, NR_TALLIES)

/* An event is a set of tallies, of which no two with a weight apply to the same step. */
struct pmu_event {
	uint16_t code;
	uint8_t unit_mask;
	uint64_t tallies;
	const uint8_t *weights; /* by tally; NULL if each counts once */
};

/* The metrics come first, in the order of their bytes in IA32_PERF_METRICS. */
enum pmu_topdown {
	TOPDOWN_RETIRING,
	TOPDOWN_BAD_SPECULATION,
	TOPDOWN_FRONT_END,
	TOPDOWN_BACK_END,
	NR_LEVEL_1_METRICS,
	TOPDOWN_HEAVY = NR_LEVEL_1_METRICS, /* each of these four is a part of one of those */
	TOPDOWN_MISPREDICTS,
	TOPDOWN_FETCH_LATENCY,
	TOPDOWN_MEMORY,
	NR_METRICS,
	TOPDOWN_ISSUED = NR_METRICS,
	TOPDOWN_SLOTS,
	NR_TOPDOWN
};

struct pmu_model {
	unsigned int intel_version; /* of architectural performance monitoring; 0 on AMD */
	unsigned int nr_general;
	unsigned int nr_fixed;
	unsigned int width;
	bool has_extra_msrs;
	bool has_extra_tallies;
	bool has_full_width_writes;
	bool has_metrics;
	bool has_perfmon_v2;
	bool has_merge_event;
	bool has_energy;
	bool has_uncore;
	/* Each list ends with an empty entry.  The second may be NULL. */
	const struct pmu_event *events[2];
	/* The general counters that can count an event; NULL if all can count any. */
	unsigned int (*counters_for)(unsigned int code, unsigned int unit_mask);
};

/* What a counter adds for each tally. */
struct pmu_rate {
	uint64_t tallies; /* those that have a weight */
	uint8_t weights[NR_TALLIES];
	uint8_t most; /* in one step */
	bool inverted; /* counts the cycles without the event */
};

/* What an enabled counter's control registers come to. */
struct pmu_active {
	uint64_t *count;
	uint64_t *high_count; /* of the counter that is merged with this one, or NULL */
	const struct pmu_rate *rate;
	uint64_t status_bit;
	bool interrupts;
};

/* What one CPU has asked of its socket's cache and memory since power-on. */
enum pmu_traffic {
	TRAFFIC_CACHED,
	TRAFFIC_READS,
	TRAFFIC_WRITES,
	NR_TRAFFIC
};

enum pmu_ring {
	RING_KERNEL,
	RING_USER,
	NR_RINGS
};

struct X86PMU {
	const struct pmu_model *model;

	uint64_t select[PMU_MAX_GENERAL];
	uint64_t general[PMU_MAX_GENERAL];
	uint64_t fixed[PMU_MAX_FIXED];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t extra[PMU_NR_EXTRA_MSRS];
	uint64_t capabilities;
	uint64_t metric_slots[NR_METRICS]; /* in 255ths of a slot */

	struct pmu_rate general_rate[PMU_MAX_GENERAL];
	struct pmu_rate fixed_rate[PMU_MAX_FIXED];
	struct pmu_active active[NR_RINGS][PMU_MAX_GENERAL + PMU_MAX_FIXED];
	unsigned int nr_active[NR_RINGS];
	bool metrics_active[NR_RINGS];

	uint64_t tally[NR_TALLIES]; /* generated code writes the extra ones here */
	uint64_t traffic[NR_TRAFFIC]; /* other CPUs read these */

	enum pmu_ring ring; /* where the steps since the last sync ran */
	int64_t countdown_start;
	int64_t skid_left; /* steps until an interrupt that is on its way; 0 if none is */
	uint64_t totals[RIG_NR_TOTALS];
};

/* The properties x-pmu-skid, x-pmu-dead and x-pmu-energy-unit, which all CPUs share. */
extern uint32_t pmu_max_skid;
extern bool pmu_dead;
extern uint32_t pmu_energy_unit;

static inline uint64_t pmu_count_mask(const struct X86PMU *pmu)
{
	return MAKE_64BIT_MASK(0, pmu->model->width);
}

/* pmu-models.c */
const struct pmu_model *pmu_find_model(const CPUX86State *env);

/* pmu-events.c */
void pmu_decode_fixed_events(struct X86PMU *pmu);
/* Call after a write to that selector, and then pmu_decode_controls(). */
void pmu_decode_selector(struct X86PMU *pmu, unsigned int index);
void pmu_decode_controls(struct X86PMU *pmu);
/* Whether AMD's Merge event has joined the next counter to this one. */
bool pmu_is_merged(const struct X86PMU *pmu, unsigned int index);

/* pmu-topdown.c */
extern const uint8_t pmu_topdown_weights[NR_TOPDOWN][NR_TALLIES];
/* Adds pmu->tally to the metrics; true if they overflow. */
bool pmu_add_to_metrics(struct X86PMU *pmu);
uint64_t pmu_read_metrics(const struct X86PMU *pmu);
void pmu_write_metrics(struct X86PMU *pmu, uint64_t value);

/* pmu-energy.c: false if the model has no such register. */
bool pmu_read_energy(CPUX86State *env, uint32_t msr, uint64_t *value);

/* pmu-uncore.c: likewise. */
#define PMU_NR_FABRIC_COUNTERS 16
void pmu_add_to_traffic(struct X86PMU *pmu);
bool pmu_read_uncore(CPUX86State *env, uint32_t msr, uint64_t *value);
bool pmu_write_uncore(CPUX86State *env, uint32_t msr, uint64_t value);
bool pmu_rdpmc_uncore(CPUX86State *env, uint32_t index, uint64_t *value);

/* pmu.c */
/* Brings the counters up to date and restarts the countdown; true if it raised the interrupt. */
bool pmu_sync(CPUX86State *env);

#endif
