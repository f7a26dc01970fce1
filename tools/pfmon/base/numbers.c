// SPDX-License-Identifier: MIT
#include "base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

static bool not_a_number(const char *text, struct error *error)
{
	return fail(error, "'%s' is not a number such as 5000, 1e6, 2M or 0x10000", text);
}

static bool too_large(const char *text, struct error *error)
{
	return fail(error, "'%s' is too large", text);
}

/* The power of ten that an ending such as "e6" or "M" stands for. */
static bool parse_ending(const char *ending, long *exponent)
{
	static const char units[] = "kKMMGGTT";
	const char *const unit = strchr(units, *ending);
	const char *digits = ending + 1;

	*exponent = 0;
	if (!*ending)
		return true;
	if (unit) {
		*exponent = 3 * ((unit - units) / 2 + 1);
		return !ending[1];
	}
	if (*ending != 'e' && *ending != 'E')
		return false;
	digits += *digits == '+' || *digits == '-';
	if (!*digits || digits[strspn(digits, DIGITS)] || strlen(digits) > 3)
		return false;
	*exponent = strtol(ending + 1, NULL, 10);
	return true;
}

static bool shift_left(uint64_t *value, long places)
{
	while (places-- > 0)
		if (__builtin_mul_overflow(*value, 10, value))
			return false;
	return true;
}

static bool parse_hex(const char *text, unsigned int decimals, uint64_t *value, struct error *error)
{
	if (!text[2] || text[2 + strspn(text + 2, DIGITS "abcdefABCDEF")])
		return not_a_number(text, error);
	errno = 0;
	*value = strtoull(text, NULL, 16);
	return (!errno && shift_left(value, decimals)) || too_large(text, error);
}

bool parse_number(const char *text, unsigned int decimals, uint64_t *value, struct error *error)
{
	const long whole = strspn(text, DIGITS);
	const long fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	const char *const ending = text + whole + (fraction ? fraction + 1 : 0);
	long places;

	if (!strncasecmp(text, "0x", 2))
		return parse_hex(text, decimals, value, error);
	if (!(whole + fraction) || !parse_ending(ending, &places))
		return not_a_number(text, error);
	if (!decimals && fraction && !*ending)
		return fail(error, "'%s' is not a whole number; leave out separators", text);

	/* From here on: how many more digits stand before the point. */
	places += whole + decimals;
	*value = 0;
	for (const char *digit = text; digit < ending; digit++) {
		if (*digit == '.')
			continue;
		if (places-- <= 0) {
			if (*digit != '0')
				return fail(error, "'%s' has too many decimals", text);
		} else if (!shift_left(value, 1) ||
			   __builtin_add_overflow(*value, *digit - '0', value)) {
			return too_large(text, error);
		}
	}
	return shift_left(value, places) || too_large(text, error);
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

const char *format_count(char text[COUNT_TEXT_SIZE], uint64_t count, enum count_style style)
{
	char digits[COUNT_TEXT_SIZE], *end = text;
	const int length = snprintf(digits, sizeof(digits),
				    style == COUNT_HEX ? "0x%016" PRIx64 : "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if ((style == COUNT_US || style == COUNT_EU) && i && (length - i) % 3 == 0)
			*end++ = style == COUNT_US ? ',' : '.';
		*end++ = digits[i];
	}
	*end = '\0';
	return text;
}
