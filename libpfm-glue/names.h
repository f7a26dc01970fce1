/* SPDX-License-Identifier: MIT */
/* Event names, for our own tools. */
#ifndef PFG_NAMES_H
#define PFG_NAMES_H

#include <pfm-glue/events.h>

/* Also takes period=N, freq=N and on Intel mh, without effect, since Debian's PAPI counts them. */
int pfg_event_find_for_papi(const char *name, struct pfg_event *event, struct pfg_error *error);

/* Another name that is accepted for the CPU's table, or NULL. */
const char *pfg_former_table_name(void);
/* Those that pfg_event_info() lists. */
int pfg_count_events(void);

#endif
