/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perfmon needs from an architecture: its registers, and what their
 * values mean to perf.
 *
 * A register number is the one that user space uses, as in PMD17.  It says
 * nothing of the hardware counter, which perf chooses and may change.
 */
#ifndef _LINUX_PERFMON_PMU_H
#define _LINUX_PERFMON_PMU_H

#include <linux/init.h>
#include <linux/types.h>

struct mm_struct;
struct perf_event;
struct perf_event_attr;

/* Implemented registers have numbers below these, so one word holds a mask. */
#define PFM_NR_PMCS 33
#define PFM_NR_PMDS 32

/* What a PMC value would let its user observe, beyond the target's user mode. */
#define PFM_SCOPE_KERNEL 0x1
#define PFM_SCOPE_CORE 0x2

/**
 * struct pfm_reg - one implemented register
 * @name: The vendor's name for it.
 * @addr: Its address, for information.
 * @width: As sysfs shows it.
 * @dfl_val: Its value in a new set.
 * @rsvd_msk: Bits that keep their default whatever is written.
 * @interrupt: The bit that PFM_REGFL_NO_EMUL64 clears, or 0 to refuse that flag.
 */
struct pfm_reg {
	char name[16];
	u32 addr;
	u32 width;
	u64 dfl_val;
	u64 rsvd_msk;
	u64 interrupt;
};

/**
 * struct pfm_pmu - the core PMU
 * @model: Its name in sysfs.
 * @pmcs: Implemented PMCs.
 * @pmds: Implemented PMDs.
 * @nr_general: PMCn governs PMDn for every n below this.
 * @counter_width: Bits in a hardware counter.
 * @independent: The driver can stop and start one counter while the others run.
 * @pmc: By register number.
 * @pmd: By register number.
 * @check: Optional.  Why @value cannot go into PMC @reg, or NULL.
 * @scope: The PFM_SCOPE_* bits of @value in PMC @reg.
 * @encode: Fill in the event that @pmcs select for PMD @reg; false if none.
 * @feature: The unsupported feature to which an absent register belongs, or NULL.
 */
struct pfm_pmu {
	const char *model;
	unsigned long pmcs;
	unsigned long pmds;
	unsigned int nr_general;
	unsigned int counter_width;
	bool independent;
	struct pfm_reg pmc[PFM_NR_PMCS];
	struct pfm_reg pmd[PFM_NR_PMDS];
	const char *(*check)(unsigned int reg, u64 value);
	unsigned int (*scope)(unsigned int reg, u64 value);
	bool (*encode)(const u64 *pmcs, unsigned int reg, struct perf_event_attr *attr);
	const char *(*feature)(unsigned int reg, bool is_pmd);
};

/* Describe the PMU, or return why there is none to use. */
const char *__init pfm_arch_probe(struct pfm_pmu *pmu);

/* The number of perf_event_open() in the ABI of the system call in progress. */
int pfm_arch_perf_open_call(void);

/* Let @mm read counters in user mode, as far as the administrator allows. */
void pfm_arch_user_read_get(struct mm_struct *mm);
void pfm_arch_user_read_put(struct mm_struct *mm);

/* pfm_view_pmd.index for a running event; PFM_VIEW_SYSCALL if user mode cannot read it. */
u32 pfm_arch_user_read_index(const struct perf_event *event);

#endif /* _LINUX_PERFMON_PMU_H */
