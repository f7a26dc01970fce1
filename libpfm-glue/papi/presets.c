// SPDX-License-Identifier: MIT
/* Presets: PAPI's table, and a few basic ones wherever that has none for the CPU. */
#include <errno.h>
#include <string.h>

#include "component.h"
#include "papi_memory.h"

/* The first name that this CPU has is taken.  A vendor of 0 is any. */
static const struct fallback {
	int preset;
	uint32_t vendor;
	const char *native;
} fallbacks[] = {
	{ PAPI_TOT_INS, 0, "instructions" },
	{ PAPI_TOT_CYC, 0, "cycles" },
	{ PAPI_BR_INS, 0, "branches" },
	{ PAPI_BR_MSP, 0, "branch-misses" },
	{ PAPI_REF_CYC, 0, "ref-cycles" },
	{ PAPI_BR_CN, PFG_INTEL, "BR_INST_RETIRED:COND" },
	{ PAPI_BR_CN, PFG_AMD, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" },
	{ PAPI_BR_TKN, PFG_INTEL, "BR_INST_RETIRED:COND_TAKEN" },
	{ PAPI_BR_NTK, PFG_INTEL, "BR_INST_RETIRED:COND_NTAKEN" },
	{ PAPI_LD_INS, PFG_INTEL, "MEM_INST_RETIRED:ALL_LOADS" },
	{ PAPI_SR_INS, PFG_INTEL, "MEM_INST_RETIRED:ALL_STORES" },
	/* Not the generic names: those mean the last level, which need not be the third. */
	{ PAPI_L3_TCA, PFG_INTEL, "icl::LONGEST_LAT_CACHE:REFERENCES" },
	{ PAPI_L3_TCA, PFG_INTEL, "spr::LONGEST_LAT_CACHE:REFERENCE" },
	{ PAPI_L3_TCM, PFG_INTEL, "icl::LONGEST_LAT_CACHE:MISS" },
	{ PAPI_L3_TCM, PFG_INTEL, "spr::LONGEST_LAT_CACHE:MISS" },
};

static void add_fallback(const struct fallback *fallback)
{
	hwi_presets_t *preset = &_papi_hwi_presets[fallback->preset & PAPI_PRESET_AND_MASK];
	struct pfg_event event;
	int code;

	if (preset->count || (fallback->vendor && fallback->vendor != perfmon_pmu->vendor))
		return;
	/* Asked first, because an absent fallback deserves no message. */
	if (pfg_event_find(fallback->native, &event, NULL) ||
	    _papi_hwi_native_name_to_code(fallback->native, &code) != PAPI_OK)
		return;
	preset->name[0] = papi_strdup(event.name);
	if (!preset->name[0])
		return;
	preset->code[0] = code;
	preset->code[1] = PAPI_NULL;
	preset->derived_int = NOT_DERIVED;
	preset->count = 1;
}

static void add_fallbacks(void)
{
	const char *own_table = getenv("PAPI_CSV_EVENT_FILE");

	if (!perfmon_pmu->pmds || (own_table && *own_table))
		return;
	for (size_t i = 0; i < sizeof(fallbacks) / sizeof(*fallbacks); i++)
		add_fallback(&fallbacks[i]);
}

/* When a later term is unknown, PAPI frees the names but keeps the earlier terms as the preset. */
static void drop_incomplete(void)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (!_papi_hwi_presets[i].name[0])
			_papi_hwi_presets[i].count = 0;
}

static int has_no_events(const char *name, unsigned int *code)
{
	(void)name;
	(void)code;
	return PAPI_ENOEVNT;
}

/*
 * PAPI takes a name that we lack to the later components.  It has not filled the null entries of
 * their vectors yet, and one without events, such as sysdetect, would turn the error into PAPI_ECMP.
 */
static void prepare_later_components(void)
{
	for (int i = 1; i < papi_num_components; i++) {
		if (!_papi_hwd[i]->ntv_name_to_code && !_papi_hwd[i]->ntv_enum_events)
			_papi_hwd[i]->ntv_name_to_code = has_no_events;
		_papi_hwi_innoculate_vector(_papi_hwd[i]);
	}
}

int presets_load(struct pfg_error *error)
{
	PAPI_component_info_t *component = &_perfmon_vector.cmp_info;
	/* Without counters, a table that PAPI lacks leaves the user's events alone. */
	const char *const table = perfmon_pmu->pmds ? perfmon_pmu->table : "generic";

	prepare_later_components();
	/* PAPI_shutdown() leaves these behind. */
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		_papi_hwi_presets[i].count = 0;
		memset(_papi_hwi_presets[i].name, 0, sizeof(_papi_hwi_presets[i].name));
	}
	/* The user's own events are read together with the table, and may build on fallbacks. */
	if (getenv("PAPI_USER_EVENTS_FILE"))
		add_fallbacks();
	if (_papi_load_preset_table((char *)table, perfmon_pmu->pmds ? perfmon_pmu->table_id : 0,
				    0)) {
		*error = (struct pfg_error){
			ENOENT,
			"cannot read the file in PAPI_CSV_EVENT_FILE or PAPI_USER_EVENTS_FILE"
		};
		return -ENOENT;
	}
	drop_incomplete();
	add_fallbacks();

	component->num_preset_events = 0;
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		component->num_preset_events += _papi_hwi_presets[i].count > 0;
	return 0;
}
