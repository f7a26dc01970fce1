/* SPDX-License-Identifier: GPL-2.0 */
/* Counts kept for each CPU, so that no hot path writes a shared cache line. */
#ifndef _PERFMON_CORE_STATS_H
#define _PERFMON_CORE_STATS_H

#include <linux/init.h>
#include <linux/percpu.h>

/* Each is a file of the same name in debugfs. */
struct pfm_stats {
	u64 ovfl_intr_all_count;
	u64 ovfl_intr_regular_count;
	u64 ovfl_intr_spurious_count;
	u64 ovfl_intr_replay_count;
	u64 ovfl_notify_count;
	u64 pfm_restart_count;
	u64 reset_pmds_count;
	u64 handle_work_count;
	u64 fmt_handler_calls;
	u64 set_switch_count;
	u64 set_switch_ns;
	u64 handle_timeout_count;
};

/* Loaded contexts.  Only the sum over all CPUs has a meaning. */
struct pfm_sessions {
	long threads;
	long cpus;
};

DECLARE_PER_CPU(struct pfm_stats, pfm_stats);
DECLARE_PER_CPU(struct pfm_sessions, pfm_sessions);

#define pfm_stat_inc(name) this_cpu_inc(pfm_stats.name)
#define pfm_stat_add(name, amount) this_cpu_add(pfm_stats.name, amount)

struct pfm_sessions pfm_sessions_sum(void);
void pfm_stats_reset(void);
void __init pfm_stats_init(void);

#endif /* _PERFMON_CORE_STATS_H */
