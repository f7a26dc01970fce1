// SPDX-License-Identifier: GPL-2.0
/*
 * The "ring" format: a ring for each CPU, shared by a monitor's contexts and
 * drained while they run.  The ABI header pairs its barriers with the reader's.
 */

#include <linux/buildid.h>
#include <linux/file.h>
#include <linux/log2.h>
#include <linux/perf_event_owner.h>
#include <linux/timekeeping.h>

#include <asm/local.h>

#include "core/access.h"
#include "output/buffer.h"
#include "output/format_ring.h"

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

	buffer = ctx->sampling.buffer;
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
		ctx->sampling.max_frames = arg->max_frames;
	}

	ctx->sampling.records = arg->flags & PFM_RING_FL_RECORDS;
	if (arg->flags & PFM_RING_FL_SHARE)
		return share_rings(ctx, arg->share_fd, request->context_ops);
	return create_rings(ctx, arg->ring_size);
}

static void ring_release(struct pfm_context *ctx)
{
	if (ctx->sampling.max_frames)
		put_callchain_buffers();
}

/* A tail that makes no sense gives more than the ring's size, which reads as full. */
static u64 bytes_used(const struct pfm_ring *ring)
{
	/* Pairs with the reader, which releases the tail when it has read the entries. */
	return READ_ONCE(ring->head) - smp_load_acquire(&ring->control->tail);
}

static struct pfm_ring *this_ring(const struct pfm_context *ctx)
{
	return this_cpu_ptr(ctx->sampling.buffer->rings);
}

/* Has the caller, an NMI, interrupted the writing of an entry? */
bool pfm_ring_is_busy(const struct pfm_context *ctx)
{
	return READ_ONCE(this_ring(ctx)->writing);
}

void pfm_ring_lose_sample(struct pfm_context *ctx)
{
	struct pfm_ring *ring = this_ring(ctx);
	long lost = local_inc_return(&ring->lost);

	atomic64_inc(&ctx->tally.lost_samples);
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

/**
 * struct pfm_ring_room - the place of an entry that is being written
 * @entry: Where it goes.
 * @advance: Its size, with that of any padding before it.
 * @used: The bytes that were in use before.
 */
struct pfm_ring_room {
	void *entry;
	size_t advance;
	u64 used;
};

/* Returns false if @size bytes would leave less than @spare. */
static __always_inline bool find_room(const struct pfm_buffer *buffer, struct pfm_ring *ring,
				      size_t size, size_t spare, struct pfm_ring_room *room)
{
	const size_t offset = ring->head & (buffer->capacity - 1);
	const size_t to_end = buffer->capacity - offset;
	struct pfm_ring_entry *pad = ring->data + offset;

	room->entry = pad;
	room->used = bytes_used(ring);
	room->advance = size <= to_end ? size : to_end + size;
	if (unlikely(room->used > buffer->capacity ||
		     room->used + room->advance + spare > buffer->capacity))
		return false;

	if (unlikely(room->advance != size)) {
		pad->size = to_end;
		pad->flags = PFM_RING_ENTRY_PAD;
		room->entry = ring->data;
	}
	return true;
}

static __always_inline void publish(struct pfm_buffer *buffer, struct pfm_ring *ring,
				    const struct pfm_ring_room *room)
{
	const size_t half = buffer->capacity / 2;

	WRITE_ONCE(ring->head, ring->head + room->advance);
	smp_store_release(&ring->control->head, ring->head); /* pairs with the reader */

	/* At half full, and at every eighth from there, in case the reader just missed that. */
	if (unlikely(room->used + room->advance >= half) &&
	    (room->used < half || (ring->head & (half / 4 - 1)) < room->advance))
		irq_work_queue(&buffer->wake_work);
}

/* Returns the bytes in use afterwards. */
static __always_inline u64 write_sample(struct pfm_context *ctx, struct pfm_ring *ring,
					struct pfm_sample *sample)
{
	const struct pfm_pmd *pmd = sample->pmd;
	const unsigned int nr_values = pmd->smpl_pmds ? hweight32(pmd->smpl_pmds) : 0;
	struct pfm_buffer *buffer = ctx->sampling.buffer;
	struct pfm_ring_entry *entry;
	struct pfm_chain chain = {};
	struct pfm_ring_room room;
	size_t size;

	if (ctx->sampling.max_frames)
		walk_stack(ctx, sample, &chain);

	/* A lost record can spoil the names of all later samples, so leave room for those. */
	size = sizeof(*entry) + (nr_values + chain.nr_frames) * sizeof(u64);
	if (!find_room(buffer, ring, size, ctx->sampling.records ? buffer->capacity / 8 : 0,
		       &room)) {
		pfm_ring_lose_sample(ctx);
		return buffer->capacity;
	}

	sample->time = sample->time ?: ktime_get_mono_fast_ns();
	entry = room.entry;
	*entry = (struct pfm_ring_entry){
		.size = size,
		.flags = chain.flags,
		.set = sample->set->id,
		.ovfl_pmd = sample->reg,
		.pid = sample->pid,
		.tid = sample->tid,
		.time = sample->time,
		.ip = sample->ip,
		.period = sample->period,
		.eventid = pmd->eventid,
		.nr_values = nr_values,
		.nr_frames = chain.nr_frames,
		.cpu = sample->cpu,
	};
	if (nr_values)
		pfm_sample_values(sample, (u64 *)(entry + 1));
	if (chain.nr_frames)
		memcpy((u64 *)(entry + 1) + nr_values, chain.frames, chain.nr_frames * sizeof(u64));

	publish(buffer, ring, &room);
	return room.used + room.advance;
}

static __always_inline void set_writing(struct pfm_ring *ring, bool writing)
{
	barrier();
	WRITE_ONCE(ring->writing, writing);
	barrier();
}

static bool ring_record(struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct pfm_ring *ring = this_ring(ctx);
	u64 used;

	if (unlikely(READ_ONCE(ring->writing))) {
		pfm_ring_lose_sample(ctx);
		return false;
	}

	set_writing(ring, true);
	used = write_sample(ctx, ring, sample);
	set_writing(ring, false);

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

/* Not in NMI, so no other entry is being written. */
void pfm_ring_add_record(struct pfm_context *ctx, const struct perf_owner_record *from)
{
	const char *name = from->name ?: "";
	const size_t length = strlen(name), name_size = ALIGN(length + 1, sizeof(u64));
	const size_t size = sizeof(struct pfm_ring_record) + name_size;
	struct pfm_ring *ring = this_ring(ctx);
	struct pfm_ring_room room;

	set_writing(ring, true);
	if (find_room(ctx->sampling.buffer, ring, size, 0, &room)) {
		fill_record(ctx, from, room.entry, size);
		memcpy_and_pad(room.entry + sizeof(struct pfm_ring_record), name_size, name, length,
			       0);
		publish(ctx->sampling.buffer, ring, &room);
	} else {
		atomic64_inc(&ctx->tally.lost_records);
	}
	set_writing(ring, false);
}

static __poll_t ring_poll(struct pfm_context *ctx, struct file *file, poll_table *table)
{
	struct pfm_buffer *buffer = ctx->sampling.buffer;
	int cpu;

	/* Or a thousand threads' descriptors would all wake for one ring. */
	if (!ctx->sampling.owns_buffer)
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
