// SPDX-License-Identifier: MIT
#include "symbols/spaces.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/procfs.h"

#define PROBE_AT_LEAST 32

/* The first mapping that ends after @address. */
static size_t first_after(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct mapping *space_lookup(const struct space *space, uint64_t address)
{
	const size_t index = space ? first_after(space, address) : 0;

	if (!space || index == space->count || space->mappings[index].start > address)
		return NULL;
	return &space->mappings[index];
}

void space_map(struct space *space, const struct mapping *mapping)
{
	const size_t first = first_after(space, mapping->start);
	size_t last = first, nr_pieces = 0;
	struct mapping pieces[3];

	if (mapping->start >= mapping->end)
		return;
	while (last < space->count && space->mappings[last].start < mapping->end)
		last++;
	if (first < last && space->mappings[first].start < mapping->start) {
		pieces[nr_pieces] = space->mappings[first];
		pieces[nr_pieces++].end = mapping->start;
	}
	pieces[nr_pieces++] = *mapping;
	if (first < last && space->mappings[last - 1].end > mapping->end) {
		struct mapping *const rest = &pieces[nr_pieces++];

		*rest = space->mappings[last - 1];
		rest->offset += mapping->end - rest->start;
		rest->start = mapping->end;
	}

	space->mappings = resize(space->mappings, space->count + 2, sizeof(*mapping));
	memmove(space->mappings + first + nr_pieces, space->mappings + last,
		(space->count - last) * sizeof(*mapping));
	memcpy(space->mappings + first, pieces, nr_pieces * sizeof(*mapping));
	space->count += nr_pieces - (last - first);
}

void space_add(struct space *space, struct mapping mapping)
{
	const size_t first = first_after(space, mapping.start);
	const struct mapping *const old = first < space->count ? &space->mappings[first] : NULL;

	if (space->just_executed)
		space->executable = mapping.module;
	space->just_executed = false;
	/* Memory has no offsets, and a list of generated code has addresses. */
	if (mapping.module->kind == OF_MEMORY)
		mapping.offset = mapping.start;
	if (old && old->start < mapping.end && module_may_be_a_copy(mapping.module)) {
		if (old->beneath) {
			mapping.beneath = old->beneath;
			mapping.beneath_base = old->beneath_base;
		} else if (!module_may_be_a_copy(old->module)) {
			mapping.beneath = old->module;
			mapping.beneath_base = old->start - old->offset;
		}
	}
	space_map(space, &mapping);
}

/*
 * No record tells of an unmapping, so generated code may just lie where a library once did.  Only
 * the executable is sure never to be unloaded.
 */
void space_settle(const struct space *space, struct code *code, struct mapping *mapping, pid_t pid,
		  uint64_t address)
{
	struct module *const file = mapping->beneath;

	mapping->beneath = NULL;
	module_seek(file, &code->roots, code->options, pid, address);
	if (file == space->executable ||
	    module_matches_memory(file, address - mapping->beneath_base, pid, address)) {
		mapping->module = file;
		mapping->offset = mapping->start - mapping->beneath_base;
	}
}

static struct slot *slot_of(const struct spaces *spaces, pid_t pid)
{
	struct slot *const slot = table_find(&spaces->by_pid, pid, 0);

	return slot ? slot : table_find(&spaces->gone, pid, 0);
}

const struct space *spaces_find(const struct spaces *spaces, pid_t pid)
{
	const struct slot *const slot = slot_of(spaces, pid);

	return slot ? slot->pointer : NULL;
}

static struct space *copy_space(const struct space *from)
{
	struct space *const to = allocate(1, sizeof(*to));

	to->program = from->program;
	to->executable = from->executable;
	to->count = from->count;
	to->mappings = resize(NULL, from->count, sizeof(*to->mappings));
	for (size_t i = 0; i < from->count; i++)
		to->mappings[i] = from->mappings[i];
	return to;
}

static void drop_space(struct space *space)
{
	if (!space || space->other_users--)
		return;
	free(space->mappings);
	free(space);
}

struct space *spaces_get(struct spaces *spaces, pid_t pid)
{
	struct slot *slot = slot_of(spaces, pid);
	struct space *space;

	if (!slot)
		slot = table_get(&spaces->by_pid, pid, 0);
	space = slot->pointer;
	if (!space) {
		slot->pointer = allocate(1, sizeof(struct space));
	} else if (space->other_users) {
		space->other_users--;
		slot->pointer = copy_space(space);
	}
	return slot->pointer;
}

void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child)
{
	const struct slot *const from = slot_of(spaces, parent);
	struct space *const space = from ? from->pointer : spaces_get(spaces, parent);
	struct slot *const to = table_get(&spaces->by_pid, child, 0);

	space->other_users++;
	drop_space(to->pointer);
	to->pointer = space;
}

void spaces_exec(struct spaces *spaces, pid_t pid)
{
	struct space *const space = spaces_get(spaces, pid);

	space->count = 0;
	space->just_executed = true;
}

struct maps_line {
	struct mapping mapping;
	struct origin origin;
	bool executable;
};

/* A line is: START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_mapping(char *text, struct maps_line *line)
{
	unsigned int major;

	line->mapping.start = strtoull(text, &text, 16);
	if (*text != '-')
		return false;
	line->mapping.end = strtoull(text + 1, &text, 16);
	if (strlen(text) < sizeof(" rwxp "))
		return false;
	line->executable = text[3] == 'x';
	line->mapping.offset = strtoull(text + 5, &text, 16);
	line->origin.start = line->mapping.start;
	major = strtoul(text, &text, 16);
	if (*text != ':')
		return false;
	line->origin.device = makedev(major, strtoul(text + 1, &text, 16));
	line->origin.inode = strtoull(text, &text, 10);
	line->origin.path = text + strspn(text, " ");
	return true;
}

static void read_mapping(struct space *space, struct code *code, pid_t pid, char *text,
			 struct maps_line *previous)
{
	struct maps_line line = { .origin.pid = pid };
	struct mapping *const mapping = &line.mapping;

	if (!parse_mapping(text, &line))
		return;
	if (line.executable) {
		mapping->module = code_module(code, &line.origin);
		/* Code that has been moved to huge pages still follows the start of its file. */
		if (module_may_be_a_copy(mapping->module) && previous->origin.inode &&
		    previous->mapping.end == mapping->start) {
			mapping->beneath = code_module(code, &previous->origin);
			mapping->beneath_base = previous->mapping.start - previous->mapping.offset;
		}
		space_add(space, *mapping);
		/* Only the process leads to it, and that may be gone when a sample is read. */
		if (strstr(line.origin.path, DELETED))
			module_seek(mapping->module, &code->roots, code->options, pid,
				    mapping->start);
	}
	*previous = line;
}

void spaces_read(struct spaces *spaces, struct code *code, pid_t pid)
{
	struct space *const space = spaces_get(spaces, pid);
	char *const name = procfs_read(pid, "comm");
	char *const maps = procfs_maps(pid);
	struct maps_line previous = {};

	if (name) {
		name[strcspn(name, "\n")] = '\0';
		space->program = intern(name);
	}
	for (char *rest = maps; rest;)
		read_mapping(space, code, pid, strsep(&rest, "\n"), &previous);
	free(name);
	free(maps);
}

void spaces_probe(struct spaces *spaces)
{
	if (spaces->gone.count || spaces->by_pid.count < 2 * spaces->nr_survivors + PROBE_AT_LEAST)
		return;
	/* Most have gone, so it is the others that move. */
	spaces->gone = spaces->by_pid;
	spaces->by_pid = (struct table){};
	table_for_each(slot, &spaces->gone) {
		if (kill((pid_t)slot->key, 0) && errno == ESRCH)
			continue;
		table_get(&spaces->by_pid, slot->key, 0)->pointer = slot->pointer;
		slot->pointer = NULL;
	}
	spaces->nr_survivors = spaces->by_pid.count;
}

static void drop_all(struct table *table)
{
	table_for_each(slot, table)
		drop_space(slot->pointer);
	table_free(table);
}

void spaces_sweep(struct spaces *spaces)
{
	drop_all(&spaces->gone);
}

void spaces_free(struct spaces *spaces)
{
	drop_all(&spaces->gone);
	drop_all(&spaces->by_pid);
}
