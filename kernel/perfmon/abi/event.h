/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_EVENT_H
#define _PERFMON_ABI_EVENT_H

#include "core/context.h"

int pfm_write_events(struct pfm_context *ctx, const struct pfarg_event *args, unsigned int count);

#endif /* _PERFMON_ABI_EVENT_H */
