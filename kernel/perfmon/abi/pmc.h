/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_PMC_H
#define _PERFMON_ABI_PMC_H

#include "core/set.h"

int pfm_write_pmcs(struct pfm_context *ctx, const struct pfarg_pmc *args, unsigned int count);
void pfm_decode_pmcs(struct pfm_set *set);

#endif /* _PERFMON_ABI_PMC_H */
