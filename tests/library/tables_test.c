// SPDX-License-Identifier: MIT
/* Other versions of libpfm4, which this plays by changing what it says about its tables. */
#include "corrected.h"
#include "models.h"

#include <dlfcn.h>

#define LATER_TABLE (PFM_PMU_MAX + 200)

static enum {
	AS_IT_IS,
	KNOWS_NO_CPU,
	HAS_LATER_TABLE
} version;
static pfm_pmu_t real_table;

pfm_err_t pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	pfm_err_t (*const real)(pfm_pmu_t, pfm_pmu_info_t *) = dlsym(RTLD_NEXT, __func__);
	pfm_err_t result;

	if (version == HAS_LATER_TABLE && id == LATER_TABLE) {
		result = real(real_table, info);
		info->pmu = id;
		return result;
	}
	if (version == HAS_LATER_TABLE && id < LATER_TABLE)
		return PFM_ERR_NOTSUPP;
	result = real(id, info);
	if (version == KNOWS_NO_CPU)
		info->is_present = 0;
	return result;
}

static void a_table_beyond_the_header_is_found(void)
{
	struct pfg_event_info info;

	version = HAS_LATER_TABLE;
	real_table = pmu->table_id;
	CHECK_EQ(pfg_event_info(0, -1, &info, NULL), 0);
	CHECK(!strcmp(info.pmu, pmu->table));
	CHECK_EQ(event_named("MEM_INST_RETIRED:ALL_LOADS").code, 0x81d0);
}

/* Its events get the constraints of the CPU that its name stands for. */
static void a_later_table_has_its_cpus_constraints(void)
{
	const struct pfg_event loads = event_named("r81d0");
	struct pfg_pmu later = *pmu;

	later.table_id = LATER_TABLE;
	CHECK_EQ(pfg_event_counters(&later, &loads, NULL), 0xf);
	strcpy(later.table, "unheard_of");
	CHECK_EQ(pfg_event_counters(&later, &loads, NULL), 0xff);
}

static int nr_same;

/* What we put together for a stand-in, libpfm4 would have encoded the same. */
static bool compare(const char *name)
{
	uint64_t codes[2] = { 0 };
	char *full = NULL;
	pfm_pmu_encode_arg_t arg = {
		.size = sizeof(arg), .codes = codes, .count = 2, .fstr = &full
	};
	struct pfg_event event;

	if (pfg_event_find(name, &event, NULL))
		return false;
	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg))
		FAIL("libpfm4 refuses %s", name);
	if (event.code == 0x012b)
		event.code = 0x012a; /* its twin */
	if (!strncmp(name, "TOPDOWN:", 8) && strstr(name, "_SLOTS"))
		codes[0] |= 0xa4;
	if (!is_corrected(name, full) &&
	    ((event.code | 0x510000) != codes[0] || event.extra != codes[1]))
		FAIL("%s is %#" PRIx64 " %#" PRIx64 ", not %#" PRIx64 " %#" PRIx64, name,
		     event.code, event.extra, codes[0], codes[1]);
	free(full);
	nr_same++;
	return true;
}

static void stand_ins_encode_as_libpfm4_does(void)
{
	struct pfg_event_info event, one, other;
	char name[2 * PFG_NAME_MAX];
	int pairs = 0;

	CHECK_EQ(pfm_initialize(), PFM_SUCCESS);
	version = KNOWS_NO_CPU;
	if (pmu->vendor == PFG_INTEL)
		setenv("LIBPFM_FORCE_PMU", "emr", 1);
	for (int index = 0;
	     !pfg_event_info(index, -1, &event, NULL) && !(event.flags & PFG_INFO_GENERIC);
	     index++) {
		compare(event.name);
		for (unsigned int i = 0; i < event.nr_masks; i++) {
			CHECK_EQ(pfg_event_info(index, i, &one, NULL), 0);
			compare(one.name);
			/* Each with every later one on AMD; Intel's are not combined at all. */
			for (unsigned int k = i + 1;
			     k < event.nr_masks && (pmu->vendor == PFG_AMD || k == i + 1); k++) {
				CHECK_EQ(pfg_event_info(index, k, &other, NULL), 0);
				sprintf(name, "%s%s", one.name, strchr(other.name, ':'));
				pairs += compare(name);
			}
		}
	}
	printf("# %d names, of which %d have two masks\n", nr_same, pairs);
	CHECK(nr_same - pairs > 150);
	CHECK(pmu->vendor == PFG_AMD ? pairs > 100 : !pairs);
}

int main(void)
{
	RUN_ON("skl", a_table_beyond_the_header_is_found);
	RUN_ON("emr", a_later_table_has_its_cpus_constraints);
	RUN_ON("gnr", a_later_table_has_its_cpus_constraints);
	RUN_ON("spr", stand_ins_encode_as_libpfm4_does);
	RUN_ON("zen3", stand_ins_encode_as_libpfm4_does);
	RUN_ON("zen4", stand_ins_encode_as_libpfm4_does);
	return finish_tests();
}
