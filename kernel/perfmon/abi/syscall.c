// SPDX-License-Identifier: GPL-2.0
/* The twelve system calls. */

#include <linux/file.h>
#include <linux/syscalls.h>

#include "abi/calls.h"
#include "abi/create.h"
#include "abi/file.h"
#include "core/trace.h"

static __always_inline long dispatch(enum pfm_call number, int fd, void __user *arg, int count)
{
	CLASS(fd, f)(fd);
	const struct pfm_call_desc *call = &pfm_calls[number];
	int err;

	if (unlikely(fd_empty(f) || fd_file(f)->f_op != &pfm_file_ops)) {
		err = pfm_count_is_bad(call, count) ? -EINVAL : -EBADF;
		pfm_trace_call("%s(%d) = %d: the descriptor is not a context\n", call->name, fd,
			       err);
		return err;
	}

	err = pfm_run_call(call, fd_file(f)->private_data, arg, count);
	if (unlikely(err))
		pfm_trace_refusal(fd_file(f)->private_data, call->name, fd, err);
	else
		pfm_trace_call("%s(%d) = 0\n", call->name, fd);
	return err;
}

SYSCALL_DEFINE4(pfm_create_context, const struct pfarg_ctx __user *, arg, const char __user *,
		format, const void __user *, format_arg, size_t, format_size)
{
	return pfm_context_create(arg, format, format_arg, format_size);
}

SYSCALL_DEFINE3(pfm_write_pmcs, int, fd, struct pfarg_pmc __user *, pmcs, int, count)
{
	return dispatch(PFM_CALL_WRITE_PMCS, fd, pmcs, count);
}

SYSCALL_DEFINE3(pfm_write_pmds, int, fd, struct pfarg_pmd __user *, pmds, int, count)
{
	return dispatch(PFM_CALL_WRITE_PMDS, fd, pmds, count);
}

SYSCALL_DEFINE3(pfm_read_pmds, int, fd, struct pfarg_pmd __user *, pmds, int, count)
{
	return dispatch(PFM_CALL_READ_PMDS, fd, pmds, count);
}

SYSCALL_DEFINE2(pfm_load_context, int, fd, struct pfarg_load __user *, arg)
{
	return dispatch(PFM_CALL_LOAD_CONTEXT, fd, arg, 0);
}

SYSCALL_DEFINE2(pfm_start, int, fd, struct pfarg_start __user *, arg)
{
	return dispatch(PFM_CALL_START, fd, arg, 0);
}

SYSCALL_DEFINE1(pfm_stop, int, fd)
{
	return dispatch(PFM_CALL_STOP, fd, NULL, 0);
}

SYSCALL_DEFINE1(pfm_restart, int, fd)
{
	return dispatch(PFM_CALL_RESTART, fd, NULL, 0);
}

SYSCALL_DEFINE3(pfm_create_evtsets, int, fd, struct pfarg_setdesc __user *, sets, int, count)
{
	return dispatch(PFM_CALL_CREATE_EVTSETS, fd, sets, count);
}

SYSCALL_DEFINE3(pfm_getinfo_evtsets, int, fd, struct pfarg_setinfo __user *, sets, int, count)
{
	return dispatch(PFM_CALL_GETINFO_EVTSETS, fd, sets, count);
}

SYSCALL_DEFINE3(pfm_delete_evtsets, int, fd, struct pfarg_setdesc __user *, sets, int, count)
{
	return dispatch(PFM_CALL_DELETE_EVTSETS, fd, sets, count);
}

SYSCALL_DEFINE1(pfm_unload_context, int, fd)
{
	return dispatch(PFM_CALL_UNLOAD_CONTEXT, fd, NULL, 0);
}
