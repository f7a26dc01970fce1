// SPDX-License-Identifier: MIT
/*
 * The events that only some general counters can count.  libpfm4 does not publish this, and the
 * kernel tells only by refusing a load, which is too late to split events into sets.  The kernel
 * still picks the hardware counter, so a missing rule costs that refusal and never a wrong count.
 */
#include "counters.h"

#include "cpu.h"

#define ANY_MASK (-1)

/* The first rule that matches holds.  A list ends with no counters. */
struct rule {
	uint8_t first_event, last_event;
	int16_t unit_mask;
	uint16_t counters;
};

static const struct rule core2[] = {
	{ 0x10, 0x10, ANY_MASK, 0x1 }, { 0x11, 0x13, ANY_MASK, 0x2 }, { 0x14, 0x14, ANY_MASK, 0x1 },
	{ 0x18, 0x18, ANY_MASK, 0x1 }, { 0x19, 0x19, ANY_MASK, 0x2 }, { 0xa1, 0xa1, ANY_MASK, 0x1 },
	{ 0xc9, 0xc9, ANY_MASK, 0x1 }, { 0xcb, 0xcb, ANY_MASK, 0x1 }, { 0 },
};

static const struct rule nehalem[] = {
	{ 0x40, 0x43, ANY_MASK, 0x3 }, { 0x48, 0x48, ANY_MASK, 0x3 }, { 0x4e, 0x4e, ANY_MASK, 0x3 },
	{ 0x51, 0x51, ANY_MASK, 0x3 }, { 0x63, 0x63, ANY_MASK, 0x3 }, { 0 },
};

static const struct rule westmere[] = {
	{ 0x51, 0x51, ANY_MASK, 0x3 },
	{ 0x60, 0x60, ANY_MASK, 0x1 },
	{ 0x63, 0x63, ANY_MASK, 0x3 },
	{ 0xb3, 0xb3, ANY_MASK, 0x1 },
	{ 0 },
};

static const struct rule sandy_bridge[] = {
	{ 0x48, 0x48, ANY_MASK, 0x4 }, { 0xa3, 0xa3, 0x02, 0x4 },
	{ 0xa3, 0xa3, 0x06, 0x4 },     { 0xa3, 0xa3, ANY_MASK, 0xf },
	{ 0xc0, 0xc0, 0x01, 0x2 },     { 0xcd, 0xcd, ANY_MASK, 0x8 },
	{ 0xd0, 0xd3, ANY_MASK, 0xf }, { 0 },
};

/* Ivy Bridge, Haswell and Broadwell differ a little; these rules are safe on all three. */
static const struct rule haswell[] = {
	{ 0x48, 0x48, 0x01, 0x4 },     { 0x79, 0x79, 0x02, 0xf },
	{ 0x9c, 0x9c, 0x01, 0xf },     { 0xa3, 0xa3, 0x08, 0x4 },
	{ 0xa3, 0xa3, 0x0c, 0x4 },     { 0xa3, 0xa3, ANY_MASK, 0xf },
	{ 0xc0, 0xc0, 0x01, 0x2 },     { 0xcd, 0xcd, ANY_MASK, 0x8 },
	{ 0xd0, 0xd3, ANY_MASK, 0xf }, { 0 },
};

static const struct rule skylake[] = {
	{ 0xc0, 0xc0, 0x01, 0x2 },
	{ 0xc6, 0xc6, ANY_MASK, 0xf },
	{ 0xcd, 0xcd, ANY_MASK, 0xf },
	{ 0xd0, 0xd2, ANY_MASK, 0xf },
	{ 0 },
};

static const struct rule ice_lake[] = {
	{ 0x03, 0x0a, ANY_MASK, 0xf }, { 0x1f, 0x28, ANY_MASK, 0xf },
	{ 0x32, 0x32, ANY_MASK, 0xf }, { 0x48, 0x56, ANY_MASK, 0xf },
	{ 0x60, 0x8b, ANY_MASK, 0xf }, { 0xa3, 0xa3, 0x04, 0xff },
	{ 0xa3, 0xa3, 0x10, 0xff },    { 0xa3, 0xa3, 0x14, 0xff },
	{ 0xa3, 0xa3, ANY_MASK, 0xf }, { 0xa8, 0xb0, ANY_MASK, 0xf },
	{ 0xb7, 0xbd, ANY_MASK, 0xf }, { 0xd0, 0xe6, ANY_MASK, 0xf },
	{ 0xef, 0xf4, ANY_MASK, 0xf }, { 0 },
};

static const struct rule sapphire_rapids[] = {
	{ 0x2e, 0x2e, ANY_MASK, 0xff }, { 0x3c, 0x3c, ANY_MASK, 0xff },
	{ 0x01, 0x8f, ANY_MASK, 0xf },	{ 0xa3, 0xa3, 0x01, 0xf },
	{ 0xa3, 0xa3, 0x02, 0xf },	{ 0xa3, 0xa3, 0x08, 0xf },
	{ 0xa4, 0xa4, 0x04, 0x1 },	{ 0xa4, 0xa4, 0x08, 0x1 },
	{ 0xcd, 0xcd, 0x02, 0x1 },	{ 0xce, 0xce, ANY_MASK, 0x1 },
	{ 0xd0, 0xdf, ANY_MASK, 0xf },	{ 0 },
};

static const struct rule *rules_for(const struct pfg_pmu *pmu)
{
	switch (pfg_cpu_of_table(pmu->table_id, pmu->table)) {
	case CPU_CORE2:
		return core2;
	case CPU_NEHALEM:
		return nehalem;
	case CPU_WESTMERE:
		return westmere;
	case CPU_SNB:
		return sandy_bridge;
	case CPU_IVB:
	case CPU_IVT:
	case CPU_HSW:
	case CPU_BDW:
		return haswell;
	case CPU_SKL:
		return skylake;
	case CPU_ICL:
	case CPU_ICX:
		return ice_lake;
	case CPU_SPR:
	case CPU_EMR:
	case CPU_GNR:
		return sapphire_rapids;
	default:
		return NULL;
	}
}

uint64_t pfg_general_counters(const struct pfg_pmu *pmu, uint64_t code)
{
	const uint64_t available = pmu->pmds & pmu->pmcs & GENERAL_PMDS;
	const int event = code & CODE_EVENT, unit_mask = code >> 8 & 0xff;

	for (const struct rule *rule = rules_for(pmu); rule && rule->counters; rule++) {
		if (event < rule->first_event || event > rule->last_event ||
		    (rule->unit_mask != ANY_MASK && rule->unit_mask != unit_mask))
			continue;
		/* A PMD withheld for the NMI watchdog lowers the count; it bars no one counter. */
		return available & rule->counters ? available & rule->counters : available;
	}
	return available;
}
