// SPDX-License-Identifier: MIT
#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct search {
	const struct debug_link *link;
	const char *name;
	const char *directory; /* of the linking file, within its root */
	struct stat linking;
	int fd;
	char *found;
};

Elf *elf_of(int fd)
{
	elf_version(EV_CURRENT);
	/* Not mapped, as libdwfl would: a file that shrinks meanwhile would raise SIGBUS. */
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
}

struct build_id build_id_from(const void *bytes, ssize_t size)
{
	struct build_id id = {};

	if (size > 0 && size <= BUILD_ID_MAX) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

struct build_id build_id_in(Elf *elf)
{
	const void *bytes = NULL;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return build_id_from(bytes, size);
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

char *build_id_text(const struct build_id *id, char hex[2 * BUILD_ID_MAX + 1])
{
	*hex = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

static uint32_t checksum_of(int fd)
{
	unsigned char block[16384];
	uint32_t sum = 0;
	ssize_t got;

	for (off_t offset = 0; (got = pread(fd, block, sizeof(block), offset)) > 0; offset += got)
		sum = crc32(sum, block, got);
	return sum;
}

static bool is_wanted(const struct search *search, int fd)
{
	const struct debug_link *const link = search->link;
	struct build_id id;
	struct stat status;

	/* A debug file may have the name of its program, which has the same id. */
	if (fstat(fd, &status) ||
	    (status.st_dev == search->linking.st_dev && status.st_ino == search->linking.st_ino))
		return false;
	if (!link->id.size)
		return link->name && checksum_of(fd) == link->checksum;
	id = build_id_of(fd);
	return build_id_equal(&id, &link->id);
}

/* Takes @path. */
static void try_path(struct search *search, char *path)
{
	const int fd = search->found ? -1 : open_regular(path);

	if (fd >= 0 && is_wanted(search, fd)) {
		search->fd = fd;
		search->found = path;
		return;
	}
	if (fd >= 0)
		close(fd);
	free(path);
}

static void try_tree(struct search *search, const char *root, const char *top)
{
	char hex[2 * BUILD_ID_MAX + 1];

	if (*build_id_text(&search->link->id, hex))
		try_path(search,
			 format_string("%s%s/.build-id/%.2s/%s.debug", root, top, hex, hex + 2));
	/* For /usr/bin/ls: in usr/bin, in bin, and at the top. */
	for (const char *rest = search->directory;; rest = strchrnul(rest + 1, '/')) {
		try_path(search,
			 format_string("%s%s%s/%s", root, top, rest, basename(search->name)));
		if (!*rest)
			return;
	}
}

int debug_file_open(const struct debug_link *link, const char *debug_dir, char **found)
{
	const char *const root = link->root, *const file = basename(link->path);
	const int length = file > link->path ? (int)(file - link->path) - 1 : 0;
	char *const directory = format_string("%.*s", length, link->path);
	char *const name = link->name ? copy_string(link->name) : format_string("%s.debug", file);
	char *const linking = format_string("%s%s", root, link->path);
	struct search search = { .link = link, .name = name, .directory = directory, .fd = -1 };

	if (stat(linking, &search.linking))
		search.linking = (struct stat){};
	try_path(&search, format_string("%s%s/%s", root, *name == '/' ? "" : directory, name));
	try_path(&search, format_string("%s%s/.debug/%s", root, directory, name));
	if (debug_dir)
		try_tree(&search, "", debug_dir);
	if (*root)
		try_tree(&search, root, SYSTEM_DEBUG_DIR);
	try_tree(&search, "", SYSTEM_DEBUG_DIR);
	free(linking);
	free(name);
	free(directory);
	*found = search.found;
	return search.fd;
}
