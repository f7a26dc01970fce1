/* SPDX-License-Identifier: MIT */
/* The PAPI component "sockets": energy and uncore events, on kernels with perfmon or without. */
#ifndef PAPI_PERFMON_SOCKETS_H
#define PAPI_PERFMON_SOCKETS_H

#include "../component.h"
#include "places.h"

/* eventset.c */
extern papi_vector_t _sockets_vector;

/* natives.c.  A code is an index into a table of the names seen so far. */
bool sockets_claim_name(const char *name);
int socket_natives_count(void);
void socket_natives_forget(void);
int socket_natives_encode(int code, struct socket_native *native);
int socket_natives_enumerate(unsigned int *code, int modifier);
int socket_natives_name_to_code(const char *name, unsigned int *code);
int socket_natives_code_to_name(unsigned int code, char *name, int size);
int socket_natives_code_to_info(unsigned int code, PAPI_event_info_t *info);

/* PAPI's values are integers, so they are in a unit that is fine enough to lose nothing. */
struct unit {
	const char *name;
	long double per_count;
};

struct unit socket_unit(const struct pfg_socket_event *event);

#endif
