// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/mm.h>

#include "core/pmu.h"

struct pfm_pmu pfm_pmu __ro_after_init;
const char *pfm_no_pmu __ro_after_init = "perfmon could not be initialized";
bool pfm_ready __ro_after_init;

struct pfm_settings pfm_settings __read_mostly = {
	.arg_mem_max = PAGE_SIZE,
	.buffer_mem_max = ULONG_MAX,
	.task_group = INVALID_GID,
	.sys_group = INVALID_GID,
	.index_vector = true,
};
