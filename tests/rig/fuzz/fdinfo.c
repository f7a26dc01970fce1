// SPDX-License-Identifier: MIT
/* pfdbg's reading of a context's fdinfo, and the answers that it draws from it. */
#include <ctype.h>

#include "context.h"
#include "fuzz.h"
#include "why.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *const file = fmemopen((void *)data, size, "r");
	struct context context;

	assert(file);
	if (context_parse(&context, file))
		why_context(&context, &context, "input", size % 2);
	fclose(file);
	for (const char *next = context.status.refusal; *next; next++)
		assert(!iscntrl((unsigned char)*next));
	return 0;
}
