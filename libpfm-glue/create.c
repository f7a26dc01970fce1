// SPDX-License-Identifier: MIT
#include "create.h"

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
