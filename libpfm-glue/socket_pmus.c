// SPDX-License-Identifier: MIT
#include "socket_pmus.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/bus/event_source/devices/"
#define CPUS "/sys/devices/system/cpu/"
#define SYSFS_FILE_MAX 4096

bool pfg_is_socket_pmu(const char *name)
{
	return strlen(name) < PMU_NAME_MAX &&
	       !fnmatch("@(power?(_core)|uncore?(_*)|amd_@(l2|l3|df|nb|umc*)|cstate_*)", name,
			FNM_EXTMATCH);
}

void pfg_kind_of_box(const char *box, char kind[PMU_NAME_MAX])
{
	char *last;

	snprintf(kind, PMU_NAME_MAX, "%.*s", (int)PMU_NAME_MAX - 1, box);
	last = strrchr(kind, '_');
	/* In uncore_type_12, the number tells what kind of box it is. */
	if (last && !fnmatch("_+([0-9])", last, FNM_EXTMATCH) &&
	    fnmatch("uncore_type_+([0-9])", kind, FNM_EXTMATCH))
		*last = '\0';
}

static struct listing list(const char *path, int (*wanted)(const struct dirent *))
{
	struct listing listing = { 0 };
	const int count = scandir(path, &listing.files, wanted, versionsort);

	listing.count = count < 0 ? 0 : count;
	return listing;
}

static int is_box(const struct dirent *file)
{
	return pfg_is_socket_pmu(file->d_name);
}

struct listing pfg_list_boxes(const char *pmu)
{
	struct listing boxes = list(DEVICES, is_box);
	int kept = 0;

	for (int i = 0; i < boxes.count; i++) {
		struct dirent *const box = boxes.files[i];
		char kind[PMU_NAME_MAX];

		pfg_kind_of_box(box->d_name, kind);
		if (!pmu || !strcmp(pmu, box->d_name) || !strcmp(pmu, kind))
			boxes.files[kept++] = box;
		else
			free(box);
	}
	boxes.count = kept;
	return boxes;
}

static int has_no_dot(const struct dirent *file)
{
	return !strchr(file->d_name, '.');
}

struct listing pfg_list_box_files(const char *box, const char *directory)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEVICES "%s/%s", box, directory);
	return list(path, has_no_dot);
}

void pfg_listing_free(struct listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->files[i]);
	free(listing->files);
	*listing = (struct listing){ 0 };
}

bool pfg_read_box_file(char *text, size_t size, const char *format, ...)
{
	char path[PATH_MAX] = DEVICES;
	va_list args;

	va_start(args, format);
	vsnprintf(path + strlen(DEVICES), sizeof(path) - strlen(DEVICES), format, args);
	va_end(args);
	return !pfg_read_text(path, text, size);
}

static bool makes_no_sense(void)
{
	errno = EIO;
	return false;
}

bool pfg_box_type(const char *box, uint32_t *type)
{
	char text[16];
	uint64_t number;

	if (!pfg_read_box_file(text, sizeof(text), "%s/type", box))
		return false;
	if (!pfg_parse_number(text, &number))
		return makes_no_sense();
	*type = number;
	return true;
}

bool pfg_next_range(char **list, uint64_t *first, uint64_t *last)
{
	char *end = strsep(list, ",");
	const char *const start = strsep(&end, "-");

	return pfg_parse_number(start, first) && pfg_parse_number(end ? end : start, last) &&
	       *first <= *last;
}

static bool parse_cpus(char *rest, struct cpu_mask *cpus)
{
	uint64_t cpu, last;

	*cpus = (struct cpu_mask){ 0 };
	while (rest && *rest) {
		if (!pfg_next_range(&rest, &cpu, &last) || last >= MAX_CPUS)
			return makes_no_sense();
		for (; cpu <= last; cpu++)
			cpus->words[cpu / 64] |= BIT(cpu % 64);
	}
	return true;
}

bool pfg_box_cpus(const char *box, struct cpu_mask *cpus)
{
	char text[SYSFS_FILE_MAX];

	return pfg_read_box_file(text, sizeof(text), "%s/cpumask", box) && parse_cpus(text, cpus);
}

void pfg_keep_nearest_cpu(struct cpu_mask *cpus, unsigned int cpu)
{
	static const char *const circles[] = { "topology/core_cpus_list",
					       "cache/index3/shared_cpu_list",
					       "topology/die_cpus_list" };

	for (size_t i = 0; i < ARRAY_SIZE(circles); i++) {
		char path[96], text[SYSFS_FILE_MAX];
		struct cpu_mask near;
		uint64_t any = 0;

		snprintf(path, sizeof(path), CPUS "cpu%u/%s", cpu, circles[i]);
		if (pfg_read_text(path, text, sizeof(text)) || !parse_cpus(text, &near))
			continue;
		for (size_t word = 0; word < ARRAY_SIZE(near.words); word++) {
			near.words[word] &= cpus->words[word];
			any |= near.words[word];
		}
		if (any) {
			*cpus = near;
			return;
		}
	}
}

bool pfg_socket_of_cpu(unsigned int cpu, int *socket)
{
	char path[96], text[16];
	uint64_t number;

	snprintf(path, sizeof(path), CPUS "cpu%u/topology/physical_package_id", cpu);
	if (pfg_read_text(path, text, sizeof(text)))
		return false;
	if (!pfg_parse_number(text, &number) || number > INT_MAX)
		return makes_no_sense();
	*socket = number;
	return true;
}
