/* SPDX-License-Identifier: GPL-2.0 */
/* The registers themselves, for what Linux's drivers never ask of them.  This needs root. */
#ifndef PMU_MSR_H
#define PMU_MSR_H

#include <fcntl.h>

#include "pmu_test.h"

#define COUNT_IN_USER_MODE 0x410000 /* a selector's enable and user bits */
#define COUNT_MASK 0xffffffffffffULL

/* Moves the caller to CPU 0, and opens its registers. */
static inline int open_msrs(void)
{
	return pin_to_cpu(0) ?: open("/dev/cpu/0/msr", O_RDWR);
}

/* False if the instruction faults. */
static inline bool write_msr(int msrs, uint32_t msr, uint64_t value)
{
	return pwrite(msrs, &value, sizeof(value), msr) == sizeof(value);
}

/* UINT64_MAX if the instruction faults. */
static inline uint64_t read_msr(int msrs, uint32_t msr)
{
	uint64_t value;

	return pread(msrs, &value, sizeof(value), msr) == sizeof(value) ? value : UINT64_MAX;
}

#endif
