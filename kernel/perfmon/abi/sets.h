/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_SETS_H
#define _PERFMON_ABI_SETS_H

#include "core/context.h"

int pfm_create_first_set(struct pfm_context *ctx);
int pfm_create_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count);
int pfm_delete_sets(struct pfm_context *ctx, const struct pfarg_setdesc *args, unsigned int count);
int pfm_getinfo_sets(struct pfm_context *ctx, struct pfarg_setinfo *args, unsigned int count);

#endif /* _PERFMON_ABI_SETS_H */
