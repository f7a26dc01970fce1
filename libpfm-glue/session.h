/* SPDX-License-Identifier: MIT */
#ifndef PFG_SESSION_H
#define PFG_SESSION_H

#include "internal.h"

#include <pthread.h>

/* Fixed once pfg_open() returns, but for the view's place in its messages. */
struct pfg_session {
	struct pfg_view view; /* only its fd is set if nothing is mapped */
	int fd;
	struct pfg_options options;
	const volatile uint64_t *process;
	uint64_t opened_in;
	pthread_t opener;
	struct listener *listener; /* if it samples */
	bool restarts; /* after each signal; see pfg_view_needs_restart() */
	unsigned int nr_sets;
	size_t nr_events;
	struct pfg_event *events;
	struct pfg_slot *slots;
	struct pfarg_pmd *pmds; /* as written: reg_value is minus the period, or 0 */
};

static inline bool pfg_in_forked_child(const struct pfg_session *session)
{
	return *session->process != session->opened_in;
}

/* sampler.c */
int pfg_listen(struct pfg_session *session, struct pfg_error *error);
void pfg_stop_listening(struct pfg_session *session);

#endif
