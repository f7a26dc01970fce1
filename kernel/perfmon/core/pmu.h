/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's PMU, and the administrator's settings.  Masks have bit n for register n. */
#ifndef _PERFMON_CORE_PMU_H
#define _PERFMON_CORE_PMU_H

#include <linux/bitops.h>
#include <linux/perfmon_pmu.h>
#include <linux/uidgid.h>
#include <uapi/linux/perfmon.h>

#define pfm_for_each_reg(reg, mask) \
	for (unsigned long _regs = (mask); _regs && ((reg) = __ffs(_regs), 1); _regs &= _regs - 1)

#define PFM_SOFTWARE_PMDS \
	GENMASK(PFM_FIRST_SOFTWARE_PMD + PFM_NR_SOFTWARE_PMDS - 1, PFM_FIRST_SOFTWARE_PMD)

/* It has no registers if pfm_no_pmu is set. */
extern struct pfm_pmu pfm_pmu;

/* Why there is no usable PMU, or NULL. */
extern const char *pfm_no_pmu;

/* Whether start-up has succeeded, with or without a PMU. */
extern bool pfm_ready;

/* What sysfs lets the administrator change. */
struct pfm_settings {
	unsigned long arg_mem_max;
	unsigned long buffer_mem_max;
	kgid_t task_group;
	kgid_t sys_group;
	bool index_vector;
};

extern struct pfm_settings pfm_settings;

static inline bool pfm_reg_is_in(unsigned int reg, unsigned long mask)
{
	return reg < BITS_PER_LONG && (mask & BIT(reg));
}

#endif /* _PERFMON_CORE_PMU_H */
