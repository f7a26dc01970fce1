// SPDX-License-Identifier: MIT
/* pfdbg's reading of a process's status and a context's fdinfo, and the answers that it draws. */
#include <ctype.h>

#include "context.h"
#include "fuzz.h"
#include "setting.h"
#include "why.h"

static void read_status(const uint8_t *data, size_t size)
{
	const int fd = file_of(data, size);
	char path[32], value[8];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (!setting_read_entry(path, "CapEff", value, sizeof(value)))
		assert(!strchr(value, '\n'));
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *const file = fmemopen((void *)data, size, "r");
	struct context context;

	assert(file);
	read_status(data, size);
	if (context_parse(&context, file))
		why_context(&context, &context, "input", size % 2);
	fclose(file);
	for (const char *next = context.status.refusal; *next; next++)
		assert(!iscntrl((unsigned char)*next));
	return 0;
}
