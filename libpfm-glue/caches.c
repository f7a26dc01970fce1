// SPDX-License-Identifier: MIT
/* perf's cache events, such as L1-dcache-load-misses, with the codes that Linux gives them. */
#include "catalog.h"

#include <string.h>
#include <strings.h>

enum cache {
	L1D,
	L1I,
	LLC,
	DTLB,
	ITLB,
	BRANCH,
	NODE,
	NR_CACHES
};
enum operation {
	LOAD,
	STORE,
	PREFETCH,
	NR_OPERATIONS
};
enum outcome {
	ACCESS,
	MISS,
	NR_OUTCOMES
};

#define MAX_SPELLINGS 6

/* perf's spellings.  Its "L2" for the last level is left out, since that is the L3 on a server. */
static const char *const cache_words[NR_CACHES][MAX_SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};

static const char *const operation_words[NR_OPERATIONS][MAX_SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static const char *const outcome_words[NR_OUTCOMES][MAX_SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

#define NAMES(cache)                                                       \
	{                                                                  \
		{ cache "-loads", cache "-load-misses" },                  \
			{ cache "-stores", cache "-store-misses" },        \
			{ cache "-prefetches", cache "-prefetch-misses" }, \
	}

static const char *const names[NR_CACHES][NR_OPERATIONS][NR_OUTCOMES] = {
	NAMES("L1-dcache"), NAMES("L1-icache"), NAMES("LLC"),  NAMES("dTLB"),
	NAMES("iTLB"),	    NAMES("branch"),	NAMES("node"),
};

static const char *const descriptions[NR_CACHES] = {
	"Linux's choice of event for the first-level data cache",
	"Linux's choice of event for the first-level instruction cache",
	"Linux's choice of event for the last-level cache",
	"Linux's choice of event for the data TLB",
	"Linux's choice of event for the instruction TLB",
	"Linux's choice of event for the branch predictor",
	"Linux's choice of event for the memory of NUMA nodes; a miss is a remote access",
};

#define NHM_WSM (CPU_NEHALEM | CPU_WESTMERE)
#define BRIDGES (CPU_SNB | CPUS_IVY)
#define LAKES (CPU_SKL | CPUS_ICE)

/* Where a row has second codes, its selector is the same offcore response event for both. */
static const struct row {
	uint32_t cpus;
	enum cache cache;
	enum operation operation;
	uint16_t codes[NR_OUTCOMES]; /* 0: none */
	uint64_t extras[NR_OUTCOMES];
} rows[] = {
#define ROW(cpus, cache, operation, access, miss)         \
	{                                                 \
		cpus, cache, operation, { access, miss }, \
		{                                         \
			0                                 \
		}                                         \
	}
#define OFFCORE(cpus, cache, operation, code, access, miss) \
	{                                                   \
		cpus, cache, operation, { code, code },     \
		{                                           \
			access, miss                        \
		}                                           \
	}
	ROW(CPU_CORE2, L1D, LOAD, 0x0f40, 0x0140),
	ROW(NHM_WSM, L1D, LOAD, 0x010b, 0x0151),
	ROW(BRIDGES, L1D, LOAD, 0xf1d0, 0x0151),
	ROW(CPUS_WELLS | LAKES, L1D, LOAD, 0x81d0, 0x0151),
	ROW(CPUS_RAPIDS, L1D, LOAD, 0x81d0, 0xe124),
	ROW(CPU_AMD_K7, L1D, LOAD, 0x0040, 0x0141),
	ROW(CPUS_ZEN, L1D, LOAD, 0x0040, 0xc860),
	ROW(CPU_CORE2, L1D, STORE, 0x0f41, 0x0141),
	ROW(NHM_WSM, L1D, STORE, 0x020b, 0x0251),
	ROW(BRIDGES, L1D, STORE, 0xf2d0, 0x0851),
	ROW(CPUS_WELLS | LAKES | CPUS_RAPIDS, L1D, STORE, 0x82d0, 0),
	ROW(CPU_CORE2, L1D, PREFETCH, 0x104e, 0),
	ROW(NHM_WSM, L1D, PREFETCH, 0x014e, 0x024e),
	ROW(BRIDGES, L1D, PREFETCH, 0, 0x024e),
	ROW(CPU_AMD_K7, L1D, PREFETCH, 0x0267, 0x0167),
	ROW(CPUS_ZEN, L1D, PREFETCH, 0xff5a, 0),

	ROW(CPU_CORE2 | CPUS_AMD, L1I, LOAD, 0x0080, 0x0081),
	ROW(NHM_WSM, L1I, LOAD, 0x0380, 0x0280),
	ROW(BRIDGES | CPUS_WELLS, L1I, LOAD, 0, 0x0280),
	ROW(LAKES, L1I, LOAD, 0, 0x0283),
	ROW(CPUS_RAPIDS, L1I, LOAD, 0, 0xe424),
	ROW(CPU_AMD_K7, L1I, PREFETCH, 0x014b, 0),

	ROW(CPU_CORE2, LLC, LOAD, 0x4f29, 0x4129),
	OFFCORE(NHM_WSM, LLC, LOAD, 0x01b7, 0xf701, 0xf001),
	OFFCORE(BRIDGES, LLC, LOAD, 0x01b7, 0x10081, 0x3fffc00081),
	OFFCORE(CPU_HSW, LLC, LOAD, 0x01b7, 0x10001, 0x3fb8400001),
	OFFCORE(CPU_BDW, LLC, LOAD, 0x01b7, 0x10001, 0x1fbc000001),
	OFFCORE(LAKES, LLC, LOAD, 0x01b7, 0x3fc0010001, 0x3ffc020001),
	OFFCORE(CPUS_RAPIDS, LLC, LOAD, 0x012a, 0x10001, 0x3fbfc00001),
	ROW(CPU_AMD_K7, LLC, LOAD, 0x037d, 0x037e),
	ROW(CPU_CORE2, LLC, STORE, 0x4f2a, 0x412a),
	OFFCORE(NHM_WSM, LLC, STORE, 0x01b7, 0xf70a, 0xf00a),
	OFFCORE(BRIDGES, LLC, STORE, 0x01b7, 0x10102, 0x3fffc00102),
	OFFCORE(CPU_HSW, LLC, STORE, 0x01b7, 0x10002, 0x3fb8400002),
	OFFCORE(CPU_BDW, LLC, STORE, 0x01b7, 0x10002, 0x1fbc000002),
	OFFCORE(LAKES, LLC, STORE, 0x01b7, 0x3fc0010002, 0x3ffc020002),
	OFFCORE(CPUS_RAPIDS, LLC, STORE, 0x012a, 0x3f3ffc0002, 0x3f3fc00002),
	ROW(CPU_AMD_K7, LLC, STORE, 0x017f, 0),
	OFFCORE(NHM_WSM, LLC, PREFETCH, 0x01b7, 0xf730, 0xf030),
	OFFCORE(BRIDGES, LLC, PREFETCH, 0x01b7, 0x10030, 0x3fffc00030),

	ROW(CPU_CORE2, DTLB, LOAD, 0x0f40, 0x0208),
	ROW(CPU_NEHALEM, DTLB, LOAD, 0x0f40, 0x0108),
	ROW(CPU_WESTMERE, DTLB, LOAD, 0x010b, 0x0108),
	ROW(CPU_SNB | CPUS_WELLS, DTLB, LOAD, 0x81d0, 0x0108),
	ROW(CPUS_IVY, DTLB, LOAD, 0x81d0, 0x8108),
	ROW(LAKES, DTLB, LOAD, 0x81d0, 0x0e08),
	ROW(CPUS_RAPIDS, DTLB, LOAD, 0x81d0, 0x0e12),
	ROW(CPU_AMD_K7, DTLB, LOAD, 0x0040, 0x0746),
	ROW(CPUS_ZEN, DTLB, LOAD, 0xff45, 0xf045),
	ROW(CPU_CORE2, DTLB, STORE, 0x0f41, 0x0808),
	ROW(CPU_NEHALEM, DTLB, STORE, 0x0f41, 0x010c),
	ROW(CPU_WESTMERE, DTLB, STORE, 0x020b, 0x010c),
	ROW(BRIDGES | CPUS_WELLS, DTLB, STORE, 0x82d0, 0x0149),
	ROW(LAKES, DTLB, STORE, 0x82d0, 0x0e49),
	ROW(CPUS_RAPIDS, DTLB, STORE, 0x82d0, 0x0e13),

	ROW(CPU_CORE2, ITLB, LOAD, 0x00c0, 0x1282),
	ROW(CPU_NEHALEM, ITLB, LOAD, 0x01c0, 0x20c8),
	ROW(CPU_WESTMERE, ITLB, LOAD, 0x01c0, 0x0185),
	ROW(BRIDGES, ITLB, LOAD, 0x1085, 0x0185),
	ROW(CPUS_WELLS, ITLB, LOAD, 0x6085, 0x0185),
	ROW(CPU_SKL, ITLB, LOAD, 0x2085, 0x0e85),
	ROW(CPUS_ICE, ITLB, LOAD, 0, 0x0e85),
	ROW(CPUS_RAPIDS, ITLB, LOAD, 0, 0x0e11),
	ROW(CPU_AMD_K7, ITLB, LOAD, 0x0080, 0x0385),
	ROW(CPUS_ZEN, ITLB, LOAD, 0x0084, 0xff85),

	/* Linux gives the Rapids unit mask 4 here, which Intel does not list for them. */
	ROW(CPU_CORE2 | BRIDGES | CPUS_WELLS | LAKES | CPUS_RAPIDS, BRANCH, LOAD, 0x00c4, 0x00c5),
	ROW(NHM_WSM, BRANCH, LOAD, 0x00c4, 0x03e8),
	ROW(CPUS_AMD, BRANCH, LOAD, 0x00c2, 0x00c3),

	OFFCORE(NHM_WSM, NODE, LOAD, 0x01b7, 0x7001, 0x2001),
	OFFCORE(BRIDGES, NODE, LOAD, 0x01b7, 0x1fffc00081, 0x1fff800081),
	OFFCORE(CPU_HSW, NODE, LOAD, 0x01b7, 0x1f80400001, 0x1fb8000001),
	OFFCORE(CPU_BDW, NODE, LOAD, 0x01b7, 0x1f84000001, 0x1fb8000001),
	OFFCORE(LAKES, NODE, LOAD, 0x01b7, 0x1fc4000001, 0x1ff8000001),
	OFFCORE(CPUS_RAPIDS, NODE, LOAD, 0x012a, 0x10c000001, 0x3fb3000001),
	ROW(CPU_AMD_K7, NODE, LOAD, 0xb8e9, 0x98e9),
	OFFCORE(NHM_WSM, NODE, STORE, 0x01b7, 0x700a, 0x200a),
	OFFCORE(BRIDGES, NODE, STORE, 0x01b7, 0x1fffc00102, 0x1fff800102),
	OFFCORE(CPU_HSW, NODE, STORE, 0x01b7, 0x1f80400002, 0x1fb8000002),
	OFFCORE(CPU_BDW, NODE, STORE, 0x01b7, 0x1f84000002, 0x1fb8000002),
	OFFCORE(LAKES, NODE, STORE, 0x01b7, 0x1fc4000002, 0x1ff8000002),
	OFFCORE(NHM_WSM, NODE, PREFETCH, 0x01b7, 0x7030, 0x2030),
	OFFCORE(BRIDGES, NODE, PREFETCH, 0x01b7, 0x1fffc00030, 0x1fff800030),
};

bool pfg_knows_caches(enum cpu cpu)
{
	return cpu != CPU_OTHER_INTEL;
}

void pfg_add_cache_names(struct catalog *catalog)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		for (int outcome = 0; row->cpus & catalog->cpu && outcome < NR_OUTCOMES;
		     outcome++) {
			const struct entry entry = {
				.name = names[row->cache][row->operation][outcome],
				.description = descriptions[row->cache],
				.code = row->codes[outcome],
				.extra = row->extras[outcome],
			};

			if (entry.code)
				pfg_catalog_add(catalog, entry);
		}
	}
}

/* If *text begins with a word of one of the groups, skips that and returns the group.  Or -1. */
static int take_word(const char **text, const char *const (*groups)[MAX_SPELLINGS], int count)
{
	for (int group = 0; group < count; group++) {
		for (const char *const *word = groups[group]; *word; word++) {
			const size_t length = strlen(*word);

			if (strncasecmp(*text, *word, length) ||
			    ((*text)[length] && ((*text)[length] != '-' || !(*text)[length + 1])))
				continue;
			*text += (*text)[length] ? length + 1 : length;
			return group;
		}
	}
	return -1;
}

/* As in perf, the operation and the outcome come in either order, or default to load accesses. */
const char *pfg_standard_cache_name(const char *typed)
{
	const int cache = take_word(&typed, cache_words, NR_CACHES);
	int operation, outcome;

	if (cache < 0)
		return NULL;
	operation = take_word(&typed, operation_words, NR_OPERATIONS);
	outcome = take_word(&typed, outcome_words, NR_OUTCOMES);
	if (operation < 0)
		operation = take_word(&typed, operation_words, NR_OPERATIONS);
	if (*typed)
		return NULL;
	return names[cache][operation < 0 ? LOAD : operation][outcome < 0 ? ACCESS : outcome];
}
