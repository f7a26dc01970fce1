/* SPDX-License-Identifier: GPL-2.0 */
/* The loops of arithmetic.S, for events other than instructions, cycles and branches. */
#ifndef PERFMON_ARITHMETIC_H
#define PERFMON_ARITHMETIC_H

#include "support.h"

/* A round has one load, and besides the closing branch one that is not taken. */
loop_fn loop_load;
/* A round has one multiply-add of eight singles, which after_fma follows. */
loop_fn loop_fma, after_fma;

#endif
