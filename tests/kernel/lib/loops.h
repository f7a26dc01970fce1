/* SPDX-License-Identifier: GPL-2.0 */
/* The lengths of the code in loops.S.  A system call is one instruction and one branch. */
#ifndef PERFMON_LOOPS_H
#define PERFMON_LOOPS_H

/* What run_counted() adds, with the loop's return. */
#define RUN_INSTRUCTIONS 8
#define RUN_INSTRUCTIONS_BEFORE_LOOP 4
#define RUN_BRANCHES 3

/* Instructions in a round.  These two loops have one branch each. */
#define NOPS_LENGTH 101
#define SHORT_LENGTH 2

#define NOPS_BYTES 128

/*
 * Instructions in a round of loop_syscall, which repeats one struct step, and of loop_script,
 * which walks an array.  Add SHORT_LENGTH and a branch for each spin.
 */
#define STEP_LENGTH 14
#define STEP_BRANCHES 2
/* Those up to and with the system call. */
#define STEP_LENGTH_TO_CALL 8

/* From the restart, or the handler's entry, back to the interrupted code. */
#define RESTART_INSTRUCTIONS 3
#define RESTART_BRANCHES 2
/* From the entry of a pausing_handler() that has to ask, up to and with the request. */
#define PAUSE_INSTRUCTIONS 8
#define TALLY_INSTRUCTIONS 4

#endif
