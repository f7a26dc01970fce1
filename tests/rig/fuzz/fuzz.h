/* SPDX-License-Identifier: MIT */
/* Each file here gives one parser to libFuzzer, and aborts if what it accepted makes no sense. */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, in memory of just that size.  The caller frees it. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	char *const text = strndup((const char *)data, size);

	assert(text);
	return text;
}

#endif
