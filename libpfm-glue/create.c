// SPDX-License-Identifier: MIT
#include "create.h"

#include <string.h>
#include <unistd.h>

#include "internal.h"

int pfg_create(uint32_t flags, const char *format, const void *format_arg, size_t format_arg_size,
	       const char *action, struct pfg_error *error)
{
	/* All zeroed, since valgrind does not see the kernel write it. */
	char refusal[PFM_REFUSAL_LEN] = "";
	const struct pfarg_ctx ctx = { .ctx_flags = flags | PFM_FL_STRICT | PFM_FL_CLOEXEC,
				       .ctx_refusal = (uintptr_t)refusal };
	const int fd = pfm_create_context(&ctx, format, format_arg, format_arg_size);

	if (fd >= 0)
		return fd;
	return refusal[0] ? pfg_fail_refused(error, action, refusal) :
			    pfg_explain(-1, action, error);
}

/* A user may be in sys_group and not in task_group. */
int pfg_create_spare(const char *format, const void *format_arg, size_t format_arg_size,
		     const char *action, struct pfg_error *error)
{
	struct pfg_error second;
	int fd = pfg_create(PFM_FL_OVFL_INDEX, format, format_arg, format_arg_size, action, error);

	if (fd != -EPERM)
		return fd;
	fd = pfg_create(PFM_FL_OVFL_INDEX | PFM_FL_SYSTEM_WIDE, format, format_arg, format_arg_size,
			action, &second);
	if (fd == -EPERM || fd == -EACCES) {
		if (error && strcmp(error->text, second.text) != 0)
			pfg_append(error, "; for a whole CPU%s", strchrnul(second.text, ':'));
		errno = EPERM;
		return -EPERM;
	}
	if (fd < 0 && error)
		*error = second;
	return fd;
}

int pfg_try_thread_context(struct pfg_error *error)
{
	const int fd = pfg_create(0, NULL, NULL, 0, "cannot use the counters", error);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}
