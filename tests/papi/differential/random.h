/* SPDX-License-Identifier: MIT */
/* POSIX fixes the algorithm of lrand48(), so a seed means the same everywhere. */
#ifndef DIFFERENTIAL_RANDOM_H
#define DIFFERENTIAL_RANDOM_H

#include <stdbool.h>
#include <stdlib.h>

/* Squared, because neighbouring seeds would give related sequences. */
static inline void seed_random(unsigned long seed)
{
	seed *= 0x9e3779b97f4a7c15;
	srand48(seed * seed >> 32);
}

static inline long between(long low, long high)
{
	return low + (lrand48() >> 4) % (high - low + 1);
}

static inline bool one_in(int n)
{
	return between(1, n) == 1;
}

#endif
