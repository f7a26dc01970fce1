/* SPDX-License-Identifier: MIT */
/* Where an event counts: the qualifiers :socket=N and :cpu=N. */
#ifndef PAPI_PERFMON_PLACES_H
#define PAPI_PERFMON_PLACES_H

#include <pfm-glue.h>

enum place {
	ALL_SOCKETS,
	ONE_SOCKET,
	NEAR_CPU
};

struct socket_native {
	struct pfg_socket_event event;
	enum place place;
	unsigned int number; /* of the socket or CPU */
};

int place_parse(const char *name, struct socket_native *native, struct pfg_error *error);
/* The least socket above @previous that has a CPU online, or -1. */
int place_next_socket(int previous);
struct pfg_sockets *place_open(const struct socket_native *native, struct pfg_error *error);

#endif
