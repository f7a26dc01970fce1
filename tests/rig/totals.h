/* SPDX-License-Identifier: MIT */
/*
 * The rig's running totals, which measure any interface without occupying a counter.
 *
 * Each vCPU keeps its own, from power-on and for all tasks together, so pin the thread and take
 * differences. They are read with reserved RDPMC indices, at any privilege and whatever CR4.PCE
 * says. Those indices fault on every other machine: ask rig_has_totals() first.
 *
 * The emulator includes this file too, for the numbers.
 */
#ifndef RIG_TOTALS_H
#define RIG_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

#define RIG_TOTALS_RDPMC_BASE 0x10000000u
#define RIG_TOTALS_CPUID_LEAF 0x40000001u
#define RIG_TOTALS_SIGNATURE 0x554d5052u /* "RPMU", in EBX of that leaf; ECX is the skid */

enum rig_total {
	RIG_USER_INSTRUCTIONS, /* retired at CPL 1 to 3, before the RDPMC that asks */
	RIG_KERNEL_INSTRUCTIONS,
	RIG_RDMSRS, /* of PMU registers only */
	RIG_WRMSRS, /* likewise */
	RIG_RDPMCS, /* of real counters, not of these totals */
	RIG_PMIS, /* overflow interrupts sent to the local APIC */
	RIG_NR_TOTALS
};

/* Safe on any x86, as CPUID never faults. False on the model without a PMU. */
static inline bool rig_has_totals(void)
{
	uint32_t eax = RIG_TOTALS_CPUID_LEAF, ebx, ecx = 0, edx;

	__asm__ volatile("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
	return ebx == RIG_TOTALS_SIGNATURE;
}

static inline uint64_t rig_total(enum rig_total which)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc"
			 : "=a"(low), "=d"(high)
			 : "c"(RIG_TOTALS_RDPMC_BASE + which)
			 : "memory");
	return (uint64_t)high << 32 | low;
}

#endif
