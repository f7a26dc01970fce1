/* SPDX-License-Identifier: MIT */
/*
 * Contexts that run keep their counters.  The kernel sees to that only for the counters that are in
 * use at the moment.  It knows nothing of a next turn that needs more, nor that a held context
 * (hold.h) is about to go on.  So beside those, a start is checked against the roster.
 */
#ifndef PFG_ADMISSION_H
#define PFG_ADMISSION_H

#include "roster.h"

/* If not, pfg_admit() would find nothing in the way. */
static inline bool pfg_admission_is_due(void)
{
	return __builtin_expect(pfg_roster.vets_starts, 0);
}

/*
 * Before the start of an open context that measures the caller.  Signal-safe.  EBUSY: it, or one
 * that runs, would lose its counters.  If crowded is given, it gets the running context whose turns
 * leave no room, if that could go on as PFG_APART; otherwise NULL.
 */
int pfg_admit(const struct pfg_context *newcomer, struct pfg_context **crowded,
	      struct pfg_error *error);

#endif
