/* SPDX-License-Identifier: MIT */
/*
 * What sysfs says of the PMUs that belong to sockets.  A box is one of perf's PMUs, such as
 * uncore_imc_0 or power.  A kind is a box's name without its number.
 */
#ifndef PFG_SOCKET_PMUS_H
#define PFG_SOCKET_PMUS_H

#include <dirent.h>

#include "internal.h"

#define PMU_NAME_MAX sizeof(((struct pfg_socket_event *)NULL)->pmu)
#define MAX_CPUS 8192 /* the most that Linux can be built for */

/* Sorted as numbers are.  A directory that cannot be read has none. */
struct listing {
	struct dirent **files;
	int count;
};

struct cpu_mask {
	uint64_t words[MAX_CPUS / 64];
};

static inline bool mask_has(const struct cpu_mask *mask, unsigned int cpu)
{
	return mask->words[cpu / 64] & BIT(cpu % 64);
}

/* By the name alone.  Devices such as GPUs have PMUs with a cpumask too, but are no socket's. */
bool pfg_is_socket_pmu(const char *name);
void pfg_kind_of_box(const char *box, char kind[PMU_NAME_MAX]);

/* The boxes that a box's or a kind's name stands for; all if it is NULL. */
struct listing pfg_list_boxes(const char *pmu);
/* Of "events" or "format", without the files that only describe an event. */
struct listing pfg_list_box_files(const char *box, const char *directory);
void pfg_listing_free(struct listing *listing);

/* These return false, with errno, if the file is missing or makes no sense. */
__attribute__((format(printf, 3, 4))) bool pfg_read_box_file(char *text, size_t size,
							     const char *format, ...);
bool pfg_box_type(const char *box, uint32_t *type);
/* One CPU for each socket, die or cache that has the box. */
bool pfg_box_cpus(const char *box, struct cpu_mask *cpus);
bool pfg_socket_of_cpu(unsigned int cpu, int *socket);
/* Leaves the CPU that shares a core, else a cache, else a die with @cpu.  If none does, all stay. */
void pfg_keep_nearest_cpu(struct cpu_mask *cpus, unsigned int cpu);

/* Takes the next 3 or 3-7 from a list with commas. */
bool pfg_next_range(char **list, uint64_t *first, uint64_t *last);

#endif
