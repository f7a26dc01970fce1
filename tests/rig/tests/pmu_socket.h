/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs that belong to a socket.  Their tests need root, and a machine with two sockets. */
#ifndef PMU_SOCKET_H
#define PMU_SOCKET_H

#include <sys/sysinfo.h>

#include "pmu_test.h"

#define NR_SOCKETS 2

static inline int cpus_per_socket(void)
{
	return get_nprocs() / NR_SOCKETS;
}

/* The event counts from now on. */
static inline int open_socket_event(const char *pmu, uint64_t config, int socket)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = config };
	char path[64];
	FILE *file;
	int found;

	snprintf(path, sizeof(path), PMUS "%s/type", pmu);
	file = fopen(path, "r");
	if (!file)
		return -1;
	found = fscanf(file, "%u", &attr.type);
	fclose(file);
	return found == 1 ?
		       syscall(SYS_perf_event_open, &attr, -1, socket * cpus_per_socket(), -1, 0) :
		       -1;
}

#endif
