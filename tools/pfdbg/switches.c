// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "setting.h"
#include "switches.h"

#define DEBUG_FILE PFG_SYSFS "debug"
#define RESET_FILE PFG_SYSFS "reset_stats"
#define RATE_FILE KERNEL_SYSCTL "/printk_ratelimit"

/* The console shows the levels below its own, and trace lines have this one. */
#define TRACE_LOG_LEVEL 7

static bool fail(const char *action, const char *path)
{
	const int error = errno;
	const char *remedy = "";

	if (error == EACCES || error == EPERM)
		remedy = "; run pfdbg as root";
	else if (error == EROFS)
		remedy = "; run pfdbg outside the container, or remount the file system writable";
	fprintf(stderr, "pfdbg: cannot %s %s: %s%s\n", action, path, strerror(error), remedy);
	return false;
}

static bool write_and_verify(const char *path, long wanted)
{
	long found;

	if (setting_write_number(path, wanted))
		return fail("write", path);
	if (setting_read_number(path, &found))
		return fail("read back", path);
	if (found != wanted)
		fprintf(stderr, "pfdbg: wrote %ld to %s, but it reads %ld\n", wanted, path, found);
	return found == wanted;
}

static void report_destination(void)
{
	long console_level, restricted;

	printf("output: the kernel log; read it with: dmesg --follow | grep perfmon:\n");
	if (!setting_read_number(KERNEL_SYSCTL "/dmesg_restrict", &restricted) && restricted)
		printf("output: only root may read that log (kernel.dmesg_restrict is 1)\n");
	if (!setting_read_number(KERNEL_SYSCTL "/printk", &console_level) &&
	    console_level <= TRACE_LOG_LEVEL)
		printf("output: not on the console, whose level is %ld; dmesg -n 8 sends it there\n",
		       console_level);
}

static bool report_rate_limit(void)
{
	long seconds, burst;

	if (setting_read_number(RATE_FILE, &seconds))
		return fail("read", RATE_FILE);
	if (setting_read_number(RATE_FILE "_burst", &burst))
		return fail("read", RATE_FILE "_burst");
	if (seconds)
		printf("rate limit: %ld overflow lines in %ld s; pfdbg --printk-off lifts it\n",
		       burst, seconds);
	else
		printf("rate limit: off\n");
	return true;
}

bool switches_apply(const struct switch_request *request)
{
	long trace;

	if (setting_read_number(DEBUG_FILE, &trace))
		return fail("read", DEBUG_FILE);
	if (request->trace_on || request->trace_off) {
		trace = (trace & ~(long)request->trace_off) | request->trace_on;
		if (!write_and_verify(DEBUG_FILE, trace))
			return false;
	}
	printf("call trace: %s\n", trace & TRACE_CALLS ? "on" : "off");
	printf("overflow trace: %s\n", trace & TRACE_OVERFLOWS ? "on" : "off");
	if (trace)
		report_destination();

	if (request->lift_rate_limit && !write_and_verify(RATE_FILE, 0))
		return false;
	if ((request->lift_rate_limit || (trace & TRACE_OVERFLOWS)) && !report_rate_limit())
		return false;

	if (request->reset_stats) {
		if (setting_write_number(RESET_FILE, 1))
			return fail("write", RESET_FILE);
		printf("statistics: reset; they are in /sys/kernel/debug/perfmon\n");
	}
	return true;
}
