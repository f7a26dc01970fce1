/* SPDX-License-Identifier: MIT */
/* One ELF file in libdwfl's hands, which finds its debug file.  Addresses are the file's own. */
#ifndef PFMON_IMAGE_H
#define PFMON_IMAGE_H

#include <elfutils/libdwfl.h>

#include "base/util.h"

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

struct image {
	Elf *elf;
	Dwfl_Module *module;

	Dwfl *dwfl;
	Dwfl_Callbacks callbacks;
	char *path;
	char *search_path;
	bool handed_over; /* libdwfl frees the Elf from then on */
	int debug_fd; /* -1 unless libdwfl has found a debug file */
	Elf *debug_elf; /* these three are for what libdwfl cannot decompress */
	Dwarf *dwarf;
	void **buffers;
	size_t nr_buffers;
};

struct build_id build_id_of(int fd);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/*
 * NULL if @fd, which must stay open, is no program or library.  The process knew it as @path, and
 * @root leads to that process's root directory; it is empty for ours.
 */
struct image *image_open(int fd, const char *root, const char *path, const char *debug_dir);
struct image *image_of_vdso(void);
void image_close(struct image *image);

/* False if @offset into the file is not loaded. */
bool image_address(const struct image *image, uint64_t offset, uint64_t *address);
bool image_has_section(const struct image *image, const char *name);
/* NULL if there is none.  Its addresses are the file's less @bias.  Call it once. */
Dwarf *image_dwarf(struct image *image, Dwarf_Addr *bias);

#endif
