// SPDX-License-Identifier: MIT
#include "sampling.h"

#define ONE_BUCKET_PER_ADDRESS 131072

__thread volatile long long calls;

int arm_with(int set, const char *name, int period, int flags, PAPI_overflow_handler_t handler)
{
	int code;

	OK(PAPI_event_name_to_code(name, &code));
	return PAPI_overflow(set, code, period, flags, handler);
}

void count_call(int set, void *address, long long vector, void *context)
{
	(void)set, (void)address, (void)vector, (void)context;
	calls++;
}

int overflowing_set(const char *name, int period, PAPI_overflow_handler_t handler)
{
	const int set = SET(name);

	OK(arm_with(set, name, period, 0, handler));
	return set;
}

int profile(int set, const char *name, struct histogram *histogram, int period, int flags)
{
	int code;

	OK(PAPI_event_name_to_code(name, &code));
	return PAPI_profil(histogram->buckets, sizeof(histogram->buckets), (vptr_t)spin_begin,
			   ONE_BUCKET_PER_ADDRESS, set, code, period,
			   PAPI_PROFIL_BUCKET_32 | flags);
}

long long samples_in_spin(const struct histogram *histogram)
{
	long long sum = 0;

	for (int i = 0; i < spin_end - spin_begin; i++)
		sum += histogram->buckets[i];
	return sum;
}

int profiled_set(const char *name, int period, struct histogram *histogram)
{
	const int set = SET(name);

	OK(profile(set, name, histogram, period, 0));
	return set;
}

static void mask_signals(int how)
{
	sigset_t all;

	sigfillset(&all);
	OK(pthread_sigmask(how, &all, NULL));
}

void block_signals(void)
{
	mask_signals(SIG_BLOCK);
}

void unblock_signals(void)
{
	mask_signals(SIG_UNBLOCK);
}
