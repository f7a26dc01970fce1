/* SPDX-License-Identifier: MIT */
/* One event on one box, die or cache: a perf event, and what keeps its count right. */
#ifndef PFG_SOCKET_COUNTER_H
#define PFG_SOCKET_COUNTER_H

#include "socket_pmus.h"

struct socket_counter {
	char box[PMU_NAME_MAX];
	unsigned int cpu; /* that reads it, in the box's cpumask */
	size_t event;
	int socket;
	int fd; /* these two are -1 until they are open */
	int wrap_timer;
	void *wrap_buffer; /* or NULL */
	bool running;
	uint64_t checked_ns; /* since when it must have been on, beyond latest.total_ns */
	struct pfg_value strayed; /* what the kernel has counted while it was stopped */
	struct pfg_value latest, at_reset, at_gain; /* not judged */
};

/* Needs box and cpu.  After a failure it must still be closed. */
int pfg_socket_counter_open(struct socket_counter *counter, const struct pfg_socket_event *event,
			    struct pfg_error *error);
void pfg_socket_counter_close(struct socket_counter *counter, bool in_child);
int pfg_socket_counter_start(struct socket_counter *counter, struct pfg_error *error);
int pfg_socket_counter_stop(struct socket_counter *counter, struct pfg_error *error);
/* Updates latest. */
int pfg_socket_counter_read(struct socket_counter *counter, bool in_child, struct pfg_error *error);

#endif
