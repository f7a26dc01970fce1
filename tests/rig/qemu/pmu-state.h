/* SPDX-License-Identifier: GPL-2.0 */
/* The emulated PMU's registers and models, shared by its source files. */
#ifndef I386_TCG_PMU_STATE_H
#define I386_TCG_PMU_STATE_H

#include "pmu.h"
#include "totals.h"

#define PMU_MAX_GENERAL 6
#define PMU_MAX_FIXED 3
#define PMU_NR_EXTRA_MSRS 4
#define PMU_FIRST_FIXED_BIT 32 /* in the global control and status registers */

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

/* An event is a set of tallies, of which no two apply to the same step. */
#define PMU_INSTRUCTIONS BIT(TALLY_RETIRED)
#define PMU_CYCLES (BIT(TALLY_RETIRED) | BIT(TALLY_REP_ROUND))

struct pmu_event {
	uint16_t code;
	uint8_t unit_mask;
	uint16_t tallies;
};

struct pmu_model {
	unsigned int intel_version; /* of architectural performance monitoring; 0 on AMD */
	unsigned int nr_general;
	unsigned int nr_fixed;
	unsigned int width;
	bool has_extra_msrs;
	const struct pmu_event *events; /* ends with an empty entry */
};

/* What an enabled counter's control registers come to. */
struct pmu_active {
	uint64_t *count;
	uint64_t status_bit;
	uint16_t tallies;
	bool inverted; /* counts the cycles without the event */
	bool interrupts;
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

	struct pmu_active active[NR_RINGS][PMU_MAX_GENERAL + PMU_MAX_FIXED];
	unsigned int nr_active[NR_RINGS];

	enum pmu_ring ring; /* where the steps since the last sync ran */
	int64_t countdown_start;
	int64_t skid_left; /* steps until an interrupt that is on its way; 0 if none is */
	uint64_t totals[RIG_NR_TOTALS];
};

/* The properties x-pmu-skid and x-pmu-dead, which all CPUs share. */
extern uint32_t pmu_max_skid;
extern bool pmu_dead;

static inline uint64_t pmu_count_mask(const struct X86PMU *pmu)
{
	return MAKE_64BIT_MASK(0, pmu->model->width);
}

const struct pmu_model *pmu_find_model(const CPUX86State *env);
void pmu_decode_controls(struct X86PMU *pmu);

/* Brings the counters up to date and restarts the countdown; true if it raised the interrupt. */
bool pmu_sync(CPUX86State *env);

#endif
