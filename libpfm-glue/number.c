// SPDX-License-Identifier: MIT
/* Not strtoull() or strtod(): they take signs and blanks, round, and follow the locale. */
#include "number.h"

#include <string.h>

#include "internal.h"

#define DIGITS "0123456789"

/* Within this distance of wrapping, the kernel takes a PMD to be waiting for an overflow. */
#define PERIOD_LIMIT BIT(62)

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

static bool is_hex(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/* Returns the text after a decimal or 0x number; NULL if there is none or it is too large. */
static const char *scan_number(const char *text, uint64_t *value)
{
	const bool hex = is_hex(text);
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

/* It stands for factor * 10^decimals.  A list of them ends with a NULL name. */
struct unit {
	const char *name;
	unsigned int decimals;
	unsigned int factor;
};

static const struct unit time_units[] = {
	{ "ns", 0, 1 },	 { "us", 3, 1 }, { "µs", 3, 1 },   { "ms", 6, 1 },   { "s", 9, 1 },
	{ "sec", 9, 1 }, { "m", 9, 60 }, { "min", 9, 60 }, { "h", 9, 3600 }, {},
};

static const struct unit *find_unit(const struct unit *units, const char *name)
{
	while (units->name && strcmp(units->name, name) != 0)
		units++;
	return units->name ? units : NULL;
}

/* Returns the text after an ending such as "e6" or "M", and the power of ten that it stands for. */
static const char *scan_exponent(const char *text, long *exponent)
{
	static const char prefixes[] = "kKMMGGTT";
	const char *const prefix = *text ? strchr(prefixes, *text) : NULL;
	const char *digit;
	size_t length;

	*exponent = prefix ? 3 * ((prefix - prefixes) / 2 + 1) : 0;
	if (*text != 'e' && *text != 'E')
		return prefix ? text + 1 : text;
	digit = text + 1 + (text[1] == '+' || text[1] == '-');
	length = strspn(digit, DIGITS);
	if (!length || length > 3)
		return text;
	while (length--)
		*exponent = 10 * *exponent + (*digit++ - '0');
	if (text[1] == '-')
		*exponent = -*exponent;
	return digit;
}

/* A number as it was written. */
struct numeral {
	const char *digits_end;
	long whole_digits; /* before the point, once the exponent has moved it */
	const char *rest;
};

static bool scan_numeral(const char *text, struct numeral *numeral)
{
	const size_t whole = strspn(text, DIGITS);
	const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	long exponent;

	if (is_hex(text)) {
		numeral->digits_end = text + 2 + strspn(text + 2, DIGITS "abcdefABCDEF");
		numeral->rest = scan_exponent(numeral->digits_end, &numeral->whole_digits);
		return numeral->digits_end > text + 2;
	}
	numeral->digits_end = text + whole + (fraction ? fraction + 1 : 0);
	numeral->rest = scan_exponent(numeral->digits_end, &exponent);
	numeral->whole_digits = (long)whole + exponent;
	return whole || fraction;
}

static int evaluate(const char *text, const struct numeral *numeral, const struct unit *unit,
		    uint64_t *value, struct pfg_error *error)
{
	long places = numeral->whole_digits + unit->decimals;
	bool overflow = false;

	*value = 0;
	if (is_hex(text))
		overflow = !scan_number(text, value);
	for (const char *digit = text; !is_hex(text) && digit < numeral->digits_end; digit++) {
		if (*digit == '.')
			continue;
		if (places-- > 0)
			overflow |= __builtin_mul_overflow(*value, 10, value) ||
				    __builtin_add_overflow(*value, *digit - '0', value);
		else if (*digit != '0')
			return pfg_fail(error, EINVAL, "'%s' has too many decimals", text);
	}
	while (places-- > 0)
		overflow |= __builtin_mul_overflow(*value, 10, value);
	if (overflow || __builtin_mul_overflow(*value, unit->factor, value))
		return pfg_fail(error, ERANGE, "'%s' is too large", text);
	return 0;
}

int pfg_parse_amount(const char *text, uint64_t *value, struct pfg_error *error)
{
	struct numeral numeral;

	if (!scan_numeral(text, &numeral) || *numeral.rest)
		return pfg_fail(error, EINVAL,
				"'%s' is not a number such as 5000, 1e6, 2M or 0x10000", text);
	/* Much of the world writes 100000 as 100.000. */
	if (!*numeral.digits_end && strchr(text, '.'))
		return pfg_fail(error, EINVAL, "'%s' is not a whole number; leave out separators",
				text);
	return evaluate(text, &numeral, &(struct unit){ .factor = 1 }, value, error);
}

bool pfg_parse_period(const char *text, uint64_t *period)
{
	return !pfg_parse_amount(text, period, NULL) && *period && *period < PERIOD_LIMIT;
}

/* NULL unless @text is a number, alone or with one of @units. */
static const struct unit *scan_with_unit(const char *text, const struct unit *units,
					 const char *bare_unit, struct numeral *numeral)
{
	if (!scan_numeral(text, numeral))
		return NULL;
	if (!*numeral->rest)
		return find_unit(units, bare_unit);
	/* In 5Ms, the M is more likely a slip for milli than a million. */
	if (*numeral->digits_end && strchr("kKMGT", *numeral->digits_end))
		return NULL;
	return find_unit(units, numeral->rest + (*numeral->rest == ' '));
}

int pfg_parse_time(const char *text, const char *bare_unit, uint64_t *ns, struct pfg_error *error)
{
	struct numeral numeral;
	const struct unit *const unit = scan_with_unit(text, time_units, bare_unit, &numeral);

	if (!unit)
		return pfg_fail(error, EINVAL,
				"'%s' is not a time such as 500ms, 1.5s or 2min, or a number of %s",
				text, bare_unit);
	return evaluate(text, &numeral, unit, ns, error);
}

int pfg_parse_percent(const char *text, uint64_t *hundredths, struct pfg_error *error)
{
	static const struct unit units[] = { { "%", 2, 1 }, {} };
	struct numeral numeral;
	const struct unit *const unit = scan_with_unit(text, units, "%", &numeral);

	if (!unit)
		return pfg_fail(error, EINVAL, "'%s' is not a share such as %s", text,
				"90 or 99.5%");
	return evaluate(text, &numeral, unit, hundredths, error);
}
