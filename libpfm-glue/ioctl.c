// SPDX-License-Identifier: MIT
/* The twelve calls as ioctls, with the results that the system calls would have. */
#include "entry.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel's formats take 64 bytes.  This is on the stack, which may be a signal's. */
#define MAX_FORMAT_ARG 256

static int fail(int code)
{
	errno = code;
	return -1;
}

/* Opened for each context: a descriptor that the library kept, the program might close. */
int pfg_open_device(void)
{
	const int device = open(PFM_DEVICE, O_RDONLY | O_CLOEXEC);

	if (device < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return fail(ENOSYS);
	return device;
}

int pfg_create_by_ioctl(const struct pfarg_ctx *ctx, const char *format, const void *format_arg,
			size_t format_arg_size)
{
	union {
		struct pfarg_create head;
		char bytes[sizeof(struct pfarg_create) + MAX_FORMAT_ARG];
	} request = { .bytes = { 0 } };
	const size_t size = format ? format_arg_size : 0;
	int device, fd, code;

	if (!ctx || (size && !format_arg))
		return fail(EFAULT);
	if (format && (!*format || strlen(format) >= PFM_FORMAT_NAME_LEN || size > MAX_FORMAT_ARG))
		return fail(EINVAL);
	request.head.ctx = *ctx;
	if (format)
		memcpy(request.head.format, format, strlen(format));
	if (size)
		memcpy(request.bytes + sizeof(request.head), format_arg, size);

	device = pfg_open_device();
	if (device < 0)
		return -1;
	fd = ioctl(device, PFM_IOC_CREATE_CONTEXT(size), &request);
	code = errno;
	close(device);
	return fd < 0 ? fail(code) : fd;
}

static unsigned long request_for(enum pfm_call call, const void *arg, size_t count)
{
	switch (call) {
	case PFM_CALL_WRITE_PMCS:
		return PFM_IOC_WRITE_PMCS(count);
	case PFM_CALL_WRITE_PMDS:
		return PFM_IOC_WRITE_PMDS(count);
	case PFM_CALL_READ_PMDS:
		return PFM_IOC_READ_PMDS(count);
	case PFM_CALL_LOAD_CONTEXT:
		return PFM_IOC_LOAD_CONTEXT;
	case PFM_CALL_START:
		return arg ? PFM_IOC_START_SET : PFM_IOC_START;
	case PFM_CALL_STOP:
		return PFM_IOC_STOP;
	case PFM_CALL_RESTART:
		return PFM_IOC_RESTART;
	case PFM_CALL_CREATE_EVTSETS:
		return PFM_IOC_CREATE_EVTSETS(count);
	case PFM_CALL_GETINFO_EVTSETS:
		return PFM_IOC_GETINFO_EVTSETS(count);
	case PFM_CALL_DELETE_EVTSETS:
		return PFM_IOC_DELETE_EVTSETS(count);
	default:
		return PFM_IOC_UNLOAD_CONTEXT;
	}
}

/* A file that is no context fails as it would in a system call. */
int pfg_ioctl(int fd, unsigned long request, const void *arg)
{
	if (!ioctl(fd, request, arg))
		return 0;
	return errno == ENOTTY ? fail(EBADF) : -1;
}

/* Any call but creation.  An array has at most CALL_BYTES, which a request can hold. */
int pfg_call_by_ioctl(enum pfm_call call, int fd, const void *arg, int count)
{
	return count < 0 ? fail(EINVAL) : pfg_ioctl(fd, request_for(call, arg, count), arg);
}
