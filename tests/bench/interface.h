/* SPDX-License-Identifier: MIT */
/* The same work, done through perfmon or through perf_event.  Any failure exits. */
#ifndef BENCH_INTERFACE_H
#define BENCH_INTERFACE_H

#include <errno.h>
#include <sys/types.h>

#include "meter.h"

enum sampling {
	SIGNAL_AND_RESTART, /* counting pauses until the handler has the address */
	SIGNAL_AND_RESTART_LEAN, /* the same; perf's handler leaves out PAPI's DISABLE */
	SIGNAL_FREE_RUNNING,
	BUFFER_DEFAULT,
	BUFFER_RING,
};

/* The calls act on what was opened last. */
struct interface {
	const char *side;
	void (*open)(pid_t thread, unsigned int nr_events, bool user_reads); /* stopped */
	void (*close)(void);
	void (*start)(void);
	void (*stop)(void);
	void (*start_stop)(void);
	void (*unload)(void);
	void (*load)(void);
	void (*reload)(void); /* from unloaded: count from zero, stop, and unload again */
	void (*read)(void); /* by system call */
	void (*values)(uint64_t *values); /* of the last read */
	uint64_t (*rdpmc)(void); /* the first event, without a system call */

	void (*sample)(enum sampling how); /* every PERIOD instructions, from now on */
	uint64_t (*samples)(void);
	uint64_t (*samples_in_spin)(void); /* stops sampling; exits if any sample was lost */
};

extern const struct interface perfmon_interface, perf_interface;

/* Inline, so that neither side pays for a wrapper of the C library. */
static inline long checked_syscall(const char *name, long number, long a, long b, long c)
{
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
	if (__builtin_expect(result < 0, 0)) {
		errno = -result;
		err(1, "%s", name);
	}
	return result;
}

#define SYSCALL(number, a, b, c) checked_syscall(#number, number, a, (long)(b), (long)(c))

/* Has the descriptor's overflows run the handler in the calling thread. */
void signal_me(int fd, void (*handler)(int));
void *map(int fd, size_t size, int protection, off_t offset);

#endif
