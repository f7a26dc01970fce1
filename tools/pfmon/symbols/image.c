// SPDX-License-Identifier: MIT
#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD */

static int hand_over(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
		     char **path, Elf **elf)
{
	struct image *const image = *user;

	(void)module, (void)name, (void)base;
	image->handed_over = true;
	*path = format_string("%s%s", image->root, image->path);
	*elf = image->elf;
	return -1;
}

/* libdwfl also calls for the file that dwz has made of what several have in common. */
static bool is_for_dwz(const struct image *image, const char *link)
{
	GElf_Word checksum;
	const char *const own = dwelf_elf_gnu_debuglink(image->elf, &checksum);

	return link && (!own || strcmp(own, link) != 0);
}

static struct build_id wanted_id(const struct image *image, bool for_dwz)
{
	const void *bytes = NULL;
	const char *name;
	Dwarf_Addr bias;
	ssize_t size;

	if (!for_dwz)
		return build_id_in(image->elf);
	size = dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(image->module, &bias), &name,
					    &bytes);
	return build_id_from(bytes, size);
}

static int find_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word checksum, char **found)
{
	struct image *const image = *user;
	const bool for_dwz = is_for_dwz(image, link);
	const struct debug_link wanted = { .root = image->root,
					   .path = image->path,
					   .name = link,
					   .id = wanted_id(image, for_dwz),
					   .checksum = checksum };
	int fd;

	/* The vDSO has no path. */
	if (!*image->path)
		return -1;
	fd = debug_file_open(&wanted, image->debug_dir, found);
	/* That is libdwfl's way to the servers of DEBUGINFOD_URLS. */
	if (fd < 0 && image->may_ask_servers)
		fd = dwfl_standard_find_debuginfo(module, user, name, base, path, link, checksum,
						  found);
	else if (fd < 0)
		image->would_ask_servers = true;
	if (fd >= 0 && !for_dwz && image->debug_fd < 0 && !image_has_section(image, ".debug_info"))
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
	/* libdwfl's search would wait for ever at a FIFO, so it gets no directory of a user's. */
	static char system_dir[] = SYSTEM_DEBUG_DIR, *search_path = system_dir;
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
					     .debuginfo_path = &search_path };
	image->dwfl = dwfl_begin(&image->callbacks);
	image->module = dwfl_report_module(image->dwfl, image->path, start, end);
	if (!image->module || dwfl_report_end(image->dwfl, NULL, NULL))
		return false;
	dwfl_module_info(image->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
	*user = image;
	return dwfl_module_getelf(image->module, &bias);
}

/* Takes @elf. */
static struct image *image_of(Elf *elf, const char *root, const char *path, const char *debug_dir)
{
	struct image *const image = allocate(1, sizeof(*image));

	*image = (struct image){ .elf = elf,
				 .root = copy_string(root),
				 .path = copy_string(path),
				 .debug_dir = debug_dir ? copy_string(debug_dir) : NULL,
				 .debug_fd = -1 };
	if (elf && report(image))
		return image;
	image_close(image);
	return NULL;
}

struct image *image_open(int fd, const char *root, const char *path, const char *debug_dir)
{
	return image_of(elf_of(fd), root, path, debug_dir);
}

struct image *image_of_vdso(void)
{
	const Elf64_Ehdr *const header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	elf_version(EV_CURRENT);
	if (!header)
		return NULL;
	return image_of(elf_memory((char *)header,
				   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize),
			"", "", NULL);
}

void image_close(struct image *image)
{
	if (!image)
		return;
	dwarf_end(image->inflated);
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
	free(image->root);
	free(image->debug_dir);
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

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		const char *const found = elf_strptr(elf, names, header->sh_name);

		if (found && header->sh_type != SHT_NOBITS && !strcmp(found, name))
			return section;
	}
	return NULL;
}

bool image_has_section(const struct image *image, const char *name)
{
	GElf_Shdr header;

	return find_section(image->elf, name, &header);
}

bool image_in_stubs(const struct image *image, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (find_section(image->elf, names[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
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

bool debug_strings_end(Dwarf *dwarf)
{
	static const char *const tables[] = { ".debug_str", ".debug_line_str", ".zdebug_str",
					      ".zdebug_line_str", ".debug_str.dwo" };
	GElf_Shdr header;

	for (size_t i = 0; dwarf && i < ARRAY_SIZE(tables); i++) {
		const Elf_Data *const data =
			elf_getdata(find_section(dwarf_getelf(dwarf), tables[i], &header), NULL);

		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

static void load_dwarf(struct image *image)
{
	inflate_sections(image, image->elf);
	image->dwarf = dwfl_module_getdwarf(image->module, &image->dwarf_bias);
	image->debug_elf = elf_of(image->debug_fd);
	if (image->debug_elf && inflate_sections(image, image->debug_elf))
		image->dwarf = image->inflated = dwarf_begin_elf(image->debug_elf, DWARF_C_READ,
								 NULL);
	if (!debug_strings_end(image->dwarf) || !debug_strings_end(dwarf_getalt(image->dwarf)))
		image->dwarf = NULL;
}

Dwarf *image_dwarf(struct image *image, Dwarf_Addr *bias)
{
	if (!image->dwarf_tried)
		load_dwarf(image);
	image->dwarf_tried = true;
	*bias = image->dwarf_bias;
	return image->dwarf;
}
