/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_PMD_H
#define _PERFMON_ABI_PMD_H

#include "core/context.h"

/* PMDs to one live section: every counter of a set, without keeping interrupts off long. */
#define PFM_PMD_BATCH 12U

int pfm_write_pmds(struct pfm_context *ctx, const struct pfarg_pmd *args, unsigned int count);

#endif /* _PERFMON_ABI_PMD_H */
