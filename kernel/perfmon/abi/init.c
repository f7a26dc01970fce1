// SPDX-License-Identifier: GPL-2.0
/* Start-up.  Without a usable PMU everything is still there, and says why it cannot work. */

#include <linux/cache.h>

#include "core/stats.h"
#include "perf/counter.h"

struct pfm_pmu pfm_pmu __ro_after_init;

/* Why no context can be created, or NULL. */
const char *pfm_unavailable __ro_after_init = "perfmon could not be initialized";

/* Where a set keeps each PMD: it has room only for those that exist. */
u16 pfm_pmd_offset[PFM_NR_PMDS] __ro_after_init;

static int __init pfm_init(void)
{
	const char *unavailable = pfm_arch_probe(&pfm_pmu);
	unsigned int reg, slot = 0;
	int err;

	if (!unavailable && pfm_counters_are_dead())
		unavailable =
			"the PMU never counts: a hypervisor advertises it and does not run it";

	pfm_for_each_reg(reg, pfm_pmu.pmds)
		pfm_pmd_offset[reg] = struct_size_t(struct pfm_set, pmds, slot++);

	pfm_stats_init();
	err = pfm_sysfs_init() ?: pfm_target_init() ?: pfm_device_init();
	if (!err)
		pfm_unavailable = unavailable;

	if (pfm_unavailable)
		pr_info("perfmon: unavailable: %s\n", pfm_unavailable);
	else
		pr_info("perfmon: %s PMU with %u counters\n", pfm_pmu.model, slot);
	return err;
}
device_initcall(pfm_init);
