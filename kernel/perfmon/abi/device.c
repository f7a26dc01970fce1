// SPDX-License-Identifier: GPL-2.0
/* /dev/perfmon, whose one ioctl creates a context. */

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/uaccess.h>

#include "abi/create.h"
#include "abi/device.h"
#include "core/trace.h"

static long device_ioctl(struct file *file, unsigned int request, unsigned long user_arg)
{
	const struct pfarg_create __user *arg = (void __user *)user_arg;
	const size_t size = _IOC_SIZE(request);
	char has_format;

	if (size < sizeof(*arg) || request != PFM_IOC_CREATE_CONTEXT(size - sizeof(*arg))) {
		pfm_trace_call("ioctl() = %d: the device has no ioctl %#x\n", -ENOTTY, request);
		return -ENOTTY;
	}
	if (get_user(has_format, &arg->format[0])) {
		pfm_trace_call("pfm_create_context() = %d: the argument cannot be read\n", -EFAULT);
		return -EFAULT;
	}

	return pfm_context_create(&arg->ctx, has_format ? arg->format : NULL, arg->format_arg,
				  size - sizeof(*arg));
}

static const struct file_operations device_ops = {
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfmon",
	.fops = &device_ops,
};

int __init pfm_device_init(void)
{
	return misc_register(&device);
}
