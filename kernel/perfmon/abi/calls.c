// SPDX-License-Identifier: GPL-2.0
/* The calls whose array is copied as a whole. */

#include <linux/cleanup.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "abi/calls.h"
#include "abi/event.h"
#include "abi/pmc.h"
#include "abi/sets.h"
#include "abi/vector.h"

/* With no holes to leak through, and the same for 32-bit programs. */
static_assert(sizeof(struct pfarg_ctx) == 64);
static_assert(sizeof(struct pfarg_create) == 96);
static_assert(sizeof(struct pfarg_event) == 48);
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
static_assert(sizeof(struct pfm_ring_record) == 96);
static_assert(sizeof(struct pfm_thread_counts) == 512);
static_assert(sizeof(struct pfm_status) == 384);

static int refuse_array(struct pfm_context *ctx, int error)
{
	return pfm_refuse(ctx, error, "%s",
			  error == -EFAULT ? "the array cannot be read" :
					     "no memory for the array");
}

/* An array for the two writes, which PAPI makes at every start.  A few need no allocation. */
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
		return refuse_array(ctx, -ENOMEM);
	if (copy_from_user(array->elements, from, size))
		return refuse_array(ctx, -EFAULT);
	return 0;
}

static __always_inline void array_put(const struct pfm_array *array)
{
	if (array->elements != array->few)
		kvfree(array->elements);
}

int pfm_call_write_pmcs(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_pmc));

	if (!err)
		err = pfm_write_pmcs(ctx, array.elements, count);
	array_put(&array);
	return err;
}

int pfm_call_write_pmds(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfm_array array __uninitialized;
	int err = array_get(ctx, &array, arg, count * sizeof(struct pfarg_pmd));

	if (!err)
		err = pfm_write_pmds(ctx, array.elements, count);
	if (!err && !pfm_vector_is_chosen(ctx))
		pfm_vector_rename(ctx, array.elements, arg, count);
	array_put(&array);
	return err;
}

int pfm_call_write_events(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfarg_event *array __free(kvfree) = vmemdup_array_user(arg, count, sizeof(*array));

	return IS_ERR(array) ? refuse_array(ctx, PTR_ERR(array)) :
			       pfm_write_events(ctx, array, count);
}

int pfm_call_create_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfarg_setdesc *array __free(kvfree) = vmemdup_array_user(arg, count, sizeof(*array));

	return IS_ERR(array) ? refuse_array(ctx, PTR_ERR(array)) :
			       pfm_create_sets(ctx, array, count);
}

int pfm_call_delete_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfarg_setdesc *array __free(kvfree) = vmemdup_array_user(arg, count, sizeof(*array));

	return IS_ERR(array) ? refuse_array(ctx, PTR_ERR(array)) :
			       pfm_delete_sets(ctx, array, count);
}

int pfm_call_getinfo_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	struct pfarg_setinfo *array __free(kvfree) = vmemdup_array_user(arg, count, sizeof(*array));
	int err;

	if (IS_ERR(array))
		return refuse_array(ctx, PTR_ERR(array));

	err = pfm_getinfo_sets(ctx, array, count);
	if (copy_to_user(arg, array, count * sizeof(*array)))
		return pfm_refuse(ctx, -EFAULT, "the array cannot be written");
	return err;
}
