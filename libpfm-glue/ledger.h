/* SPDX-License-Identifier: MIT */
/*
 * The memory that pfmon --regions shares with the command.  pfmon writes the events there, and
 * each thread keeps its regions' sums there, so that they outlive a crash, an _exit() or an exec.
 * A process has a shared flock() on it for as long as it has it mapped.
 */
#ifndef PFG_LEDGER_H
#define PFG_LEDGER_H

#include <pfm-glue.h>
#include <stdatomic.h>

/* Its value is INODE:PATH. */
#define PFG_LEDGER_VARIABLE "PFMON_REGIONS"
/* A program may have been linked with another version of the library than pfmon was. */
#define PFG_LEDGER_VERSION 1
#define PFG_LEDGER_BYTES (256UL << 20)
#define PFG_LEDGER_EVENTS 256

struct pfg_tally {
	uint64_t raw;
	uint64_t active_ns, total_ns; /* 0 unless the events take turns */
};

/* One region in one thread, which alone writes it. */
struct pfg_record {
	char name[PFG_REGION_NAME_MAX];
	char command[16];
	uint32_t pid, parent;
	_Atomic uint32_t tid; /* 0 until the fields above are written */
	_Atomic uint32_t is_open; /* the sums lack a call that has begun */
	uint32_t causes;
	uint32_t lacks_counts; /* the thread had no counters for some call */
	uint64_t calls;
	uint64_t stray_ends;
	uint64_t ns;
	struct pfg_tally tallies[];
};

struct pfg_ledger {
	uint32_t version;
	uint32_t nr_events;
	_Atomic uint64_t nr_records; /* that were asked for, even if there was no room */
	_Atomic uint64_t nr_failures;
	struct pfg_error first_failure;
	struct pfg_event events[PFG_LEDGER_EVENTS];
	uint16_t bundles[PFG_LEDGER_EVENTS]; /* as in a plan */
	_Alignas(64) char records[];
};

/* Whole cache lines, so that threads share none. */
static inline size_t pfg_record_size(size_t nr_events)
{
	return (sizeof(struct pfg_record) + nr_events * sizeof(struct pfg_tally) + 63) & ~63UL;
}

static inline size_t pfg_ledger_capacity(size_t nr_events)
{
	return (PFG_LEDGER_BYTES - sizeof(struct pfg_ledger)) / pfg_record_size(nr_events);
}

/* NULL unless pfmon is watching.  A failure to reach it is told on standard error, once. */
struct pfg_ledger *pfg_ledger(void);
/* For the calling thread.  NULL if the ledger is full, which pfmon sees for itself. */
struct pfg_record *pfg_ledger_add(struct pfg_ledger *ledger, const char *name);
void pfg_ledger_note_failure(struct pfg_ledger *ledger, const struct pfg_error *error);

#endif
