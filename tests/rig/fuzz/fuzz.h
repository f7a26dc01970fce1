/* SPDX-License-Identifier: MIT */
/* Each file here gives one parser to libFuzzer, and aborts if what it accepted makes no sense. */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, in memory of just that size.  The caller frees it. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	char *const text = strndup((const char *)data, size);

	assert(text);
	return text;
}

/* What stands between two texts of one input. */
#define NEXT_TEXT "\f"

/* A file in memory that holds the input.  The caller closes it. */
static inline int file_of(const void *data, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	const ssize_t written = write(fd, data, size);

	assert(written == (ssize_t)size);
	return fd;
}

static inline void fill_from(void *place, size_t room, const uint8_t *data, size_t size)
{
	memcpy(place, data, size < room ? size : room);
}

#endif
