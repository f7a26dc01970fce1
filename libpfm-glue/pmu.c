// SPDX-License-Identifier: MIT
/* Asks the kernel what this machine's PMU offers. */
#include "catalog.h"
#include "counters.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every PFG_HAS_* bit */
#define NEEDED_FEATURES (2 * PFG_HAS_START_ON_EXEC - 1)

static uint32_t parse_features(char *text)
{
	/* In the order of the PFG_HAS_* bits */
	static const char *const names[] = { "ovfl_vector", "status", "inherit",      "user_read",
					     "rearm",	    "totals", "cloexec",      "ioctl",
					     "pause",	    "rotate", "start_on_exec" };
	uint32_t features = 0;
	const char *word;

	while ((word = strsep(&text, "\n"))) {
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			if (!strcmp(word, names[i]))
				features |= BIT(i);
		}
	}
	return features;
}

/* Also for the present state of the watchdog. */
int pfg_read_registers(struct pfg_pmu *pmu, struct pfg_error *error)
{
	const struct pfarg_ctx ctx = { .ctx_flags = PFM_FL_OVFL_INDEX | PFM_FL_CLOEXEC };
	const int fd = pfm_create_context(&ctx, NULL, NULL, 0);
	struct pfarg_setinfo info = { 0 };
	struct pfm_status status = { 0 };
	uint64_t not_offered;
	int result;

	if (fd < 0)
		return pfg_explain(-1, "cannot use the counters", error);
	if (pfm_getinfo_evtsets(fd, &info, 1))
		result = pfg_explain(fd, "cannot list the registers", error);
	else
		result = pfg_status(fd, &status, error);
	close(fd);
	if (result)
		return result;

	/* For the sake of libpfm 3, the kernel does not list the last general counter then. */
	pmu->watchdog = !!(status.flags & PFM_STATUS_WATCHDOG);
	not_offered = pmu->watchdog ? (info.set_avail_pmds[0] & GENERAL_PMDS) + 1 : 0;
	pmu->pmcs = info.set_avail_pmcs[0] | not_offered;
	pmu->pmds = info.set_avail_pmds[0] | not_offered;
	return 0;
}

static int read_sysfs(struct pfg_pmu *pmu, struct pfg_error *error)
{
	char features[512], reserved[32];

	if (pfg_read_text(PFG_SYSFS "version", pmu->version, sizeof(pmu->version)) ||
	    pfg_read_text(PFG_SYSFS "features", features, sizeof(features)) ||
	    pfg_read_text(PFG_SYSFS "pmu_desc/model", pmu->model, sizeof(pmu->model)) ||
	    pfg_read_text(PFG_SYSFS "pmu_desc/pmc0/rsvd_msk", reserved, sizeof(reserved)))
		return pfg_fail_errno(error, "cannot read the PMU's description in " PFG_SYSFS);
	if (!pfg_parse_number(reserved, &pmu->selector_reserved))
		return pfg_fail(error, EIO, "PMC0's reserved mask '%s' is no number", reserved);
	pmu->features = parse_features(features);
	if (~pmu->features & NEEDED_FEATURES)
		return pfg_fail(error, ENOSYS,
				"this kernel's perfmon is older than the library; %s",
				"boot the kernel that came with it");
	return 0;
}

static int describe_pmu(struct pfg_pmu *pmu, struct pfg_error *error)
{
	const struct catalog *catalog;
	const pfm_pmu_info_t *table;
	int result = pfg_read_registers(pmu, error);

	if (!result)
		result = read_sysfs(pmu, error);
	if (result)
		return result;
	catalog = pfg_catalog(error);
	if (!catalog)
		return -errno;
	table = catalog->nr_tables ? catalog->tables : NULL;
	pmu->vendor = catalog->kind == CPU_INTEL ? PFG_INTEL : PFG_AMD;
	pmu->table_id = table ? table->pmu : 0;
	snprintf(pmu->table, sizeof(pmu->table), "%s", table ? table->name : GENERIC_TABLE);
	snprintf(pmu->table_description, sizeof(pmu->table_description), "%s",
		 table ? table->desc : "a CPU that libpfm4 does not know");
	return 0;
}

/* Without a lock, which a fork could leave held.  Of threads that race, the first one's stays. */
const struct pfg_pmu *pfg_pmu(struct pfg_error *error)
{
	static struct pfg_pmu *_Atomic shared;
	struct pfg_pmu *known = atomic_load(&shared), *pmu;
	int result;

	if (known)
		return known;
	pmu = calloc(1, sizeof(*pmu));
	if (!pmu) {
		pfg_fail_errno(error, "cannot describe the PMU");
		return NULL;
	}
	result = describe_pmu(pmu, error);
	if (!result && atomic_compare_exchange_strong(&shared, &known, pmu))
		return pmu;
	free(pmu);
	if (result)
		errno = -result;
	return known;
}
