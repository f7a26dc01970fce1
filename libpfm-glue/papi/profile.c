// SPDX-License-Identifier: MIT
/* PAPI_profil() through the kernel's buffer: one signal for about 800 samples. */
#include <sys/mman.h>

#include "component.h"
#include "extras.h"

#define BUFFER_SIZE 32768

/* A full buffer pauses counting.  Draining it takes far less CPU time than this. */
#define LONG_PAUSE_NS 10000000

int profile_create_context(const struct pfarg_ctx *context)
{
	const struct pfm_dfl_smpl_arg buffer = { .buf_size = BUFFER_SIZE };

	return pfm_create_context(context, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));
}

int profile_map(struct eventset *set)
{
	void *memory = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_SHARED, set->fd, 0);

	if (memory == MAP_FAILED)
		return report_failed_call(set->fd, "cannot map the sample buffer");
	/* In a child the mapping would only keep the parent's context alive. */
	madvise(memory, BUFFER_SIZE, MADV_DONTFORK);
	set->buffer = (struct profile_buffer){ .header = memory };
	return PAPI_OK;
}

void profile_unmap(struct eventset *set)
{
	void *memory = (void *)set->buffer.header;

	set->buffer.header = NULL;
	if (memory && set->process == process_id())
		munmap(memory, BUFFER_SIZE);
}

/* Entries name registers, not positions.  Two profiled presets can share one register. */
static void record(const struct eventset *set, const struct pfm_dfl_smpl_entry *entry)
{
	EventSetInfo_t *info = set->info;

	for (int i = 0; i < info->profile.event_counter; i++) {
		const struct pfg_slot *slot =
			&set->slots[position_of(info, info->profile.EventIndex[i])];

		if (slot->pmd == entry->ovfl_pmd && slot->set == entry->set)
			_papi_hwi_dispatch_profile(info, (vptr_t)(uintptr_t)entry->ip, 0, i);
	}
}

static void resume(struct eventset *set)
{
	struct profile_buffer *buffer = &set->buffer;
	struct pfm_status status;

	buffer->fills = buffer->header->hdr_overflows;
	if (pfm_restart(set->fd)) {
		report_loss(LOSS_MASKED);
		return;
	}
	buffer->taken = 0;
	if (pfg_status(set->fd, &status, NULL))
		return;
	if (status.time_masked - buffer->masked_ns > LONG_PAUSE_NS)
		report_loss(LOSS_MASKED);
	buffer->masked_ns = status.time_masked;
}

/* For the signal handler, and for a context that has stopped. */
void profile_drain(struct eventset *set)
{
	struct profile_buffer *buffer = &set->buffer;
	const struct pfm_dfl_smpl_entry *entries = (const void *)(buffer->header + 1);
	const bool is_full = buffer->header->hdr_overflows != buffer->fills;
	const uint64_t count = buffer->header->hdr_count;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	while (buffer->taken < count)
		record(set, &entries[buffer->taken++]);
	if (is_full)
		resume(set);
}
