/* SPDX-License-Identifier: GPL-2.0 */
/* A call that fails leaves its cause on the context, in words.  None of this is for NMI. */
#ifndef _PERFMON_CORE_REFUSAL_H
#define _PERFMON_CORE_REFUSAL_H

#include "core/context.h"

__printf(3, 4) __cold
	void pfm_note_refusal(struct pfm_context *ctx, int error, const char *fmt, ...);
__cold int pfm_blame_element(struct pfm_context *ctx, int error, unsigned int element);
__cold int pfm_refuse_register(struct pfm_context *ctx, unsigned int reg, bool is_pmd);
void pfm_copy_refusal(struct pfm_context *ctx, struct pfm_refusal *copy);

/* Trace a failed call, with the cause that it left.  @fd is negative if unknown. */
__cold void pfm_trace_refusal(struct pfm_context *ctx, const char *call, int fd, int error);

/* Leave the cause of a failure on the context, and evaluate to the error. */
#define pfm_refuse(ctx, error, ...)                         \
	({                                                  \
		const int _error = (error);                 \
		pfm_note_refusal(ctx, _error, __VA_ARGS__); \
		_error;                                     \
	})

#endif /* _PERFMON_CORE_REFUSAL_H */
