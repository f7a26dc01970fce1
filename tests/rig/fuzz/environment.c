// SPDX-License-Identifier: MIT
/* The variables that pfmon hands to a command, and that a launcher hands to pfmon. */
#include <sys/stat.h>

#include "base/job.h"
#include "fuzz.h"

static const char *looked_for;

/* No file of this machine is to be opened. */
#define stat(path, status) (looked_for = (path), -1)
#include "libpfm-glue/ledger.c"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "SLURM_PROCID",
						 "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
						 "SLURM_STEP_TASKS_PER_NODE" };
	char *const text = text_of(data, size), *unread = text;

	looked_for = NULL;
	assert(map(text));
	assert(!looked_for || looked_for == strchr(text, ':') + 1);

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		setenv(variables[i], strsep(&unread, NEXT_TEXT) ?: "", 1);
	assert(job_size() == -1 || (job_rank() >= 0 && job_rank() < job_size()));
	assert(rank_on_host() >= -1 && ranks_on_host() > 0);
	free(text);
	return 0;
}
