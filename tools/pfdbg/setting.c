// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "setting.h"

void make_printable(char *text)
{
	for (; *text; text++)
		if (iscntrl((unsigned char)*text))
			*text = '?';
}

int setting_read_entry(const char *path, const char *key, char *text, size_t size)
{
	const size_t length = strlen(key);
	FILE *file = fopen(path, "re");
	const char *value = NULL;
	char *line = NULL;
	size_t capacity;

	if (!file)
		return -1;
	while (!value && getline(&line, &capacity, file) > 0) {
		const char *colon = strncmp(line, key, length) ? "" : line + length;

		colon += strspn(colon, "\t");
		if (*colon == ':')
			value = colon + 1 + strspn(colon + 1, " \t");
	}
	if (value)
		snprintf(text, size, "%.*s", (int)strcspn(value, "\n"), value);
	free(line);
	fclose(file);
	errno = ENODATA;
	return value ? 0 : -1;
}

int setting_read_number(const char *path, long *number)
{
	char text[64], *end;

	if (pfg_read_text(path, text, sizeof(text)))
		return -1;
	*number = strtol(text, &end, 10);
	if (end == text) {
		errno = EBADMSG;
		return -1;
	}
	return 0;
}

int setting_write_number(const char *path, long number)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	int length;

	if (fd < 0)
		return -1;
	length = dprintf(fd, "%ld\n", number);
	close(fd);
	return length < 0 ? -1 : 0;
}
