/* SPDX-License-Identifier: MIT */
/* One ELF file and its debug file, in libdwfl's hands.  Addresses are the file's own. */
#ifndef PFMON_IMAGE_H
#define PFMON_IMAGE_H

#include <elfutils/libdwfl.h>

#include "symbols/debug_file.h"

struct image {
	Elf *elf;
	Dwfl_Module *module;
	bool may_ask_servers; /* for a debug file; set it before anything needs one */
	bool would_ask_servers; /* it has done without one */

	Dwfl *dwfl;
	Dwfl_Callbacks callbacks;
	char *root;
	char *path; /* within that root */
	char *debug_dir; /* may be NULL */
	bool handed_over; /* libdwfl frees the Elf from then on */
	int debug_fd; /* -1 unless a debug file has been found */
	bool dwarf_tried;
	Dwarf *dwarf;
	Dwarf_Addr dwarf_bias;
	Elf *debug_elf; /* from here on, for what libdwfl cannot decompress */
	Dwarf *inflated;
	void **buffers;
	size_t nr_buffers;
};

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
/* Whether @address is in a procedure linkage table. */
bool image_in_stubs(const struct image *image, uint64_t address);
/* NULL if there is none.  Its addresses are the file's less @bias. */
Dwarf *image_dwarf(struct image *image, Dwarf_Addr *bias);
/* libdw 0.188 would read on past the end of a damaged table.  @dwarf may be NULL. */
bool debug_strings_end(Dwarf *dwarf);

#endif
