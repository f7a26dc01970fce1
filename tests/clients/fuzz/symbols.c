// SPDX-License-Identifier: MIT
/* pfmon's reading of an ELF file's symbols, and of the kernel's list. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/symbols.h"

static void describe_and_free(struct symbols *symbols, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 16) {
		struct location location = {};

		symbols_describe(symbols, offset, false, &location);
		assert(location.symbol || !location.symbol_offset);
	}
	symbols_free(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	const ssize_t written = write(fd, data, size);
	char path[32];

	assert(written == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	describe_and_free(symbols_of_file(fd, "/nowhere/input", "/nowhere"), size);
	describe_and_free(symbols_of_kernel(path), size);
	close(fd);
	return 0;
}
