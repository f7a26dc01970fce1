// SPDX-License-Identifier: MIT
/* Files of sysfs and procfs, without stdio, so that a signal handler may read them. */
#include "internal.h"

#include <fcntl.h>
#include <unistd.h>

int pfg_read_text(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return -1;
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return 0;
}
