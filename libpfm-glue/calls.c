// SPDX-License-Identifier: MIT
/* Every entry into perfmon.  All twelve calls pass through enter(). */
#include "internal.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Numbers up to here belong to other system calls, whatever a file says. */
#define LAST_FOREIGN_CALL 547

enum {
	BASE_UNKNOWN = 0,
	BASE_ABSENT = -1
};

/* The first call's number.  Threads that race to find it store the same value. */
static atomic_int call_base;

/* Reads a short file, without its final newline.  Returns 0, or -1 with errno. */
int pfg_read_text(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return -1;
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return 0;
}

/* Returns the first call's number, or -1 with errno. */
static __attribute__((noinline, cold)) int find_base(void)
{
	int base = atomic_load_explicit(&call_base, memory_order_relaxed);
	uint64_t number;
	char text[16];

	if (base == BASE_UNKNOWN) {
		base = BASE_ABSENT;
		if (pfg_read_text(SYSFS "syscall", text, sizeof(text))) {
			/* A passing lack of descriptors or memory says nothing about the kernel. */
			if (errno != ENOENT && errno != ENOTDIR)
				return -1;
		} else if (pfg_parse_number(text, &number) && number > LAST_FOREIGN_CALL &&
			   number <= INT16_MAX) {
			base = number;
		}
		atomic_store_explicit(&call_base, base, memory_order_relaxed);
	}
	if (base == BASE_ABSENT)
		errno = ENOSYS;
	return base;
}

static inline int get_base(void)
{
	const int base = atomic_load_explicit(&call_base, memory_order_relaxed);

	return base > 0 ? base : find_base();
}

bool pfg_kernel_has_perfmon(void)
{
	return get_base() > 0;
}

static inline int enter(enum pfm_call call, long first, const void *second, long third, long fourth)
{
	const int base = get_base();

	return base < 0 ? -1 : syscall(base + call, first, second, third, fourth);
}

static inline int enter_array(enum pfm_call call, int fd, const void *array, int count, size_t size)
{
	const int most = CALL_BYTES / size;

	for (; count > most; count -= most) {
		if (enter(call, fd, array, most, 0))
			return -1;
		array = (const char *)array + most * size;
	}
	return enter(call, fd, array, count, 0);
}

int pfm_create_context(const struct pfarg_ctx *ctx, const char *format, const void *format_arg,
		       size_t format_arg_size)
{
	return enter(PFM_CALL_CREATE_CONTEXT, (long)ctx, format, (long)format_arg, format_arg_size);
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
	return enter(PFM_CALL_LOAD_CONTEXT, fd, load, 0, 0);
}

int pfm_start(int fd, const struct pfarg_start *start)
{
	return enter(PFM_CALL_START, fd, start, 0, 0);
}

int pfm_stop(int fd)
{
	return enter(PFM_CALL_STOP, fd, NULL, 0, 0);
}

int pfm_restart(int fd)
{
	return enter(PFM_CALL_RESTART, fd, NULL, 0, 0);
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
	return enter(PFM_CALL_UNLOAD_CONTEXT, fd, NULL, 0, 0);
}

int pfg_status(int fd, struct pfm_status *status, struct pfg_error *error)
{
	if (get_base() < 0 || ioctl(fd, PFM_IOC_STATUS, status))
		return pfg_fail_errno(error, "cannot get the context's status");
	return 0;
}
