/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_TRACE_H
#define PERFMON_TRACE_H

#include "self.h"

#define DEBUG_FILE SYSFS "debug"
#define TRACE_CALLS 1
#define TRACE_OVERFLOWS 2

/* Makes one start and one overflow, and says which of them reached the log. */
static inline int traced_bits(void)
{
	const int calls = kmsg_open(), overflows = kmsg_open();
	const int fd = notifying_context(0, 10000);
	int bits;

	MUST(load_self(fd));
	overflow_once(fd, 10000);
	close(fd);
	bits = kmsg_count(calls, "perfmon: call: pfm_start") ? TRACE_CALLS : 0;
	bits |= kmsg_count(overflows, "perfmon: overflow: tid") ? TRACE_OVERFLOWS : 0;
	close(calls);
	close(overflows);
	return bits;
}

/* Sets the debug file and lifts the rate limit, until the test ends. */
static inline void trace_freely(const char *bits)
{
	change_setting(SYSCTL "printk_ratelimit", "0");
	change_setting(DEBUG_FILE, bits);
}

#endif
