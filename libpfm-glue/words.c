// SPDX-License-Identifier: MIT
/* Cuts a name into its table, event and attributes, and puts the printed name together. */
#include "request.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

void pfg_spell(struct request *request, const char *format, ...)
{
	const size_t length = strlen(request->name), room = sizeof(request->name) - length;
	va_list args;

	va_start(args, format);
	if ((size_t)vsnprintf(request->name + length, room, format, args) >= room)
		request->too_long = true;
	va_end(args);
}

int pfg_fail_too_long(struct pfg_error *error)
{
	return pfg_fail(error, EINVAL, "an event name is longer than %d characters",
			PFG_NAME_MAX - 1);
}

/* r1c2, r0x1c2 or 0x1c2 */
bool pfg_parse_raw_code(const char *word, uint64_t *code)
{
	char number[PFG_NAME_MAX + 2] = "0x";
	const bool has_r = *word == 'r' || *word == 'R';

	if (!strncasecmp(word + has_r, "0x", 2))
		return pfg_parse_number(word + has_r, code);
	stpcpy(number + 2, word + has_r);
	return has_r && pfg_parse_number(number, code);
}

static int read_whole(const char *typed, bool intel, char *whole, struct pfg_error *error)
{
	size_t length = 0;

	for (const char *c = typed; *c; c++) {
		if (isspace((unsigned char)*c))
			continue;
		if (length == PFG_NAME_MAX - 1)
			return pfg_fail_too_long(error);
		whole[length++] = *c;
	}
	whole[length] = '\0';
	if (strpbrk(whole, "{}"))
		return pfg_fail(error, EINVAL, "'%s' is a group in braces, not one event", typed);
	if (strstr(whole, ":::"))
		return pfg_fail(error, EINVAL, "%s: only PAPI takes a component's name and ':::'",
				typed);
	if (strchr(whole, '/')) {
		const int result = pfg_respell_terms(typed, intel, whole, error);

		if (result)
			return result;
	}
	/* libpfm4 would encode what precedes the comma, and drop the rest. */
	if (strchr(whole, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", typed);
	return 0;
}

int pfg_cut_words(const char *typed, bool intel, struct words *words, struct pfg_error *error)
{
	const int result = read_whole(typed, intel, words->whole, error);
	char *rest = words->text, *mark, *word;

	if (result)
		return result;
	stpcpy(words->text, words->whole);
	words->typed = typed;
	words->table = NULL;
	words->nr_attributes = 0;
	words->nr_taken = 0;

	mark = strstr(rest, "::");
	if (mark) {
		*mark = '\0';
		words->table = rest;
		rest = mark + 2;
	}
	words->event = strsep(&rest, ":.");
	if (!*words->event)
		return pfg_fail(error, EINVAL, "an event name is missing in '%s'", typed);
	while ((word = strsep(&rest, ":."))) {
		if (*word)
			words->attributes[words->nr_attributes++] = word;
	}
	return 0;
}
