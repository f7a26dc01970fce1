// SPDX-License-Identifier: MIT
/*
 * Preloaded into libpfm 3's examples, whose periods and waits are fixed in their sources and take
 * minutes under emulation.  It shortens them, and changes nothing else.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <linux/perfmon.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#define FACTOR 100
#define BILLION 1000000000ULL
#define LONG_PERIOD 2000000
#define SHORT_SECOND_US (1000000 / FACTOR)
/* A chain of sets takes hundreds of laps to a notification, so it needs more. */
#define SHORT_TIME_SLICE_NS 1000000
#define SYSCALL_FILE "/sys/kernel/perfmon/syscall"
#define SYSCALL_ARGS 6

static long (*real_syscall)(long number, ...);
static long first_call;

static void __attribute__((constructor)) find_calls(void)
{
	FILE *file = fopen(SYSCALL_FILE, "r");

	if (!file || fscanf(file, "%ld", &first_call) != 1)
		errx(1, "cannot read " SYSCALL_FILE);
	fclose(file);
	real_syscall = dlsym(RTLD_NEXT, "syscall");
}

static void shorten_period(__u64 *value)
{
	if (-*value >= LONG_PERIOD && -*value <= BILLION)
		*value = -(-*value / FACTOR);
}

static void shorten_pmds(struct pfarg_pmd *pmds, int count)
{
	for (int i = 0; i < count; i++) {
		shorten_period(&pmds[i].reg_value);
		shorten_period(&pmds[i].reg_long_reset);
		shorten_period(&pmds[i].reg_short_reset);
	}
}

static void shorten_sets(struct pfarg_setdesc *sets, int count)
{
	for (int i = 0; i < count; i++)
		if (sets[i].set_timeout == BILLION)
			sets[i].set_timeout = SHORT_TIME_SLICE_NS;
}

long syscall(long number, ...)
{
	long arg[SYSCALL_ARGS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < SYSCALL_ARGS; i++)
		arg[i] = va_arg(list, long);
	va_end(list);

	if (number == first_call + PFM_CALL_WRITE_PMDS)
		shorten_pmds((struct pfarg_pmd *)arg[1], (int)arg[2]);
	else if (number == first_call + PFM_CALL_CREATE_EVTSETS)
		shorten_sets((struct pfarg_setdesc *)arg[1], (int)arg[2]);
	return real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

unsigned int alarm(unsigned int seconds)
{
	ualarm(seconds * SHORT_SECOND_US, 0);
	return 0;
}

unsigned int sleep(unsigned int seconds)
{
	usleep(seconds * SHORT_SECOND_US);
	return 0;
}
