/* SPDX-License-Identifier: GPL-2.0 */
/* Samples, and the formats in which they are stored. */
#ifndef _PERFMON_OUTPUT_FORMAT_H
#define _PERFMON_OUTPUT_FORMAT_H

#include <linux/poll.h>

#include "core/set.h"

/**
 * struct pfm_sample - one PMD's overflow
 * @set: The PMD's set.
 * @pmd: The PMD, not yet reset.
 * @reg: Its number.
 * @period: The one that has just ended.
 * @regs: From which to walk the current thread's stack, or NULL if it cannot be.
 * @ip: The address to report.
 * @in_kernel: Whether that is a kernel address.
 * @pid: The process, in the context's namespace.
 * @tid: The thread, likewise.
 * @cpu: Its CPU.
 * @values: Those of the PMD's reg_smpl_pmds, or NULL to read them from @set.
 * @time: 0 until the format reads its clock, which it does once for PMDs that wrap together.
 */
struct pfm_sample {
	struct pfm_set *set;
	struct pfm_pmd *pmd;
	unsigned int reg;
	u64 period;
	struct pt_regs *regs;
	unsigned long ip;
	bool in_kernel;
	u32 pid;
	u32 tid;
	u32 cpu;
	const u64 *values;
	u64 time;
};

/**
 * struct pfm_format_request - what the creator of a context has asked for
 * @dfl: The argument of the default format.
 * @ring: That of the ring format.
 * @context_ops: By which a descriptor in it is known for a context's.
 */
struct pfm_format_request {
	union {
		struct pfm_dfl_smpl_arg dfl;
		struct pfm_ring_arg ring;
	};
	const struct file_operations *context_ops;
};

/**
 * struct pfm_format - a layout of samples
 * @name: As user space asks for it.
 * @writable: Whether user space writes to the buffer too.
 * @setup: Give the context its buffer.
 * @release: Optional.  Undo @setup, even a failed one, but for the buffer.
 * @record: Live, and may run in NMI.  Store a sample; true if the reader must make room.
 * @restart: Optional, and live.  The context is being restarted.
 * @poll: Optional.  Readiness beyond that of the message queue.
 */
struct pfm_format {
	const char *name;
	bool writable;
	int (*setup)(struct pfm_context *ctx, const struct pfm_format_request *request);
	void (*release)(struct pfm_context *ctx);
	bool (*record)(struct pfm_context *ctx, struct pfm_sample *sample);
	void (*restart)(struct pfm_context *ctx);
	__poll_t (*poll)(struct pfm_context *ctx, struct file *file, poll_table *table);
};

/*
 * The PMDs that a sample can carry.  The default format tells old programs the size
 * of the largest entry before any event is named, and that must not grow for them.
 */
static inline unsigned long pfm_sampled_pmds(const struct pfm_context *ctx)
{
	return pfm_pmu.pmds | (ctx->flags & PFM_FL_STRICT ? PFM_SOFTWARE_PMDS : 0);
}

void pfm_format_release(struct pfm_context *ctx);
void pfm_sample_values(const struct pfm_sample *sample, u64 *values);

#endif /* _PERFMON_OUTPUT_FORMAT_H */
