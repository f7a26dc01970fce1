// SPDX-License-Identifier: MIT
#include "measure/timeline.h"

#include <string.h>

struct moment {
	uint64_t time;
	size_t position; /* in timeline.copies */
	bool is_sample;
};

void timeline_init(struct timeline *timeline, struct results *results,
		   const struct options *options, sample_handler *handler, void *context)
{
	*timeline = (struct timeline){
		.code = { .results = results, .options = options },
		.handler = handler,
		.context = context,
	};
	timeline->kernel = code_module(&timeline->code, KERNEL_MODULE, &(struct build_id){}, 0, 0);
}

void timeline_free(struct timeline *timeline)
{
	spaces_free(&timeline->spaces);
	code_free(&timeline->code);
	free(timeline->copies);
	free(timeline->moments);
}

/* Threads share their process's mappings, and its name is its leader's.  See spaces.h on exits. */
static bool concerns_a_process(const struct pfm_ring_record *record)
{
	return record->type == PFM_RECORD_MAP ||
	       (record->pid == record->tid && record->type != PFM_RECORD_EXIT);
}

void timeline_take(const struct pfm_ring_entry *entry, void *argument)
{
	const struct pfm_ring_record *const record = pfg_ring_record(entry);
	struct timeline *const timeline = argument;

	if (record && !concerns_a_process(record))
		return;
	if (timeline->copied + entry->size > timeline->room) {
		timeline->room = 2 * (timeline->copied + entry->size);
		timeline->copies = resize(timeline->copies, timeline->room, 1);
	}
	memcpy(timeline->copies + timeline->copied, entry, entry->size);
	*APPEND(timeline->moments,
		timeline->nr_moments) = (struct moment){ entry->time, timeline->copied, !record };
	timeline->copied += entry->size;
}

static void play_mapping(struct timeline *timeline, const struct pfm_ring_record *record)
{
	struct mapping mapping = { record->start, record->start + record->length, record->offset,
				   NULL };
	struct build_id id = { .size = record->build_id_size };

	memcpy(id.bytes, record->build_id, id.size);
	mapping.module = code_module(&timeline->code, record->name, &id,
				     id.size ? 0 : record->inode, record->time);
	space_map(spaces_get(&timeline->spaces, (pid_t)record->pid), &mapping);
	timeline->last_mapping_ns = record->time;
}

static void play_record(struct timeline *timeline, const struct pfm_ring_record *record)
{
	struct spaces *const spaces = &timeline->spaces;
	const pid_t pid = (pid_t)record->pid;

	switch (record->type) {
	case PFM_RECORD_MAP:
		play_mapping(timeline, record);
		break;
	case PFM_RECORD_EXEC:
		spaces_exec(spaces, pid);
		timeline->last_mapping_ns = record->time;
		__attribute__((fallthrough));
	case PFM_RECORD_NAME:
		spaces_get(spaces, pid)->program = intern(record->name);
		break;
	case PFM_RECORD_FORK:
		spaces_fork(spaces, (pid_t)record->parent_pid, pid);
		if (timeline->on_fork)
			timeline->on_fork(timeline->context, pid, record->time);
		break;
	}
}

/* NONE for a user address in no mapping. */
static uint32_t locate(struct timeline *timeline, const struct space *space, uint64_t address,
		       pid_t pid)
{
	const struct mapping *mapping;

	if ((int64_t)address < 0)
		return code_location(&timeline->code, timeline->kernel, address, address, pid);
	mapping = space_lookup(space, address);
	if (!mapping)
		return NONE;
	return code_location(&timeline->code, mapping->module,
			     address - mapping->start + mapping->offset, address, pid);
}

static const char *program_of(const struct space *space, pid_t pid)
{
	return space && space->program ? space->program : intern(pid ? "[unknown]" : "[idle]");
}

static void play_sample(struct timeline *timeline, const struct pfm_ring_entry *sample)
{
	const uint64_t *const frames = (const uint64_t *)(sample + 1) + sample->nr_values;
	const pid_t pid = (pid_t)sample->pid;
	const struct space *const space = spaces_find(&timeline->spaces, pid);
	struct results *const results = timeline->code.results;
	bool cut = sample->flags & PFM_RING_ENTRY_CUT;
	uint32_t path[PFM_RING_MAX_FRAMES], stack;
	size_t depth = 1;

	path[0] = locate(timeline, space, sample->ip, pid);
	if (path[0] == NONE)
		path[0] = code_location(&timeline->code, NULL, sample->ip, sample->ip, pid);
	for (; depth < sample->nr_frames; depth++) {
		const bool in_kernel = (int64_t)frames[depth] < 0;
		const bool callee_in_kernel = (int64_t)frames[depth - 1] < 0;
		/* A return address is just past the call, but the way into the kernel is exact. */
		const uint64_t address = frames[depth] - (in_kernel == callee_in_kernel);

		path[depth] = in_kernel && !callee_in_kernel ?
				      NONE :
				      locate(timeline, space, address, pid);
		/* The walk has followed something that was no frame pointer. */
		if (path[depth] == NONE || !frames[depth]) {
			cut = false;
			break;
		}
	}
	stack = results_root(results, program_of(space, pid), cut);
	while (depth--)
		stack = results_stack(results, stack, path[depth]);
	timeline->handler(timeline->context, sample, stack);
}

static int compare_moments(const void *left, const void *right)
{
	const struct moment *const a = left, *const b = right;

	if (a->time != b->time)
		return ORDER(a->time, b->time);
	return a->is_sample != b->is_sample ? ORDER(a->is_sample, b->is_sample) :
					      ORDER(a->position, b->position);
}

void timeline_play(struct timeline *timeline)
{
	sort(timeline->moments, timeline->nr_moments, sizeof(struct moment), compare_moments);
	for (size_t i = 0; i < timeline->nr_moments; i++) {
		const void *const copy = timeline->copies + timeline->moments[i].position;

		if (timeline->moments[i].is_sample)
			play_sample(timeline, copy);
		else
			play_record(timeline, copy);
	}
	timeline->nr_moments = 0;
	timeline->copied = 0;
}
