// SPDX-License-Identifier: MIT
/*
 * A profile as pprof reads it: the message Profile of its profile.proto, compressed with gzip.  The
 * fields of a message may come in any order, so each goes out as soon as it is known.
 */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "report/report.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define MAX_VARINT 10

/* The numbers of the fields, by message */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,
	LABEL_UNIT = 4,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7, /* then files, lines and inlined frames */
	MAPPING_HAS_INLINED = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2
};

struct message {
	uint8_t *bytes;
	size_t size;
	size_t room;
};

struct writer {
	FILE *file;
	const struct results *results;
	z_stream stream;
	struct message profile; /* what has yet to be compressed */
	struct table strings, mappings, functions; /* to 1 + an index, or to an id */
};

static void put_raw(struct message *message, const void *bytes, size_t size)
{
	if (size > message->room - message->size) {
		message->room = 2 * (message->size + size);
		message->bytes = resize(message->bytes, message->room, 1);
	}
	if (size)
		memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

static void put_varint(struct message *message, uint64_t number)
{
	uint8_t bytes[MAX_VARINT];

	put_raw(message, bytes, varint_put(bytes, number) - bytes);
}

static void put_number(struct message *message, unsigned int field, uint64_t number)
{
	put_varint(message, field << 3 | WIRE_NUMBER);
	put_varint(message, number);
}

static void put_bytes(struct message *message, unsigned int field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	put_raw(message, bytes, size);
}

/* Frees @inner. */
static void put_message(struct message *message, unsigned int field, struct message *inner)
{
	put_bytes(message, field, inner->bytes, inner->size);
	free(inner->bytes);
	*inner = (struct message){};
}

/* A failed write is reported when the file is closed. */
static void send(struct writer *writer, int flush)
{
	uint8_t block[16384];

	writer->stream.next_in = writer->profile.bytes;
	writer->stream.avail_in = writer->profile.size;
	do {
		writer->stream.next_out = block;
		writer->stream.avail_out = sizeof(block);
		deflate(&writer->stream, flush);
		fwrite(block, 1, sizeof(block) - writer->stream.avail_out, writer->file);
	} while (!writer->stream.avail_out);
	writer->profile.size = 0;
}

/* For a text that is interned, or NULL. */
static uint64_t string_index(struct writer *writer, const char *text)
{
	struct slot *const slot = table_get(&writer->strings, (uintptr_t)text, 0);

	if (!slot->number) {
		slot->number = writer->strings.count;
		put_bytes(&writer->profile, PROFILE_STRING, text, text ? strlen(text) : 0);
	}
	return slot->number - 1;
}

static uint64_t mapping_id(struct writer *writer, const char *module)
{
	struct slot *const slot = table_get(&writer->mappings, (uintptr_t)module, 0);
	struct message mapping = {};

	if (slot->number)
		return slot->number;
	slot->number = writer->mappings.count;
	put_number(&mapping, MAPPING_ID, slot->number);
	put_number(&mapping, MAPPING_FILE, string_index(writer, module));
	/* Or pprof would look for names in whatever file has that path now. */
	for (unsigned int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
		put_number(&mapping, field, true);
	put_message(&writer->profile, PROFILE_MAPPING, &mapping);
	return slot->number;
}

static uint64_t function_id(struct writer *writer, const struct frame *frame)
{
	const uint64_t name = string_index(writer, frame->function);
	const uint64_t file = string_index(writer, frame->file);
	struct slot *const slot = table_get(&writer->functions, name, file);
	struct message function = {};

	if (slot->number)
		return slot->number;
	slot->number = writer->functions.count;
	put_number(&function, FUNCTION_ID, slot->number);
	put_number(&function, FUNCTION_NAME, name);
	put_number(&function, FUNCTION_FILE, file);
	put_message(&writer->profile, PROFILE_FUNCTION, &function);
	return slot->number;
}

static void put_location(struct writer *writer, size_t index)
{
	const struct location *const location = &writer->results->locations[index];
	struct frame frames[MAX_INLINED + 1];
	const size_t depth = location_frames(writer->results, location, frames);
	struct message message = {}, line = {};

	put_number(&message, LOCATION_ID, index + 1);
	if (location->module)
		put_number(&message, LOCATION_MAPPING, mapping_id(writer, location->module));
	put_number(&message, LOCATION_ADDRESS,
		   location->file_address ? location->file_address : location->address);
	for (size_t i = 0; i < depth; i++) {
		put_number(&line, LINE_FUNCTION, function_id(writer, &frames[i]));
		put_number(&line, LINE_NUMBER, frames[i].line);
		put_message(&message, LOCATION_LINE, &line);
	}
	put_message(&writer->profile, PROFILE_LOCATION, &message);
	send(writer, Z_NO_FLUSH);
}

static void put_label(struct writer *writer, struct message *sample, const char *key,
		      const char *text)
{
	struct message label = {};

	put_number(&label, LABEL_KEY, string_index(writer, intern(key)));
	put_number(&label, LABEL_TEXT, string_index(writer, intern(text)));
	put_message(sample, SAMPLE_LABEL, &label);
}

/* Without a unit, pprof would take a 0 for no label. */
static void put_id(struct writer *writer, struct message *sample, const char *key, uint64_t id)
{
	struct message label = {};

	put_number(&label, LABEL_KEY, string_index(writer, intern(key)));
	put_number(&label, LABEL_NUMBER, id);
	put_number(&label, LABEL_UNIT, string_index(writer, intern("id")));
	put_message(sample, SAMPLE_LABEL, &label);
}

static void put_sample(struct writer *writer, uint32_t run, const struct slot *slot,
		       const struct message *labels)
{
	const struct results *const results = writer->results;
	const struct stack *stack = &results->stacks[slot->key];
	struct message sample = {}, packed = {};

	for (; stack->caller != NONE; stack = &results->stacks[stack->caller])
		put_varint(&packed, stack->location + 1);
	put_message(&sample, SAMPLE_LOCATIONS, &packed);
	put_varint(&packed, slot->number);
	for (size_t i = 0; i < results->nr_events; i++)
		if (results->events[i].period)
			put_varint(&packed, i == slot->subkey ?
						    scale_count(slot->number, 1,
								results_period(results, run, i)) :
						    0);
	put_message(&sample, SAMPLE_VALUES, &packed);
	put_raw(&sample, labels->bytes, labels->size);
	put_label(writer, &sample, "program", stack->program);
	put_message(&writer->profile, PROFILE_SAMPLE, &sample);
}

static void put_unit(struct writer *writer, const struct unit *unit)
{
	const struct run *const run = &writer->results->runs[unit->run];
	struct message labels = {};
	struct table scratch;
	const struct table *const profile = unit_profile(unit, &scratch);

	if (run->rank >= 0)
		put_id(writer, &labels, "rank", run->rank);
	if (unit->kind != UNIT_TOTAL)
		put_id(writer, &labels, unit->kind == UNIT_CPU ? "cpu" : "thread",
		       unit->kind == UNIT_CPU ? unit->cpu : unit->tid);
	table_for_each(slot, profile)
		put_sample(writer, unit->run, slot, &labels);
	send(writer, Z_NO_FLUSH);
	table_free(&scratch);
	free(labels.bytes);
}

static void put_type(struct writer *writer, unsigned int field, const char *name)
{
	const char *const unit = strcasestr(name, "-clock") ? "nanoseconds" : "count";
	struct message type = {};

	put_number(&type, TYPE_NAME, string_index(writer, intern(name)));
	put_number(&type, TYPE_UNIT, string_index(writer, intern(unit)));
	put_message(&writer->profile, field, &type);
}

static void put_heading(struct writer *writer)
{
	const struct results *const results = writer->results;
	const struct series times = series_of_times(results);
	struct message *const profile = &writer->profile;
	struct notes notes = {};
	bool first = true;

	string_index(writer, NULL);
	put_type(writer, PROFILE_SAMPLE_TYPE, "samples");
	for (const struct event *event = results->events;
	     event < results->events + results->nr_events; event++) {
		if (event->period)
			put_type(writer, PROFILE_SAMPLE_TYPE, event->name);
		if (!event->period || !first)
			continue;
		first = false;
		put_type(writer, PROFILE_PERIOD_TYPE, event->name);
		put_number(profile, PROFILE_PERIOD, event->period);
		put_number(profile, PROFILE_DEFAULT_TYPE, string_index(writer, event->name));
	}
	put_number(profile, PROFILE_DURATION,
		   (uint64_t)fmin(times.mean * times.count * NS_PER_S + 0.5, 0x1p62));
	notes_on_everything(&notes, results);
	for (size_t i = 0; i < notes.count; i++)
		put_number(profile, PROFILE_COMMENT, string_index(writer, intern(notes.lines[i])));
	notes_free(&notes);
}

void pprof_write(FILE *file, const struct results *results)
{
	struct writer writer = { .file = file, .results = results };

	if (deflateInit2(&writer.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		die("out of memory");
	put_heading(&writer);
	for (size_t i = 0; i < results->nr_locations; i++)
		put_location(&writer, i);
	for (size_t i = 0; i < results->nr_units; i++)
		put_unit(&writer, results->units[i]);
	send(&writer, Z_FINISH);
	deflateEnd(&writer.stream);
	free(writer.profile.bytes);
	table_free(&writer.strings);
	table_free(&writer.mappings);
	table_free(&writer.functions);
}
