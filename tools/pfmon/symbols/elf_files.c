// SPDX-License-Identifier: MIT
#include "symbols/elf_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

Elf *elf_of(int fd)
{
	elf_version(EV_CURRENT);
	/* Not mapped: a file that shrinks meanwhile would raise SIGBUS. */
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
}

static struct build_id build_id_in(Elf *elf)
{
	struct build_id id = {};
	const void *bytes;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (size > 0 && size <= BUILD_ID_MAX) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

struct build_id build_id_of(int fd)
{
	Elf *const elf = elf_of(fd);
	const struct build_id id = build_id_in(elf);

	elf_end(elf);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

static uint32_t checksum_of(int fd)
{
	unsigned char block[16384];
	uint32_t sum = 0;
	ssize_t got;

	while ((got = read(fd, block, sizeof(block))) > 0)
		sum = crc32(sum, block, got);
	return sum;
}

/* Frees @path. */
static int open_if_ours(char *path, const struct build_id *id, uint32_t checksum)
{
	const int fd = open_regular(path);
	struct build_id found;

	free(path);
	if (fd < 0)
		return -1;
	found = build_id_of(fd);
	if (id->size ? build_id_equal(id, &found) : checksum_of(fd) == checksum)
		return fd;
	close(fd);
	return -1;
}

static char *build_id_path(const char *debug_dir, const struct build_id *id)
{
	char hex[2 * BUILD_ID_MAX + 1] = "";

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return format_string("%s/.build-id/%.2s/%s.debug", debug_dir, hex, hex + 2);
}

int open_debug_file(Elf *elf, const char *path, const char *debug_dir)
{
	const struct build_id id = build_id_in(elf);
	const int directory = basename(path) - path;
	const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { debug_dir, "" } };
	GElf_Word checksum = 0;
	const char *const link = dwelf_elf_gnu_debuglink(elf, &checksum);
	int fd = id.size ? open_if_ours(build_id_path(debug_dir, &id), &id, 0) : -1;

	/* A link to the file's own name means a file in one of the other places. */
	for (size_t i = link && !strcmp(link, basename(path)); fd < 0 && link && i < 3; i++)
		fd = open_if_ours(format_string("%s%.*s%s%s", places[i][0], directory, path,
						places[i][1], link),
				  &id, checksum);
	return fd;
}
