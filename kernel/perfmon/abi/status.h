/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_STATUS_H
#define _PERFMON_ABI_STATUS_H

#include "core/context.h"

struct seq_file;

void pfm_get_status(struct pfm_context *ctx, struct pfm_status *status);
void pfm_show_fdinfo(struct pfm_context *ctx, struct seq_file *m);

#endif /* _PERFMON_ABI_STATUS_H */
