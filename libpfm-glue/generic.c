// SPDX-License-Identifier: MIT
/* The names that need no table: perf's generic ones, with the codes that perf gives them. */
#include "catalog.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The bits of CPUID leaf 0xa that mark an architectural event as missing */
enum {
	NO_CYCLES = 0x01,
	NO_INSTRUCTIONS = 0x02,
	NO_BUS_CYCLES = 0x04,
	NO_CACHE_REFERENCES = 0x08,
	NO_CACHE_MISSES = 0x10,
	NO_BRANCHES = 0x20,
	NO_BRANCH_MISSES = 0x40,
};

static const struct generic {
	const char *description;
	uint32_t absent_if;
	uint64_t codes[NR_CPU_KINDS]; /* 0: that kind of CPU has no such event */
	const char *names[5]; /* the first is the one printed; the vendors' own come last */
} generics[] = {
	{ "Core clock cycles while not halted",
	  NO_CYCLES,
	  { 0x3c, 0x76, 0x76, 0x76, 0x76 },
	  { "cycles", "cpu-cycles", "unhalted-core-cycles", "cycles-not-in-halt" } },
	{ "Instructions retired",
	  NO_INSTRUCTIONS,
	  { 0xc0, 0xc0, 0xc0, 0xc0, 0xc0 },
	  { "instructions", "instructions-retired", "instruction-retired",
	    "retired-instructions" } },
	{ "Branch instructions retired",
	  NO_BRANCHES,
	  { 0xc4, 0xc2, 0xc2, 0xc2, 0xc2 },
	  { "branches", "branch-instructions", "branch-instructions-retired",
	    "retired-branch-instructions" } },
	{ "Mispredicted branch instructions retired",
	  NO_BRANCH_MISSES,
	  { 0xc5, 0xc3, 0xc3, 0xc3, 0xc3 },
	  { "branch-misses", "mispredicted-branch-retired",
	    "retired-branch-instructions-mispredicted" } },
	{ "Requests to the last-level cache (on AMD, the L2 cache)",
	  NO_CACHE_REFERENCES,
	  { 0x4f2e, 0x077d, 0xff60, 0xff60, 0xff60 },
	  { "cache-references" } },
	{ "Misses in the last-level cache (on AMD, the L2 cache)",
	  NO_CACHE_MISSES,
	  { 0x412e, 0x077e, 0x0964, 0x0964, 0x0964 },
	  { "cache-misses" } },
	{ "Cycles at the nominal frequency while not halted",
	  0,
	  { [CPU_INTEL] = 0x0300, [CPU_ZEN4] = 0x100000120 },
	  { "ref-cycles", "ref-cpu-cycles", "unhalted-reference-cycles" } },
	{ "Bus or crystal clock cycles while not halted",
	  NO_BUS_CYCLES,
	  { [CPU_INTEL] = 0x013c },
	  { "bus-cycles" } },
	{ "Cycles in which the front end supplied nothing",
	  0,
	  { 0, 0xd0, 0x0287, 0xa9, 0xa9 },
	  { "stalled-cycles-frontend", "idle-cycles-frontend" } },
	{ "Cycles in which the back end took nothing",
	  0,
	  { 0, 0xd1, 0x0187 },
	  { "stalled-cycles-backend", "idle-cycles-backend" } },
};

static bool is_present(const struct catalog *catalog, const struct generic *generic)
{
	return generic->codes[catalog->kind] && !(catalog->absent_events & generic->absent_if);
}

static bool same_name(const char *typed, const char *name)
{
	for (; *name; typed++, name++) {
		if ((*typed == '_' ? '-' : tolower((unsigned char)*typed)) != *name)
			return false;
	}
	return !*typed;
}

static const struct generic *find_generic(const char *typed)
{
	static const char constant[] = "PERF_COUNT_HW_";

	if (!strncasecmp(typed, constant, strlen(constant)))
		typed += strlen(constant);
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		for (const char *const *name = generics[i].names; *name; name++) {
			if (same_name(typed, *name))
				return &generics[i];
		}
	}
	return NULL;
}

/* Only the events that this CPU has are numbered. */
bool pfg_generic_entry(const struct catalog *catalog, int number, struct entry *entry)
{
	int present = 0;

	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		if (!is_present(catalog, &generics[i]) || present++ != number)
			continue;
		*entry = (struct entry){
			.index = catalog->nr_entries + number,
			.id = -1,
			.table = GENERIC_TABLE,
			.name = generics[i].names[0],
			.description = generics[i].description,
			.code = generics[i].codes[catalog->kind],
		};
		return true;
	}
	return false;
}

bool pfg_generic_find(const struct catalog *catalog, const char *name, struct entry *entry)
{
	const struct generic *const generic = find_generic(name);

	for (int number = 0; generic && pfg_generic_entry(catalog, number, entry); number++) {
		if (entry->name == generic->names[0])
			return true;
	}
	return false;
}

bool pfg_is_generic(const char *name)
{
	return find_generic(name);
}
