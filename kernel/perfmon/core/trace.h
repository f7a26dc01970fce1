/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Trace sites.  With dynamic debug their flags are the only state, and the sysfs
 * file finds them by the prefix of their format; without it, two static keys are.
 */
#ifndef _PERFMON_CORE_TRACE_H
#define _PERFMON_CORE_TRACE_H

#include <linux/dynamic_debug.h>
#include <linux/jump_label.h>
#include <linux/printk.h>

/* Bits of /sys/kernel/perfmon/debug */
#define PFM_TRACE_CALLS 0x1
#define PFM_TRACE_OVERFLOWS 0x2

#define PFM_CALL_PREFIX "perfmon: call: "
#define PFM_OVERFLOW_PREFIX "perfmon: overflow: "

#ifdef CONFIG_DYNAMIC_DEBUG

#define pfm_trace_call(fmt, ...) pr_debug(PFM_CALL_PREFIX fmt, ##__VA_ARGS__)

#define pfm_tracing_overflows()                                                  \
	({                                                                       \
		DEFINE_DYNAMIC_DEBUG_METADATA(site, PFM_OVERFLOW_PREFIX "%s\n"); \
		DYNAMIC_DEBUG_BRANCH(site);                                      \
	})

#else

DECLARE_STATIC_KEY_FALSE(pfm_trace_calls_key);
DECLARE_STATIC_KEY_FALSE(pfm_trace_overflows_key);

#define pfm_trace_call(fmt, ...)                                               \
	do {                                                                   \
		if (static_branch_unlikely(&pfm_trace_calls_key))              \
			printk(KERN_DEBUG PFM_CALL_PREFIX fmt, ##__VA_ARGS__); \
	} while (0)

#define pfm_tracing_overflows() static_branch_unlikely(&pfm_trace_overflows_key)

#endif /* CONFIG_DYNAMIC_DEBUG */

/* An overflow's line, without prefix or newline.  For live sections, and NMI-safe. */
__printf(1, 2) void pfm_trace_overflow(const char *fmt, ...);

unsigned int pfm_trace_get(void);
void pfm_trace_set(unsigned int bits);

#endif /* _PERFMON_CORE_TRACE_H */
