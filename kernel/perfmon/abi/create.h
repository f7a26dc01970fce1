/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_CREATE_H
#define _PERFMON_ABI_CREATE_H

#include "core/context.h"

/* Returns the descriptor. */
int pfm_context_create(const struct pfarg_ctx __user *arg, const char __user *format,
		       const void __user *format_arg, size_t format_size);

#endif /* _PERFMON_ABI_CREATE_H */
