/* SPDX-License-Identifier: MIT */
/* Work that brings a known number of software events. */
#ifndef SOFTWARE_WORK_H
#define SOFTWARE_WORK_H

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The emulator's clock, with one CPU at work */
#define NS_PER_INSTRUCTION 8

/* Each is a minor fault at user level.  The same page serves, so that no page table is added. */
static __attribute__((noinline, unused)) void fault(int times)
{
	static _Alignas(4096) volatile char page[4096];

	while (times--) {
		madvise((void *)page, sizeof(page), MADV_DONTNEED);
		page[0] = 1;
	}
}

static inline void nap(int times)
{
	while (times--)
		usleep(2000);
}

/* To the other of two CPUs, and there it stays. */
static inline void migrate(int times)
{
	while (times--) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(!sched_getcpu(), &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			abort();
	}
}

static inline long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

#endif
