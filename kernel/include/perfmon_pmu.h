/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perfmon needs from an architecture: its registers, and which events
 * their values select.
 *
 * A register number is the one that user space uses, as in PMD17.  It says
 * nothing of the hardware counter, which perf chooses and may change.
 */
#ifndef _LINUX_PERFMON_PMU_H
#define _LINUX_PERFMON_PMU_H

#include <linux/init.h>
#include <linux/types.h>

struct mm_struct;
struct pfarg_event;

/* Implemented registers have numbers below these, so one word holds a mask. */
#define PFM_NR_PMCS 33
#define PFM_NR_PMDS 32

/* What a PMC value would let its user observe, beyond the target's user mode. */
#define PFM_SCOPE_KERNEL 0x1
#define PFM_SCOPE_CORE 0x2

/* pfm_event.flags.  The first two are the ABI's levels. */
#define PFM_EVENT_USER 0x01
#define PFM_EVENT_KERNEL 0x02
#define PFM_EVENT_NO_GUEST 0x04 /* it stands still in a virtual machine's guest */
#define PFM_EVENT_NO_HOST 0x08 /* it counts only there */
#define PFM_EVENT_WHOLE_CORE 0x10 /* it counts the core's other threads too */
#define PFM_EVENT_NO_OVERFLOW 0x20

/**
 * struct pfm_event - what a PMD counts, however the program said it; all 0 for nothing
 * @code: The event, as perf numbers those of @source.
 * @extra: Its second code, or 0.
 * @source: PFM_SOURCE_*.
 * @flags: PFM_EVENT_*.
 */
struct pfm_event {
	u64 code;
	u64 extra;
	u32 source;
	u32 flags;
};

/* The PFM_SCOPE_* bits of events whose flags, taken together, are @flags. */
static inline unsigned int pfm_event_scope(u32 flags)
{
	return (flags & PFM_EVENT_KERNEL ? PFM_SCOPE_KERNEL : 0) |
	       (flags & PFM_EVENT_WHOLE_CORE ? PFM_SCOPE_CORE : 0);
}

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
 * @shared: A CPU's events can keep those of a neighbouring CPU off the counters.
 * @pmc: By register number.
 * @pmd: By register number.
 * @check: Optional.  Why @value cannot go into PMC @reg, or NULL.
 * @scope: The PFM_SCOPE_* bits of @value in PMC @reg.
 * @decode: Fill in the event that @pmcs select for PMD @reg, if they select one.
 * @name: Fill in the event of @selector and @extra, or say why there is none.
 * @feature: The unsupported feature to which an absent register belongs, or NULL.
 */
struct pfm_pmu {
	const char *model;
	unsigned long pmcs;
	unsigned long pmds;
	unsigned int nr_general;
	unsigned int counter_width;
	bool independent;
	bool shared;
	struct pfm_reg pmc[PFM_NR_PMCS];
	struct pfm_reg pmd[PFM_NR_PMDS];
	const char *(*check)(unsigned int reg, u64 value);
	unsigned int (*scope)(unsigned int reg, u64 value);
	void (*decode)(const u64 *pmcs, unsigned int reg, struct pfm_event *event);
	const char *(*name)(u64 selector, u64 extra, struct pfm_event *event);
	const char *(*feature)(unsigned int reg, bool is_pmd);
};

/* Describe the PMU, or return why there is none to use. */
const char *__init pfm_arch_probe(struct pfm_pmu *pmu);

/* Fill in the core event that a program has named without PMCs, or say why there is none. */
const char *pfm_arch_name_event(const struct pfm_pmu *pmu, const struct pfarg_event *arg,
				struct pfm_event *event);

/* The number of perf_event_open() in the ABI of the system call in progress. */
int pfm_arch_perf_open_call(void);

/* Let @mm read counters in user mode, as far as the administrator allows. */
void pfm_arch_user_read_get(struct mm_struct *mm);
void pfm_arch_user_read_put(struct mm_struct *mm);

/* False if the administrator has forbidden that for everyone. */
bool pfm_arch_user_read_allowed(void);

#endif /* _LINUX_PERFMON_PMU_H */
