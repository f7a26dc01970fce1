// SPDX-License-Identifier: MIT
#include "symbols/symbols.h"

#include <stdio.h>
#include <string.h>

#include "symbols/names.h"

#define KERNEL_PAGE 4096

struct symbol {
	uint64_t start;
	uint64_t end;
	const char *name;
	const char *readable; /* NULL until it is needed */
	const char *owner; /* the kernel's module, as in "[ext4]", or NULL */
	bool sized; /* otherwise it ends at the next symbol, or with its section */
	bool local;
};

struct symbols {
	struct symbol *list;
	size_t count;
	char *text; /* of a list, which the names point into */
	uint64_t longest; /* of generated functions, which may overlap; otherwise 0 */
};

struct name_table {
	const char *start;
	size_t size;
};

static bool marks_a_section(const struct symbol *symbol)
{
	return !symbol->sized &&
	       (strstr(symbol->name, "text_start") || strstr(symbol->name, "text_end"));
}

/* Of several names for one address, the one that a programmer would write comes first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *const a = left, *const b = right;
	int order = ORDER(a->start, b->start);

	if (!order)
		order = ORDER(b->sized, a->sized);
	if (!order)
		order = ORDER(marks_a_section(a), marks_a_section(b));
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

/* The least that any entry claims, since libdwfl does not say which it has believed. */
static size_t size_of_dynamic_names(Elf *elf)
{
	size_t size = SIZE_MAX;
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *data;

		if (segment.p_type != PT_DYNAMIC)
			continue;
		data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
					    ELF_T_DYN);
		for (int j = 0; gelf_getdyn(data, j, &entry) && entry.d_tag != DT_NULL; j++)
			if (entry.d_tag == DT_STRSZ && entry.d_un.d_val < size)
				size = entry.d_un.d_val;
	}
	return size == SIZE_MAX ? 0 : size;
}

/* Where no section has the names, libdwfl has found them through the dynamic segment. */
static size_t size_of_names(Elf *elf, const char *names)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB)
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf == names)
			return data->d_size;
	}
	return size_of_dynamic_names(elf);
}

/* libdwfl checks only that a name begins within its table.  @table remembers the last one. */
static bool name_ends(struct name_table *table, Elf *elf, const char *name, size_t offset)
{
	if (table->start != name - offset)
		*table = (struct name_table){ name - offset, size_of_names(elf, name - offset) };
	return offset < table->size && memchr(name, '\0', table->size - offset);
}

static void add_table(struct symbols *symbols, const struct image *image)
{
	const int count = dwfl_module_getsymtab(image->module);
	const bool stripped = !image_has_section(image, ".symtab");
	struct name_table names = {};

	for (int i = 1; i < count; i++) {
		GElf_Shdr section = {};
		GElf_Word index;
		GElf_Addr start;
		GElf_Sym entry;
		Elf *elf;
		const char *const name = dwfl_module_getsym_info(image->module, i, &entry, &start,
								 &index, &elf, NULL);
		const int type = name && *name ? GELF_ST_TYPE(entry.st_info) : STT_FILE;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
		    index == SHN_UNDEF || !name_ends(&names, elf, name, entry.st_name))
			continue;
		/* Without a size, an exported name would cover the stripped functions after it. */
		if (!entry.st_size &&
		    ((stripped && elf == image->elf) || !code_section(elf, index, &section)))
			continue;
		*APPEND(symbols->list, symbols->count) = (struct symbol){
			.start = start,
			.end = entry.st_size ? start + entry.st_size :
					       section.sh_addr + section.sh_size,
			.name = name,
			.sized = entry.st_size,
			.local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
		};
	}
}

/* The stubs through which libraries are called have no symbols, and take their section's name. */
static void add_stubs(struct symbols *symbols, Elf *elf)
{
	size_t names, count;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) || elf_getshdrnum(elf, &count))
		return;
	for (size_t i = 1; i < count; i++) {
		const char *const name = code_section(elf, i, &header) ?
						 elf_strptr(elf, names, header.sh_name) :
						 NULL;

		if (name && !strncmp(name, ".plt", 4))
			*APPEND(symbols->list, symbols->count) = (struct symbol){
				.start = header.sh_addr,
				.end = header.sh_addr + header.sh_size,
				.name = name,
				.sized = true,
				.local = true,
			};
	}
}

struct symbols *symbols_of_image(const struct image *image)
{
	struct symbols *const symbols = allocate(1, sizeof(*symbols));

	add_table(symbols, image);
	add_stubs(symbols, image->elf);
	sort(symbols->list, symbols->count, sizeof(struct symbol), compare_symbols);
	drop_hidden(symbols);
	return symbols;
}

/* A line is: ADDRESS TYPE NAME, and after a tab any [MODULE] */
static void add_kernel_symbol(struct symbols *symbols, char *line)
{
	const uint64_t start = strtoull(line, &line, 16);
	struct symbol *symbol;
	char *owner;

	/* Hidden addresses read as 0. */
	if (!start || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) || line[2] != ' ')
		return;
	symbol = APPEND(symbols->list, symbols->count);
	owner = line + 3;
	symbol->name = strsep(&owner, "\t");
	symbol->owner = owner;
	symbol->start = start;
	/* Code after the end of the kernel's text is not that marker's. */
	symbol->end = !strcmp(line + 3, "_etext") || !strcmp(line + 3, "_einittext") ? start :
										       UINT64_MAX;
}

struct symbols *symbols_of_kernel(const char *list)
{
	struct symbols *const symbols = allocate(1, sizeof(*symbols));

	for (char *rest = symbols->text = read_file(list, NULL); rest;)
		add_kernel_symbol(symbols, strsep(&rest, "\n"));
	if (!in_order(symbols))
		sort(symbols->list, symbols->count, sizeof(struct symbol), compare_symbols);

	/* The list has no sizes, and what follows a module's last function is not the module's. */
	for (size_t i = 0; i < symbols->count; i++) {
		struct symbol *const symbol = &symbols->list[i];
		const char *const next = i + 1 < symbols->count ? symbol[1].owner : NULL;

		if (symbol->owner && (!next || strcmp(next, symbol->owner) != 0))
			symbol->end = (symbol->start | (KERNEL_PAGE - 1)) + 1 + KERNEL_PAGE;
	}
	return symbols;
}

static void add_generated_symbol(struct symbols *symbols, char *line)
{
	const uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	const size_t blanks = strspn(line, " \t");

	line[strcspn(line, "\r")] = '\0';
	if (!blanks || !line[blanks] || start + size <= start)
		return;
	*APPEND(symbols->list, symbols->count) = (struct symbol){
		.start = start, .end = start + size, .name = line + blanks, .sized = true
	};
	symbols->longest = size > symbols->longest ? size : symbols->longest;
}

/* Up to the first zero, so that the hole in a sparse file takes no memory.  NULL if it is empty. */
static char *read_text(const char *path)
{
	FILE *const file = fopen(path, "re");
	char *text = NULL;
	size_t room = 0;

	if (!file)
		return NULL;
	if (getdelim(&text, &room, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

struct symbols *symbols_of_generated_code(const char *list)
{
	struct symbols *const symbols = allocate(1, sizeof(*symbols));

	for (char *rest = symbols->text = read_text(list); rest;)
		add_generated_symbol(symbols, strsep(&rest, "\n"));
	sort(symbols->list, symbols->count, sizeof(struct symbol), compare_symbols);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	free(symbols->text);
	free(symbols->list);
	free(symbols);
}

static size_t count_starting_by(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symbols->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The kernel's list is too long to sort for the sake of a few aliases. */
static struct symbol *best_alias(const struct symbols *symbols, uint64_t address)
{
	size_t i = count_starting_by(symbols, address);
	struct symbol *best = i ? &symbols->list[--i] : NULL;

	if (!best || address >= best->end)
		return NULL;
	while (i-- && symbols->list[i].start == best->start)
		if (compare_symbols(&symbols->list[i], best) < 0)
			best = &symbols->list[i];
	return best;
}

/* Generated code may replace other code, and the list has no times.  Later lines win. */
static struct symbol *latest_generated(const struct symbols *symbols, uint64_t address)
{
	struct symbol *latest = NULL;

	for (size_t i = count_starting_by(symbols, address);
	     i-- && address - symbols->list[i].start < symbols->longest;)
		if (address < symbols->list[i].end &&
		    (!latest || symbols->list[i].name > latest->name))
			latest = &symbols->list[i];
	return latest;
}

void symbols_describe(struct symbols *symbols, uint64_t address, struct location *location)
{
	struct symbol *const symbol = symbols->longest ? latest_generated(symbols, address) :
							 best_alias(symbols, address);

	if (!symbol)
		return;
	if (!symbol->readable)
		symbol->readable = symbols->longest ? intern(symbol->name) :
						      readable_name(symbol->name);
	location->symbol = symbol->readable;
	location->symbol_offset = address - symbol->start;
	if (symbol->owner) {
		char *const module = format_string(KERNEL_MODULE "%s", symbol->owner);

		location->module = intern(module);
		free(module);
	}
}
