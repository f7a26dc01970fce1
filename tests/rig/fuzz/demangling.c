// SPDX-License-Identifier: MIT
/* pfmon's reading of Fortran's symbols, and the short names that it makes of C++'s. */
#include "base/util.h"
#include "fuzz.h"
#include "report/short_names.h"
#include "symbols/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t columns = 16 + size % NAME_COLUMNS;
	char *const bytes = text_of(data, size);
	const char *const text = intern(bytes);

	assert(*readable_name(bytes) || !*bytes);
	assert(strlen(short_name(text, columns)) <= columns);
	assert(strlen(short_path(text, columns)) <= columns);
	/* A name that is copied from a report finds its function. */
	assert(name_likeness(text, short_name(text, NAME_COLUMNS)) >= LIKE_BARE);
	free(bytes);
	return 0;
}
