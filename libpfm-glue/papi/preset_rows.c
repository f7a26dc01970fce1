// SPDX-License-Identifier: MIT
/* The table has sections: some lines "CPU,name[,type]", and then lines "PRESET,symbol,...". */
#include "preset_rows.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const char *next_line(const char *line)
{
	const char *const end = strchrnul(line, '\n');

	return end + (*end != '\0');
}

static bool has_fields(const char *line, const char *first, const char *second)
{
	if (strncmp(line, first, strlen(first)) != 0)
		return false;
	line += strlen(first);
	line += strspn(line, " ");
	return !second ||
	       (!strncasecmp(line, second, strlen(second)) && strchr(" ,\n", line[strlen(second)]));
}

static void copy_line(FILE *rows, const char *line)
{
	fwrite(line, 1, next_line(line) - line, rows);
}

static void copy_section(FILE *rows, const char *cpu_line)
{
	const char *first = cpu_line, *end;

	while (*first && !has_fields(first, "PRESET,", NULL))
		first = next_line(first);
	for (end = first; *end && (*end != 'C' || !has_fields(end, "CPU,", NULL));)
		end = next_line(end);
	copy_line(rows, cpu_line);
	fwrite(first, 1, end - first, rows);
}

char *preset_rows_of_cpu(const char *table, const char *cpu)
{
	char *text;
	size_t size;
	FILE *const rows = open_memstream(&text, &size);

	if (!rows)
		return NULL;
	for (const char *line = table; *line; line = next_line(line))
		if (*line == 'C' && has_fields(line, "CPU,", cpu))
			copy_section(rows, line);
	return fclose(rows) ? NULL : text;
}

char *preset_rows_of(const char *sections, const char *symbol)
{
	const char *heading = NULL;
	char *text;
	size_t size;
	FILE *const rows = open_memstream(&text, &size);

	if (!rows)
		return NULL;
	for (const char *line = sections; *line; line = next_line(line)) {
		if (has_fields(line, "CPU,", NULL))
			heading = line;
		if (!has_fields(line, "PRESET,", symbol))
			continue;
		if (heading)
			copy_line(rows, heading);
		heading = NULL;
		copy_line(rows, line);
	}
	return fclose(rows) ? NULL : text;
}
