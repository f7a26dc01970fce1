// SPDX-License-Identifier: MIT
/*
 * libdw's dwarf_getscopes() walks a whole unit for each address, and misses functions within
 * functions, as OpenMP makes them.  So each unit that has samples is walked once, for an index.
 */
#include "symbols/lines.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/names.h"

/* Of entries within entries.  A damaged file must not exhaust the stack. */
#define MAX_NESTING 256

struct range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die entry;
};

struct ranges {
	struct range *list;
	size_t count;
};

struct lines {
	Dwarf *dwarf;
	Dwarf_Addr bias;
	struct ranges units; /* only once the file's own index has failed */
	struct table functions; /* a unit's entry to its struct ranges */
	struct table names; /* a function's entry to its name */
};

#define for_each_child(child, parent, status)                     \
	for (int(status) = dwarf_child(parent, child); !(status); \
	     (status) = dwarf_siblingof(child, child))

struct lines *lines_open(struct image *image)
{
	struct lines *const lines = allocate(1, sizeof(*lines));

	lines->dwarf = image_dwarf(image, &lines->bias);
	if (lines->dwarf)
		return lines;
	free(lines);
	return NULL;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	table_for_each(slot, &lines->functions) {
		free(((struct ranges *)slot->pointer)->list);
		free(slot->pointer);
	}
	table_free(&lines->functions);
	table_free(&lines->names);
	free(lines->units.list);
	free(lines);
}

static void add_ranges(struct ranges *ranges, Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker has dropped stays behind at address 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
		if (start && start < end)
			*APPEND(ranges->list, ranges->count) = (struct range){ start, end, *entry };
}

static int compare_ranges(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static bool find_entry(const struct ranges *ranges, uint64_t address, Dwarf_Die *entry)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->list[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address >= ranges->list[low - 1].end)
		return false;
	*entry = ranges->list[low - 1].entry;
	return true;
}

static bool find_unit(struct lines *lines, uint64_t address, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;

	if (dwarf_addrdie(lines->dwarf, address, unit))
		return true;
	/* Clang writes no index of addresses. */
	if (!lines->units.list) {
		lines->units.list = allocate(1, sizeof(struct range));
		while (!dwarf_get_units(lines->dwarf, next, &next, NULL, NULL, unit, NULL))
			add_ranges(&lines->units, unit);
		sort(lines->units.list, lines->units.count, sizeof(struct range), compare_ranges);
	}
	return find_entry(&lines->units, address, unit);
}

static bool names_a_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void add_functions(struct ranges *ranges, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die child;

	for_each_child(&child, parent, status) {
		const int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &child);
		if ((names_a_scope(tag) || tag == DW_TAG_lexical_block) && depth < MAX_NESTING)
			add_functions(ranges, &child, depth + 1);
	}
}

static const struct ranges *functions_of(struct lines *lines, Dwarf_Die *unit)
{
	struct slot *const slot = table_get(&lines->functions, (uintptr_t)unit->addr, 0);
	struct ranges *ranges = slot->pointer;
	Dwarf_Die split = {};
	uint8_t type;

	if (ranges)
		return ranges;
	slot->pointer = ranges = allocate(1, sizeof(*ranges));
	/* With -gsplit-dwarf, the entries are in another file. */
	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr && debug_strings_end(dwarf_cu_getdwarf(split.cu)))
		unit = &split;
	add_functions(ranges, unit, 0);
	sort(ranges->list, ranges->count, sizeof(struct range), compare_ranges);
	return ranges;
}

static const char *string_of(Dwarf_Die *entry, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) ? otherwise : number;
}

static bool follow(Dwarf_Die *entry, unsigned int reference)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(entry, reference, &attribute), &target))
		return false;
	*entry = target;
	return true;
}

/* Frees @prefix.  A lambda's class has no name, and one function may have many. */
static char *add_scope(char *prefix, Dwarf_Die *scope)
{
	const char *const name = dwarf_diename(scope), *const joint = *prefix ? "::" : "";
	const int tag = dwarf_tag(scope);
	char *longer;

	if (!names_a_scope(tag))
		return prefix;
	if (name || tag == DW_TAG_namespace)
		longer = format_string("%s%s%s", prefix, joint,
				       name ? name : "(anonymous namespace)");
	else
		longer = format_string("%s%s{unnamed at %ju}", prefix, joint,
				       (uintmax_t)number_of(scope, DW_AT_decl_line, 0));
	free(prefix);
	return longer;
}

/* Entries do not know their parents.  But they lie in order, so the way down can be found. */
static const char *qualified_name(Dwarf_Die *function)
{
	char *name = copy_string("");
	const char *interned;
	Dwarf_Die scope, child;
	bool deeper = dwarf_diecu(function, &scope, NULL, NULL);

	while (deeper && scope.addr != function->addr) {
		Dwarf_Die parent = scope;

		deeper = false;
		for_each_child(&child, &parent, status) {
			if (child.addr > function->addr)
				break;
			scope = child;
			deeper = true;
		}
		if (deeper)
			name = add_scope(name, &scope);
	}
	interned = intern(*name ? name : "[unknown]");
	free(name);
	return interned;
}

static const char *name_of(struct lines *lines, const Dwarf_Die *inlined)
{
	Dwarf_Die function = *inlined;
	const char *symbol;
	struct slot *slot;

	follow(&function, DW_AT_abstract_origin);
	slot = table_get(&lines->names, (uintptr_t)function.addr, 0);
	if (slot->pointer)
		return slot->pointer;
	symbol = string_of(&function, DW_AT_linkage_name);
	if (!symbol)
		symbol = string_of(&function, DW_AT_MIPS_linkage_name);
	follow(&function, DW_AT_abstract_origin);
	follow(&function, DW_AT_specification);
	slot->pointer = (void *)(symbol ? readable_name(symbol) : qualified_name(&function));
	return slot->pointer;
}

/* So that the source can be found from any directory. */
static const char *full_path(Dwarf_Die *unit, const char *file)
{
	const char *const directory = file && *file != '/' ? string_of(unit, DW_AT_comp_dir) : NULL;
	const char *interned;
	char *path;

	if (!directory || *directory != '/')
		return intern(file);
	path = format_string("%s/%s", directory, strncmp(file, "./", 2) ? file : file + 2);
	interned = intern(path);
	free(path);
	return interned;
}

static const char *call_file(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Files *files;
	Dwarf_Die own_unit;

	if (!dwarf_diecu(inlined, &own_unit, NULL, NULL) ||
	    dwarf_getsrcfiles(&own_unit, &files, NULL))
		return NULL;
	return full_path(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file, SIZE_MAX),
					     NULL, NULL));
}

/* Moves @scope to the inlined call in it that has @address, through any blocks. */
static bool enter_call(Dwarf_Die *scope, uint64_t address, unsigned int depth)
{
	Dwarf_Die child;

	for_each_child(&child, scope, status) {
		const int tag = dwarf_tag(&child);
		Dwarf_Die inner = child;

		if (tag == DW_TAG_inlined_subroutine ?
			    dwarf_haspc(&child, address) > 0 :
			    tag == DW_TAG_lexical_block && depth < MAX_NESTING &&
				    enter_call(&inner, address, depth + 1)) {
			*scope = inner;
			return true;
		}
	}
	return false;
}

void lines_describe(struct lines *lines, struct results *results, struct location *location)
{
	const uint64_t address = location->file_address - lines->bias;
	Dwarf_Die unit, scope;
	Dwarf_Line *line;
	int number;

	if (!find_unit(lines, address, &unit))
		return;
	line = dwarf_getsrc_die(&unit, address);
	if (!dwarf_lineno(line, &number) && number > 0) {
		location->file = full_path(&unit, dwarf_linesrc(line, NULL, NULL));
		location->line = number;
	}
	if (!find_entry(functions_of(lines, &unit), address, &scope))
		return;
	for (int depth = 0; depth < MAX_INLINED && enter_call(&scope, address, 0); depth++)
		location->inlined =
			results_inlining(results,
					 &(struct inlining){
						 .function = name_of(lines, &scope),
						 .file = call_file(&unit, &scope),
						 .line = (uint32_t)number_of(&scope,
									     DW_AT_call_line, 0) &
							 INT32_MAX,
						 .outer = location->inlined,
					 });
}
