// SPDX-License-Identifier: MIT
#include "measure/timeline.h"

#include <linux/perf_event.h>
#include <string.h>

struct moment {
	uint64_t time;
	size_t position; /* in timeline.copies */
	bool is_sample;
};

/* perf's records as its manual gives them.  Each is followed by its time. */
struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t id_size, reserved[3];
			uint8_t id[BUILD_ID_MAX];
		};
	};
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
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

/* Room for @size bytes just past the earlier copies. */
static char *make_room(struct timeline *timeline, size_t size)
{
	if (timeline->copied + size > timeline->room) {
		timeline->room = 2 * (timeline->copied + size);
		timeline->copies = resize(timeline->copies, timeline->room, 1);
	}
	return timeline->copies + timeline->copied;
}

/* Copies the next @size bytes of the ring, which may wrap. */
static void *peek(struct timeline *timeline, const struct window *ring, size_t size)
{
	const size_t start = ring->tail & (ring->size - 1);
	const size_t straight = size < ring->size - start ? size : ring->size - start;
	char *const copy = make_room(timeline, size);

	memcpy(copy, ring->data + start, straight);
	memcpy(copy + straight, ring->data, size - straight);
	return copy;
}

static void keep(struct timeline *timeline, size_t size, uint64_t time, bool is_sample)
{
	*APPEND(timeline->moments, timeline->nr_moments) = (struct moment){ time, timeline->copied,
									    is_sample };
	timeline->copied += size;
}

static bool holds(const struct window *ring, size_t size, size_t least)
{
	return size >= least && size % 8 == 0 && size <= ring->head - ring->tail &&
	       ring->head - ring->tail <= ring->size;
}

void timeline_take_sample(const struct pfm_ring_entry *sample, void *timeline)
{
	memcpy(make_room(timeline, sample->size), sample, sample->size);
	keep(timeline, sample->size, sample->time, true);
}

static size_t least_size(uint32_t type)
{
	switch (type) {
	case PERF_RECORD_MMAP2:
		return sizeof(struct mmap_record) + 16;
	case PERF_RECORD_COMM:
		return sizeof(struct comm_record) + 16;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return sizeof(struct task_record) + 8;
	default:
		return sizeof(struct perf_event_header) + 8;
	}
}

bool timeline_take_records(struct timeline *timeline, struct window *ring, uint64_t until)
{
	while (ring->tail != ring->head) {
		struct perf_event_header header;
		uint64_t *end;

		if (!holds(ring, sizeof(header), 8))
			return false;
		memcpy(&header, peek(timeline, ring, sizeof(header)), sizeof(header));
		if (!holds(ring, header.size, least_size(header.type)))
			return false;
		end = (uint64_t *)peek(timeline, ring, header.size) + header.size / 8 - 1;
		if (*end > until)
			break;
		keep(timeline, header.size, *end, false);
		/* Where the time was, so that any text before it has an end. */
		*end = 0;
		ring->tail += header.size;
	}
	return true;
}

static void play_mmap(struct timeline *timeline, const struct mmap_record *record, uint64_t time)
{
	struct mapping mapping = { record->address, record->address + record->length,
				   record->offset, NULL };
	struct build_id id = {};
	uint64_t inode = record->inode;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id.size = record->id_size <= BUILD_ID_MAX ? record->id_size : 0;
		memcpy(id.bytes, record->id, id.size);
		inode = 0;
	}
	mapping.module = code_module(&timeline->code, record->path, &id, inode, time);
	space_map(spaces_get(&timeline->spaces, (pid_t)record->pid), &mapping);
}

static void play_record(struct timeline *timeline, const void *record, uint64_t time)
{
	const struct perf_event_header *const header = record;
	const struct comm_record *const comm = record;
	const struct task_record *const task = record;
	struct spaces *const spaces = &timeline->spaces;

	if (header->type == PERF_RECORD_MMAP2) {
		play_mmap(timeline, record, time);
	} else if (header->type == PERF_RECORD_COMM && comm->pid == comm->tid) {
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			spaces_exec(spaces, (pid_t)comm->pid);
		spaces_get(spaces, (pid_t)comm->pid)->program = intern(comm->name);
	} else if (header->type == PERF_RECORD_FORK && task->pid != task->parent_pid) {
		spaces_fork(spaces, (pid_t)task->parent_pid, (pid_t)task->pid);
	} else if (header->type == PERF_RECORD_EXIT && task->pid == task->tid) {
		spaces_leader_exit(spaces, (pid_t)task->pid);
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
			play_record(timeline, copy, timeline->moments[i].time);
	}
	timeline->nr_moments = 0;
	timeline->copied = 0;
}
