/* SPDX-License-Identifier: MIT */
/* What the tests of PAPI_overflow() and PAPI_profil() share. */
#ifndef COMPONENT_SAMPLING_H
#define COMPONENT_SAMPLING_H

#include <signal.h>

#include "harness.h"

#define OVERFLOW_SIGNAL (SIGRTMIN + 2)

/* More than the instructions between a signal and the pause in counting, and back. */
#define SIGNAL_SLACK 200

int arm_with(int set, const char *name, int period, int flags, PAPI_overflow_handler_t handler);

/* A handler, and how often it has run in this thread. */
void count_call(int set, void *address, long long vector, void *context);
extern __thread volatile long long calls;

/* A set of this one event, which calls the handler. */
int overflowing_set(const char *name, int period, PAPI_overflow_handler_t handler);

/* Of the code of spin(). */
struct histogram {
	unsigned int buckets[16];
};

int profile(int set, const char *name, struct histogram *histogram, int period, int flags);
long long samples_in_spin(const struct histogram *histogram);

/* A set of this one event, which fills the histogram. */
int profiled_set(const char *name, int period, struct histogram *histogram);

/* All of them, in this thread. */
void block_signals(void);
void unblock_signals(void);

#endif
