/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_READ_H
#define _PERFMON_ABI_READ_H

#include "abi/pmd.h"

int pfm_read_batch(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count,
		   unsigned int first);
int pfm_read_pmds(struct pfm_context *ctx, struct pfarg_pmd __user *args, unsigned int count);

#endif /* _PERFMON_ABI_READ_H */
