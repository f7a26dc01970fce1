// SPDX-License-Identifier: MIT
/* pfmon's walks through a file's debug information, and its inflating of that. */
#include "symbols/lines.h"
#include "fuzz.h"
#include "symbols/rule.h"

/* fuzz.sh puts the code there. */
#define FIRST_ADDRESS 0x1000
#define LAST_ADDRESS 0x1060

static void describe_all(struct lines *lines)
{
	struct results results = {};

	for (uint64_t address = FIRST_ADDRESS; address <= LAST_ADDRESS; address += 4) {
		struct location location = { .file_address = address };

		lines_describe(lines, &results, &location);
		assert(location.inlined <= results.nr_inlinings);
	}
	results_free(&results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = file_of(data, size);
	/* Without a path it looks for no other file. */
	struct image *const image = image_open(fd, "", "", NULL);
	struct lines *const lines = image ? lines_open(image) : NULL;

	if (lines)
		describe_all(lines);
	for (size_t offset = 0; image && offset < size; offset += 64)
		free(rule_at(image, offset));
	lines_close(lines);
	image_close(image);
	close(fd);
	return 0;
}
