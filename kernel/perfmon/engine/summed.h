/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ENGINE_SUMMED_H
#define _PERFMON_ENGINE_SUMMED_H

#include "engine/engine.h"

/* A context with either flag is summed. */
#define PFM_SUMMED_FLAGS (PFM_FL_INHERIT | PFM_FL_ROTATE)

extern const struct pfm_engine pfm_summed_engine;

/* PFM_IOC_REPORT_THREADS, for a context with PFM_FL_THREAD_COUNTS. */
void pfm_summed_report_threads(struct pfm_context *ctx);

#endif /* _PERFMON_ENGINE_SUMMED_H */
