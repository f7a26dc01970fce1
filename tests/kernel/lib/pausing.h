/* SPDX-License-Identifier: GPL-2.0 */
/* A signal handler for PFM_FL_PAUSE, of which only a known few instructions count. */
#ifndef PERFMON_PAUSING_H
#define PERFMON_PAUSING_H

#include "self.h"

/* Asks for the pause unless the view shows one, and goes on as restarting_handler(). */
void pausing_handler(int signo, siginfo_t *info, void *ucontext);

/* loops.S knows this layout. */
struct pausing {
	const __u64 *paused;
	__u64 fd;
	__u64 request;
	__u64 requests; /* handlers that had to ask */
};

extern struct pausing pausing;

/* Signals the calling thread with that handler.  Its restart_hook gets no valid arguments. */
const struct pfm_view *pause_in_handler(int fd, int (*hook)(int, siginfo_t *, void *));
int pause_context(int fd);

#endif
