/* SPDX-License-Identifier: MIT */
#ifndef PFMON_TEST_BURN_H
#define PFMON_TEST_BURN_H

/* Executes @instructions, an even number, half of them branches, in the caller's own frame. */
static inline __attribute__((always_inline)) void burn(unsigned long instructions)
{
	/* On the stack, so that the compiler gives even a leaf function a frame. */
	volatile unsigned long kept = instructions / 2;
	unsigned long rounds = kept;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}

#endif
