/* SPDX-License-Identifier: GPL-2.0 */
/* Sample buffers, and the formats that fill them. */
#ifndef _PERFMON_BUFFER_H
#define _PERFMON_BUFFER_H

#include <linux/poll.h>

#include "core/perfmon.h"

struct pfm_ring;

/**
 * struct pfm_buffer - memory that user space maps; never read back, but for a ring's tail
 * @data: The memory.
 * @size: Its size, in whole pages.
 * @capacity: The size of each ring; in the default format, the last offset with room.
 * @mark: In the default format, the last offset at which the reader need not be told.
 * @offset: Live.  The default format's write position.
 * @count: Live.  The default format's entries.
 * @fills: Live.  Times that the default format has been full.
 * @rings: The ring format's write positions.
 * @wait: Where the reader of rings sleeps.
 * @user: Whose locked memory it is; invalid until it has been charged.
 * @refs: One for each context.  A mapping holds a context's file.
 * @rcu: A context's irq_work may still see @wait after the last reference.
 */
struct pfm_buffer {
	void *data;
	size_t size;
	size_t capacity;
	size_t mark;
	size_t offset;
	u64 count;
	u64 fills;
	struct pfm_ring __percpu *rings;
	wait_queue_head_t wait;
	kuid_t user;
	refcount_t refs;
	struct rcu_head rcu;
};

/**
 * struct pfm_sample - one PMD's overflow, in the active set
 * @pmd: The PMD, not yet reset.
 * @reg: Its number.
 * @regs: The interrupted registers, or NULL if they are gone.
 * @in_user_mode: Whether there are @regs, and they are the user's.
 * @ip: The address to report.
 * @in_kernel: Whether that is a kernel address.
 * @pid: The process, in the context's namespace.
 * @tid: The thread, likewise.
 * @cpu: Its CPU.
 * @time: 0 until the format reads its clock, which it does once for PMDs that wrap together.
 */
struct pfm_sample {
	struct pfm_pmd *pmd;
	unsigned int reg;
	struct pt_regs *regs;
	bool in_user_mode;
	unsigned long ip;
	bool in_kernel;
	u32 pid;
	u32 tid;
	u32 cpu;
	u64 time;
};

union pfm_format_arg {
	struct pfm_dfl_smpl_arg dfl;
	struct pfm_ring_arg ring;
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
	int (*setup)(struct pfm_context *ctx, const union pfm_format_arg *arg);
	void (*release)(struct pfm_context *ctx);
	bool (*record)(struct pfm_context *ctx, struct pfm_sample *sample);
	void (*restart)(struct pfm_context *ctx);
	__poll_t (*poll)(struct pfm_context *ctx, struct file *file, poll_table *table);
};

extern const struct pfm_format pfm_default_format;
extern const struct pfm_format pfm_ring_format;

int pfm_format_setup(struct pfm_context *ctx, const char __user *name, const void __user *arg,
		     size_t size);
void pfm_format_release(struct pfm_context *ctx);
void pfm_sample_values(struct pfm_context *ctx, const struct pfm_sample *sample, u64 *values);

int pfm_buffer_create(struct pfm_context *ctx, u64 size);
int pfm_buffer_mmap(struct pfm_context *ctx, struct vm_area_struct *vma);

#endif /* _PERFMON_BUFFER_H */
