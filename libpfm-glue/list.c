// SPDX-License-Identifier: MIT
#include "list.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "request.h"

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* At a brace, the end, or a comma that is not between slashes. */
static const char *end_of_item(const char *text)
{
	bool in_terms = false;

	for (; *text && *text != '{' && *text != '}' && (in_terms || *text != ','); text++)
		in_terms ^= *text == '/';
	return text;
}

static bool add(struct pfg_list *list, const char *text, size_t length)
{
	const size_t used = strlen(list->item);

	if (used + length >= sizeof(list->item))
		return false;
	memcpy(list->item + used, text, length);
	list->item[used + length] = '\0';
	return true;
}

/* They are perf's letters, and go before a period. */
static int add_group_modifiers(struct pfg_list *list, struct pfg_error *error)
{
	const char *const first = skip_spaces(list->group_end + 1);

	if (*first && *first != ',' && *first != ':')
		return pfg_fail(error, EINVAL, "'%s' follows a group's brace, and not a comma",
				first);
	for (const char *c = first + (*first == ':'); *c && *c != ','; c++) {
		const char *const modifier = pfg_perf_modifier(*c);

		if (isspace((unsigned char)*c))
			continue;
		if (!modifier)
			return pfg_fail(error, EINVAL, "'%s' after a group is not %s", first,
					"perf's modifiers, such as :u or :uk");
		if (*list->item && (!add(list, ":", 1) || !add(list, modifier, strlen(modifier))))
			return pfg_fail_too_long(error);
	}
	return 0;
}

static int copy_item(struct pfg_list *list, const char *start, const char *end,
		     struct pfg_error *error)
{
	const char *const at = memchr(start, '@', end - start), *const name_end = at ? at : end;
	int result = 0;

	list->item[0] = '\0';
	if (!add(list, start, name_end - start))
		return pfg_fail_too_long(error);
	if (list->group_end)
		result = add_group_modifiers(list, error);
	if (!result && !add(list, name_end, end - name_end))
		return pfg_fail_too_long(error);
	return result;
}

int pfg_list_next(struct pfg_list *list, struct pfg_error *error)
{
	const char *start, *end;
	int result;

	if (!list->next)
		return 0;
	start = skip_spaces(list->next);
	list->joins_previous = list->group_end;
	if (!list->group_end && *start == '{') {
		list->group_end = strchr(start, '}');
		if (!list->group_end)
			return pfg_fail(error, EINVAL, "the group '%s' has no closing brace",
					start);
		start = skip_spaces(start + 1);
	}
	end = end_of_item(start);
	if (*end == '{' || (*end == '}' && end != list->group_end))
		return pfg_fail(error, EINVAL, "a brace is out of place in '%s'; %s", start,
				"a group is {a,b}, and holds no other");
	result = copy_item(list, start, end, error);
	if (result)
		return result;
	if (*end == '}') {
		list->group_end = NULL;
		end += strcspn(end, ",");
	}
	list->next = *end ? end + 1 : NULL;
	return 1;
}
