// SPDX-License-Identifier: MIT
#include "report/short_names.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

#define DOTS "..."
#define DEEPEST_TEMPLATE_SHOWN 3

/* The length of what begins here and only looks like a bracket, or 0. */
static size_t no_bracket(const char *text)
{
	static const char *const words[] = {
		"(anonymous namespace)",
		"operator()",
		"operator<=>",
		"operator<<",
		"operator>>",
		"operator<",
		"operator>",
		"->",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strncmp(text, words[i], strlen(words[i])))
			return strlen(words[i]);
	return 0;
}

/* Empties the @pair of brackets wherever @depth others enclose it.  The text can only shrink. */
static void empty_brackets(char *text, const char pair[2], unsigned int depth, bool keep_pair)
{
	unsigned int open = 0;
	char *to = text;

	for (const char *from = text; *from;) {
		const size_t word = no_bracket(from), length = word ? word : 1;
		const bool opens = !word && *from == pair[0];
		const bool closes = !word && *from == pair[1] && open;

		open -= closes;
		if (open < depth || (open == depth && (keep_pair || !(opens || closes))))
			to = (char *)memmove(to, from, length) + length;
		open += opens;
		from += length;
	}
	*to = '\0';
}

/* A template's name begins with the type of its result.  Its arguments have been emptied. */
static char *without_result(char *text)
{
	char *name = text;
	unsigned int braces = 0;

	for (char *next = text; *next && (braces || *next != '(' || no_bracket(next));) {
		const size_t word = no_bracket(next);

		if (!strncmp(next, "operator", 8))
			break;
		braces += (*next == '{') - (*next == '}' && braces);
		if (*next == ' ' && !braces && next[1] != '<')
			name = next + 1;
		next += word ? word : 1;
	}
	return strchr(name, '(') ? name : text;
}

/* From a place where @joint follows, if there is one, and never within a character. */
static const char *ending(const char *text, size_t columns, const char *joint)
{
	const char *start = text, *whole, *interned;
	char *cut;

	if (strlen(text) <= columns)
		return intern(text);
	start += strlen(text) - columns + strlen(DOTS);
	while ((*start & 0xc0) == 0x80)
		start++;
	whole = strstr(start, joint);
	cut = format_string(DOTS "%s", whole ? whole : start);
	interned = intern(cut);
	free(cut);
	return interned;
}

const char *short_name(const char *name, size_t columns)
{
	const char *shortened;
	char *text;

	if (strlen(name) <= columns)
		return name;
	text = copy_string(name);
	empty_brackets(text, "()", 0, true);
	for (unsigned int depth = DEEPEST_TEMPLATE_SHOWN + 1; depth-- && strlen(text) > columns;)
		empty_brackets(text, "<>", depth, true);
	shortened = ending(strlen(text) > columns ? without_result(text) : text, columns, "::");
	free(text);
	return shortened;
}

const char *short_path(const char *path, size_t columns)
{
	char here[PATH_MAX];
	const size_t length = getcwd(here, sizeof(here)) ? strlen(here) : 0;

	if (length && !strncmp(path, here, length) && path[length] == '/')
		path += length + 1;
	return ending(path, columns, "/");
}

/* "ns::solve<int>(int) const [clone .isra.0]", "solve._omp_fn.0" and "solve_" become "solve". */
static bool is_bare_form(const char *name, const char *typed)
{
	char *const text = copy_string(name), *end = text;
	const size_t wanted = strlen(typed);
	bool like = false;

	empty_brackets(text, "<>", 0, false);
	while (*end && *end != '.' && (*end != '(' || no_bracket(end)))
		end += no_bracket(end) ? no_bracket(end) : 1;
	for (int tries = 2; tries-- && !like && (size_t)(end - text) >= wanted; end--) {
		const char *const start = end - wanted;

		like = !strncasecmp(start, typed, wanted) &&
		       (start == text || start[-1] == ':' || start[-1] == ' ');
		if (end == text || end[-1] != '_')
			break;
	}
	free(text);
	return like;
}

enum likeness name_likeness(const char *name, const char *typed)
{
	if (!strcmp(name, typed))
		return LIKE_EXACTLY;
	/* It may be copied from a report. */
	if (is_bare_form(name, typed) || !strcmp(short_name(name, NAME_COLUMNS), typed))
		return LIKE_BARE;
	return strcasestr(name, typed) ? LIKE_IN_PART : UNLIKE;
}
