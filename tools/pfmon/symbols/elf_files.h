/* SPDX-License-Identifier: MIT */
/* Opening ELF files, and finding their separate debug files. */
#ifndef PFMON_ELF_FILES_H
#define PFMON_ELF_FILES_H

#include <libelf.h>

#include "symbols/symbols.h"

/* Opens an ordinary file, and nothing that could block. */
int open_regular(const char *path);
Elf *elf_of(int fd);
/* By build id, then by .gnu_debuglink.  -1 if there is none that belongs to @elf. */
int open_debug_file(Elf *elf, const char *path, const char *debug_dir);

#endif
