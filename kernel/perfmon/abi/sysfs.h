/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_SYSFS_H
#define _PERFMON_ABI_SYSFS_H

#include <linux/init.h>

int __init pfm_sysfs_init(void);

#endif /* _PERFMON_ABI_SYSFS_H */
