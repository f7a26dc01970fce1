// SPDX-License-Identifier: MIT
/* The kernel's calls: the twelve by whichever way entry.c has chosen, the later ones by ioctl. */
#include "entry.h"

#include <sys/ioctl.h>
#include <unistd.h>

static inline int current_entry(void)
{
	const int entry = atomic_load_explicit(&pfg_entry, memory_order_relaxed);

	return entry > 0 || entry == ENTRY_IOCTL ? entry : pfg_choose_entry();
}

/* Out of line, so that a system call needs no stack frame. */
static __attribute__((noinline)) int enter_otherwise(enum pfm_call call, int fd, const void *arg,
						     int count)
{
	const int entry = current_entry();

	if (entry == ENTRY_IOCTL)
		return pfg_call_by_ioctl(call, fd, arg, count);
	return entry > 0 ? syscall(entry + call, (long)fd, arg, (long)count) : -1;
}

static inline int enter(enum pfm_call call, int fd, const void *arg, int count)
{
	const int entry = atomic_load_explicit(&pfg_entry, memory_order_relaxed);

	if (__builtin_expect(entry > 0, 1))
		return syscall(entry + call, (long)fd, arg, (long)count);
	return enter_otherwise(call, fd, arg, count);
}

static inline int enter_array(enum pfm_call call, int fd, const void *array, int count, size_t size)
{
	const int most = CALL_BYTES / size;

	for (; count > most; count -= most) {
		if (enter(call, fd, array, most))
			return -1;
		array = (const char *)array + most * size;
	}
	return enter(call, fd, array, count);
}

int pfm_create_context(const struct pfarg_ctx *ctx, const char *format, const void *format_arg,
		       size_t format_arg_size)
{
	const int entry = pfg_choose_entry();

	if (entry == ENTRY_IOCTL)
		return pfg_create_by_ioctl(ctx, format, format_arg, format_arg_size);
	if (entry == ENTRY_NONE)
		return -1;
	return syscall(entry + PFM_CALL_CREATE_CONTEXT, ctx, format, format_arg, format_arg_size);
}

int pfm_write_pmcs(int fd, const struct pfarg_pmc *pmcs, int count)
{
	return enter_array(PFM_CALL_WRITE_PMCS, fd, pmcs, count, sizeof(*pmcs));
}

int pfm_write_pmds(int fd, const struct pfarg_pmd *pmds, int count)
{
	return enter_array(PFM_CALL_WRITE_PMDS, fd, pmds, count, sizeof(*pmds));
}

int pfm_read_pmds(int fd, struct pfarg_pmd *pmds, int count)
{
	return enter_array(PFM_CALL_READ_PMDS, fd, pmds, count, sizeof(*pmds));
}

int pfm_load_context(int fd, const struct pfarg_load *load)
{
	return enter(PFM_CALL_LOAD_CONTEXT, fd, load, 0);
}

int pfm_start(int fd, const struct pfarg_start *start)
{
	return enter(PFM_CALL_START, fd, start, 0);
}

int pfm_stop(int fd)
{
	return enter(PFM_CALL_STOP, fd, NULL, 0);
}

int pfm_restart(int fd)
{
	return enter(PFM_CALL_RESTART, fd, NULL, 0);
}

int pfm_create_evtsets(int fd, const struct pfarg_setdesc *sets, int count)
{
	return enter_array(PFM_CALL_CREATE_EVTSETS, fd, sets, count, sizeof(*sets));
}

int pfm_getinfo_evtsets(int fd, struct pfarg_setinfo *sets, int count)
{
	return enter_array(PFM_CALL_GETINFO_EVTSETS, fd, sets, count, sizeof(*sets));
}

int pfm_delete_evtsets(int fd, const struct pfarg_setdesc *sets, int count)
{
	return enter_array(PFM_CALL_DELETE_EVTSETS, fd, sets, count, sizeof(*sets));
}

int pfm_unload_context(int fd)
{
	return enter(PFM_CALL_UNLOAD_CONTEXT, fd, NULL, 0);
}

int pfm_write_events(int fd, const struct pfarg_event *events, int count)
{
	const int most = CALL_BYTES / sizeof(*events);

	if (current_entry() == ENTRY_NONE)
		return -1;
	if (count < 0) {
		errno = EINVAL;
		return -1;
	}
	for (; count > most; count -= most, events += most) {
		if (pfg_ioctl(fd, PFM_IOC_WRITE_EVENTS(most), events))
			return -1;
	}
	return pfg_ioctl(fd, PFM_IOC_WRITE_EVENTS(count), events);
}

int pfg_status(int fd, struct pfm_status *status, struct pfg_error *error)
{
	if (current_entry() == ENTRY_NONE || ioctl(fd, PFM_IOC_STATUS, status))
		return pfg_fail_errno(error, "cannot get the context's status");
	return 0;
}
