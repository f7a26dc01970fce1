// SPDX-License-Identifier: MIT
/* The cutting of PAPI's table of presets.  The input is a CPU's name, a preset's, and the table. */
#include "fuzz.h"
#include "libpfm-glue/papi/preset_rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *const text = text_of(data, size), *table = text;
	const char *const cpu = strsep(&table, NEXT_TEXT), *const preset = strsep(&table,
										  NEXT_TEXT);

	/* PAPI's build ends every line. */
	if (table && *table && table[strlen(table) - 1] == '\n') {
		char *const sections = preset_rows_of_cpu(table, cpu);
		char *const rows = preset_rows_of(sections, preset);

		assert(!*rows || (!strncmp(rows, "CPU,", 4) && strcasestr(rows, preset)));
		free(rows);
		free(sections);
	}
	free(text);
	return 0;
}
