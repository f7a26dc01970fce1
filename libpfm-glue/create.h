/* SPDX-License-Identifier: MIT */
/* Creating a context, with the kernel's own words for a refusal. */
#ifndef PFG_CREATE_H
#define PFG_CREATE_H

#include <pfm-glue/calls.h>

/* Adds PFM_FL_STRICT and PFM_FL_CLOEXEC to the flags.  Returns the descriptor, or -errno. */
int pfg_create(uint32_t flags, const char *format, const void *format_arg, size_t format_arg_size,
	       const char *action, struct pfg_error *error);
/* One that is never loaded, and so may be of either kind.  If neither is allowed, EPERM. */
int pfg_create_spare(const char *format, const void *format_arg, size_t format_arg_size,
		     const char *action, struct pfg_error *error);
/* 0 if the caller may measure a thread.  For pfg_pmu() a whole CPU will do. */
int pfg_try_thread_context(struct pfg_error *error);

#endif
