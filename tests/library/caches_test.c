// SPDX-License-Identifier: MIT
/* perf's cache events, in every spelling, against the tables of Linux's own drivers. */
#include "models.h"

#include "libpfm-glue/catalog.h"

#include <linux/perf_event.h>

typedef uint64_t u64;
#define __initconst
#define BIT_ULL(n) BIT(n)
#define C(name) PERF_COUNT_HW_CACHE_##name
#include <cache_tables.h>

typedef u64 table_t[C(MAX)][C(OP_MAX)][C(RESULT_MAX)];

static const struct driver {
	const char *table;
	const table_t *codes, *extras;
} drivers[] = {
	{ "core", &core2_hw_cache_event_ids, NULL },
	{ "nhm", &nehalem_hw_cache_event_ids, &nehalem_hw_cache_extra_regs },
	{ "wsm", &westmere_hw_cache_event_ids, &nehalem_hw_cache_extra_regs },
	{ "snb", &snb_hw_cache_event_ids, &snb_hw_cache_extra_regs },
	{ "ivb", &snb_hw_cache_event_ids, &snb_hw_cache_extra_regs },
	{ "ivb_ep", &snb_hw_cache_event_ids, &snb_hw_cache_extra_regs },
	{ "hsw", &hsw_hw_cache_event_ids, &hsw_hw_cache_extra_regs },
	{ "bdw", &hsw_hw_cache_event_ids, &hsw_hw_cache_extra_regs },
	{ "skx", &skl_hw_cache_event_ids, &skl_hw_cache_extra_regs },
	{ "icl", &skl_hw_cache_event_ids, &skl_hw_cache_extra_regs },
	{ "icx", &skl_hw_cache_event_ids, &skl_hw_cache_extra_regs },
	{ "spr", &glc_hw_cache_event_ids, &glc_hw_cache_extra_regs },
	{ "emr", &glc_hw_cache_event_ids, &glc_hw_cache_extra_regs },
	{ "gnr", &glc_hw_cache_event_ids, &glc_hw_cache_extra_regs },
	{ "amd64_fam10h_barcelona", &amd_hw_cache_event_ids, NULL },
	{ "amd64_fam17h_zen2", &amd_hw_cache_event_ids_f17h, NULL },
	{ "amd64_fam19h_zen4", &amd_hw_cache_event_ids_f17h, NULL },
	{ "amd64_fam1ah_zen5", &amd_hw_cache_event_ids_f17h, NULL },
};

static const struct driver *driver;
static table_t codes, extras;

/* What intel_pmu_init() changes after it has copied a table. */
static void load_tables(void)
{
	memcpy(codes, driver->codes, sizeof(codes));
	if (driver->extras)
		memcpy(extras, driver->extras, sizeof(extras));
	if (!strncmp(driver->table, "ivb", 3))
		codes[C(DTLB)][C(OP_READ)][C(RESULT_MISS)] = 0x8108;
	if (!strncmp(driver->table, "ic", 2))
		codes[C(ITLB)][C(OP_READ)][C(RESULT_ACCESS)] = -1;
	for (int op = C(OP_READ); !strcmp(driver->table, "bdw") && op <= C(OP_WRITE); op++) {
		const u64 request = (op ? HSW_DEMAND_WRITE : HSW_DEMAND_READ) | HSW_SNOOP_DRAM;

		extras[C(LL)][op][C(RESULT_MISS)] = request | BDW_L3_MISS;
		extras[C(NODE)][op][C(RESULT_ACCESS)] = request | BDW_L3_MISS_LOCAL;
	}
	/* Our one departure: Intel lists all branches under unit mask 0 there, and no mask 4. */
	for (int result = 0; driver->codes == &glc_hw_cache_event_ids && result < 2; result++)
		codes[C(BPU)][C(OP_READ)][result] &= 0xff;
}

/* Returns whether the CPU has the event. */
static bool check_name(const char *name, int cache, int op, int result)
{
	const u64 code = codes[cache][op][result];
	struct pfg_error error;
	struct pfg_event event;

	if (!code || code == (u64)-1) {
		CHECK_EQ(pfg_event_find(name, &event, &error), -EOPNOTSUPP);
		CHECK_HAS(error.text, "this CPU has no such event");
		return false;
	}
	event = event_named(name);
	if (event.code != code || event.extra != extras[cache][op][result])
		FAIL("%s is %#" PRIx64 " %#" PRIx64 ", not %#" PRIx64 " %#" PRIx64, name,
		     event.code, event.extra, code, extras[cache][op][result]);
	return true;
}

static void cache_events_have_linuxs_codes(void)
{
	static const char *const caches[][3] = {
		{ "L1-dcache", "l1d", "L1D" }, { "L1-icache", "L1-instruction", "L1I" },
		{ "LLC", "llc", "LL" },	       { "dTLB", "Data-TLB", "DTLB" },
		{ "iTLB", "i-tlb", "ITLB" },   { "branch", "bpu", "BPU" },
		{ "node", "NODE", "NODE" },
	};
	static const char *const ops[][3] = { { "load", "loads", "READ" },
					      { "store", "stores", "WRITE" },
					      { "prefetch", "prefetches", "PREFETCH" } };
	char name[128];
	int present = 0;

	load_tables();
	for (int i = 0; i < C(MAX) * C(OP_MAX) * C(RESULT_MAX); i++) {
		const int cache = i / 6, op = i / 2 % 3, miss = i % 2;

		sprintf(name, "%s-%s%s", caches[cache][0], ops[op][!miss], miss ? "-misses" : "");
		present += check_name(name, cache, op, miss);
		sprintf(name, "perf::%s-%s-%s:k", caches[cache][1], miss ? "miss" : "refs",
			ops[op][2]);
		check_name(name, cache, op, miss);
		sprintf(name, "PERF_COUNT_HW_CACHE_%s:%s:u=1:%s", caches[cache][2],
			miss ? "MISS" : "ACCESS", ops[op][2]);
		check_name(name, cache, op, miss);
	}
	/* libpfm4's defaults, and perf's. */
	check_name("PERF_COUNT_HW_CACHE_DTLB", C(DTLB), C(OP_READ), C(RESULT_MISS));
	check_name("PERF_COUNT_HW_CACHE_L1D:ACCESS", C(L1D), C(OP_READ), C(RESULT_ACCESS));
	check_name("L1-dcache", C(L1D), C(OP_READ), C(RESULT_ACCESS));
	check_name("dTLB-misses", C(DTLB), C(OP_READ), C(RESULT_MISS));
	CHECK(present >= 10);
}

static void an_unknown_cpu_has_none(void)
{
	struct pfg_error error;
	struct pfg_event event;

	setenv("LIBPFM_FORCE_PMU", "ix86arch", 1);
	CHECK_EQ(pfg_event_find("L1-dcache-loads", &event, &error), -EOPNOTSUPP);
	CHECK_HAS(error.text, "not known for this CPU");
}

/* As under a hypervisor that hides them.  Their names also read as cache events. */
static void branches_that_cpuid_denies_are_not_found(void)
{
	struct catalog catalog = { .cpu = CPU_SKL, .absent_events = 0x60 };
	struct entry entry;

	pfg_add_generic_names(&catalog);
	pfg_add_cache_names(&catalog);
	CHECK(pfg_catalog_find(&catalog, NULL, "cycles", &entry));
	CHECK(!pfg_catalog_find(&catalog, NULL, "branches", &entry));
	CHECK(!pfg_catalog_find(&catalog, NULL, "branch-misses", &entry));
	free(catalog.entries);
}

int main(void)
{
	for (driver = drivers; driver < drivers + COUNT_OF(drivers); driver++) {
		setenv("LIBPFM_FORCE_PMU", driver->table, 1);
		run_test("cache_events_have_linuxs_codes", driver->table,
			 cache_events_have_linuxs_codes);
	}
	RUN(branches_that_cpuid_denies_are_not_found);
	RUN(an_unknown_cpu_has_none);
	return finish_tests();
}
