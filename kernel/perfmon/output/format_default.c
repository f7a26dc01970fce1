// SPDX-License-Identifier: GPL-2.0
/* The "default" format: entries in a row until the buffer is full, then a restart. */

#include <linux/sched/clock.h>

#include "core/refusal.h"
#include "output/buffer.h"
#include "output/format_default.h"

static size_t entry_size(unsigned long pmds)
{
	return sizeof(struct pfm_dfl_smpl_entry) + hweight_long(pmds) * sizeof(u64);
}

static void move_to(struct pfm_buffer *buffer, size_t offset, u64 count)
{
	struct pfm_dfl_smpl_hdr *header = buffer->data;

	buffer->offset = offset;
	buffer->count = count;
	/* A reader on another CPU must see an entry before it sees it counted. */
	smp_store_release(&header->hdr_cur_offs, offset);
	WRITE_ONCE(header->hdr_count, count);
}

static void default_restart(struct pfm_context *ctx)
{
	move_to(ctx->sampling.buffer, sizeof(struct pfm_dfl_smpl_hdr), 0);
}

static int default_setup(struct pfm_context *ctx, const struct pfm_format_request *request)
{
	const size_t largest = entry_size(pfm_sampled_pmds(ctx));
	struct pfm_dfl_smpl_hdr *header;
	int err;

	if (request->dfl.buf_size < sizeof(*header) + largest)
		return pfm_refuse(ctx, -EINVAL, "the sample buffer needs at least %zu bytes",
				  sizeof(*header) + largest);

	err = pfm_buffer_create(ctx, request->dfl.buf_size);
	if (err)
		return err;

	ctx->sampling.buffer->capacity = request->dfl.buf_size - largest;
	ctx->sampling.buffer->mark = ctx->sampling.buffer->capacity /
				     (ctx->flags & PFM_FL_PAUSE ? 2 : 1);

	header = ctx->sampling.buffer->data;
	header->hdr_buf_size = request->dfl.buf_size;
	header->hdr_min_buf_space = largest;
	header->hdr_version = PFM_DFL_SMPL_VERSION;
	header->hdr_buf_flags = request->dfl.buf_flags;
	default_restart(ctx);
	return 0;
}

static noinline bool note_fill(struct pfm_buffer *buffer)
{
	struct pfm_dfl_smpl_hdr *header = buffer->data;

	if (buffer->offset > buffer->capacity)
		WRITE_ONCE(header->hdr_overflows, ++buffer->fills);
	return true;
}

static bool default_record(struct pfm_context *ctx, struct pfm_sample *sample)
{
	struct pfm_buffer *buffer = ctx->sampling.buffer;
	struct pfm_dfl_smpl_entry *entry;
	size_t offset;

	if (unlikely(buffer->offset > buffer->capacity)) {
		atomic64_inc(&ctx->tally.lost_samples);
		return note_fill(buffer);
	}

	if (!sample->time)
		sample->time = local_clock();
	offset = buffer->offset;
	entry = buffer->data + offset;
	*entry = (struct pfm_dfl_smpl_entry){
		.pid = sample->tid,
		.ovfl_pmd = sample->reg,
		.last_reset_val = sample->pmd->last_reset,
		.ip = sample->ip,
		.tstamp = sample->time,
		.cpu = sample->cpu,
		.set = sample->set->id,
		.tgid = sample->pid,
	};
	if (sample->pmd->smpl_pmds) {
		pfm_sample_values(sample, (u64 *)(entry + 1));
		offset = buffer->offset + entry_size(sample->pmd->smpl_pmds);
	} else {
		offset += sizeof(*entry);
	}

	move_to(buffer, offset, buffer->count + 1);
	return unlikely(offset > buffer->mark) && note_fill(buffer);
}

const struct pfm_format pfm_default_format = {
	.name = PFM_DFL_SMPL_NAME,
	.setup = default_setup,
	.record = default_record,
	.restart = default_restart,
};
