// SPDX-License-Identifier: MIT
#include "report/json_text.h"

#include <string.h>
#include <sys/mman.h>

#define MIB (1UL << 20)
/* Of one member or element, such as the summary.  Parsed, it takes 20 times as much. */
#define LARGEST_PART (256 * MIB)
#define RELEASE_STEP (8 * MIB)
#define MAX_MEMBERS 1000
#define ADVICE "; save results with --format=json --outfile=FILE"

static size_t skip_blanks(const char *data, size_t size, size_t at)
{
	while (at < size &&
	       (data[at] == ' ' || data[at] == '\n' || data[at] == '\t' || data[at] == '\r'))
		at++;
	return at;
}

static size_t first_token(const char *data, size_t size)
{
	return skip_blanks(data, size, size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0);
}

static bool names_us(const char *data)
{
	return memmem(data, MIB, "\"pfmon\"", strlen("\"pfmon\""));
}

bool json_text_may_be_ours(const char *data, size_t size, struct error *error)
{
	const size_t start = first_token(data, size);

	if (start == size)
		return fail(error, "the file is empty" ADVICE);
	if (data[start] != '{')
		return fail(
			error,
			"not a pfmon result, or other output is mixed in: it does not begin with {" ADVICE);
	/* Sorted or reversed, the keys still have that one near an end. */
	return size < MIB || names_us(data) || names_us(data + size - MIB) ||
	       fail(error, "not a pfmon result: it lacks \"format\": \"pfmon\"");
}

static void release(struct json_text *text, size_t until)
{
	const size_t end = until / RELEASE_STEP * RELEASE_STEP;

	if (text->is_mapped && end > text->released)
		madvise((void *)(text->data + text->released), end - text->released, MADV_DONTNEED);
	text->released = end;
}

/* Returns 0, which is the place of no value. */
static size_t fault(struct json_text *text, size_t at, const char *problem)
{
	const char *line = text->data, *const end = text->data + at;
	size_t number = 1;

	for (const char *next; (next = memchr(line, '\n', end - line)); line = next + 1)
		number++;
	if (text->ok)
		fail(text->error, "%s at line %zu, column %zu: %s",
		     at == text->size ? "cut short" : "damaged JSON", number,
		     (size_t)(end - line) + 1, problem);
	text->ok = false;
	return 0;
}

static size_t next_token(const struct json_text *text, size_t at)
{
	return skip_blanks(text->data, text->size, at);
}

static bool has(const struct json_text *text, size_t at, char token)
{
	return at < text->size && text->data[at] == token;
}

/* Returns the place of the closing quote, or the text's size. */
static size_t end_of_string(const struct json_text *text, size_t at)
{
	for (at++; at < text->size && text->data[at] != '"' && text->data[at]; at++)
		at += text->data[at] == '\\';
	return at < text->size ? at : text->size;
}

/* Returns the place of the comma, colon or bracket that follows it. */
static size_t end_of_value(struct json_text *text, size_t at)
{
	for (size_t depth = 0; at < text->size; at++) {
		char token = text->data[at];

		if (token == '"') {
			at = end_of_string(text, at);
			release(text, at);
			token = at < text->size ? text->data[at] : '"';
		}
		if (!token)
			return fault(text, at, "a zero byte");
		if (token == '[' || token == '{')
			depth++;
		else if (token == ']' || token == '}' ? !depth-- :
							!depth && (token == ',' || token == ':'))
			return at;
	}
	return fault(text, text->size, "a bracket or a quote is not closed");
}

static json_t *parse(struct json_text *text, size_t start, size_t end)
{
	json_error_t syntax;
	json_t *value;

	if (!text->ok)
		return NULL;
	if (end - start > LARGEST_PART) {
		text->ok = fail(text->error,
				"too large: one part has %zu MiB, and the limit is %lu",
				(end - start) / MIB, LARGEST_PART / MIB);
		return NULL;
	}
	value = json_loadb(text->data + start, end - start,
			   JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &syntax);
	if (!value)
		fault(text, start + (syntax.position > 0 ? syntax.position - 1 : 0), syntax.text);
	return value;
}

/* Returns the place after its value. */
static size_t note_member(struct json_text *text, size_t at, json_t *members)
{
	const size_t colon = end_of_value(text, at);
	json_t *const key = parse(text, at, colon);
	const size_t value = next_token(text, colon + 1);

	if (!json_is_string(key) || !has(text, colon, ':'))
		fault(text, at, "a key is expected");
	else if (json_object_get(members, json_string_value(key)))
		fault(text, at, "a key comes twice");
	else if (json_object_size(members) == MAX_MEMBERS)
		fault(text, at, "too many keys");
	else
		json_object_set_new(members, json_string_value(key),
				    json_integer((json_int_t)value));
	json_decref(key);
	return text->ok ? end_of_value(text, value) : 0;
}

/* For the object that begins at @at.  Returns the place of the token that follows it. */
static size_t note_members(struct json_text *text, size_t at, json_t *members)
{
	if (has(text, next_token(text, at + 1), '}'))
		at = next_token(text, at + 1);
	else
		do
			at = note_member(text, next_token(text, at + 1), members);
		while (text->ok && has(text, at, ','));
	if (text->ok && !has(text, at, '}'))
		fault(text, at, "a comma or } is expected");
	return next_token(text, at + 1);
}

/* Jansson would call a lack of memory a fault of the text. */
static void *allocate_or_die(size_t size)
{
	return resize(NULL, size, 1);
}

bool json_text_open(struct json_text *text)
{
	size_t at = first_token(text->data, text->size);

	json_set_alloc_funcs(allocate_or_die, free);
	text->members = json_object();
	text->ok = json_text_may_be_ours(text->data, text->size, text->error);
	if (text->ok)
		at = note_members(text, at, text->members);
	if (text->ok && at != text->size)
		fault(text, at, "something follows the results");
	return text->ok;
}

void json_text_close(struct json_text *text)
{
	json_decref(text->members);
}

static size_t place_of(const struct json_text *text, const char *key)
{
	return json_integer_value(json_object_get(text->members, key));
}

json_t *json_text_member(struct json_text *text, const char *key)
{
	const size_t start = place_of(text, key);

	return start ? parse(text, start, end_of_value(text, start)) : NULL;
}

size_t json_text_array(const struct json_text *text, const char *key)
{
	const size_t start = place_of(text, key);

	return start && has(text, start, '[') ? start : 0;
}

json_t *json_text_element(struct json_text *text, size_t *place)
{
	const size_t start = next_token(text, *place + 1);

	if (has(text, *place, '[') && has(text, start, ']'))
		*place = start;
	if (has(text, *place, ']')) {
		const size_t after = next_token(text, *place + 1);

		if (!has(text, after, ',') && !has(text, after, '}'))
			fault(text, after, "a comma or } is expected");
		return NULL;
	}
	if (!has(text, *place, '[') && !has(text, *place, ',')) {
		fault(text, *place, "a comma or ] is expected");
		return NULL;
	}
	*place = end_of_value(text, start);
	return parse(text, start, *place);
}

json_t *json_text_element_but(struct json_text *text, size_t *place, const char *key, size_t *array)
{
	const size_t start = next_token(text, *place + 1);
	json_t *object;

	*array = 0;
	if (!(has(text, *place, '[') || has(text, *place, ',')) || !has(text, start, '{'))
		return json_text_element(text, place);
	object = json_object();
	*place = note_members(text, start, object);
	for (void *member = json_object_iter(object); member;
	     member = json_object_iter_next(object, member)) {
		const size_t at = json_integer_value(json_object_iter_value(member));

		if (!strcmp(json_object_iter_key(member), key) && has(text, at, '['))
			*array = at;
		else if (text->ok)
			json_object_iter_set_new(object, member,
						 parse(text, at, end_of_value(text, at)));
	}
	if (*array)
		json_object_del(object, key);
	if (text->ok)
		return object;
	json_decref(object);
	return NULL;
}
