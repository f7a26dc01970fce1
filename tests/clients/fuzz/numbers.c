// SPDX-License-Identifier: MIT
/* pfmon's numbers and the library's, against the C library's reading and against each other. */
#include <math.h>

#include "../../../libpfm-glue/internal.h"
#undef ARRAY_SIZE
#include "base/numbers.h"
#include "fuzz.h"

static bool is_near(const char *text, unsigned int decimals, uint64_t value)
{
	char *unit;
	const long double number = strtold(text, &unit);
	const int thousands = *unit ? strcspn("kKMMGGTT", unit) / 2 + 1 : 0;

	return fabsl(number * powl(10, 3 * thousands + decimals) - value) <= value * 1e-17L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *const text = text_of(data, size);
	uint64_t value, other;
	struct error error;

	for (unsigned int decimals = 0; decimals <= 9; decimals += 3)
		if (parse_number(text, decimals, &value, &error))
			assert(is_near(text, decimals, value));
	if (pfg_parse_number(text, &other))
		assert(parse_number(text, 0, &value, &error) && value == other);
	if (pfg_parse_period(text, &other) && parse_number(text, 0, &value, &error))
		assert(value == other);
	free(text);
	return 0;
}
