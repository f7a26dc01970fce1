// SPDX-License-Identifier: MIT
#include "measure/timeline.h"

#include <string.h>

#include "symbols/unwind.h"

struct moment {
	uint64_t time;
	size_t position; /* in backlog.copies */
	bool is_sample;
};

void timeline_init(struct timeline *timeline, struct results *results,
		   const struct options *options, sample_handler *handler, void *context)
{
	*timeline = (struct timeline){ .handler = handler, .context = context };
	code_init(&timeline->code, results, options);
}

void timeline_free(struct timeline *timeline)
{
	spaces_free(&timeline->spaces);
	code_free(&timeline->code);
	backlog_free(&timeline->backlog);
}

/* Threads share their process's mappings, and its name is its leader's.  See spaces.h on exits. */
static bool concerns_a_process(const struct pfm_ring_record *record)
{
	return record->type == PFM_RECORD_MAP ||
	       (record->pid == record->tid && record->type != PFM_RECORD_EXIT);
}

void backlog_free(struct backlog *backlog)
{
	free(backlog->copies);
	free(backlog->moments);
}

void backlog_add(const struct pfm_ring_entry *entry, void *argument)
{
	const struct pfm_ring_record *const record = pfg_ring_record(entry);
	struct backlog *const backlog = argument;

	if (record && !concerns_a_process(record))
		return;
	if (backlog->copied + entry->size > backlog->room) {
		backlog->room = 2 * (backlog->copied + entry->size);
		backlog->copies = resize(backlog->copies, backlog->room, 1);
	}
	memcpy(backlog->copies + backlog->copied, entry, entry->size);
	*APPEND(backlog->moments,
		backlog->nr_moments) = (struct moment){ entry->time, backlog->copied, !record };
	backlog->copied += entry->size;
}

static void play_mapping(struct timeline *timeline, const struct pfm_ring_record *record)
{
	struct origin origin = { .path = record->name,
				 .id.size = record->build_id_size,
				 .inode = record->inode,
				 .start = record->start,
				 .mapped_ns = record->time,
				 .pid = (pid_t)record->pid };

	memcpy(origin.id.bytes, record->build_id, origin.id.size);
	space_add(spaces_get(&timeline->spaces, origin.pid),
		  (struct mapping){ .start = record->start,
				    .end = record->start + record->length,
				    .offset = record->offset,
				    .module = code_module(&timeline->code, &origin) });
	timeline->last_mapping_ns = record->time;
}

/* A program may be gone before its first sample is read, but its parent's root is likely its own. */
static void note_root(struct timeline *timeline, pid_t parent)
{
	if (parent != timeline->last_parent && timeline->code.options->resolve)
		roots_find(&timeline->code.roots, parent);
	timeline->last_parent = parent;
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
		timeline->last_parent = 0; /* it may have changed its root before */
		timeline->last_mapping_ns = record->time;
		__attribute__((fallthrough));
	case PFM_RECORD_NAME:
		spaces_get(spaces, pid)->program = intern(record->name);
		break;
	case PFM_RECORD_FORK:
		spaces_fork(spaces, (pid_t)record->parent_pid, pid);
		if (timeline->on_fork)
			timeline->on_fork(timeline->context, pid, record->time);
		note_root(timeline, (pid_t)record->parent_pid);
		break;
	}
}

static const char *program_of(const struct space *space, pid_t pid)
{
	return space && space->program ? space->program : intern(pid ? "[unknown]" : "[idle]");
}

static void play_sample(struct timeline *timeline, const struct pfm_ring_entry *sample)
{
	const pid_t pid = (pid_t)sample->pid;
	const struct space *const space = spaces_find(&timeline->spaces, pid);
	struct results *const results = timeline->code.results;
	struct chain chain;
	uint32_t stack;

	unwind(&timeline->code, space, sample, &chain);
	if (timeline->expects_stacks && chain.end == END_UNKNOWN && !pfg_ring_stack(sample))
		chain.end = END_NO_STACK;
	timeline->met_long_stack |= chain.end == END_LONG_STACK;
	stack = results_root(results, program_of(space, pid), chain.end);
	while (chain.depth--)
		stack = results_stack(results, stack, chain.locations[chain.depth]);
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
	struct backlog *const backlog = &timeline->backlog;

	sort(backlog->moments, backlog->nr_moments, sizeof(struct moment), compare_moments);
	for (size_t i = 0; i < backlog->nr_moments; i++) {
		const void *const copy = backlog->copies + backlog->moments[i].position;

		if (backlog->moments[i].is_sample)
			play_sample(timeline, copy);
		else
			play_record(timeline, copy);
	}
	backlog->nr_moments = 0;
	backlog->copied = 0;
}
