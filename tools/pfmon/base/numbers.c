// SPDX-License-Identifier: MIT
#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

/* Whether the comma after the @length digits at @item could be a part of their number. */
static bool comma_may_be_in_number(const char *item, size_t length, bool small_values)
{
	const char *const next = item + length + 1;
	const size_t digits = strspn(next, DIGITS);
	const bool bare = !next[digits] || next[digits] == ',';

	if (digits > 1 && *next == '0')
		return true;
	if (small_values || *item == '0')
		return false;
	/* 10,500 has a thousands separator, and 2,5M or 2,5ms a decimal comma. */
	if (bare)
		return length <= 3 && digits == 3;
	return length <= 2 && digits && digits <= 3 && strchr("kKMGTeEnumsh", next[digits]);
}

bool list_is_ambiguous(const char *list, bool small_values)
{
	for (const char *item = list; strchr(item, ','); item = strchr(item, ',') + 1) {
		const size_t length = strspn(item, DIGITS);

		if (length && item[length] == ',' &&
		    comma_may_be_in_number(item, length, small_values))
			return true;
	}
	return false;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < MAX_CPUS;
}

bool parse_cpu_list(const char *text, bool *cpus, struct error *error)
{
	const char *next = text;
	unsigned long first, last;

	memset(cpus, 0, MAX_CPUS * sizeof(*cpus));
	while (parse_cpu(&next, &first)) {
		last = first;
		if (*next == '-') {
			next++;
			if (!parse_cpu(&next, &last) || last < first)
				break;
		}
		while (first <= last)
			cpus[first++] = true;
		if (!*next || !strcmp(next, "\n"))
			return true;
		if (*next++ != ',')
			break;
	}
	return fail(error, "'%s' is not a list such as 0,2-3 of CPUs below %d", text, MAX_CPUS);
}

static char *digits_before(char *end, uint64_t number)
{
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

const char *format_count(char text[COUNT_TEXT_SIZE], uint64_t count, enum count_style style)
{
	char *start = text + COUNT_TEXT_SIZE - 1;

	if (style == COUNT_HEX) {
		snprintf(text, COUNT_TEXT_SIZE, "0x%016" PRIx64, count);
		return text;
	}
	*start = '\0';
	for (; style != COUNT_PLAIN && count >= 1000; count /= 1000) {
		/* The 1 keeps the group's zeros, and gives its place to the separator. */
		start = digits_before(start, 1000 + count % 1000);
		*start = style == COUNT_US ? ',' : '.';
	}
	return digits_before(start, count);
}
