/* SPDX-License-Identifier: MIT */
/* Sessions on events that another process has encoded. */
#ifndef PFG_SESSION_H
#define PFG_SESSION_H

#include <pfm-glue/session.h>
#include <stdbool.h>

/*
 * As pfg_open(), to count the calling thread.  bundles are as in a plan.  If the events are to yield,
 * or do not fit at once, they make do with the counters that others leave.
 */
struct pfg_session *pfg_open_events(const struct pfg_event *events, const uint16_t *bundles,
				    size_t count, bool yields, struct pfg_error *error);

#endif
