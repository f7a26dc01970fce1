/* SPDX-License-Identifier: GPL-2.0 */
/* One thing that the random tester does to a context: making it up, and judging its outcome. */
#ifndef PERFMON_DEED_H
#define PERFMON_DEED_H

#include <poll.h>

#include "oracle.h"

#define DEED_ELEMENTS 3
#define DEED_SHORTEST_PERIOD 200
/* The most instructions and faults between two looks.  So few fill no ring to three quarters. */
#define MOST_IN_TURN (24 * DEED_SHORTEST_PERIOD)
#define MOST_PAGES 12

/* The twelve calls come first, as in enum pfm_call. */
enum deed_kind {
	DEED_WRITE_EVENTS = PFM_CALL_UNLOAD_CONTEXT + 1,
	DEED_READ,
	DEED_POLL,
	DEED_SIGNALS_ON,
	DEED_SIGNALS_OFF,
	DEED_MIGRATE,
	DEED_RAISE, /* SIGUSR1, for tallying_handler() */
	DEED_RUN, /* the target's, of n instructions */
	DEED_JOB, /* the same with fresh pages, as a member of a crew does it */
	DEED_EXIT, /* the target's */
	NR_DEED_KINDS
};

enum deed_flaw {
	FLAW_NONE,
	FLAW_NO_CONTEXT,
	FLAW_BAD_ADDRESS,
	FLAW_NEGATIVE_SIZE,
	FLAW_WRONG_SIZE,
	NR_FLAWS
};

union deed_argument {
	struct pfarg_pmc pmcs[DEED_ELEMENTS];
	struct pfarg_pmd pmds[ORACLE_SETS * ORACLE_REGS];
	struct pfarg_setdesc sets[DEED_ELEMENTS];
	struct pfarg_setinfo infos[DEED_ELEMENTS];
	struct pfarg_event events[DEED_ELEMENTS];
	struct pfarg_load load;
	struct pfarg_start start;
	struct pfarg_msg msg;
	struct pollfd poll;
	unsigned long cpus;
	unsigned int pages;
};

struct deed {
	int kind;
	enum deed_flaw flaw;
	enum oracle_target target; /* of a load */
	int n; /* 0 for a start with no argument */
	long result;
	union deed_argument sent, returned;
};

/* The first thing in which the kernel and the model differ, if any. */
struct verdict {
	const char *what;
	__s64 model, kernel;
};

static inline void verdict_compare(struct verdict *verdict, const char *what, __s64 model,
				   __s64 kernel)
{
	if (!verdict->what && model != kernel)
		*verdict = (struct verdict){ what, model, kernel };
}

/* A kind of system call that mostly suits the state. */
int deed_random_kind(const struct oracle *ctx, __u64 *seed);
/* Nearly valid arguments.  The caller fills in the target of a load. */
void deed_invent(struct deed *deed, int kind, const struct oracle *ctx, __u64 *seed);
/* Reads every PMD that is in use. */
void deed_read_all(struct deed *deed, const struct oracle *ctx);
/* The system call that does it, for syscall() or loop_script. */
struct step deed_step(struct deed *deed, int fd);

/* Does the same to the model, and compares the outcomes. */
void deed_judge(const struct deed *deed, struct oracle *ctx, struct verdict *verdict);
void deed_print(const struct deed *deed);

#endif
