/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the target of a load, and binding the context to it. */
#ifndef _PERFMON_ENGINE_LOAD_H
#define _PERFMON_ENGINE_LOAD_H

#include "core/context.h"

int pfm_load(struct pfm_context *ctx, u32 target_id, u16 set_id);
void pfm_unload(struct pfm_context *ctx);
void pfm_unbind(struct pfm_context *ctx);

#endif /* _PERFMON_ENGINE_LOAD_H */
