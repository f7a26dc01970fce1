// SPDX-License-Identifier: MIT
/* pfmon's reading of an ELF file's symbols, and of the lists of the kernel and of compilers. */
#include <stdio.h>

#include "fuzz.h"
#include "symbols/symbols.h"

static void describe_and_free(struct symbols *symbols, size_t size)
{
	for (size_t address = 0; address < size; address += 16) {
		struct location location = {};

		symbols_describe(symbols, address, &location);
		assert(location.symbol || !location.symbol_offset);
	}
	symbols_free(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = file_of(data, size);
	struct image *image;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	image = image_open(fd, "", "/nowhere/input", NULL);
	if (image)
		describe_and_free(symbols_of_image(image), size);
	image_close(image);
	describe_and_free(symbols_of_generated_code(path), size);
	describe_and_free(symbols_of_kernel(path), size);
	close(fd);
	return 0;
}
