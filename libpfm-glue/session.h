/* SPDX-License-Identifier: MIT */
/* Sessions on events that another process has encoded. */
#ifndef PFG_SESSION_H
#define PFG_SESSION_H

#include <pfm-glue/session.h>

/* As pfg_open(), to count the calling thread.  bundles are as in a plan. */
struct pfg_session *pfg_open_events(const struct pfg_event *events, const uint16_t *bundles,
				    size_t count, uint32_t flags, struct pfg_error *error);

#endif
