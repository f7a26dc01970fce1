// SPDX-License-Identifier: MIT
#include "base/job.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "libpfm-glue/number.h"

/* Slurm is last: under mpirun inside an allocation it numbers the launchers. */
static const struct launcher {
	const char *rank;
	const char *size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "PMIX_RANK", NULL },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "PALS_RANKID", NULL },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

static int number_in(const char *variable)
{
	const char *const text = variable ? getenv(variable) : NULL;
	uint64_t value;

	return text && pfg_parse_number(text, &value) && value <= INT_MAX ? (int)value : -1;
}

int job_rank(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (number_in(launchers[i].rank) >= 0)
			return number_in(launchers[i].rank);
	return -1;
}

int job_size(void)
{
	const int rank = job_rank();

	for (size_t i = 0; rank >= 0 && i < ARRAY_SIZE(launchers); i++)
		if (number_in(launchers[i].rank) == rank && number_in(launchers[i].size) > rank)
			return number_in(launchers[i].size);
	return -1;
}

int rank_on_host(void)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
						 "PMI_LOCAL_RANK", "PALS_LOCAL_RANKID",
						 "SLURM_LOCALID" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (number_in(variables[i]) >= 0)
			return number_in(variables[i]);
	return -1;
}

int ranks_on_host(void)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
						 "PMI_LOCAL_SIZE", "PALS_LOCAL_SIZE",
						 "SLURM_STEP_TASKS_PER_NODE" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		/* Slurm's is a list such as 16(x2),8, whose first number is close enough. */
		const char *const text = getenv(variables[i]);
		const long ranks = text ? strtol(text, NULL, 10) : 0;

		if (ranks > 0 && ranks <= MAX_CPUS)
			return (int)ranks;
	}
	return 1;
}

const char *host_name(void)
{
	char name[HOST_NAME_MAX + 1] = "";

	gethostname(name, HOST_NAME_MAX);
	return intern(name);
}

const char *host_boot_id(void)
{
	char *const text = read_file("/proc/sys/kernel/random/boot_id", NULL);
	const char *id = NULL;

	if (text) {
		text[strcspn(text, "\n")] = '\0';
		id = *text ? intern(text) : NULL;
	}
	free(text);
	return id;
}
