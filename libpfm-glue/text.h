/* SPDX-License-Identifier: MIT */
/* Short files of sysfs and procfs. */
#ifndef PFG_TEXT_H
#define PFG_TEXT_H

#include <stddef.h>

#define PFG_SYSFS "/sys/kernel/perfmon/"

/* Reads a file without its final newline.  Returns 0, or -1 with errno.  Signal-safe. */
int pfg_read_text(const char *path, char *text, size_t size);

#endif
