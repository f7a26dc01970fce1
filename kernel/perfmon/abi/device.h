/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_DEVICE_H
#define _PERFMON_ABI_DEVICE_H

#include <linux/init.h>

int __init pfm_device_init(void);

#endif /* _PERFMON_ABI_DEVICE_H */
