// SPDX-License-Identifier: MIT
/* What pfmon reads in /proc, where programs choose their own names.  Every file holds the input. */
#include "base/procfs.h"
#include "fuzz.h"
#include "symbols/spaces.h"

#define PID 0x7fffffff /* of no process */

static const uint8_t *input;
static size_t input_size;

char *__wrap_read_file(const char *path, size_t *size)
{
	char *const text = allocate(input_size + 1, 1);

	if (size)
		*size = input_size;
	return memcpy(text, input, input_size);
}

/* The input names files, which must not be this machine's. */
int __wrap_open_regular(const char *path)
{
	return -1;
}

static void read_maps(void)
{
	const struct options options = { .resolve = true };
	struct results results = {};
	struct spaces spaces = {};
	const struct space *space;
	struct code code;

	code_init(&code, &results, &options);
	spaces_read(&spaces, &code, PID);
	space = spaces_find(&spaces, PID);
	for (size_t i = 0; i < space->count; i++) {
		const struct mapping *const mapping = &space->mappings[i];

		assert(mapping->start < mapping->end && (!i || mapping[-1].end <= mapping->start));
		/* For generated code, that reads the process's stat and status. */
		code_location(&code, mapping->module, 0, mapping->start, getpid());
	}
	spaces_free(&spaces);
	code_free(&code);
	results_free(&results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = data;
	input_size = size;
	read_maps();
	procfs_alive(PID);
	procfs_last_pid();
	procfs_status(PID, "Tgid");
	procfs_command(PID, true);
	return 0;
}
