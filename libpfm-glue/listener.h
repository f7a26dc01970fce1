/* SPDX-License-Identifier: MIT */
/* Turns a context's overflow signals into calls, on the thread that it measures. */
#ifndef PFG_LISTENER_H
#define PFG_LISTENER_H

#include "hold.h"
#include "samples.h"

/* Fills in the flags that a listener needs.  Under valgrind it also does without a buffer. */
void pfg_listener_prepare(struct pfg_setup *setup);

/* With replace, another handler of the signal gives way; otherwise that is EBUSY. */
int pfg_listener_install(int signo, bool replace, struct pfg_error *error);

/* Puts back a handler that was replaced. */
void pfg_listener_uninstall(int signo);

/*
 * On the thread that opened the context, which it registers (roster.h).  Calls begin once it is
 * enlisted, with pfg_listener_resume().
 */
int pfg_listener_open(struct pfg_context *context, int signo, pfg_sample_handler *handle, void *arg,
		      struct pfg_error *error);

/* The rest is signal-safe.  This is for the opening thread. */
void pfg_listener_resume(struct pfg_context *context);

/* Samples wait until the next pfg_listener_resume(). */
void pfg_listener_suspend(struct pfg_context *context);

/* Raises the signal if samples are waiting: the kernel does not signal for each. */
void pfg_listener_prompt(struct pfg_context *context);

/*
 * Makes the calls from here, with no ucontext, whether or not the signal is blocked.  The thread's
 * other contexts do not count them.  For calls that are sure to return.
 */
void pfg_listener_drain(struct pfg_context *context);

void pfg_listener_mend_slowly(struct pfg_context *context);

/* Before a read: a handler that was left with no cleanup may have left the context standing. */
static inline void pfg_listener_mend(struct pfg_context *context)
{
	const void *const server = context->being_served;

	if (server ? !pfg_frame_is_near(server) : pfg_context_is_held(context))
		pfg_listener_mend_slowly(context);
}

#endif
