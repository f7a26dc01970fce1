/* SPDX-License-Identifier: MIT */
/* The two ways to name a socket's event.  Names come here without spaces. */
#ifndef PFG_SOCKET_NAMES_H
#define PFG_SOCKET_NAMES_H

#include "socket_pmus.h"

#define CANNOT_SAMPLE "belongs to a socket, and can be counted but not sampled"
#define HAS_NO_LEVELS "counts all that a socket does, and takes no modifier such as u or k"

/* socket_terms.c: PMU/TERMS/.  The first turns PMU into its name in sysfs, if it is a socket's. */
bool pfg_socket_pmu_of(const char *name, char pmu[PMU_NAME_MAX]);
int pfg_encode_socket_terms(const char *name, struct pfg_socket_event *event,
			    struct pfg_error *error);

/* socket_tables.c: libpfm4's names.  The second lists each kind's events, from its first box. */
bool pfg_is_in_socket_tables(const char *name);
int pfg_next_socket_table_event(int previous_id);
int pfg_encode_from_socket_tables(const char *name, struct pfg_socket_event *event,
				  struct pfg_error *error);

/* socket_list.c: perf's name for an event given without its PMU, after so many others; or NULL. */
const char *pfg_socket_event_called(const char *word, int skipped);
/* The same names as pfg_socket_event_info() has, but quickly; NULL past the end. */
const char *pfg_socket_event_name(int index);

/* suggest.c: adds to an error's text, and returns whether there was anything to add. */
bool pfg_suggest_socket_events(const char *typed, struct pfg_error *error);

#endif
