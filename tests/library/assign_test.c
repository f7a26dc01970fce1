// SPDX-License-Identifier: MIT
/* Encodings to counters, sets and PMC values. */
#include "../../libpfm-glue/counters.h"
#include "models.h"

#define MAX_EVENTS 32

static struct pfg_event events[MAX_EVENTS];
static struct pfg_slot slots[MAX_EVENTS];
static size_t count;
static struct pfg_error error;

static int assign(const char *list, unsigned int flags)
{
	char *copy = strdup(list), *rest = copy, *name;

	for (count = 0; (name = strsep(&rest, " ")); count++)
		events[count] = event_named(name);
	free(copy);
	return pfg_assign(pmu, events, count, flags, slots, &error);
}

/* "PMD PMD ... / PMC=VALUE ..." for one set, without the PMCs that are 0 */
static const char *describe_set(unsigned int set)
{
	static char text[1024];
	struct pfarg_pmc pmcs[PFG_SET_PMCS];
	const int nr_pmcs = pfg_set_pmcs(pmu, events, slots, count, set, pmcs);
	char *end = text;

	/* Unused registers are written too, or an earlier event would go on counting. */
	CHECK_EQ(nr_pmcs, __builtin_popcountll(pmu->pmcs));
	for (size_t i = 0; i < count; i++) {
		if (slots[i].set == set)
			end += sprintf(end, "%u ", slots[i].pmd);
	}
	end = stpcpy(end, "/");
	for (int i = 0; i < nr_pmcs; i++) {
		CHECK_EQ(pmcs[i].reg_set, set);
		if (pmcs[i].reg_value)
			end += sprintf(end, " %u=%llx", pmcs[i].reg_num, pmcs[i].reg_value);
	}
	return text;
}

static const struct {
	const char *model, *list, *registers;
} fits[] = {
	{ "intel", "cycles instructions:k ref-cycles:u:k", "17 16 18 / 16=ba9" },
	{ "intel", "cycles cycles:k branches", "17 0 1 / 0=52003c 1=5100c4 16=a0" },
	{ "intel", "cycles:c=1:e", "0 / 0=155003c" },
	{ "skl", "cycles:t", "17 / 16=e0" },
	{ "skl", "branches branch-misses INST_RETIRED:PREC_DIST",
	  "0 2 1 / 0=5100c4 1=5101c0 2=5100c5" },
	{ "skl", "r1b7:extra=1 r1b7:extra=2 r1bb:extra=1:k",
	  "0 1 2 / 0=5101b7 1=5101bb 2=5201b7 19=1 31=2" },
	{ "skx", "OFFCORE_RESPONSE_1 FRONTEND_RETIRED:DSB_MISS",
	  "0 1 / 0=5101bb 1=5101c6 31=185b7 32=11" },
	{ "icx", "instructions INST_RETIRED:ANY TOPDOWN:SLOTS", "0 16 19 / 0=5100c0 16=a00a" },
	{ "icx", "rc4 rc5 r1c2 r2c2 r81d0",
	  "4 1 2 3 0 / 0=5181d0 1=5100c5 2=5101c2 3=5102c2 4=5100c4" },
	{ "spr", "OCR:DEMAND_DATA_RD_L3_MISS OCR:DEMAND_DATA_RD_ANY_RESPONSE",
	  "0 1 / 0=51012a 1=51012b 19=3fbfc00001 31=10001" },
	{ "spr", "INST_RETIRED:PREC_DIST TOPDOWN:SLOTS", "16 19 / 16=a00a" },
	{ "zen", "cycles RETIRED_FUSED_INSTRUCTIONS:k", "0 1 / 0=510076 1=1005200d0" },
	{ "zen", "rff03 rc0 rc1 rc2 rc3",
	  "0 1 2 3 4 / 0=51ff03 1=5100c0 2=5100c1 3=5100c2 4=5100c3" },
};

static const struct {
	const char *model, *list, *says;
} clashes[] = {
	{ "intel", "cycles ref-cycles branches ref-cycles:k",
	  "2 counters are needed, and 1 is suitable, for: ref-cycles, ref-cycles:k" },
	{ "skl", "cycles rc4 rc5 r1c2 r2c2 r10e",
	  "5 counters are needed, and 4 are suitable, for: rc4, rc5, r1c2, r2c2, r10e" },
	{ "icl", "branches r81d0 r82d0 r1d1 r2d1 r4d1",
	  "5 counters are needed, and 4 are suitable, for: r81d0, r82d0, r1d1, r2d1, r4d1" },
	{ "spr", "branches r4a4 r8a4",
	  "2 counters are needed, and 1 is suitable, for: r4a4, r8a4" },
	{ "intel", "cycles FRONTEND_RETIRED:DSB_MISS FRONTEND_RETIRED:ITLB_MISS",
	  "there are too few frontend registers for: FRONTEND_RETIRED:DSB_MISS, FRONTEND_RETIRED:ITLB_MISS" },
	{ "skl", "r1b7:extra=1 r1b7:extra=2 r1b7:extra=4",
	  "there are too few offcore response registers for: r1b7:extra=0x1, r1b7:extra=0x2, r1b7:extra=0x4" },
	{ "zen", "rc0 rc1 rc2 rc3 rc4 rff03",
	  "7 counters are needed, and 6 are suitable, for: rc0, rc1, rc2, rc3, rc4, rff03" },
};

static void events_get_these_registers(void)
{
	for (size_t i = 0; i < COUNT_OF(fits); i++) {
		if (!applies(fits[i].model))
			continue;
		if (assign(fits[i].list, 0) != 1)
			FAIL("%s: %s", fits[i].list, error.text);
		if (strcmp(describe_set(0), fits[i].registers))
			FAIL("%s got %s", fits[i].list, describe_set(0));
	}
}

static void a_clash_names_its_events_or_splits(void)
{
	for (size_t i = 0; i < COUNT_OF(clashes); i++) {
		if (!applies(clashes[i].model))
			continue;
		CHECK_EQ(assign(clashes[i].list, 0), -ENOSPC);
		if (strcmp(error.text, clashes[i].says))
			FAIL("%s: %s", clashes[i].list, error.text);
		CHECK_EQ(assign(clashes[i].list, PFG_ASSIGN_SPLIT), 2);
		for (size_t event = 0; event < count; event++)
			CHECK_EQ(slots[event].set, event == count - 1);
	}
}

static void a_raw_code_needs_its_second_code(void)
{
	static const struct {
		const char *model, *name;
	} lacking[] = { { "sk", "r1b7" },   { "ic", "r1c6" },  { "spr", "r12a" },
			{ "spr", "r40ad" }, { "spr", "r4c2" }, { "emr", "r1c6" },
			{ "gnr", "r2c6" },  { "gnr", "r3c6" }, { "spr", "UOPS_RETIRED:0x4" } };

	for (size_t i = 0; i < COUNT_OF(lacking); i++) {
		char whole[64];

		if (!applies(lacking[i].model))
			continue;
		CHECK_EQ(assign(lacking[i].name, 0), -EOPNOTSUPP);
		CHECK_HAS(error.text, "add :extra=N");
		sprintf(whole, "%s:extra=1", lacking[i].name);
		CHECK_EQ(assign(whole, 0), 1);
	}
	/* Elsewhere that code is an ordinary event. */
	CHECK_EQ(assign("r4c2", 0), applies("spr") ? -EOPNOTSUPP : 1);
}

/* The kernel would refuse it only when the set is written, after the plan was accepted. */
static void another_models_second_code_is_refused(void)
{
	const char *const name = applies("spr") ? "r1b7:extra=1" : "r12a:extra=1";

	CHECK_EQ(assign(name, 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "no second code on this CPU");
	CHECK_EQ(assign("r3c6:extra=1", 0), applies("gnr") ? 1 : -EOPNOTSUPP);
}

/* As in a KVM guest. */
static void amx_needs_no_offcore_register(void)
{
	struct pfg_pmu guest = *pmu;

	guest.pmcs &= 0x1ffff;
	pmu = &guest;
	CHECK_EQ(assign("EXE:AMX_BUSY", 0), 1);
}

static void top_down_fits_one_set(void)
{
	CHECK_EQ(assign("topdown-retiring topdown-fe-bound topdown-be-bound topdown-bad-spec slots",
			0),
		 1);
	CHECK_EQ(slots[3].pmd, 0);
	CHECK_EQ(slots[4].pmd, 19);
	CHECK_EQ(assign("r124 r224 r424 r824 r1024", PFG_ASSIGN_SPLIT), 2);
}

static void given_sets_are_kept(void)
{
	slots[0].set = slots[2].set = 1;
	CHECK_EQ(assign("cycles branches branches:k", PFG_ASSIGN_GIVEN_SETS), 2);
	CHECK(!strcmp(describe_set(0), "0 / 0=5100c4"));
	CHECK(!strcmp(describe_set(1), "17 0 / 0=5200c4 16=a0"));
	slots[0].set = 3;
	CHECK_EQ(assign("cycles branches branches:k", PFG_ASSIGN_GIVEN_SETS), -EINVAL);
	CHECK_HAS(error.text, "set 2 has no event");
}

static void only_offered_registers_are_used(void)
{
	struct pfg_pmu poor = *pmu;

	CHECK_EQ(assign("r1b7", 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "add :extra=N");
	poor.pmcs = poor.pmds = 0x7;
	poor.selector_reserved |= PFG_CODE_ANY_THREAD;
	pmu = &poor;
	CHECK_EQ(assign("cycles instructions branches", 0), 1);
	CHECK(!strcmp(describe_set(0), "0 1 2 / 0=51003c 1=5100c0 2=5100c4"));
	CHECK_EQ(assign("cycles instructions branches branch-misses", 0), -ENOSPC);
	CHECK_EQ(assign("cycles ref-cycles", PFG_ASSIGN_SPLIT), -EOPNOTSUPP);
	CHECK_HAS(error.text, "ref-cycles: this PMU has no counter");
	CHECK_EQ(assign("OFFCORE_RESPONSE_0", 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "no register for its second code");
	CHECK_EQ(assign("cycles:t", 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "any-thread");
	CHECK_EQ(assign("INST_RETIRED:intx", 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "bits 0x100000000");
}

/* Hall's theorem: events fit unless some k of them have fewer than k counters between them. */
static bool could_fit(const uint64_t *counters, size_t nr_events)
{
	for (unsigned int subset = 1; subset < 1U << nr_events; subset++) {
		uint64_t between = 0;

		for (size_t i = 0; i < nr_events; i++)
			between |= subset >> i & 1 ? counters[i] : 0;
		if (__builtin_popcountll(between) < __builtin_popcount(subset))
			return false;
	}
	return true;
}

static void random_events_fit_whenever_they_could(void)
{
	static const char *const names[] = { "cycles", "instructions", "r300",	"r100", "rc4",
					     "rc5",    "r1c0",	       "r81d0", "r1d1", "r148",
					     "r4a4",   "r4a3",	       "r8a3",	"r1c2" };
	struct pfg_event pool[COUNT_OF(names)];
	int fitted = 0;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		pool[i] = event_named(names[i]);
	for (int round = 0; round < 2000; round++) {
		uint64_t counters[MAX_EVENTS], used[MAX_EVENTS] = { 0 };
		int nr_sets;
		bool fit;

		count = 1 + random64() % 11;
		for (size_t i = 0; i < count; i++) {
			events[i] = pool[random64() % COUNT_OF(pool)];
			counters[i] = pfg_event_counters(pmu, &events[i], NULL);
		}
		fit = could_fit(counters, count);
		fitted += fit;
		CHECK_EQ(pfg_assign(pmu, events, count, 0, slots, NULL), fit ? 1 : -ENOSPC);
		nr_sets = pfg_assign(pmu, events, count, PFG_ASSIGN_SPLIT, slots, NULL);
		CHECK_RANGE(nr_sets, fit ? 1 : 2, fit ? 1 : count);
		for (size_t i = 0; i < count; i++) {
			CHECK(slots[i].set < nr_sets);
			CHECK((counters[i] & ~used[slots[i].set]) >> slots[i].pmd & 1);
			used[slots[i].set] |= 1ULL << slots[i].pmd;
		}
	}
	CHECK_RANGE(fitted, 200, 1800);
}

static void the_watchdog_takes_a_counter_only_where_it_must(void)
{
	const bool intel = pmu->vendor == PFG_INTEL;
	struct pfg_pmu watched = *pmu;

	watched.watchdog = 1;
	pmu = &watched;
	CHECK_EQ(assign(intel ? "instructions ref-cycles rc4 rc5 r1c2 r2c2" : "rc0 rc1 rc2 rc3 rc4",
			0),
		 1);
	CHECK_EQ(assign("cycles rc4 rc5 r1c2", 0), 1);
	CHECK_EQ(assign(intel ? "cycles rc4 rc5 r1c2 r2c2" : "rc0 rc1 rc2 rc3 rc4 rc5", 0),
		 -ENOSPC);
	CHECK_HAS(error.text, "suitable, for: the NMI watchdog (kernel.nmi_watchdog), ");
	CHECK_EQ(pfg_assign(pmu, events, count, PFG_ASSIGN_SPLIT, slots, NULL), 2);
	if (!intel)
		return;

	/* It is no rival for the general counters here, so it is not blamed. */
	CHECK_EQ(assign("rc4 rc5 r1c2 r2c2 r10e", 0), -ENOSPC);
	CHECK(!strstr(error.text, "watchdog"));
}

static void bundles_stay_together(void)
{
	static const char *const names[] = { "cycles", "instructions", "rc4", "rc5", "r1c2" };

	for (int round = 0; round < 1000; round++) {
		uint64_t used[MAX_EVENTS] = { 0 };
		uint16_t bundles[MAX_EVENTS];
		int sizes[MAX_EVENTS] = { 0 }, nr_sets;

		count = 1 + random64() % MAX_EVENTS;
		for (size_t i = 0; i < count; i++) {
			const size_t other = random64() % (i + 1);

			events[i] = event_named(names[random64() % COUNT_OF(names)]);
			bundles[i] = other < i && sizes[bundles[other]] < 4 ? bundles[other] : i;
			sizes[bundles[i]]++;
		}
		nr_sets = pfg_assign_bundles(pmu, events, bundles, count, slots, NULL);
		CHECK_RANGE(nr_sets, 1, count);
		for (size_t i = 0; i < count; i++) {
			const uint64_t counters = pfg_event_counters(pmu, &events[i], NULL);

			CHECK(slots[i].set < nr_sets && slots[i].set == slots[bundles[i]].set);
			CHECK((counters & ~used[slots[i].set]) >> slots[i].pmd & 1);
			used[slots[i].set] |= 1ULL << slots[i].pmd;
		}
	}
}

static void software_events_move_no_other(void)
{
	static const char *const names[] = { "cycles", "branches", "instructions", "r1c2",
					     "cs",     "faults",   "task-clock" };

	for (int round = 0; round < 500; round++) {
		struct pfg_event hardware[MAX_EVENTS];
		struct pfg_slot alone[MAX_EVENTS];
		size_t nr_hardware = 0, nr_software = 0;
		int nr_sets;

		count = 1 + random64() % 20;
		for (size_t i = 0; i < count; i++) {
			events[i] = event_named(names[random64() % COUNT_OF(names)]);
			if (events[i].source == PFG_SOURCE_CORE)
				hardware[nr_hardware++] = events[i];
		}
		nr_sets = pfg_assign(pmu, events, count, PFG_ASSIGN_SPLIT, slots, &error);
		if (count - nr_hardware > PFM_NR_SOFTWARE_PMDS) {
			CHECK_EQ(nr_sets, -ENOSPC);
			CHECK_HAS(error.text, "at most 8 software events");
			continue;
		}
		CHECK_EQ(nr_sets,
			 pfg_assign(pmu, hardware, nr_hardware, PFG_ASSIGN_SPLIT, alone, NULL));
		for (size_t i = 0; i < count; i++) {
			struct pfg_slot expected = { 0, PFM_FIRST_SOFTWARE_PMD + nr_software };

			if (events[i].source == PFG_SOURCE_SOFTWARE)
				nr_software++;
			else
				expected = alone[i - nr_software];
			CHECK(slots[i].set == expected.set && slots[i].pmd == expected.pmd);
		}
	}
}

static void software_events_need_no_counter_and_have_no_pmc(void)
{
	struct pfarg_pmc pmcs[PFG_SET_PMCS];
	struct pfg_pmu bare = *pmu;

	CHECK(!pfg_why_no_counters(pmu));
	CHECK_EQ(assign("cycles cs", 0), 1);
	CHECK_EQ(pfg_set_pmcs(pmu, events, slots, count, 0, pmcs), -EOPNOTSUPP);

	bare.pmcs = bare.pmds = 0;
	pmu = &bare;
	CHECK_EQ(assign("task-clock cs", 0), 1);
	CHECK_EQ(assign("task-clock cycles", 0), -EOPNOTSUPP);
	CHECK_HAS(error.text, "cycles needs hardware counters");
}

int main(void)
{
	RUN_ON("skl", software_events_move_no_other);
	RUN_ON("zen2", software_events_move_no_other);
	RUN_ON("skl", software_events_need_no_counter_and_have_no_pmc);
	RUN_ON_ALL(events_get_these_registers);
	RUN_ON_ALL(a_clash_names_its_events_or_splits);
	RUN_ON_ALL(a_raw_code_needs_its_second_code);
	RUN_ON("skl", another_models_second_code_is_refused);
	RUN_ON("spr", another_models_second_code_is_refused);
	RUN_ON("gnr", another_models_second_code_is_refused);
	RUN_ON("spr", amx_needs_no_offcore_register);
	RUN_ON("spr", top_down_fits_one_set);
	RUN_ON("emr", top_down_fits_one_set);
	RUN_ON("gnr", top_down_fits_one_set);
	RUN_ON_ALL(random_events_fit_whenever_they_could);
	RUN_ON("skl", the_watchdog_takes_a_counter_only_where_it_must);
	RUN_ON("zen2", the_watchdog_takes_a_counter_only_where_it_must);
	RUN_ON("skl", bundles_stay_together);
	RUN_ON("zen2", bundles_stay_together);
	RUN_ON("skl", given_sets_are_kept);
	RUN_ON("skl", only_offered_registers_are_used);
	return finish_tests();
}
