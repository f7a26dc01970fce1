/* SPDX-License-Identifier: MIT */
/* The x86 registers as the kernel numbers them, and what an event needs of them. */
#ifndef PFG_COUNTERS_H
#define PFG_COUNTERS_H

#include "internal.h"

#define FIRST_FIXED_PMD 16
#define NR_FIXED 4
#define NR_PMDS (FIRST_FIXED_PMD + NR_FIXED)
#define GENERAL_PMDS (BIT(FIRST_FIXED_PMD) - 1)
#define SOFTWARE_PMDS ((BIT(PFM_NR_SOFTWARE_PMDS) - 1) << PFM_FIRST_SOFTWARE_PMD)

#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76

#define PMC_FIXED_CONTROL 16
#define PMC_OFFCORE_0 19
#define PMC_OFFCORE_1 31
#define PMC_FRONTEND 32

/* A register for the second code, and the selector that goes with that register */
struct extra_choice {
	unsigned int pmc;
	uint64_t code;
};

int pfg_check_supported(bool intel, const struct pfg_event *event, struct pfg_error *error);
int pfg_extra_choices(const struct pfg_event *event, struct extra_choice choices[2]);
unsigned int pfg_event_width(const struct pfg_pmu *pmu, const struct pfg_event *event);

/* assign.c: PFG_ASSIGN_SPLIT, with bundles as in struct pfg_plan */
int pfg_assign_bundles(const struct pfg_pmu *pmu, const struct pfg_event *events,
		       const uint16_t *bundles, size_t count, struct pfg_slot *slots,
		       struct pfg_error *error);

/* pmu.c */
int pfg_read_registers(struct pfg_pmu *pmu, struct pfg_error *error);

/* constraints.c */
uint64_t pfg_general_counters(const struct pfg_pmu *pmu, uint64_t code);

#endif
