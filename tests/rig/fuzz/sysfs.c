// SPDX-License-Identifier: MIT
/*
 * What the library reads of the CPU, the sockets' PMUs and the kernel's features.  The input is an
 * event's name, as PAPI takes it, and then the text of each file that is opened.
 */
#include "libpfm-glue/pmu.c"

#include "fuzz.h"
#include "libpfm-glue/cpu.h"
#include "libpfm-glue/papi/sockets/places.h"
#include "libpfm-glue/socket_pmus.h"

#define BOX "uncore_imc_0"

static char *unread;

/* An empty text stands for a file that is missing. */
int __wrap_pfg_read_text(const char *path, char *text, size_t size)
{
	const char *const next = strsep(&unread, NEXT_TEXT);

	errno = ENOENT;
	if (!next || !*next)
		return -1;
	snprintf(text, size, "%s", next);
	return 0;
}

/* Every directory has one file. */
int __wrap_scandir(const char *path, struct dirent ***files, void *wanted, void *order)
{
	*files = malloc(sizeof(**files));
	**files = calloc(1, sizeof(***files));
	strcpy((**files)->d_name, BOX);
	return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *const text = unread = text_of(data, size);
	const char *const name = strsep(&unread, NEXT_TEXT);
	struct socket_native native;
	struct cpu_mask cpus;
	struct pfg_pmu pmu;
	uint32_t type;
	int socket;

	assert(read_interface(&pmu, NULL) || pmu.features == NEEDED_FEATURES);
	if (!place_parse(name, &native, NULL))
		assert(native.event.scale > 0 && pfg_is_socket_pmu(native.event.pmu));
	pfg_box_type(BOX, &type);
	if (pfg_box_cpus(BOX, &cpus))
		pfg_keep_nearest_cpu(&cpus, 0);
	assert(!pfg_socket_of_cpu(0, &socket) || socket >= 0);
	pfg_cpu_from_kernel();
	free(text);
	return 0;
}
