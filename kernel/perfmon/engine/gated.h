/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ENGINE_GATED_H
#define _PERFMON_ENGINE_GATED_H

#include "core/target.h"
#include "engine/engine.h"

extern const struct pfm_engine pfm_gated_engine;
extern const struct pfm_target_ops pfm_gated_target_ops;

/* Free the events that an unloaded set has kept, if any.  Sleeps. */
void pfm_gated_drop_events(struct pfm_set *set);

#endif /* _PERFMON_ENGINE_GATED_H */
