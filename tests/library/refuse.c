// SPDX-License-Identifier: MIT
/* refuse errno|kill FIRST LAST COMMAND...: run it under a filter that refuses those system calls. */
#include "filter.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SETUP_FAILED 99

int main(int argc, char **argv)
{
	if (argc < 5 || (strcmp(argv[1], "errno") && strcmp(argv[1], "kill")))
		errx(SETUP_FAILED, "usage: refuse errno|kill FIRST LAST COMMAND...");
	if (refuse_calls(strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10),
			 strcmp(argv[1], "kill") ? SECCOMP_RET_ERRNO | EPERM :
						   SECCOMP_RET_KILL_PROCESS))
		err(SETUP_FAILED, "cannot install the filter");
	execvp(argv[4], argv + 4);
	err(SETUP_FAILED, "cannot run %s", argv[4]);
}
