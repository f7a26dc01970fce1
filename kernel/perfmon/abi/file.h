/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_FILE_H
#define _PERFMON_ABI_FILE_H

#include "core/context.h"

extern const struct file_operations pfm_file_ops;

/* What the last close does.  Also for a context that is only partly made. */
void pfm_context_destroy(struct pfm_context *ctx);

#endif /* _PERFMON_ABI_FILE_H */
