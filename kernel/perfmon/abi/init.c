// SPDX-License-Identifier: GPL-2.0
/* Start-up.  Without a usable PMU everything is still there, and says why it has no counters. */

#include "abi/device.h"
#include "abi/sysfs.h"
#include "core/set.h"
#include "core/stats.h"
#include "engine/gated.h"

static int __init pfm_init(void)
{
	const char *no_pmu = pfm_arch_probe(&pfm_pmu);
	int err;

	if (!no_pmu && pfm_counters_are_dead())
		no_pmu = "the PMU never counts: a hypervisor advertises it and does not run it";

	pfm_stats_init();
	err = pfm_sysfs_init();

	/* sysfs describes a dead PMU's registers, but no context has them. */
	if (no_pmu) {
		pfm_pmu.pmcs = 0;
		pfm_pmu.pmds = 0;
	}
	pfm_contexts_init();
	pfm_sets_init();

	if (!err)
		err = pfm_targets_init(&pfm_gated_target_ops);
	if (!err)
		err = pfm_device_init();
	if (!err) {
		pfm_no_pmu = no_pmu;
		pfm_ready = true;
	}

	if (pfm_no_pmu)
		pr_info("perfmon: unavailable: %s\n", pfm_no_pmu);
	else
		pr_info("perfmon: %s PMU with %lu counters\n", pfm_pmu.model,
			hweight_long(pfm_pmu.pmds));
	return err;
}
device_initcall(pfm_init);
