/* SPDX-License-Identifier: MIT */
/*
 * A thread that only empties the rings.  With stacks they fill within milliseconds, and the main
 * thread may wait much longer than that for a file server to deliver a library's unwind tables.
 */
#ifndef PFMON_DRAINER_H
#define PFMON_DRAINER_H

#include <pthread.h>

#include "measure/timeline.h"

/* Zeroed, it has no thread. */
struct drainer {
	struct pfg_rings *rings;
	pthread_t thread;
	int ready_fd; /* readable while it has something */
	int stop_fd;

	pthread_mutex_t mutex; /* for reading the rings, and for the rest */
	pthread_cond_t emptied;
	struct backlog backlog;
	bool malformed;
	bool stopping;
};

/* False if there can be no thread. */
bool drainer_start(struct drainer *drainer, struct pfg_rings *rings);
/*
 * Fills @backlog, which is empty, with all that came before the time that it stores in @until.
 * False if a ring was malformed.
 */
bool drainer_take(struct drainer *drainer, struct backlog *backlog, uint64_t *until);
void drainer_stop(struct drainer *drainer);

#endif
