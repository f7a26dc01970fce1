/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PERFMON_ABI_IOCTL_H
#define _PERFMON_ABI_IOCTL_H

#include <linux/fs.h>

long pfm_context_ioctl(struct file *file, unsigned int request, unsigned long arg);

#endif /* _PERFMON_ABI_IOCTL_H */
