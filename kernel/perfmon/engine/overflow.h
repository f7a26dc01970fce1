/* SPDX-License-Identifier: GPL-2.0 */
/* Overflows of a gated context: finding them.  rule.h says what then happens. */
#ifndef _PERFMON_ENGINE_OVERFLOW_H
#define _PERFMON_ENGINE_OVERFLOW_H

#include "core/context.h"
#include "perf/counter.h"

/* For struct pfm_group_ops. */
pfm_nmi_handler pfm_on_overflow;
void pfm_on_software_overflow(struct pfm_counter *counter, struct pt_regs *regs);

/* In a live section, and at its end. */
void pfm_overflow_shut_gate(struct pfm_context *ctx);
void pfm_overflow_check(struct pfm_context *ctx);
void pfm_overflow_replay(struct pfm_context *ctx);

#endif /* _PERFMON_ENGINE_OVERFLOW_H */
