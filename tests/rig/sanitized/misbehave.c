// SPDX-License-Identifier: MIT
/* usage: misbehave overrun|overflow|leak.  A fault of each kind, which the sanitizers must see. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	static char *volatile memory;
	volatile int most = INT_MAX;

	memory = malloc(argc);
	if (!strcmp(argv[1], "overrun"))
		memory[argc] = 0;
	if (!strcmp(argv[1], "overflow"))
		most += argc;
	if (strcmp(argv[1], "leak") != 0)
		free(memory);
	memory = NULL;
	return 0;
}
