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

#define MAX_CODES 4
#define CPUS_SINCE_ICL (CPUS_ICE | CPUS_RAPIDS)
#define CPUS_SINCE_ZEN4 (CPUS_ZEN45 | CPU_LATER_ZEN)

static const struct generic {
	const char *description;
	uint32_t absent_if;
	struct {
		uint32_t cpus;
		uint64_t code;
	} codes[MAX_CODES]; /* the first for the CPU holds; with none, it has no such event */
	const char *names[5]; /* the first is the one printed; the vendors' own come last */
} generics[] = {
	{ "Core clock cycles while not halted",
	  NO_CYCLES,
	  { { CPUS_INTEL, 0x3c }, { CPUS_AMD, 0x76 } },
	  { "cycles", "cpu-cycles", "unhalted-core-cycles", "cycles-not-in-halt" } },
	{ "Instructions retired",
	  NO_INSTRUCTIONS,
	  { { CPUS_ALL, 0xc0 } },
	  { "instructions", "instructions-retired", "instruction-retired",
	    "retired-instructions" } },
	{ "Branch instructions retired",
	  NO_BRANCHES,
	  { { CPUS_INTEL, 0xc4 }, { CPUS_AMD, 0xc2 } },
	  { "branches", "branch-instructions", "branch-instructions-retired",
	    "retired-branch-instructions" } },
	{ "Mispredicted branch instructions retired",
	  NO_BRANCH_MISSES,
	  { { CPUS_INTEL, 0xc5 }, { CPUS_AMD, 0xc3 } },
	  { "branch-misses", "mispredicted-branch-retired",
	    "retired-branch-instructions-mispredicted" } },
	{ "Requests to the last-level cache (on AMD, the L2 cache)",
	  NO_CACHE_REFERENCES,
	  { { CPUS_INTEL, 0x4f2e }, { CPU_AMD_K7, 0x077d }, { CPUS_ZEN, 0xff60 } },
	  { "cache-references" } },
	{ "Misses in the last-level cache (on AMD, the L2 cache)",
	  NO_CACHE_MISSES,
	  { { CPUS_INTEL, 0x412e }, { CPU_AMD_K7, 0x077e }, { CPUS_ZEN, 0x0964 } },
	  { "cache-misses" } },
	{ "Cycles at the nominal frequency while not halted",
	  0,
	  { { CPUS_INTEL, 0x0300 }, { CPUS_SINCE_ZEN4, 0x100000120 } },
	  { "ref-cycles", "ref-cpu-cycles", "unhalted-reference-cycles" } },
	{ "Bus or crystal clock cycles while not halted",
	  NO_BUS_CYCLES,
	  { { CPUS_INTEL, 0x013c } },
	  { "bus-cycles" } },
	{ "Cycles in which the front end supplied nothing",
	  0,
	  { { CPU_AMD_K7, 0xd0 },
	    { CPU_ZEN1, 0x0287 },
	    { CPUS_ZEN, 0xa9 },
	    { CPU_NEHALEM | CPU_WESTMERE | CPU_SNB | CPUS_IVY, 0x180010e } },
	  { "stalled-cycles-frontend", "idle-cycles-frontend" } },
	{ "Cycles in which the back end took nothing",
	  0,
	  { { CPU_AMD_K7, 0xd1 },
	    { CPU_ZEN1, 0x0187 },
	    { CPU_NEHALEM | CPU_WESTMERE, 0x1803fb1 },
	    { CPU_SNB, 0x18001b1 } },
	  { "stalled-cycles-backend", "idle-cycles-backend" } },

	/* perf reads these from Intel's metrics register.  General events count the same slots. */
	{ "Top-down: all issue slots", 0, { { CPUS_SINCE_ICL, 0x0400 } }, { "slots" } },
	{ "Top-down: slots whose operation retired",
	  0,
	  { { CPUS_SINCE_ICL, 0x02c2 }, { CPUS_ZEN45, 0xc1 } },
	  { "topdown-retiring" } },
	{ "Top-down: slots lost to wrong speculation",
	  0,
	  { { CPUS_RAPIDS, 0x04a4 } },
	  { "topdown-bad-spec" } },
	{ "Top-down: slots that the front end left empty",
	  0,
	  { { CPUS_SINCE_ICL, 0x019c }, { CPUS_ZEN45, 0x1000001a0 } },
	  { "topdown-fe-bound" } },
	{ "Top-down: slots that the back end could not take",
	  0,
	  { { CPUS_SINCE_ICL, 0x02a4 }, { CPUS_ZEN45, 0x100001ea0 } },
	  { "topdown-be-bound" } },
	{ "Top-down: the retiring slots of instructions with several operations",
	  0,
	  { { CPUS_RAPIDS, 0x01c2 } },
	  { "topdown-heavy-ops" } },
	{ "Top-down: the slots of wrong speculation that are due to branches",
	  0,
	  { { CPUS_RAPIDS, 0x08a4 } },
	  { "topdown-br-mispredict" } },
	{ "Top-down: the back end's slots that waited for memory",
	  0,
	  { { CPUS_RAPIDS, 0x10a4 } },
	  { "topdown-mem-bound" } },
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

/* 0 if the CPU has no such event. */
static uint64_t code_on(const struct catalog *catalog, const struct generic *generic)
{
	for (int i = 0; i < MAX_CODES && !(catalog->absent_events & generic->absent_if); i++) {
		if (generic->codes[i].cpus & catalog->cpu)
			return generic->codes[i].code;
	}
	return 0;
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

const char *pfg_standard_generic_name(const char *typed)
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

void pfg_add_generic_names(struct catalog *catalog)
{
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++) {
		const struct entry entry = { .name = generics[i].names[0],
					     .description = generics[i].description,
					     .code = code_on(catalog, &generics[i]) };

		if (entry.code)
			pfg_catalog_add(catalog, entry);
	}
}

void pfg_add_software_names(struct catalog *catalog)
{
	for (size_t i = 0; i < ARRAY_SIZE(softwares); i++)
		pfg_catalog_add(catalog, (struct entry){ .name = softwares[i].names[0],
							 .description = softwares[i].description,
							 .source = PFG_SOURCE_SOFTWARE,
							 .code = i });
}
