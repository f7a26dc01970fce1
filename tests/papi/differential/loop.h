/* SPDX-License-Identifier: MIT */
/* The work that is measured.  Each kind of event has its own number, so none passes for another. */
#ifndef DIFFERENTIAL_LOOP_H
#define DIFFERENTIAL_LOOP_H

/* In one round: */
#define INSTRUCTIONS 25
#define LOADS 5
#define STORES 6
#define JUMPS 2
#define NOT_TAKEN 1
#define CONDITIONAL (NOT_TAKEN + 1)
#define BRANCHES (JUMPS + CONDITIONAL)

/* The bytes that each copy of the loop has to itself. */
#define LOOP_SIZE 128

#ifndef __ASSEMBLER__
/* Both need at least one round.  The second is a copy, so that an address tells them apart. */
void work(long rounds);
void handler_work(long rounds);
#endif

#endif
