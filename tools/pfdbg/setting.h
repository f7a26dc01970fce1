/* SPDX-License-Identifier: MIT */
/* One-line files of sysfs and procfs. */
#ifndef PFDBG_SETTING_H
#define PFDBG_SETTING_H

#include <stddef.h>

#define PERFMON_SYSFS "/sys/kernel/perfmon"
#define KERNEL_SYSCTL "/proc/sys/kernel"

/* Each returns 0, or -1 with errno set. */
int setting_read(const char *path, char *text, size_t size);
int setting_read_number(const char *path, long *number);
int setting_write_number(const char *path, long number);

/* Replace control characters, so that another program's text cannot forge a line of ours. */
void make_printable(char *text);

#endif
