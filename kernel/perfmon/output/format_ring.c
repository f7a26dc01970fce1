// SPDX-License-Identifier: GPL-2.0
/*
 * The "ring" format: a ring for each CPU, shared by a monitor's contexts and
 * drained while they run.  The ABI header pairs its barriers with the reader's.
 */

#include <linux/file.h>
#include <linux/log2.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>

#include <asm/local.h>

#include "core/access.h"
#include "output/buffer.h"

/* Leaves room for the largest entry beyond the point at which a target blocks. */
#define MIN_RING_SIZE SZ_8K
#define MAX_RING_SIZE SZ_1G

/* Written only on its own CPU with interrupts off, but an NMI can nest. */
struct pfm_ring {
	struct pfm_ring_control *control;
	void *data;
	u64 head;
	local_t lost;
	bool writing;
};

static int create_rings(struct pfm_context *ctx, u64 ring_size)
{
	struct pfm_ring_hdr *header;
	const size_t data_offset = PAGE_ALIGN(struct_size(header, rings, nr_cpu_ids));
	struct pfm_buffer *buffer;
	int cpu, err;

	if (!is_power_of_2(ring_size) || ring_size < MIN_RING_SIZE || ring_size > MAX_RING_SIZE)
		return pfm_refuse(ctx, -EINVAL,
				  "a ring's size must be a power of two from %u to %u",
				  MIN_RING_SIZE, MAX_RING_SIZE);

	err = pfm_buffer_create(ctx, data_offset + ring_size * nr_cpu_ids);
	if (err)
		return err;

	buffer = ctx->buffer;
	buffer->capacity = ring_size;
	buffer->rings = alloc_percpu_gfp(struct pfm_ring, GFP_KERNEL_ACCOUNT);
	if (!buffer->rings)
		return pfm_refuse(ctx, -ENOMEM, "no memory for the rings");

	header = buffer->data;
	header->version = PFM_RING_VERSION;
	header->nr_rings = nr_cpu_ids;
	header->ring_size = ring_size;
	header->data_offset = data_offset;
	header->map_size = buffer->size;

	for_each_possible_cpu(cpu) {
		struct pfm_ring *ring = per_cpu_ptr(buffer->rings, cpu);

		ring->control = &header->rings[cpu];
		ring->data = buffer->data + data_offset + cpu * ring_size;
	}
	return 0;
}

static int share_rings(struct pfm_context *ctx, int fd)
{
	CLASS(fd, f)(fd);
	struct pfm_context *other;

	if (!fd_file(f) || fd_file(f)->f_op != &pfm_file_ops)
		return pfm_refuse(ctx, -EBADF, "share_fd %d is not a context", fd);

	other = fd_file(f)->private_data;
	if (other->format != &pfm_ring_format)
		return pfm_refuse(ctx, -EINVAL, "share_fd %d has no rings", fd);
	if (pfm_allow_read(other) || pfm_allow_write(other))
		return pfm_refuse(ctx, -EACCES, "a security module denies the use of share_fd %d",
				  fd);

	refcount_inc(&other->buffer->refs);
	ctx->buffer = other->buffer;
	return 0;
}

static int ring_setup(struct pfm_context *ctx, const union pfm_format_arg *any)
{
	const struct pfm_ring_arg *arg = &any->ring;
	int err;

	if ((arg->flags & ~PFM_RING_FL_SHARE) ||
	    memchr_inv(arg->reserved, 0, sizeof(arg->reserved)))
		return pfm_refuse(ctx, -EINVAL, "the ring's argument has unknown flags or fields");
	if (ctx->flags & PFM_FL_PAUSE)
		return pfm_refuse(ctx, -EINVAL,
				  "rings raise no signal for PFM_FL_PAUSE to leave out");
	if ((arg->flags & PFM_RING_FL_SHARE) && arg->ring_size)
		return pfm_refuse(ctx, -EINVAL, "shared rings have their size already");
	if (arg->max_frames > PFM_RING_MAX_FRAMES)
		return pfm_refuse(ctx, -EINVAL, "a call chain can have at most %u frames",
				  PFM_RING_MAX_FRAMES);

	if (arg->max_frames) {
		err = get_callchain_buffers(arg->max_frames);
		if (err)
			return pfm_refuse(ctx, err, "%s",
					  err == -EOVERFLOW ?
						  "max_frames exceeds kernel.perf_event_max_stack" :
						  "no memory for call chains");
		ctx->max_frames = arg->max_frames;
	}

	return arg->flags & PFM_RING_FL_SHARE ? share_rings(ctx, arg->share_fd) :
						create_rings(ctx, arg->ring_size);
}

static void ring_release(struct pfm_context *ctx)
{
	if (ctx->max_frames)
		put_callchain_buffers();
}

/* A tail that makes no sense gives more than the ring's size, which reads as full. */
static u64 bytes_used(const struct pfm_ring *ring)
{
	/* Pairs with the reader, which releases the tail when it has read the entries. */
	return READ_ONCE(ring->head) - smp_load_acquire(&ring->control->tail);
}

static noinline void lose_sample(struct pfm_context *ctx, struct pfm_ring *ring)
{
	long lost = local_inc_return(&ring->lost);

	ctx->tally.lost_samples++;
	for (;;) {
		WRITE_ONCE(ring->control->lost, lost);
		if (lost == local_read(&ring->lost))
			break;
		lost = local_read(&ring->lost);
	}
}

struct pfm_chain {
	const u64 *frames;
	u64 ip;
	u16 nr_frames;
	u16 flags;
};

static noinline void walk_stack(const struct pfm_context *ctx, const struct pfm_sample *sample,
				struct pfm_chain *chain)
{
	const struct perf_callchain_entry *entry = NULL;
	struct pt_regs *regs = sample->regs;

	/* After the interrupt itself, only the user's half of the chain is still there. */
	if (!regs && !sample->in_kernel && sample->ip && (ctx->target->task ?: current) == current)
		regs = task_pt_regs(current);
	if (regs) {
		rcu_read_lock();
		entry = get_perf_callchain(regs, sample->in_kernel, true, ctx->max_frames, false,
					   false);
		rcu_read_unlock();
	}

	if (entry && entry->nr) {
		chain->frames = entry->ip;
		chain->nr_frames = entry->nr;
		chain->flags = entry->nr == ctx->max_frames ? PFM_RING_ENTRY_CUT : 0;
	} else {
		chain->ip = sample->ip;
		chain->frames = &chain->ip;
		chain->nr_frames = 1;
		chain->flags = PFM_RING_ENTRY_CUT;
	}
}

/* Returns the bytes in use afterwards. */
static __always_inline u64 write_entry(struct pfm_context *ctx, struct pfm_ring *ring,
				       struct pfm_sample *sample)
{
	const struct pfm_pmd *pmd = sample->pmd;
	const unsigned int nr_values = pmd->smpl_pmds ? hweight32(pmd->smpl_pmds) : 0;
	const size_t capacity = ctx->buffer->capacity;
	const size_t offset = ring->head & (capacity - 1);
	const u64 used = bytes_used(ring);
	struct pfm_ring_entry *entry = ring->data + offset;
	struct pfm_chain chain = {};
	size_t size, advance;

	if (ctx->max_frames)
		walk_stack(ctx, sample, &chain);

	size = sizeof(*entry) + (nr_values + chain.nr_frames) * sizeof(u64);
	advance = offset + size <= capacity ? size : capacity - offset + size;
	if (unlikely(used > capacity - advance)) {
		lose_sample(ctx, ring);
		return capacity;
	}

	if (unlikely(advance != size)) {
		entry->size = advance - size;
		entry->flags = PFM_RING_ENTRY_PAD;
		entry = ring->data;
	}

	sample->time = sample->time ?: ktime_get_mono_fast_ns();
	*entry = (struct pfm_ring_entry){
		.size = size,
		.flags = chain.flags,
		.set = ctx->active->id,
		.ovfl_pmd = sample->reg,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.ip = sample->ip,
		.period = -pmd->last_reset,
		.eventid = pmd->eventid,
		.nr_values = nr_values,
		.nr_frames = chain.nr_frames,
		.cpu = sample->cpu,
	};
	if (nr_values)
		pfm_sample_values(ctx, sample, (u64 *)(entry + 1));
	if (chain.nr_frames)
		memcpy((u64 *)(entry + 1) + nr_values, chain.frames, chain.nr_frames * sizeof(u64));

	WRITE_ONCE(ring->head, ring->head + advance);
	smp_store_release(&ring->control->head, ring->head); /* pairs with the reader */

	/* At half full, and at every eighth from there, in case the reader just missed that. */
	if (unlikely(used + advance >= capacity / 2) &&
	    (used < capacity / 2 || (ring->head & (capacity / 8 - 1)) < advance))
		pfm_request(ctx, PFM_WORK_WAKE_RING);
	return used + advance;
}

static bool ring_record(struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct pfm_ring *ring = this_cpu_ptr(ctx->buffer->rings);
	u64 used;

	if (unlikely(READ_ONCE(ring->writing))) {
		lose_sample(ctx, ring);
		return false;
	}

	WRITE_ONCE(ring->writing, true);
	barrier();
	used = write_entry(ctx, ring, sample);
	barrier();
	WRITE_ONCE(ring->writing, false);

	return (ctx->flags & PFM_FL_NOTIFY_BLOCK) && sample->pmd->notify &&
	       used >= ctx->buffer->capacity / 4 * 3;
}

static __poll_t ring_poll(struct pfm_context *ctx, struct file *file, poll_table *table)
{
	struct pfm_buffer *buffer = ctx->buffer;
	int cpu;

	/* Or a thousand threads' descriptors would all wake for one ring. */
	if (!ctx->owns_buffer)
		return 0;

	poll_wait(file, &buffer->wait, table);
	for_each_possible_cpu(cpu)
		if (bytes_used(per_cpu_ptr(buffer->rings, cpu)) >= buffer->capacity / 2)
			return EPOLLPRI;
	return 0;
}

const struct pfm_format pfm_ring_format = {
	.name = PFM_RING_NAME,
	.writable = true,
	.setup = ring_setup,
	.release = ring_release,
	.record = ring_record,
	.poll = ring_poll,
};
