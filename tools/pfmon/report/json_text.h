/* SPDX-License-Identifier: MIT */
/*
 * A JSON object that is too large to parse at once.  This only finds where its members, and the
 * elements of its arrays, begin and end.  Jansson parses each of those when it is wanted.
 */
#ifndef PFMON_JSON_TEXT_H
#define PFMON_JSON_TEXT_H

#include <jansson.h>

#include "base/util.h"

struct json_text {
	const char *data;
	size_t size;
	bool is_mapped; /* from a file, so that what has been read can leave memory */
	struct error *error;
	bool ok; /* false after the first fault, which is in the error */

	json_t *members; /* each key to the place where its value begins */
	size_t released; /* up to here */
};

/* From the beginning of a file, which is enough to refuse most that are no results. */
bool json_text_may_be_ours(const char *data, size_t size, struct error *error);

/* For a text of which the first four fields are set.  Close it even after a failure. */
bool json_text_open(struct json_text *text);
void json_text_close(struct json_text *text);

/* NULL if there is no such member, or after a fault.  The caller releases it. */
json_t *json_text_member(struct json_text *text, const char *key);
/* A place for json_text_element(), or 0 if the member is missing or no array. */
size_t json_text_array(const struct json_text *text, const char *key);
/* NULL at the array's end, or after a fault.  The caller releases it. */
json_t *json_text_element(struct json_text *text, size_t *place);
/*
 * Likewise, but if the element's member @key is an array, that is left out, and *@array is a place
 * in it.  Otherwise *@array is 0.
 */
json_t *json_text_element_but(struct json_text *text, size_t *place, const char *key,
			      size_t *array);

#endif
