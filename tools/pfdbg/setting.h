/* SPDX-License-Identifier: MIT */
/* Values in sysfs and procfs. */
#ifndef PFDBG_SETTING_H
#define PFDBG_SETTING_H

#include <stddef.h>

#include "libpfm-glue/text.h"

#define KERNEL_SYSCTL "/proc/sys/kernel"

/* Each returns 0, or -1 with errno set. */
int setting_read_number(const char *path, long *number);
int setting_write_number(const char *path, long number);
/* The value in the first line "key: value", of a file that may be of any length. */
int setting_read_entry(const char *path, const char *key, char *text, size_t size);

/* Replace control characters, so that another program's text cannot forge a line of ours. */
void make_printable(char *text);

#endif
