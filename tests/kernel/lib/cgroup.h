/* SPDX-License-Identifier: GPL-2.0 */
/* A memory cgroup for one test at a time, to see what the kernel charges to it. */
#ifndef PERFMON_CGROUP_H
#define PERFMON_CGROUP_H

#include "support.h"

#define CGROUP_ROOT "/sys/fs/cgroup/"
#define CGROUP CGROUP_ROOT "perfmon-selftest/"

/* Charges are kept in whole pages, and the files through which they are read have some too. */
#define CHARGE_SLACK (3 * 4096)

/* Locks the caller's memory first, so that its own pages are no part of the charge. */
void cgroup_enter(void);
/* For the parent, after the test. */
void cgroup_remove(void);

/* In bytes. */
long long cgroup_charge(void);
/* Waits for the charge to come down to this.  Returns the bytes left over. */
long long cgroup_excess_over(long long charge);

#endif
