// SPDX-License-Identifier: MIT
/* Numbers, periods, times and shares, against the C library's reading and against each other. */
#include <math.h>

#include "fuzz.h"
#include "libpfm-glue/number.h"

static long double worth_of(const char *ending, long double bare)
{
	static const struct {
		const char *name;
		long double worth;
	} units[] = {
		{ "ns", 1 },	{ "us", 1e3 }, { "µs", 1e3 },	{ "ms", 1e6 },	 { "s", 1e9 },
		{ "sec", 1e9 }, { "m", 6e10 }, { "min", 6e10 }, { "h", 3.6e12 }, { "%", 100 }
	};

	for (size_t i = 0; i < sizeof(units) / sizeof(units[0]); i++)
		if (!strcmp(ending + (*ending == ' '), units[i].name))
			return units[i].worth;
	return *ending ? bare * powl(1000, strcspn("kKMMGGTT", ending) / 2 + 1) : bare;
}

static bool is_near(const char *text, long double bare, uint64_t value)
{
	char *ending;
	const long double number = strtold(text, &ending);

	return fabsl(number * worth_of(ending, bare) - value) <= value * 1e-17L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *const text = text_of(data, size);
	struct pfg_error error;
	uint64_t value, other;

	if (!pfg_parse_amount(text, &value, &error))
		assert(is_near(text, 1, value));
	if (!pfg_parse_time(text, "ms", &value, &error))
		assert(is_near(text, 1e6, value));
	if (!pfg_parse_percent(text, &value, &error))
		assert(is_near(text, 100, value));
	if (pfg_parse_number(text, &other) || pfg_parse_period(text, &other))
		assert(!pfg_parse_amount(text, &value, &error) && value == other);
	free(text);
	return 0;
}
