// SPDX-License-Identifier: GPL-2.0
/*
 * The "ring" format: the samples and records that go into a monitor's rings, which
 * its contexts share, and which it drains while they run.
 */

#include <linux/buildid.h>
#include <linux/file.h>
#include <linux/perf_event_owner.h>
#include <linux/timekeeping.h>

#include "core/access.h"
#include "output/format_ring.h"
#include "output/ring.h"
#include "output/stack.h"

static int share_rings(struct pfm_context *ctx, int fd, const struct file_operations *context_ops)
{
	CLASS(fd, f)(fd);
	struct pfm_context *other;

	if (!fd_file(f) || fd_file(f)->f_op != context_ops)
		return pfm_refuse(ctx, -EBADF, "share_fd %d is not a context", fd);

	other = fd_file(f)->private_data;
	if (other->sampling.format != &pfm_ring_format)
		return pfm_refuse(ctx, -EINVAL, "share_fd %d has no rings", fd);
	if (pfm_allow_read(other) || pfm_allow_write(other))
		return pfm_refuse(ctx, -EACCES, "a security module denies the use of share_fd %d",
				  fd);

	refcount_inc(&other->sampling.buffer->refs);
	ctx->sampling.buffer = other->sampling.buffer;
	return 0;
}

static int ring_setup(struct pfm_context *ctx, const struct pfm_format_request *request)
{
	const struct pfm_ring_arg *arg = &request->ring;
	int err;

	if ((arg->flags & ~(PFM_RING_FL_SHARE | PFM_RING_FL_RECORDS)) ||
	    memchr_inv(arg->reserved, 0, sizeof(arg->reserved)))
		return pfm_refuse(ctx, -EINVAL, "the ring's argument has unknown flags or fields");
	if (ctx->flags & PFM_FL_PAUSE)
		return pfm_refuse(ctx, -EINVAL,
				  "rings raise no signal for PFM_FL_PAUSE to leave out");
	if ((arg->flags & PFM_RING_FL_RECORDS) && !(ctx->flags & (PFM_FL_INHERIT | PFM_FL_ROTATE)))
		return pfm_refuse(ctx, -EINVAL, "records need PFM_FL_INHERIT or PFM_FL_ROTATE");
	if ((arg->flags & PFM_RING_FL_SHARE) && (arg->ring_size || arg->nr_rings))
		return pfm_refuse(ctx, -EINVAL, "shared rings have their size and number already");
	if (arg->max_frames > PFM_RING_MAX_FRAMES)
		return pfm_refuse(ctx, -EINVAL, "a call chain can have at most %u frames",
				  PFM_RING_MAX_FRAMES);
	if (arg->max_stack > PFM_RING_MAX_STACK || !IS_ALIGNED(arg->max_stack, sizeof(u64)))
		return pfm_refuse(ctx, -EINVAL, "max_stack must be a multiple of 8, up to %u",
				  PFM_RING_MAX_STACK);

	ctx->sampling.max_stack = arg->max_stack;
	ctx->sampling.sees_every_stack = arg->max_stack && pfm_may_see_every_stack();
	if (arg->max_frames) {
		err = get_callchain_buffers(arg->max_frames);
		if (err)
			return pfm_refuse(ctx, err, "%s",
					  err == -EOVERFLOW ?
						  "max_frames exceeds kernel.perf_event_max_stack" :
						  "no memory for call chains");
		ctx->sampling.max_frames = arg->max_frames;
	}

	if (arg->flags & PFM_RING_FL_SHARE)
		err = share_rings(ctx, arg->share_fd, request->context_ops);
	else
		err = pfm_rings_create(ctx, arg->ring_size, arg->nr_rings);
	if (err)
		return err;

	/* A lost record can spoil the names of all later samples, so these must leave room. */
	ctx->sampling.records = arg->flags & PFM_RING_FL_RECORDS;
	if (ctx->sampling.records)
		WRITE_ONCE(ctx->sampling.buffer->spare, ctx->sampling.buffer->capacity / 8);
	return 0;
}

static void ring_release(struct pfm_context *ctx)
{
	if (ctx->sampling.max_frames)
		put_callchain_buffers();
}

struct pfm_chain {
	const u64 *frames;
	u64 ip;
	u16 nr_frames;
	u16 flags;
};

static void walk_stack(const struct pfm_context *ctx, const struct pfm_sample *sample,
		       struct pfm_chain *chain)
{
	const struct perf_callchain_entry *entry = NULL;

	if (sample->regs) {
		rcu_read_lock();
		entry = get_perf_callchain(sample->regs, sample->in_kernel, true,
					   ctx->sampling.max_frames, false, false);
		rcu_read_unlock();
	}

	if (entry && entry->nr) {
		chain->frames = entry->ip;
		chain->nr_frames = entry->nr;
		chain->flags = entry->nr == ctx->sampling.max_frames ? PFM_RING_ENTRY_CUT : 0;
	} else {
		chain->ip = sample->ip;
		chain->frames = &chain->ip;
		chain->nr_frames = 1;
		chain->flags = PFM_RING_ENTRY_CUT;
	}
}

/* An entry's size has 16 bits.  The last page is for the rest of it, and the pieces' heads. */
static_assert(PFM_RING_MAX_STACK + SZ_4K <= U16_MAX + 1);

/* @stack may be NULL.  Returns the bytes in use afterwards. */
static __always_inline u64 write_sample(struct pfm_context *ctx, struct pfm_ring *ring,
					struct pfm_sample *sample, const struct pfm_chain *chain,
					const struct pfm_stack_plan *stack)
{
	const struct pfm_pmd *pmd = sample->pmd;
	const unsigned int nr_values = pmd->smpl_pmds ? hweight32(pmd->smpl_pmds) : 0;
	struct pfm_buffer *buffer = ctx->sampling.buffer;
	/* A target that blocks leaves room by doing so. */
	const bool blocks = ctx->flags & PFM_FL_NOTIFY_BLOCK;
	const size_t spare = blocks ? 0 : READ_ONCE(buffer->spare);
	u16 flags = chain->flags;
	struct pfm_ring_entry *entry;
	struct pfm_ring_room room;
	size_t size;

	size = sizeof(*entry) + (nr_values + chain->nr_frames) * sizeof(u64);
	if (stack && pfm_ring_find_room(buffer, ring, size + stack->most,
					blocks ? 0 : buffer->capacity / 4, &room)) {
		const size_t copied = pfm_stack_copy(stack, room.entry + size);

		room.advance -= stack->most - copied;
		size += copied;
		flags |= PFM_RING_ENTRY_STACK;
	} else if (pfm_ring_find_room(buffer, ring, size, spare, &room)) {
		flags |= stack ? PFM_RING_ENTRY_CROWDED : 0;
	} else {
		pfm_ring_lose_sample(ctx);
		return buffer->capacity;
	}

	sample->time = sample->time ?: ktime_get_mono_fast_ns();
	entry = room.entry;
	*entry = (struct pfm_ring_entry){
		.size = size,
		.flags = flags,
		.set = sample->set->id,
		.ovfl_pmd = sample->reg,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.ip = sample->ip,
		.period = sample->period,
		.eventid = pmd->eventid,
		.nr_values = nr_values,
		.nr_frames = chain->nr_frames,
		.cpu = sample->cpu,
	};
	if (nr_values)
		pfm_sample_values(sample, (u64 *)(entry + 1));
	if (chain->nr_frames)
		memcpy((u64 *)(entry + 1) + nr_values, chain->frames,
		       chain->nr_frames * sizeof(u64));

	pfm_ring_publish(buffer, ring, &room);
	return room.used + room.advance;
}

/* The same with a call chain or a stack, or into a ring that other CPUs write too. */
static noinline u64 write_any_sample(struct pfm_context *ctx, struct pfm_ring_writer *writer,
				     struct pfm_sample *sample)
{
	struct pfm_stack_plan stack;
	struct pfm_chain chain = {};
	struct pfm_ring *ring;
	bool has_stack;
	u64 used;

	if (ctx->sampling.max_frames)
		walk_stack(ctx, sample, &chain);
	has_stack = ctx->sampling.max_stack && pfm_stack_prepare(ctx, sample->regs, &stack);

	ring = pfm_ring_take(writer);
	if (!ring) {
		pfm_ring_lose_sample(ctx);
		return 0;
	}

	used = write_sample(ctx, ring, sample, &chain, has_stack ? &stack : NULL);
	pfm_ring_give_back(writer);
	return used;
}

static bool ring_record(struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct pfm_ring_writer *writer = pfm_ring_writer(ctx);
	u64 used;

	if (unlikely(READ_ONCE(writer->busy))) {
		pfm_ring_lose_sample(ctx);
		return false;
	}

	pfm_ring_set_busy(writer, true);
	if (ctx->sampling.max_frames || ctx->sampling.max_stack || writer->common)
		used = write_any_sample(ctx, writer, sample);
	else
		used = write_sample(ctx, &writer->own, sample, &(struct pfm_chain){}, NULL);
	pfm_ring_set_busy(writer, false);

	return (ctx->flags & PFM_FL_NOTIFY_BLOCK) && sample->pmd->notify &&
	       used >= ctx->sampling.buffer->capacity / 4 * 3;
}

static u16 record_type(const struct perf_owner_record *from)
{
	switch (from->type) {
	case PERF_RECORD_MMAP2:
		return PFM_RECORD_MAP;
	case PERF_RECORD_COMM:
		return from->exec ? PFM_RECORD_EXEC : PFM_RECORD_NAME;
	case PERF_RECORD_FORK:
		return PFM_RECORD_FORK;
	default:
		return PFM_RECORD_EXIT;
	}
}

static void fill_record(const struct pfm_context *ctx, const struct perf_owner_record *from,
			struct pfm_ring_record *record, size_t size)
{
	static_assert(sizeof(record->build_id) == BUILD_ID_SIZE_MAX);

	*record = (struct pfm_ring_record){
		.size = size,
		.flags = PFM_RING_ENTRY_RECORD,
		.type = record_type(from),
		.build_id_size = from->build_id_size,
		.pid = task_tgid_nr_ns(from->task, ctx->pid_ns),
		.tid = task_pid_nr_ns(from->task, ctx->pid_ns),
		.time = ktime_get_mono_fast_ns(),
		.start = from->start,
		.length = from->length,
		.offset = from->offset,
		.inode = from->inode,
		.major = MAJOR(from->device),
		.minor = MINOR(from->device),
		.generation = from->generation,
	};
	if (from->type == PERF_RECORD_FORK) {
		record->parent_pid = task_tgid_nr_ns(current, ctx->pid_ns);
		record->parent_tid = task_pid_nr_ns(current, ctx->pid_ns);
	}
	if (from->build_id_size)
		memcpy(record->build_id, from->build_id, from->build_id_size);
}

/* Not in NMI, so this CPU is writing no other entry. */
void pfm_ring_add_record(struct pfm_context *ctx, const struct perf_owner_record *from)
{
	const char *name = from->name ?: "";
	const size_t length = strlen(name), name_size = ALIGN(length + 1, sizeof(u64));
	const size_t size = sizeof(struct pfm_ring_record) + name_size;
	struct pfm_ring_writer *writer = pfm_ring_writer(ctx);
	struct pfm_ring_room room;
	struct pfm_ring *ring;

	pfm_ring_set_busy(writer, true);
	ring = pfm_ring_take(writer);
	if (pfm_ring_find_room(ctx->sampling.buffer, ring, size, 0, &room)) {
		fill_record(ctx, from, room.entry, size);
		memcpy_and_pad(room.entry + sizeof(struct pfm_ring_record), name_size, name, length,
			       0);
		pfm_ring_publish(ctx->sampling.buffer, ring, &room);
	} else {
		atomic64_inc(&ctx->tally.lost_records);
	}
	pfm_ring_give_back(writer);
	pfm_ring_set_busy(writer, false);
}

static __poll_t ring_poll(struct pfm_context *ctx, struct file *file, poll_table *table)
{
	struct pfm_buffer *buffer = ctx->sampling.buffer;

	/* Or a thousand threads' descriptors would all wake for one ring. */
	if (!ctx->sampling.owns_buffer)
		return 0;

	poll_wait(file, &buffer->wait, table);
	return pfm_rings_need_reader(buffer) ? EPOLLPRI : 0;
}

const struct pfm_format pfm_ring_format = {
	.name = PFM_RING_NAME,
	.writable = true,
	.setup = ring_setup,
	.release = ring_release,
	.record = ring_record,
	.poll = ring_poll,
};
