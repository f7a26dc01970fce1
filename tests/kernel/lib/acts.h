/* SPDX-License-Identifier: GPL-2.0 */
/* The lengths of the code in acts.S.  All are even, so no counter is left 1 short of its wrap. */
#ifndef PERFMON_ACTS_H
#define PERFMON_ACTS_H

/* An act: before it touches pages, up to and with its system call, after that, and in all. */
#define ACT_TO_PAGES 6
#define ACT_TO_CALL 16
#define ACT_AFTER_CALL 8
#define ACT_LENGTH (ACT_TO_CALL + ACT_AFTER_CALL)
#define ACT_BRANCHES 4

/* Add these for each page and each spin.  Both have one branch. */
#define TOUCH_LENGTH 4
#define SPIN_LENGTH 2

#endif
