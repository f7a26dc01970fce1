// SPDX-License-Identifier: GPL-2.0
/* See Documentation/fault-injection/fault-injection.rst. */
#include "fail_nth.h"
#include "support.h"

#define SLAB "/sys/kernel/debug/failslab/"
#define PAGES "/sys/kernel/debug/fail_page_alloc/"
#define COPIES "/sys/kernel/debug/fail_usercopy/"

static int fail_nth;

bool fail_nth_init(void)
{
	if (access(SLAB, F_OK) || access(PAGES, F_OK) || access(COPIES, F_OK))
		return false;

	/* By default, hardly any allocation is eligible. */
	change_setting(SLAB "ignore-gfp-wait", "N");
	change_setting(PAGES "ignore-gfp-wait", "N");
	change_setting(PAGES "ignore-gfp-highmem", "N");
	change_setting(PAGES "min-order", "0");
	change_setting(SLAB "verbose", "0");
	change_setting(PAGES "verbose", "0");
	change_setting(COPIES "verbose", "0");
	fail_nth = MUST(or_errno(open("/proc/self/fail-nth", O_RDWR)));
	return true;
}

void fail_nth_arm(int nth)
{
	char text[16];

	MUST(or_errno(pwrite(fail_nth, text, sprintf(text, "%d", nth), 0)));
}

/* If the failure is still to come, it can hit either of the copies here. */
bool fail_nth_disarm(void)
{
	char left = 0;

	if (pread(fail_nth, &left, 1, 0) == 1 && left != '0' && pwrite(fail_nth, "0", 1, 0) < 0 &&
	    errno != EFAULT)
		fail("cannot write to fail-nth: %m");
	return left == '0';
}
