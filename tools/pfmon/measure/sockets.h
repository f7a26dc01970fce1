/* SPDX-License-Identifier: MIT */
/* Measures the energy and uncore events.  With none, all of these do nothing. */
#ifndef PFMON_SOCKETS_H
#define PFMON_SOCKETS_H

#include "options.h"
#include "results.h"

struct sockets {
	struct pfg_sockets *handle; /* or NULL */
	uint64_t began_us;
	uint64_t started_ns; /* 0 until then */
	uint64_t stopped_ns;
	uint64_t interval_start_ns;
};

/* These exit on failure. */
void sockets_open(struct sockets *sockets, const struct options *options, struct results *results);
void sockets_start(struct sockets *sockets);
void sockets_stop(struct sockets *sockets);
/* What each socket has gained since the last interval.  The caller frees it. */
struct readings sockets_end_interval(struct sockets *sockets, const struct results *results,
				     uint64_t end_ns);
/* Adds the whole values to the results. */
void sockets_finish(struct sockets *sockets, struct results *results);

#endif
