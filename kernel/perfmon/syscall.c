// SPDX-License-Identifier: GPL-2.0
/* The twelve system calls: finding the context, and copying the arguments. */

#include <linux/file.h>
#include <linux/slab.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>

#include "access.h"
#include "trace.h"

/* With no holes to leak through, and the same for 32-bit programs. */
static_assert(sizeof(struct pfarg_ctx) == 64);
static_assert(sizeof(struct pfarg_pmc) == 48);
static_assert(sizeof(struct pfarg_pmd) == 176);
static_assert(sizeof(struct pfarg_start) == 32);
static_assert(sizeof(struct pfarg_load) == 32);
static_assert(sizeof(struct pfarg_setdesc) == 64);
static_assert(sizeof(struct pfarg_setinfo) == 200);
static_assert(sizeof(struct pfarg_msg) == 64);
static_assert(sizeof(struct pfm_dfl_smpl_arg) == 64);
static_assert(sizeof(struct pfm_dfl_smpl_hdr) == 128);
static_assert(sizeof(struct pfm_dfl_smpl_entry) == 40);
static_assert(sizeof(struct pfm_ring_hdr) == 128);
static_assert(sizeof(struct pfm_ring_control) == 128);
static_assert(sizeof(struct pfm_ring_entry) == 56);
static_assert(sizeof(struct pfm_status) == 384);

typedef int (*pfm_call_fn)(struct pfm_context *ctx, void __user *arg, unsigned int count);

/* An array from user space.  The usual few elements need no allocation. */
struct pfm_array {
	void *elements;
	u64 few[4 * sizeof(struct pfarg_pmd) / sizeof(u64)];
};

static __always_inline int array_get(struct pfm_context *ctx, struct pfm_array *array,
				     const void __user *from, size_t size)
{
	array->elements = size <= sizeof(array->few) ? array->few :
						       kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!array->elements)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the array");
	if (copy_from_user(array->elements, from, size))
		return pfm_refuse(ctx, -EFAULT, "the array cannot be read");
	return 0;
}

static __always_inline void array_put(const struct pfm_array *array)
{
	if (array->elements != array->few)
		kvfree(array->elements);
}

static int write_pmcs(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	const int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_pmc)) ?:
				pfm_write_pmcs(ctx, array.elements, count);

	array_put(&array);
	return err;
}

static int write_pmds(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	const int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_pmd)) ?:
				pfm_write_pmds(ctx, array.elements, count);

	array_put(&array);
	return err;
}

static int read_pmds(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	if (likely(count && count <= PFM_PMD_BATCH))
		return pfm_read_batch(ctx, arg, count, 0);
	return pfm_read_pmds(ctx, arg, count);
}

static int load_context(struct pfm_context *ctx, void __user *user_arg, unsigned int count)
{
	const struct pfarg_load __user *arg = user_arg;
	u32 target;
	u16 set;

	if (get_user(target, &arg->load_pid) || get_user(set, &arg->load_set))
		return pfm_refuse(ctx, -EFAULT, "the argument cannot be read");
	return pfm_load(ctx, target, set);
}

static int start(struct pfm_context *ctx, void __user *user_arg, unsigned int count)
{
	struct pfarg_start arg;

	if (user_arg && copy_from_user(&arg, user_arg, sizeof(arg)))
		return pfm_refuse(ctx, -EFAULT, "the argument cannot be read");
	return pfm_start(ctx, user_arg ? &arg : NULL);
}

static int stop(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	return pfm_stop(ctx);
}

static int restart(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	return pfm_restart(ctx);
}

static int create_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	const int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_setdesc)) ?:
				pfm_create_sets(ctx, array.elements, count);

	array_put(&array);
	return err;
}

static int getinfo_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	const size_t size = count * sizeof(struct pfarg_setinfo);
	struct pfm_array array __uninitialized;
	int err = array_get(ctx, &array, arg, size);

	if (!err) {
		err = pfm_getinfo_sets(ctx, array.elements, count);
		if (copy_to_user(arg, array.elements, size))
			err = pfm_refuse(ctx, -EFAULT, "the array cannot be written");
	}
	array_put(&array);
	return err;
}

static int delete_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	const int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_setdesc)) ?:
				pfm_delete_sets(ctx, array.elements, count);

	array_put(&array);
	return err;
}

static int unload_context(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	pfm_unload(ctx);
	return 0;
}

/**
 * struct pfm_call_desc - what the calls that take a descriptor differ in
 * @name: For the trace.
 * @fn: Does the work.
 * @element_size: Of its array, or 0 if it takes none.
 * @reads: Whether it only reads the context.
 */
struct pfm_call_desc {
	const char *name;
	pfm_call_fn fn;
	size_t element_size;
	bool reads;
};

#define CALL(call, ...) (&(const struct pfm_call_desc){ "pfm_" #call, call, __VA_ARGS__ })

static __always_inline bool count_is_bad(const struct pfm_call_desc *call, int count)
{
	return call->element_size && (unsigned int)count >= INT_MAX / call->element_size;
}

static __always_inline int run(const struct pfm_call_desc *call, struct pfm_context *ctx,
			       void __user *arg, int count)
{
	int err;

	if (unlikely(count_is_bad(call, count)))
		return pfm_refuse(ctx, -EINVAL, "an array cannot have %d elements", count);
	if (unlikely(count * call->element_size > READ_ONCE(pfm_settings.arg_mem_max)))
		return pfm_refuse(ctx, -E2BIG,
				  "%d elements of %zu bytes exceed /sys/kernel/perfmon/arg_mem_max",
				  count, call->element_size);

	err = call->reads ? pfm_allow_read(ctx) : pfm_allow_write(ctx);
	return err ?: call->fn(ctx, arg, count);
}

static __always_inline long dispatch(const struct pfm_call_desc *call, int fd, void __user *arg,
				     int count)
{
	CLASS(fd, f)(fd);
	int err;

	if (unlikely(fd_empty(f) || fd_file(f)->f_op != &pfm_file_ops)) {
		err = count_is_bad(call, count) ? -EINVAL : -EBADF;
		pfm_trace_call("%s(%d) = %d: the descriptor is not a context\n", call->name, fd,
			       err);
		return err;
	}

	err = run(call, fd_file(f)->private_data, arg, count);
	if (unlikely(err))
		pfm_trace_refusal(fd_file(f)->private_data, call->name, fd, err);
	else
		pfm_trace_call("%s(%d) = 0\n", call->name, fd);
	return err;
}

SYSCALL_DEFINE4(pfm_create_context, const struct pfarg_ctx __user *, arg, const char __user *,
		format, const void __user *, format_arg, size_t, format_size)
{
	return pfm_context_create(arg, format, format_arg, format_size);
}

SYSCALL_DEFINE3(pfm_write_pmcs, int, fd, struct pfarg_pmc __user *, pmcs, int, count)
{
	return dispatch(CALL(write_pmcs, sizeof(*pmcs), false), fd, pmcs, count);
}

SYSCALL_DEFINE3(pfm_write_pmds, int, fd, struct pfarg_pmd __user *, pmds, int, count)
{
	return dispatch(CALL(write_pmds, sizeof(*pmds), false), fd, pmds, count);
}

SYSCALL_DEFINE3(pfm_read_pmds, int, fd, struct pfarg_pmd __user *, pmds, int, count)
{
	return dispatch(CALL(read_pmds, sizeof(*pmds), true), fd, pmds, count);
}

SYSCALL_DEFINE2(pfm_load_context, int, fd, struct pfarg_load __user *, arg)
{
	return dispatch(CALL(load_context, 0, false), fd, arg, 0);
}

SYSCALL_DEFINE2(pfm_start, int, fd, struct pfarg_start __user *, arg)
{
	return dispatch(CALL(start, 0, false), fd, arg, 0);
}

SYSCALL_DEFINE1(pfm_stop, int, fd)
{
	return dispatch(CALL(stop, 0, false), fd, NULL, 0);
}

SYSCALL_DEFINE1(pfm_restart, int, fd)
{
	return dispatch(CALL(restart, 0, false), fd, NULL, 0);
}

SYSCALL_DEFINE3(pfm_create_evtsets, int, fd, struct pfarg_setdesc __user *, sets, int, count)
{
	return dispatch(CALL(create_evtsets, sizeof(*sets), false), fd, sets, count);
}

SYSCALL_DEFINE3(pfm_getinfo_evtsets, int, fd, struct pfarg_setinfo __user *, sets, int, count)
{
	return dispatch(CALL(getinfo_evtsets, sizeof(*sets), true), fd, sets, count);
}

SYSCALL_DEFINE3(pfm_delete_evtsets, int, fd, struct pfarg_setdesc __user *, sets, int, count)
{
	return dispatch(CALL(delete_evtsets, sizeof(*sets), false), fd, sets, count);
}

SYSCALL_DEFINE1(pfm_unload_context, int, fd)
{
	return dispatch(CALL(unload_context, 0, false), fd, NULL, 0);
}
