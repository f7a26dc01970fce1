/* SPDX-License-Identifier: MIT */
/*
 * From encoded events to registers, and from registers to values.  A tool does this:
 *
 *	pfg_pmu(), pfg_event_find(), pfg_assign()	once
 *	pfm_create_context(), pfg_program()		for each thread or CPU
 *	pfm_write_pmds()				reg_set and reg_num from each slot
 *	pfm_load_context(), pfm_start(), pfg_read_values()
 *
 * With the PMDs written in the order of the events, PFM_FL_OVFL_INDEX makes bit i event i.
 */
#ifndef PFM_GLUE_REGISTERS_H
#define PFM_GLUE_REGISTERS_H

#include <pfm-glue/events.h>

#ifdef __cplusplus
extern "C" {
#endif

/* pfg_pmu.vendor */
#define PFG_INTEL 1
#define PFG_AMD 2

/* pfg_pmu.features: the words of /sys/kernel/perfmon/features */
#define PFG_HAS_OVFL_VECTOR 0x01
#define PFG_HAS_STATUS 0x02
#define PFG_HAS_INHERIT 0x04
#define PFG_HAS_USER_READ 0x08
#define PFG_HAS_REARM 0x10
#define PFG_HAS_TOTALS 0x20
#define PFG_HAS_CLOEXEC 0x40
#define PFG_HAS_IOCTL 0x80
#define PFG_HAS_PAUSE 0x100
#define PFG_HAS_ROTATE 0x200
#define PFG_HAS_START_ON_EXEC 0x400
#define PFG_HAS_STRICT 0x800
#define PFG_HAS_EVENTS 0x1000
#define PFG_HAS_SEVERAL 0x2000
#define PFG_HAS_FOLLOW 0x4000

/* A program may fill one in itself, to plan for another machine. */
struct pfg_pmu {
	uint32_t vendor;
	uint32_t features;
	uint64_t pmcs; /* bit n: PMCn is available */
	uint64_t pmds; /* bit n: PMDn is; 0-15 are general counters, 16 and up fixed ones */
	uint64_t selector_reserved; /* bits that PMC0 does not let a program choose */
	uint32_t table_id; /* libpfm4's pfm_pmu_t of the table in use; 0 if there is none */
	uint32_t watchdog; /* 1 if the NMI watchdog needs one of the counters, to count cycles */
	uint32_t reserved[6];
	char table[32]; /* its name, such as "skl"; "ix86arch" or "generic" on an unknown CPU */
	char table_description[64];
	char model[64]; /* the kernel's name for the PMU */
	char version[16]; /* of the kernel's interface */
};

/* This machine's PMU, as it was at the first call that succeeded.  It may have no counters. */
const struct pfg_pmu *pfg_pmu(struct pfg_error *error);

/* NULL if pmu->pmds has counters.  Otherwise the reason, and only software events can be counted. */
const char *pfg_why_no_counters(const struct pfg_pmu *pmu);

/* Where an event is counted. */
struct pfg_slot {
	uint16_t set;
	uint16_t pmd;
};

/* Flags of pfg_assign().  With neither, all events go into set 0. */
#define PFG_ASSIGN_SPLIT 0x1 /* use as many sets as it takes, numbered from 0 */
#define PFG_ASSIGN_GIVEN_SETS 0x2 /* the caller has filled in each slot's set, from 0, no gaps */

/*
 * Fills slots[i] for events[i], and returns the number of sets.  It allocates nothing and makes
 * no system call, so with a NULL error it is also the cheap way to ask whether events fit.
 * A set holds PFM_NR_SOFTWARE_PMDS software events besides; a split leaves them all in set 0.
 *
 * ENOSPC: they do not fit together; the text names those that clash.  EOPNOTSUPP: one cannot be
 * counted on this PMU even alone.
 */
int pfg_assign(const struct pfg_pmu *pmu, const struct pfg_event *events, size_t count,
	       unsigned int flags, struct pfg_slot *slots, struct pfg_error *error);

/* The PMDs that could hold the event: bit n is PMDn.  0 if none can. */
uint64_t pfg_event_counters(const struct pfg_pmu *pmu, const struct pfg_event *event,
			    struct pfg_error *error);

#define PFG_SET_PMCS 20

/*
 * The PMC values of one set, from what pfg_assign() gave; returns their number.  Counters that
 * the set does not use are switched off, so the values can replace an earlier choice of events.
 * EOPNOTSUPP: the set has a software event, which no PMC can select; use pfg_program().
 */
int pfg_set_pmcs(const struct pfg_pmu *pmu, const struct pfg_event *events,
		 const struct pfg_slot *slots, size_t count, unsigned int set,
		 struct pfarg_pmc pmcs[PFG_SET_PMCS]);

/*
 * Names the events of every set to an unloaded context, in place of any earlier ones.  If there are
 * several sets it first creates them, to take turns of switch_ns each (0: 2 ms).  It deletes no set
 * and writes no PMD.
 */
int pfg_program(int fd, const struct pfg_pmu *pmu, const struct pfg_event *events,
		const struct pfg_slot *slots, size_t count, uint64_t switch_ns,
		struct pfg_error *error);

/* pfg_value.state */
#define PFG_EXACT 0
#define PFG_SCALED 1 /* an estimate: the event ran for only part of the time */
#define PFG_NEVER_RAN 2 /* count is 0 and means nothing */
#define PFG_THROTTLED 3 /* the kernel paused a counter that overflowed too often: count is low */
#define PFG_SHORT 4 /* events were missed in another way, which causes names */

/* pfg_value.causes: what kept the context from seeing every event, besides taking turns */
#define PFG_CAUSE_NOT_STARTED 0x001
#define PFG_CAUSE_THROTTLED 0x002
#define PFG_CAUSE_MASKED 0x004 /* it waited for a restart while the target ran on */
#define PFG_CAUSE_COUNTERS_TAKEN 0x008
#define PFG_CAUSE_BROKEN_BLOCK 0x010 /* likewise, though the target was to sleep */
#define PFG_CAUSE_PRIVILEGED_EXEC 0x020 /* a thread ran a set-user-ID program, or the like */
#define PFG_CAUSE_CPU_OFFLINE 0x040
#define PFG_CAUSE_HANDLER_SKIPPED 0x080 /* it paused for a handler that never ran to its end */
#define PFG_CAUSE_UNKNOWN 0x100 /* one that only a later libpfm-glue can name */
#define PFG_CAUSE_YIELDED 0x200 /* it left the counters to the target's measurement of itself */

struct pfg_value {
	uint64_t count; /* raw / coverage */
	uint64_t raw; /* what the counter saw */
	double coverage; /* the share of the time that it ran, from 0 to 1 */
	uint32_t state;
	uint32_t causes;
	uint64_t active_ns; /* the time that it ran */
	uint64_t total_ns; /* the time that any set ran */
};

/* Words for the lowest bit of causes, such as "a CPU went offline"; "" for 0.  Signal-safe. */
const char *pfg_cause_text(uint32_t causes);

/* The value for raw events seen in active_ns out of total_ns.  Signal-safe. */
void pfg_scale(uint64_t raw, uint64_t active_ns, uint64_t total_ns, struct pfg_value *value);

/*
 * Reads the PMDs that were written as written[], and subtracts each one's reg_value.  Contexts
 * whose PMDs overflow need PFM_FL_TOTALS.  Sets must be numbered from 0 without gaps, and
 * written[] must have a PMD of the last one.  Signal-safe.
 */
int pfg_read_values(int fd, const struct pfarg_pmd *written, size_t count, struct pfg_value *values,
		    struct pfg_error *error);

#ifdef __cplusplus
}
#endif

#endif
