/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls on a context, as the system calls and the ioctls share them: limits,
 * permission and copying the argument.  Inline, so that a system call's cost
 * does not include the table.
 */
#ifndef _PERFMON_ABI_CALLS_H
#define _PERFMON_ABI_CALLS_H

#include <linux/uaccess.h>

#include "abi/read.h"
#include "core/access.h"
#include "core/pmu.h"
#include "engine/control.h"
#include "engine/load.h"

int pfm_call_write_pmcs(struct pfm_context *ctx, void __user *arg, unsigned int count);
int pfm_call_write_pmds(struct pfm_context *ctx, void __user *arg, unsigned int count);
int pfm_call_write_events(struct pfm_context *ctx, void __user *arg, unsigned int count);
int pfm_call_create_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count);
int pfm_call_getinfo_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count);
int pfm_call_delete_evtsets(struct pfm_context *ctx, void __user *arg, unsigned int count);

static inline int pfm_call_read_pmds(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	if (likely(count && count <= PFM_PMD_BATCH))
		return pfm_read_batch(ctx, arg, count, 0);
	return pfm_read_pmds(ctx, arg, count);
}

static inline int pfm_call_load_context(struct pfm_context *ctx, void __user *user_arg,
					unsigned int count)
{
	union {
		struct pfarg_load arg;
		u64 head;
	} copy __uninitialized;

	/* The rest is reserved. */
	static_assert(offsetofend(struct pfarg_load, load_set) <= sizeof(copy.head));

	if (get_user(copy.head, (const u64 __user *)user_arg))
		return pfm_refuse(ctx, -EFAULT, "the argument cannot be read");
	return pfm_load(ctx, copy.arg.load_pid, copy.arg.load_set);
}

static inline int pfm_call_start(struct pfm_context *ctx, void __user *user_arg, unsigned int count)
{
	struct pfarg_start arg;

	if (user_arg && copy_from_user(&arg, user_arg, sizeof(arg)))
		return pfm_refuse(ctx, -EFAULT, "the argument cannot be read");
	return pfm_start(ctx, user_arg ? &arg : NULL);
}

static inline int pfm_call_stop(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	return pfm_stop(ctx);
}

static inline int pfm_call_restart(struct pfm_context *ctx, void __user *arg, unsigned int count)
{
	return pfm_restart(ctx);
}

static inline int pfm_call_unload_context(struct pfm_context *ctx, void __user *arg,
					  unsigned int count)
{
	pfm_unload(ctx);
	return 0;
}

/**
 * struct pfm_call_desc - what the calls on a context differ in
 * @name: For the trace.
 * @fn: Does the work.
 * @element_size: Of its array, or 0 if it takes none.
 * @struct_size: Of its one structure, or 0 if it takes none.
 * @reads: Whether it only reads the context, and fills in its array.
 */
struct pfm_call_desc {
	const char *name;
	int (*fn)(struct pfm_context *ctx, void __user *arg, unsigned int count);
	size_t element_size;
	size_t struct_size;
	bool reads;
};

#define PFM_CALL(call) .name = "pfm_" #call, .fn = pfm_call_##call
#define PFM_ARRAY(type) .element_size = sizeof(struct type)
#define PFM_STRUCT(type) .struct_size = sizeof(struct type)

static const struct pfm_call_desc pfm_calls[] __maybe_unused = {
	[PFM_CALL_WRITE_PMCS] = { PFM_CALL(write_pmcs), PFM_ARRAY(pfarg_pmc) },
	[PFM_CALL_WRITE_PMDS] = { PFM_CALL(write_pmds), PFM_ARRAY(pfarg_pmd) },
	[PFM_CALL_READ_PMDS] = { PFM_CALL(read_pmds), PFM_ARRAY(pfarg_pmd), .reads = true },
	[PFM_CALL_LOAD_CONTEXT] = { PFM_CALL(load_context), PFM_STRUCT(pfarg_load) },
	[PFM_CALL_START] = { PFM_CALL(start), PFM_STRUCT(pfarg_start) },
	[PFM_CALL_STOP] = { PFM_CALL(stop) },
	[PFM_CALL_RESTART] = { PFM_CALL(restart) },
	[PFM_CALL_CREATE_EVTSETS] = { PFM_CALL(create_evtsets), PFM_ARRAY(pfarg_setdesc) },
	[PFM_CALL_GETINFO_EVTSETS] = { PFM_CALL(getinfo_evtsets), PFM_ARRAY(pfarg_setinfo),
				       .reads = true },
	[PFM_CALL_DELETE_EVTSETS] = { PFM_CALL(delete_evtsets), PFM_ARRAY(pfarg_setdesc) },
	[PFM_CALL_UNLOAD_CONTEXT] = { PFM_CALL(unload_context) },
	[PFM_IOC_NR_WRITE_EVENTS] = { PFM_CALL(write_events), PFM_ARRAY(pfarg_event) },
};

static __always_inline bool pfm_count_is_bad(const struct pfm_call_desc *call, int count)
{
	return call->element_size && (unsigned int)count >= INT_MAX / call->element_size;
}

static __always_inline int pfm_run_call(const struct pfm_call_desc *call, struct pfm_context *ctx,
					void __user *arg, int count)
{
	int err;

	if (unlikely(pfm_count_is_bad(call, count)))
		return pfm_refuse(ctx, -EINVAL, "an array cannot have %d elements", count);
	if (unlikely(count * call->element_size > READ_ONCE(pfm_settings.arg_mem_max)))
		return pfm_refuse(ctx, -E2BIG,
				  "%d elements of %zu bytes exceed /sys/kernel/perfmon/arg_mem_max",
				  count, call->element_size);

	err = call->reads ? pfm_allow_read(ctx) : pfm_allow_write(ctx);
	return err ? err : call->fn(ctx, arg, count);
}

#endif /* _PERFMON_ABI_CALLS_H */
