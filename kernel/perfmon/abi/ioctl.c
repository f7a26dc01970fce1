// SPDX-License-Identifier: GPL-2.0
/* The ioctls: creation on /dev/perfmon, the other calls and the status on a context. */

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/nospec.h>

#include "abi/calls.h"
#include "core/trace.h"
#include "engine/pause.h"

static bool size_fits(unsigned int number, const struct pfm_call_desc *call, size_t size)
{
	if (call->element_size)
		return size % call->element_size == 0;
	return size == call->struct_size || (number == PFM_CALL_START && !size);
}

/* A request must state its size and direction truly, since valgrind goes by them. */
static const struct pfm_call_desc *find_call(unsigned int request)
{
	const unsigned int number = _IOC_NR(request);
	const struct pfm_call_desc *call;

	if (_IOC_TYPE(request) != PFM_IOC_MAGIC || number >= ARRAY_SIZE(pfm_calls))
		return NULL;

	call = &pfm_calls[array_index_nospec(number, ARRAY_SIZE(pfm_calls))];
	if (!call->fn || _IOC_DIR(request) != (_IOC_WRITE | (call->reads ? _IOC_READ : 0)))
		return NULL;
	return size_fits(number, call, _IOC_SIZE(request)) ? call : NULL;
}

static int make_call(const struct pfm_call_desc *call, struct pfm_context *ctx, void __user *arg,
		     unsigned int size)
{
	const int count = call->element_size ? size / call->element_size : 0;
	const int err = pfm_run_call(call, ctx, size ? arg : NULL, count);

	if (!err)
		pfm_trace_call("%s() = 0\n", call->name);
	return err;
}

static int copy_status(struct pfm_context *ctx, struct pfm_status __user *arg)
{
	struct pfm_status status;

	pfm_get_status(ctx, &status);
	if (copy_to_user(arg, &status, sizeof(status)))
		return pfm_refuse(ctx, -EFAULT, "the status cannot be written");
	return 0;
}

long pfm_context_ioctl(struct file *file, unsigned int request, unsigned long arg)
{
	const struct pfm_call_desc *call = find_call(request);
	struct pfm_context *ctx = file->private_data;
	int err;

	if (call)
		err = make_call(call, ctx, (void __user *)arg, _IOC_SIZE(request));
	else if (request == PFM_IOC_STATUS)
		err = pfm_allow_read(ctx) ?: copy_status(ctx, (void __user *)arg);
	else if (request == PFM_IOC_PAUSE)
		err = pfm_allow_write(ctx) ?: pfm_pause(ctx, arg);
	else
		err = pfm_refuse(ctx, -EINVAL, "there is no ioctl %#x", request);

	if (err)
		pfm_trace_refusal(ctx, call ? call->name : "ioctl", -1, err);
	return err;
}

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
