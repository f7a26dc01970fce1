// SPDX-License-Identifier: GPL-2.0
/* A context's ioctls: the calls that are system calls too, and a few that are not. */

#include <linux/fs.h>
#include <linux/nospec.h>

#include "abi/calls.h"
#include "abi/ioctl.h"
#include "abi/status.h"
#include "core/trace.h"
#include "engine/summed.h"
#include "output/threads.h"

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

static int allow_thread_counts(struct pfm_context *ctx)
{
	if (!(ctx->flags & PFM_FL_THREAD_COUNTS))
		return pfm_refuse(ctx, -EINVAL,
				  "the context was created without PFM_FL_THREAD_COUNTS");
	return pfm_allow_read(ctx);
}

static int other_ioctl(struct pfm_context *ctx, unsigned int request, unsigned long arg)
{
	const unsigned int nr_threads = _IOC_SIZE(request) / sizeof(struct pfm_thread_counts);
	int err;

	if (request == PFM_IOC_STATUS) {
		err = pfm_allow_read(ctx);
		return err ? err : copy_status(ctx, (void __user *)arg);
	}
	if (request == PFM_IOC_PAUSE) {
		err = pfm_allow_write(ctx);
		return err ? err : pfm_pause(ctx, arg);
	}
	if (request == PFM_IOC_READ_THREADS(nr_threads)) {
		err = allow_thread_counts(ctx);
		return err ? err : pfm_threads_read(ctx, (void __user *)arg, nr_threads);
	}
	if (request == PFM_IOC_REPORT_THREADS) {
		err = allow_thread_counts(ctx);
		if (!err)
			pfm_summed_report_threads(ctx);
		return err;
	}

	/* perfmon2 gave EINVAL, against the convention. */
	return pfm_refuse(ctx, ctx->flags & PFM_FL_STRICT ? -ENOTTY : -EINVAL,
			  "there is no ioctl %#x", request);
}

long pfm_context_ioctl(struct file *file, unsigned int request, unsigned long arg)
{
	const struct pfm_call_desc *call = find_call(request);
	struct pfm_context *ctx = file->private_data;
	int ret;

	if (call)
		ret = make_call(call, ctx, (void __user *)arg, _IOC_SIZE(request));
	else
		ret = other_ioctl(ctx, request, arg);

	if (ret < 0)
		pfm_trace_refusal(ctx, call ? call->name : "ioctl", -1, ret);
	return ret;
}
