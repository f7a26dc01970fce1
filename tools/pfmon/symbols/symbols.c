// SPDX-License-Identifier: MIT
#include "symbols/symbols.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbols/elf_files.h"

/* From the C++ runtime. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

struct symbol {
	uint64_t start;
	uint64_t end;
	const char *name;
	bool sized; /* otherwise it ends at the next symbol, or with its section */
	bool local;
};

struct symbols {
	struct symbol *list;
	size_t count;
	char *text; /* that the kernel's names point into */
	Elf *elf;
	Elf *debug_elf;
	int debug_fd;
	Dwarf *dwarf;
	bool dwarf_tried;
};

/* Of several names for one address, the one that a programmer would write comes first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *const a = left, *const b = right;
	int order = ORDER(a->start, b->start);

	if (!order)
		order = ORDER(b->sized, a->sized);
	if (!order)
		order = ORDER(a->local, b->local);
	if (!order)
		order = ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = ORDER(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ? order : strcmp(a->name, b->name);
}

static bool in_order(const struct symbols *symbols)
{
	for (size_t i = 1; i < symbols->count; i++)
		if (symbols->list[i].start < symbols->list[i - 1].start)
			return false;
	return true;
}

/* Drops aliases, and labels inside functions. */
static void drop_hidden(struct symbols *symbols)
{
	size_t kept = 0;

	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *const next = &symbols->list[i];
		const struct symbol *const last = kept ? &symbols->list[kept - 1] : NULL;

		if (last && next->start == last->start)
			continue;
		if (last && last->sized && next->start < last->end &&
		    (!next->sized || next->end <= last->end))
			continue;
		symbols->list[kept++] = *next;
	}
	symbols->count = kept;
}

static bool code_section(Elf *elf, size_t index, GElf_Shdr *header)
{
	return index != SHN_UNDEF && index < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, index), header) && header->sh_flags & SHF_EXECINSTR;
}

static void add_symbol(struct symbols *symbols, Elf *elf, size_t names, const GElf_Sym *entry)
{
	const int type = GELF_ST_TYPE(entry->st_info);
	const char *name;
	GElf_Shdr section;
	uint64_t end = entry->st_value + entry->st_size;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    entry->st_shndx == SHN_UNDEF)
		return;
	if (!entry->st_size) {
		if (!code_section(elf, entry->st_shndx, &section))
			return;
		end = section.sh_addr + section.sh_size;
	}
	name = elf_strptr(elf, names, entry->st_name);
	if (name && *name)
		*APPEND(symbols->list, symbols->count) =
			(struct symbol){ entry->st_value, end, name, entry->st_size != 0,
					 GELF_ST_BIND(entry->st_info) == STB_LOCAL };
}

static bool add_table(struct symbols *symbols, Elf *elf, GElf_Word type)
{
	const size_t before = symbols->count;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym entry;

	while ((section = elf_nextscn(elf, section))) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		data = elf_getdata(section, NULL);
		/* Without a size, an exported name would cover the stripped functions after it. */
		for (int i = 0; gelf_getsym(data, i, &entry); i++)
			if (entry.st_size || type == SHT_SYMTAB)
				add_symbol(symbols, elf, header.sh_link, &entry);
	}
	return symbols->count > before;
}

/* The stubs through which libraries are called have no symbols, and take their section's name. */
static void add_stubs(struct symbols *symbols)
{
	size_t names, count;
	GElf_Shdr header;

	if (elf_getshdrstrndx(symbols->elf, &names) || elf_getshdrnum(symbols->elf, &count))
		return;
	for (size_t i = 1; i < count; i++) {
		const char *const name = code_section(symbols->elf, i, &header) ?
						 elf_strptr(symbols->elf, names, header.sh_name) :
						 NULL;

		if (name && !strncmp(name, ".plt", 4))
			*APPEND(symbols->list, symbols->count) = (struct symbol){
				header.sh_addr, header.sh_addr + header.sh_size, name, true, true
			};
	}
}

static struct symbols *load(Elf *elf, int debug_fd)
{
	struct symbols *const symbols = allocate(1, sizeof(*symbols));

	*symbols =
		(struct symbols){ .elf = elf, .debug_elf = elf_of(debug_fd), .debug_fd = debug_fd };
	if (!elf)
		return symbols;
	if (!add_table(symbols, symbols->debug_elf, SHT_SYMTAB) &&
	    !add_table(symbols, elf, SHT_SYMTAB))
		add_table(symbols, elf, SHT_DYNSYM);
	add_stubs(symbols);
	sort(symbols->list, symbols->count, sizeof(struct symbol), compare_symbols);
	drop_hidden(symbols);
	return symbols;
}

struct symbols *symbols_of_file(int fd, const char *path, const char *debug_dir)
{
	Elf *const elf = elf_of(fd);

	return load(elf, elf ? open_debug_file(elf, path, debug_dir) : -1);
}

struct symbols *symbols_of_vdso(void)
{
	const Elf64_Ehdr *const header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	elf_version(EV_CURRENT);
	if (!header)
		return load(NULL, -1);
	return load(elf_memory((char *)header,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize),
		    -1);
}

struct symbols *symbols_of_kernel(const char *list)
{
	struct symbols *const symbols = load(NULL, -1);
	char *rest = symbols->text = read_file(list, NULL);

	while (rest) {
		char *line = strsep(&rest, "\n");
		const uint64_t start = strtoull(line, &line, 16);
		bool marker;

		/* Hidden addresses read as 0. */
		if (!start || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) ||
		    line[2] != ' ')
			continue;
		*strchrnul(line, '\t') = '\0';
		/* Code after the end of the kernel's text is not that marker's. */
		marker = !strcmp(line + 3, "_etext") || !strcmp(line + 3, "_einittext");
		*APPEND(symbols->list,
			symbols->count) = (struct symbol){ start, marker ? start : UINT64_MAX,
							   line + 3, false, false };
	}
	if (!in_order(symbols))
		sort(symbols->list, symbols->count, sizeof(struct symbol), compare_symbols);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	dwarf_end(symbols->dwarf);
	elf_end(symbols->debug_elf);
	elf_end(symbols->elf);
	if (symbols->debug_fd >= 0)
		close(symbols->debug_fd);
	free(symbols->text);
	free(symbols->list);
	free(symbols);
}

static bool address_of(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

static const struct symbol *symbol_at(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symbols->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols->list[low - 1].end ? &symbols->list[low - 1] : NULL;
}

static const char *readable_name(const char *name)
{
	char *const bare = format_string("%.*s", (int)strcspn(name, "@"), name);
	char *const demangled = strncmp(bare, "_Z", 2) ? NULL :
							 __cxa_demangle(bare, NULL, NULL, NULL);
	const char *const readable = intern(demangled ? demangled : *bare ? bare : name);

	free(demangled);
	free(bare);
	return readable;
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;

	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	/* Clang writes no index of addresses. */
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL))
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

static void find_line(struct symbols *symbols, uint64_t address, struct location *location)
{
	Dwarf_Line *line;
	Dwarf_Die unit;
	int number;

	if (!symbols->dwarf_tried)
		symbols->dwarf = dwarf_begin_elf(symbols->debug_elf ? symbols->debug_elf :
								      symbols->elf,
						 DWARF_C_READ, NULL);
	symbols->dwarf_tried = true;
	if (!symbols->dwarf || !find_unit(symbols->dwarf, address, &unit))
		return;
	line = dwarf_getsrc_die(&unit, address);
	if (!dwarf_lineno(line, &number) && number > 0) {
		location->file = intern(dwarf_linesrc(line, NULL, NULL));
		location->line = number;
	}
}

void symbols_describe(struct symbols *symbols, uint64_t offset, bool source_line,
		      struct location *location)
{
	const struct symbol *symbol;
	uint64_t address = offset;

	if (symbols->elf && !address_of(symbols->elf, offset, &address))
		return;
	if (symbols->elf)
		location->file_address = address;
	symbol = symbol_at(symbols, address);
	if (symbol) {
		location->symbol = readable_name(symbol->name);
		location->symbol_offset = address - symbol->start;
	}
	if (source_line && symbols->elf)
		find_line(symbols, address, location);
}
