/* SPDX-License-Identifier: MIT */
/*
 * A signal handler holds the roster's contexts still, so that they do not count its work:
 *
 *	pfg_hold_begin(), pfg_hold_add()	this blocks all signals
 *	_pthread_cleanup_push()			of a function that takes the last three steps
 *	pfg_signals_restore()
 *	the program's code
 *	pfg_signals_block(), pfg_hold_end(), pfg_signals_restore()
 *
 * To the kernel a held context is a stopped one, so its losses are recorded here.  All of it is
 * signal-safe.
 */
#ifndef PFG_HOLD_H
#define PFG_HOLD_H

#include "frame.h"
#include "roster.h"

/* On the handler's stack. */
struct pfg_hold {
	struct pfg_frame outer;
	uint32_t entries; /* of the roster, a bit for each */
};

/* Outside a handler signo is 0.  Returns the mask to restore. */
uint64_t pfg_hold_begin(struct pfg_hold *hold, int signo);

/* Stops the roster's entry number index, which has been entered.  Its periods will go on. */
void pfg_hold_add(struct pfg_hold *hold, unsigned int index, struct pfg_listener *listener,
		  struct pfg_context *context);
void pfg_hold_add_all(struct pfg_hold *hold, const struct pfg_context *except);

/* Starts them again, except those that have been stopped or closed meanwhile.  It may be repeated. */
void pfg_hold_end(struct pfg_hold *hold);

/* If the handler was left with no cleanup, starts what it held, and marks those counts as short. */
void pfg_hold_mend(void);

/* Whether the caller runs in one of the library's handlers, and so may neither lock nor allocate. */
bool pfg_in_handler(void);

#endif
