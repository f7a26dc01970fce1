// SPDX-License-Identifier: MIT
#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zstd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD */

static Elf *elf_of(int fd)
{
	elf_version(EV_CURRENT);
	/* Not mapped, as libdwfl would: a file that shrinks meanwhile would raise SIGBUS. */
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
}

struct build_id build_id_of(int fd)
{
	Elf *const elf = elf_of(fd);
	struct build_id id = {};
	const void *bytes;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (size > 0 && size <= BUILD_ID_MAX) {
		id.size = size;
		memcpy(id.bytes, bytes, size);
	}
	elf_end(elf);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

static int hand_over(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
		     char **path, Elf **elf)
{
	struct image *const image = *user;

	(void)module, (void)name, (void)base;
	image->handed_over = true;
	*path = copy_string(image->path);
	*elf = image->elf;
	return -1;
}

/* libdwfl asks a server only if DEBUGINFOD_URLS names one.  A second call is for a dwz file. */
static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word checksum, char **found)
{
	struct image *const image = *user;
	int fd;

	/* The vDSO has no path. */
	if (!*image->path)
		return -1;
	fd = dwfl_standard_find_debuginfo(module, user, name, base, path, link, checksum, found);
	if (fd >= 0 && image->debug_fd < 0 && !image_has_section(image, ".debug_info"))
		image->debug_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

/* Reported at the addresses that it was linked for, a module has no bias. */
static bool loaded_range(Elf *elf, uint64_t *start, uint64_t *end)
{
	GElf_Phdr segment;

	*start = *end = 0;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!*end)
			*start = segment.p_vaddr & -segment.p_align;
		*end = segment.p_vaddr + segment.p_memsz;
	}
	return *end && *start < *end;
}

static bool report(struct image *image)
{
	GElf_Ehdr header;
	uint64_t start, end;
	Dwarf_Addr bias;
	void **user;

	if (!gelf_getehdr(image->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN) ||
	    !loaded_range(image->elf, &start, &end))
		return false;
	image->callbacks = (Dwfl_Callbacks){ .find_elf = hand_over,
					     .find_debuginfo = find_debug_file,
					     .debuginfo_path = &image->search_path };
	image->dwfl = dwfl_begin(&image->callbacks);
	image->module = dwfl_report_module(image->dwfl, image->path, start, end);
	if (!image->module || dwfl_report_end(image->dwfl, NULL, NULL))
		return false;
	dwfl_module_info(image->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
	*user = image;
	return dwfl_module_getelf(image->module, &bias);
}

/* Takes all three. */
static struct image *image_of(Elf *elf, char *path, char *search_path)
{
	struct image *const image = allocate(1, sizeof(*image));

	*image = (struct image){
		.elf = elf, .path = path, .search_path = search_path, .debug_fd = -1
	};
	if (elf && report(image))
		return image;
	image_close(image);
	return NULL;
}

struct image *image_open(int fd, const char *root, const char *path, const char *debug_dir)
{
	/* libdwfl would take a relative directory to be beside the file. */
	char *const given = debug_dir ? realpath(debug_dir, NULL) : NULL;
	char *const search_path = format_string(":.debug%s%s%s%s%s:" SYSTEM_DEBUG_DIR,
						given ? ":" : "", given ? given : "",
						*root ? ":" : "", root,
						*root ? SYSTEM_DEBUG_DIR : "");

	free(given);
	return image_of(elf_of(fd), format_string("%s%s", root, path), search_path);
}

struct image *image_of_vdso(void)
{
	const Elf64_Ehdr *const header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	elf_version(EV_CURRENT);
	if (!header)
		return NULL;
	return image_of(elf_memory((char *)header,
				   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize),
			copy_string(""), copy_string(""));
}

void image_close(struct image *image)
{
	if (!image)
		return;
	dwarf_end(image->dwarf);
	elf_end(image->debug_elf);
	if (image->debug_fd >= 0)
		close(image->debug_fd);
	dwfl_end(image->dwfl);
	if (!image->handed_over)
		elf_end(image->elf);
	for (size_t i = 0; i < image->nr_buffers; i++)
		free(image->buffers[i]);
	free(image->buffers);
	free(image->path);
	free(image->search_path);
	free(image);
}

bool image_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool image_has_section(const struct image *image, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return false;
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		const char *const found = elf_strptr(image->elf, names, header.sh_name);

		if (found && header.sh_type != SHT_NOBITS && !strcmp(found, name))
			return true;
	}
	return false;
}

/* Changes libelf's copy of the section, so that libdw finds it plain. */
static bool inflate_section(struct image *image, Elf *elf, Elf_Scn *section)
{
	const size_t head = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Data *data;
	void *plain;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
	    !gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_BY_ZSTD)
		return false;
	data = elf_getdata(section, NULL);
	/* The size is the file's word, so a failure is that file's fault. */
	plain = data ? malloc(compression.ch_size) : NULL;
	if (!plain || ZSTD_decompress(plain, compression.ch_size, (char *)data->d_buf + head,
				      data->d_size - head) != compression.ch_size) {
		free(plain);
		return false;
	}
	*APPEND(image->buffers, image->nr_buffers) = data->d_buf = plain;
	data->d_type = ELF_T_BYTE;
	data->d_size = header.sh_size = compression.ch_size;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section, &header);
}

/* elfutils reads zstd only from 0.189 on, and only if it was built to. */
static bool inflate_sections(struct image *image, Elf *elf)
{
	Elf_Scn *section = NULL;
	bool any = false;

	while ((section = elf_nextscn(elf, section)))
		any |= inflate_section(image, elf, section);
	return any;
}

Dwarf *image_dwarf(struct image *image, Dwarf_Addr *bias)
{
	Dwarf *dwarf;

	*bias = 0;
	inflate_sections(image, image->elf);
	dwarf = dwfl_module_getdwarf(image->module, bias);
	image->debug_elf = elf_of(image->debug_fd);
	if (image->debug_elf && inflate_sections(image, image->debug_elf))
		dwarf = image->dwarf = dwarf_begin_elf(image->debug_elf, DWARF_C_READ, NULL);
	return dwarf;
}
