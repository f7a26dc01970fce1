// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "setting.h"

static int close_after(int fd, ssize_t result)
{
	const int error = errno;

	close(fd);
	errno = error;
	return result < 0 ? -1 : 0;
}

void make_printable(char *text)
{
	for (; *text; text++)
		if (iscntrl((unsigned char)*text))
			*text = '?';
}

int setting_read(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	if (close_after(fd, length))
		return -1;
	if (length > 0 && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return 0;
}

int setting_read_number(const char *path, long *number)
{
	char text[64], *end;

	if (setting_read(path, text, sizeof(text)))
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

	if (fd < 0)
		return -1;
	return close_after(fd, dprintf(fd, "%ld\n", number));
}
