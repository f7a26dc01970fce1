// SPDX-License-Identifier: MIT
/* Why a name is no event here. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "errata.h"
#include "request.h"

#define NOT_OFFERED ", which perfmon does not offer"

/* Names that perf or PAPI has.  The first row that matches holds. */
static const struct foreign {
	uint32_t cpus;
	const char *pattern;
	const char *what;
} foreigners[] = {
	{ CPUS_ICE, "?(perf::)topdown-bad-spec?(:*)",
	  "has no general event here: it is slots less the other three top-down events" },
	{ CPU_ZEN4, "?(perf::)slots?(:*)", "has no event of its own here: it is 6 times cycles" },
	{ CPU_ZEN5, "?(perf::)slots?(:*)", "has no event of its own here: it is 8 times cycles" },
	{ CPUS_ZEN45, "?(perf::)topdown-bad-spec?(:*)",
	  "has no event of its own here: it is de_src_op_disp.all less topdown-retiring" },
	{ CPUS_RAPIDS, "topdown-fetch-lat?(:*)",
	  "is only in the top-down metrics register" NOT_OFFERED },
	{ CPUS_ALL, "topdown-@(total-slots|slots-*|*-bubbles)?(:*)",
	  "is perf's name for a scaled event of older CPUs; name the CPU's own event" },
	{ CPUS_ALL, "@(mem-loads*|mem-stores*|mem_trans_retired[.:]load_latency_*)",
	  "needs PEBS" NOT_OFFERED },
	{ CPUS_ALL, "@(tx-*|el-*|cycles-t|cycles-ct)?(:*)",
	  "is perf's name for an event of transactions; name the CPU's own event" },
	{ CPUS_ALL, "@(duration|user|system)_time?(:*)",
	  "is a time that the perf tool takes itself; task-clock is the nearest event" },
	{ CPUS_ALL,
	  "?(perf::)?(perf_count_sw_)"
	  "@(@(alignment|emulation)?faults|cgroup?switches|bpf?output|dummy)?(:*)",
	  "is one of perf's rarer software events" NOT_OFFERED },
	{ CPUS_ALL, "mem:0x*", "is a breakpoint" NOT_OFFERED },
	{ CPUS_ALL,
	  "?(perf::)@(sched|?(raw_)syscalls|irq*|block|kmem|net|timer|probe*|sdt_*|tlb):*_*",
	  "is a tracepoint" NOT_OFFERED },
	{ CPUS_ALL, "@(ibs_op*|ibs_fetch*)", "is not an event of the core's counters" },
	{ CPUS_ALL, "papi_*",
	  "is a preset of PAPI, not an event; papi_avail -e shows the events that it stands for" },
};

int pfg_check_offered(const struct catalog *catalog, const struct words *words,
		      struct pfg_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreigners); i++) {
		if (foreigners[i].cpus & catalog->cpu &&
		    !fnmatch(foreigners[i].pattern, words->whole, FNM_EXTMATCH | FNM_CASEFOLD))
			return pfg_fail(error, EOPNOTSUPP, "%s %s", words->typed,
					foreigners[i].what);
	}
	return 0;
}

int pfg_check_not_of_socket(const char *typed, struct pfg_error *error)
{
	struct pfg_socket_event event;

	if (!pfg_is_socket_event(typed))
		return 0;
	if (!pfg_socket_event_find(typed, &event, error))
		pfg_describe(error, EOPNOTSUPP, "%s belongs to a socket, not to %s", typed,
			     "a thread or CPU; the library counts it with pfg_sockets_open()");
	else if (error)
		error->code = EOPNOTSUPP;
	return -EOPNOTSUPP;
}

int pfg_fail_withheld(const struct catalog *catalog, const char *typed, struct pfg_error *error)
{
	return pfg_fail(error, EOPNOTSUPP, "%s: the vendor's list for this CPU (%s) %s", typed,
			catalog->tables[0].name, "lacks it, or has another event at its code");
}

/* Returns 0 if libpfm4 does not know it for another PMU either. */
static int check_other_pmus(const struct words *words, const char *name, struct pfg_error *error)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t table = { .size = sizeof(table) };

	if (pfm_get_event_info(pfm_find_event(name), PFM_OS_NONE, &info) != PFM_SUCCESS ||
	    pfm_get_pmu_info(info.pmu, &table) != PFM_SUCCESS || table.type == PFM_PMU_TYPE_CORE)
		return 0;
	return pfg_fail(error, EOPNOTSUPP, "%s is %s" NOT_OFFERED, words->typed,
			table.type == PFM_PMU_TYPE_UNCORE ?
				"an uncore event" :
				"one of perf's trace or rarer software events");
}

static int check_known_elsewhere(const struct catalog *catalog, const struct words *words,
				 struct pfg_error *error)
{
	const char *const amds = pfg_amd_event_spelling(catalog->cpu, words->event);
	const bool is_cache = pfg_standard_cache_name(words->event);
	struct entry entry;

	if (words->table && pfg_catalog_find(catalog, NULL, words->event, &entry))
		return pfg_fail(error, ENOENT, "%s: on this CPU that event is in '%s', not '%s'",
				words->typed, entry.table, words->table);
	if (pfg_is_withheld(catalog, amds ? amds : words->event, NULL))
		return pfg_fail_withheld(catalog, words->typed, error);
	if (is_cache && !pfg_knows_caches(catalog->cpu))
		return pfg_fail(
			error, EOPNOTSUPP, "%s: %s", words->typed,
			"perf's cache events are not known for this CPU; name its own event");
	if (is_cache || pfg_standard_generic_name(words->event))
		return pfg_fail(error, EOPNOTSUPP, "%s: this CPU has no such event", words->typed);
	return 0;
}

int pfg_fail_unknown_event(const struct catalog *catalog, const struct words *words,
			   struct pfg_error *error)
{
	const char *const own_table = catalog->nr_tables ? catalog->tables[0].name : GENERIC_TABLE;
	char name[PFG_NAME_MAX + 2];
	int result = pfg_check_offered(catalog, words, error);

	snprintf(name, sizeof(name), "%s%s%s", words->table ? words->table : "",
		 words->table ? "::" : "", words->event);
	if (!result)
		result = pfg_check_not_of_socket(words->typed, error);
	if (!result)
		result = check_known_elsewhere(catalog, words, error);
	if (!result)
		result = check_other_pmus(words, name, error);
	if (result)
		return result;

	if (catalog->model_is_hidden)
		return pfg_fail(error, ENOENT, "no event '%s': %s; %s", name,
				"valgrind hides the CPU's model, so only generic names are known",
				"set LIBPFM_FORCE_PMU to the event table that pfmon -I shows");
	pfg_describe(error, ENOENT, "no event '%s' on this CPU (%s)", name, own_table);
	if (!pfg_suggest_vendor_names(catalog, words->whole, error))
		pfg_suggest_events(catalog, words->event,
				   words->nr_attributes ? words->attributes[0] : NULL, error);
	return -ENOENT;
}
