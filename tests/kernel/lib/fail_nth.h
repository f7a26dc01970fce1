/* SPDX-License-Identifier: GPL-2.0 */
/* Making the kernel fail one allocation or user copy of the calling process. */
#ifndef PERFMON_FAIL_NTH_H
#define PERFMON_FAIL_NTH_H

#include <stdbool.h>

/* False if the kernel cannot.  Its settings last until the test ends. */
bool fail_nth_init(void);
/* The nth from now will fail, counting from 1. */
void fail_nth_arm(int nth);
/* Returns whether it has. */
bool fail_nth_disarm(void);

#endif
