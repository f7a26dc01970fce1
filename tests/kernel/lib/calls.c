// SPDX-License-Identifier: GPL-2.0
/* The system calls, and short forms of their common uses. */
#include <poll.h>
#include <sys/ioctl.h>

#include "support.h"

/* loops.S reads it too.  Without the subsystem it is no call's number. */
long pfm_first_call = -100;

static void __attribute__((constructor(101))) find_first_call(void)
{
	if (!access(SYSFS "syscall", R_OK))
		pfm_first_call = read_number(SYSFS "syscall");
}

long pfm_number(enum pfm_call call)
{
	return pfm_first_call + call;
}

static int call_on(enum pfm_call call, int fd, const void *arg, int n)
{
	return or_errno(syscall(pfm_number(call), fd, arg, n));
}

int pfm_create_context(const struct pfarg_ctx *ctx, const char *format, const void *arg,
		       size_t size)
{
	return or_errno(syscall(pfm_number(PFM_CALL_CREATE_CONTEXT), ctx, format, arg, size));
}

int pfm_write_pmcs(int fd, const struct pfarg_pmc *pmcs, int n)
{
	return call_on(PFM_CALL_WRITE_PMCS, fd, pmcs, n);
}

int pfm_write_pmds(int fd, const struct pfarg_pmd *pmds, int n)
{
	return call_on(PFM_CALL_WRITE_PMDS, fd, pmds, n);
}

int pfm_read_pmds(int fd, struct pfarg_pmd *pmds, int n)
{
	return call_on(PFM_CALL_READ_PMDS, fd, pmds, n);
}

int pfm_load_context(int fd, const struct pfarg_load *load)
{
	return call_on(PFM_CALL_LOAD_CONTEXT, fd, load, 0);
}

int pfm_start(int fd, const struct pfarg_start *start)
{
	return call_on(PFM_CALL_START, fd, start, 0);
}

int pfm_stop(int fd)
{
	return call_on(PFM_CALL_STOP, fd, NULL, 0);
}

int pfm_restart(int fd)
{
	return call_on(PFM_CALL_RESTART, fd, NULL, 0);
}

int pfm_create_evtsets(int fd, const struct pfarg_setdesc *sets, int n)
{
	return call_on(PFM_CALL_CREATE_EVTSETS, fd, sets, n);
}

int pfm_getinfo_evtsets(int fd, struct pfarg_setinfo *sets, int n)
{
	return call_on(PFM_CALL_GETINFO_EVTSETS, fd, sets, n);
}

int pfm_delete_evtsets(int fd, const struct pfarg_setdesc *sets, int n)
{
	return call_on(PFM_CALL_DELETE_EVTSETS, fd, sets, n);
}

int pfm_unload_context(int fd)
{
	return call_on(PFM_CALL_UNLOAD_CONTEXT, fd, NULL, 0);
}

int create_context(__u32 flags)
{
	const struct pfarg_ctx ctx = { .ctx_flags = flags };

	return pfm_create_context(&ctx, NULL, NULL, 0);
}

int load_on(int fd, pid_t thread_or_cpu)
{
	const struct pfarg_load load = { .load_pid = thread_or_cpu };

	return pfm_load_context(fd, &load);
}

int load_self(int fd)
{
	return load_on(fd, gettid());
}

void take_places(pid_t thread_or_cpu, __u32 flags, int count)
{
	while (count--)
		MUST(load_on(MUST(create_context(flags)), thread_or_cpu));
}

int write_pmc(int fd, int set, int reg, __u64 value)
{
	const struct pfarg_pmc pmc = { .reg_num = reg, .reg_set = set, .reg_value = value };

	return pfm_write_pmcs(fd, &pmc, 1);
}

int write_pmd(int fd, int set, int reg, __u64 value)
{
	const struct pfarg_pmd pmd = { .reg_num = reg, .reg_set = set, .reg_value = value };

	return pfm_write_pmds(fd, &pmd, 1);
}

int arm_pmd(int fd, int set, int reg, __u64 period, __u32 flags)
{
	const struct pfarg_pmd pmd = {
		.reg_num = reg,
		.reg_set = set,
		.reg_flags = flags,
		.reg_value = -period,
		.reg_long_reset = -period,
		.reg_short_reset = -period,
	};

	return pfm_write_pmds(fd, &pmd, 1);
}

__u64 read_pmd(int fd, int set, int reg)
{
	struct pfarg_pmd pmd = { .reg_num = reg, .reg_set = set };

	MUST(pfm_read_pmds(fd, &pmd, 1));
	return pmd.reg_value;
}

struct pfarg_setinfo set_info(int fd, int set)
{
	struct pfarg_setinfo info = { .set_id = set };

	MUST(pfm_getinfo_evtsets(fd, &info, 1));
	return info;
}

struct pfm_status status_of(int fd)
{
	struct pfm_status status;

	MUST(or_errno(ioctl(fd, PFM_IOC_STATUS, &status)));
	return status;
}

int take_message(int fd, struct pfarg_msg *msg)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	long size;

	if (!MUST(or_errno(poll(&ready, 1, 0))))
		return -EAGAIN;
	size = or_errno(read(fd, msg, sizeof(*msg)));
	if (size >= 0 && size != sizeof(*msg))
		fail("a message of %ld bytes", size);
	return size < 0 ? size : 0;
}

void request_signal(int fd, int signo)
{
	MUST(or_errno(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_ASYNC)));
	MUST(or_errno(fcntl(fd, F_SETOWN, gettid())));
	MUST(or_errno(fcntl(fd, F_SETSIG, signo)));
}
