/* SPDX-License-Identifier: GPL-2.0 */
/* What a summed context does in each of its threads, as perf calls it. */
#ifndef _PERFMON_ENGINE_FOLLOW_H
#define _PERFMON_ENGINE_FOLLOW_H

#include "perf/group.h"

extern const struct pfm_group_ops pfm_follow_ops;

bool pfm_follow_target_has_ended(const struct pfm_context *ctx);
void pfm_follow_flush_samples(void);

#endif /* _PERFMON_ENGINE_FOLLOW_H */
