// SPDX-License-Identifier: MIT
/* Numbers in names and in sysfs.  Unlike strtoull(), these take no sign and are signal-safe. */
#include "internal.h"

/* Within this distance of wrapping, the kernel takes a PMD to be waiting for an overflow. */
#define PERIOD_LIMIT BIT(62)

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* Returns the text after a decimal or 0x number; NULL if there is none or it is too large. */
static const char *scan_number(const char *text, uint64_t *value)
{
	const bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	const unsigned int base = hex ? 16 : 10;
	const char *const first = hex ? text + 2 : text;

	*value = 0;
	for (text = first; digit_value(*text) < base; text++) {
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(*text), value))
			return NULL;
	}
	return text == first ? NULL : text;
}

bool pfg_parse_number(const char *text, uint64_t *value)
{
	const char *const rest = scan_number(text, value);

	return rest && !*rest;
}

/* A number, perhaps followed by k, M, G or an exponent: 2M, 1e6. */
bool pfg_parse_period(const char *text, uint64_t *period)
{
	const char *const rest = scan_number(text, period);
	uint64_t zeros = 0;

	if (!rest || !*period)
		return false;
	if (*rest == 'e' || *rest == 'E') {
		if (!pfg_parse_number(rest + 1, &zeros))
			return false;
	} else if (*rest) {
		zeros = *rest == 'k' || *rest == 'K' ? 3 : *rest == 'M' ? 6 : *rest == 'G' ? 9 : 0;
		if (!zeros || rest[1])
			return false;
	}
	for (; zeros; zeros--) {
		if (__builtin_mul_overflow(*period, 10, period))
			return false;
	}
	return *period < PERIOD_LIMIT;
}
