/* SPDX-License-Identifier: GPL-2.0 */
/* Descendants whose work is all that an inheriting context has to count. */
#ifndef PERFMON_FAMILY_H
#define PERFMON_FAMILY_H

#include "worker.h"

/* Loads the context on a new thread, which forks the workers and then sleeps for good. */
void found_workers(int fd, struct worker **workers, int count, int cpu);

#endif
