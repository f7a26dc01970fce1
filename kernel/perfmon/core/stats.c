// SPDX-License-Identifier: GPL-2.0
/* Statistics, in debugfs under perfmon/cpuN. */

#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "core/stats.h"

DEFINE_PER_CPU(struct pfm_stats, pfm_stats);
DEFINE_PER_CPU(struct pfm_sessions, pfm_sessions);

#define STAT(field)                                                         \
	{                                                                   \
		.name = #field, .offset = offsetof(struct pfm_stats, field) \
	}

struct pfm_stat_file {
	const char *name;
	size_t offset;
};

static const struct pfm_stat_file files[] __initconst = {
	STAT(ovfl_intr_all_count),    STAT(ovfl_intr_regular_count), STAT(ovfl_intr_spurious_count),
	STAT(ovfl_intr_replay_count), STAT(ovfl_notify_count),	     STAT(pfm_restart_count),
	STAT(reset_pmds_count),	      STAT(handle_work_count),	     STAT(fmt_handler_calls),
	STAT(set_switch_count),	      STAT(set_switch_ns),	     STAT(handle_timeout_count),
};

struct pfm_sessions pfm_sessions_sum(void)
{
	struct pfm_sessions sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		sum.threads += READ_ONCE(per_cpu(pfm_sessions.threads, cpu));
		sum.cpus += READ_ONCE(per_cpu(pfm_sessions.cpus, cpu));
	}

	/* An unload may have been seen without its load. */
	sum.threads = max(sum.threads, 0L);
	sum.cpus = max(sum.cpus, 0L);
	return sum;
}

void pfm_stats_reset(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&pfm_stats, cpu), 0, sizeof(struct pfm_stats));
}

void __init pfm_stats_init(void)
{
	struct dentry *root = debugfs_create_dir("perfmon", NULL);
	char name[16];
	int cpu;

	for_each_possible_cpu(cpu) {
		void *stats = per_cpu_ptr(&pfm_stats, cpu);
		struct dentry *dir;

		snprintf(name, sizeof(name), "cpu%d", cpu);
		dir = debugfs_create_dir(name, root);
		for (size_t i = 0; i < ARRAY_SIZE(files); i++)
			debugfs_create_u64(files[i].name, 0444, dir, stats + files[i].offset);
	}
}
