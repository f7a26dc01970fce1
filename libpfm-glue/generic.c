// SPDX-License-Identifier: MIT
/* The names that need no table: perf's generic and software ones, with the codes that perf gives them. */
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

/* By code.  The other spellings are perf's aliases, and the ends of its PERF_COUNT_SW_* names. */
static const struct software {
	const char *description;
	const char *names[3];
} softwares[] = {
	[PFM_SW_CPU_CLOCK] = { "Nanoseconds of the CPU's clock", { "cpu-clock" } },
	[PFM_SW_TASK_CLOCK] = { "Nanoseconds for which the thread ran", { "task-clock" } },
	[PFM_SW_PAGE_FAULTS] = { "Page faults", { "page-faults", "faults" } },
	[PFM_SW_CONTEXT_SWITCHES] = { "Times that the thread left its CPU",
				      { "context-switches", "cs" } },
	[PFM_SW_CPU_MIGRATIONS] = { "Times that the thread moved to another CPU",
				    { "cpu-migrations", "migrations" } },
	[PFM_SW_MINOR_FAULTS] = { "Page faults that needed no I/O",
				  { "minor-faults", "page-faults-min" } },
	[PFM_SW_MAJOR_FAULTS] = { "Page faults that needed I/O",
				  { "major-faults", "page-faults-maj" } },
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

static const char *without_prefix(const char *typed, const char *prefix)
{
	return strncasecmp(typed, prefix, strlen(prefix)) ? typed : typed + strlen(prefix);
}

static bool is_among(const char *typed, const char *const *names)
{
	while (*names && !same_name(typed, *names))
		names++;
	return *names;
}

/* The name that is printed for it, or NULL. */
static const char *standard_name(const char *typed)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		if (is_among(without_prefix(typed, "PERF_COUNT_HW_"), generics[i].names))
			return generics[i].names[0];
	}
	for (size_t i = 0; i < ARRAY_SIZE(softwares); i++) {
		if (is_among(without_prefix(typed, "PERF_COUNT_SW_"), softwares[i].names))
			return softwares[i].names[0];
	}
	return NULL;
}

/* Only the events that this CPU has are numbered. */
bool pfg_generic_entry(const struct catalog *catalog, int number, struct entry *entry)
{
	size_t left = number;

	*entry = (struct entry){ .index = catalog->nr_entries + number,
				 .id = -1,
				 .table = GENERIC_TABLE };
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		if (!is_present(catalog, &generics[i]) || left--)
			continue;
		entry->name = generics[i].names[0];
		entry->description = generics[i].description;
		entry->code = generics[i].codes[catalog->kind];
		return true;
	}
	if (left >= ARRAY_SIZE(softwares))
		return false;
	entry->name = softwares[left].names[0];
	entry->description = softwares[left].description;
	entry->source = PFG_SOURCE_SOFTWARE;
	entry->code = left;
	return true;
}

bool pfg_generic_find(const struct catalog *catalog, const char *name, struct entry *entry)
{
	const char *const standard = standard_name(name);

	for (int number = 0; standard && pfg_generic_entry(catalog, number, entry); number++) {
		if (entry->name == standard)
			return true;
	}
	return false;
}

bool pfg_is_generic(const char *name)
{
	return standard_name(name);
}
