/* SPDX-License-Identifier: MIT */
/* The CPUs that libpfm4 is forced to be, with the registers that the kernel offers on them. */
#ifndef MODELS_H
#define MODELS_H

#include "../check.h"

#include <errno.h>
#include <perfmon/pfmlib.h>
#include <pfm-glue.h>

#define INTEL(name, id, general, fixed, reserved)                                      \
	{                                                                              \
		.vendor = PFG_INTEL, .table = name, .table_id = (id),                  \
		.pmcs = (general) | 1ULL << 16 | 1ULL << 19 | 1ULL << 31 | 1ULL << 32, \
		.pmds = (general) | (fixed) << 16, .selector_reserved = (reserved)     \
	}
#define ZEN(name, id)                                                                           \
	{                                                                                       \
		.vendor = PFG_AMD, .table = name, .table_id = (id), .pmcs = 0x3f, .pmds = 0x3f, \
		.selector_reserved = 0xfffffcf000300000                                         \
	}

static const struct pfg_pmu models[] = {
	INTEL("skl", PFM_PMU_INTEL_SKL, 0xf, 0x7, 0xffffffff00100000),
	INTEL("skx", PFM_PMU_INTEL_SKX, 0xf, 0x7, 0xffffffff00100000),
	INTEL("icl", PFM_PMU_INTEL_ICL, 0xff, 0xf, 0xffffffff00300000),
	INTEL("icx", PFM_PMU_INTEL_ICX, 0xff, 0xf, 0xffffffff00300000),
	INTEL("spr", PFM_PMU_INTEL_SPR, 0xff, 0xf, 0xffffffff00300000),
	INTEL("emr", PFM_PMU_INTEL_SPR, 0xff, 0xf, 0xffffffff00300000),
	INTEL("gnr", PFM_PMU_INTEL_SPR, 0xff, 0xf, 0xffffffff00300000),
	ZEN("amd64_fam17h_zen2", PFM_PMU_AMD64_FAM17H_ZEN2),
	ZEN("amd64_fam19h_zen3", PFM_PMU_AMD64_FAM19H_ZEN3),
	ZEN("amd64_fam19h_zen4", PFM_PMU_AMD64_FAM19H_ZEN4),
	ZEN("amd64_fam1ah_zen5", PFM_PMU_AMD64_FAM19H_ZEN4),
};

/* The model of the test that is running */
static const struct pfg_pmu *pmu;

static inline void run_on(const char *name, const struct pfg_pmu *model, void (*test)(void))
{
	pmu = model;
	setenv("LIBPFM_FORCE_PMU", model->table, 1);
	run_test(name, model->table, test);
}

#define RUN_ON_ALL(test)                              \
	for (size_t i = 0; i < COUNT_OF(models); i++) \
	run_on(#test, &models[i], test)

#define RUN_ON(table, test) run_on(#test, model_named(table), test)

static inline const struct pfg_pmu *model_named(const char *table)
{
	for (size_t i = 0; i < COUNT_OF(models); i++) {
		if (strstr(models[i].table, table))
			return &models[i];
	}
	FAIL("no model %s", table);
}

/* Whether libpfm4 4.13 has no table of the model's own. */
static inline bool has_stand_in(void)
{
	return !strcmp(pmu->table, "emr") || !strcmp(pmu->table, "gnr") ||
	       strstr(pmu->table, "zen5");
}

/*
 * A row of a table is for the models whose names contain its word; "intel" and "" are groups.  One
 * for "spr" is for its successors too.
 */
static inline bool applies(const char *word)
{
	if (!strcmp(word, "spr"))
		return pmu->table_id == PFM_PMU_INTEL_SPR;
	return strstr(pmu->table, word) || (!strcmp(word, "intel") && pmu->vendor == PFG_INTEL);
}

static inline struct pfg_event event_named(const char *name)
{
	struct pfg_error error;
	struct pfg_event event;

	if (pfg_event_find(name, &event, &error))
		FAIL("%s: %s", name, error.text);
	return event;
}

#endif
