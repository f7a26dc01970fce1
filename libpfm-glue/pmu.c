// SPDX-License-Identifier: MIT
/* Asks the kernel what this machine's PMU offers. */
#include "catalog.h"
#include "counters.h"
#include "create.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every PFG_HAS_* bit */
#define NEEDED_FEATURES (2 * PFG_HAS_FOLLOW - 1)

#define UNAVAILABLE "unavailable: "

struct machine {
	struct pfg_pmu pmu;
	char state[PFM_REFUSAL_LEN]; /* as sysfs has it, if there are no counters */
};

static struct machine *_Atomic this_machine;

static uint32_t parse_features(char *text)
{
	/* In the order of the PFG_HAS_* bits */
	static const char *const names[] = { "ovfl_vector", "status",  "inherit",	"user_read",
					     "rearm",	    "totals",  "cloexec",	"ioctl",
					     "pause",	    "rotate",  "start_on_exec", "strict",
					     "events",	    "several", "follow" };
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
	const int fd = pfg_create_spare(NULL, NULL, 0, "cannot use the counters", error);
	struct pfarg_setinfo info = { 0 };
	struct pfm_status status = { 0 };
	uint64_t not_offered;
	int result;

	if (fd < 0)
		return fd;
	if (pfm_getinfo_evtsets(fd, &info, 1))
		result = pfg_explain(fd, "cannot list the registers", error);
	else
		result = pfg_status(fd, &status, error);
	close(fd);
	if (result)
		return result;

	/* For the sake of libpfm 3, the kernel does not list the last general counter then. */
	pmu->watchdog = status.flags & PFM_STATUS_WATCHDOG && info.set_avail_pmds[0];
	not_offered = pmu->watchdog ? (info.set_avail_pmds[0] & GENERAL_PMDS) + 1 : 0;
	pmu->pmcs = info.set_avail_pmcs[0] | not_offered;
	pmu->pmds = info.set_avail_pmds[0] | not_offered;
	return 0;
}

static int read_interface(struct pfg_pmu *pmu, struct pfg_error *error)
{
	char features[512];

	if (pfg_read_text(PFG_SYSFS "version", pmu->version, sizeof(pmu->version)) ||
	    pfg_read_text(PFG_SYSFS "features", features, sizeof(features)))
		return pfg_fail_errno(error, "cannot read the interface's version in " PFG_SYSFS);
	pmu->features = parse_features(features);
	if (~pmu->features & NEEDED_FEATURES)
		return pfg_fail(error, ENOSYS,
				"this kernel's perfmon is older than the library; %s",
				"boot the kernel that came with it");
	return 0;
}

static int read_model(struct machine *machine, struct pfg_error *error)
{
	static const char action[] = "cannot read the PMU's description in " PFG_SYSFS;
	struct pfg_pmu *const pmu = &machine->pmu;
	char reserved[32];

	if (!pmu->pmds) {
		strcpy(pmu->model, "none");
		return pfg_read_text(PFG_SYSFS "state", machine->state, sizeof(machine->state)) ?
			       pfg_fail_errno(error, action) :
			       0;
	}
	if (pfg_read_text(PFG_SYSFS "pmu_desc/model", pmu->model, sizeof(pmu->model)) ||
	    pfg_read_text(PFG_SYSFS "pmu_desc/pmc0/rsvd_msk", reserved, sizeof(reserved)))
		return pfg_fail_errno(error, action);
	if (!pfg_parse_number(reserved, &pmu->selector_reserved))
		return pfg_fail(error, EIO, "PMC0's reserved mask '%s' is no number", reserved);
	return 0;
}

static int describe_machine(struct machine *machine, struct pfg_error *error)
{
	struct pfg_pmu *const pmu = &machine->pmu;
	const struct catalog *catalog;
	const pfm_pmu_info_t *table;
	int result = pfg_read_registers(pmu, error);

	if (!result)
		result = read_interface(pmu, error);
	if (!result)
		result = read_model(machine, error);
	if (result)
		return result;
	catalog = pfg_catalog(error);
	if (!catalog)
		return -errno;
	table = catalog->nr_tables ? catalog->tables : NULL;
	pmu->vendor = catalog->cpu & CPUS_INTEL ? PFG_INTEL : PFG_AMD;
	pmu->table_id = table ? table->pmu : 0;
	snprintf(pmu->table, sizeof(pmu->table), "%s", table ? table->name : GENERIC_TABLE);
	snprintf(pmu->table_description, sizeof(pmu->table_description), "%s",
		 table ? table->desc : "a CPU that libpfm4 does not know");
	return 0;
}

/* Without a lock, which a fork could leave held.  Of threads that race, the first one's stays. */
const struct pfg_pmu *pfg_pmu(struct pfg_error *error)
{
	struct machine *known = atomic_load(&this_machine), *machine;
	int result;

	if (known)
		return &known->pmu;
	machine = calloc(1, sizeof(*machine));
	if (!machine) {
		pfg_fail_errno(error, "cannot describe the PMU");
		return NULL;
	}
	result = describe_machine(machine, error);
	if (!result && atomic_compare_exchange_strong(&this_machine, &known, machine))
		return &machine->pmu;
	free(machine);
	if (!result)
		return &known->pmu;
	errno = -result;
	return NULL;
}

const char *pfg_why_no_counters(const struct pfg_pmu *pmu)
{
	const struct machine *const machine = atomic_load(&this_machine);

	if (pmu->pmds)
		return NULL;
	if (machine && !strncmp(machine->state, UNAVAILABLE, strlen(UNAVAILABLE)))
		return machine->state + strlen(UNAVAILABLE);
	return "the PMU offers none";
}
