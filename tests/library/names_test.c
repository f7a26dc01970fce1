// SPDX-License-Identifier: MIT
/* Names to encodings.  The expected codes are those of the vendors' event lists. */
#include "corrected.h"
#include "models.h"

#include <ctype.h>

#define U PFG_USER
#define K PFG_KERNEL

static const struct encoding {
	const char *model, *typed, *printed;
	uint64_t code, extra;
	uint32_t levels; /* 0: the name chooses none */
} encodings[] = {
	{ "intel", "cycles", "cycles", 0x3c, 0, 0 },
	{ "zen", "CPU_Cycles", "cycles", 0x76, 0, 0 },
	{ "zen", "UNHALTED_CORE_CYCLES", "cycles", 0x76, 0, 0 },
	{ "", "perf::INSTRUCTIONS", "instructions", 0xc0, 0, 0 },
	{ "intel", "PERF_COUNT_HW_REF_CPU_CYCLES", "ref-cycles", 0x300, 0, 0 },
	{ "skl", "branch_instructions_retired", "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, 0, 0 },
	{ "", "instructions:k", "instructions:k", 0xc0, 0, K },
	{ "", "instructions:ku", "instructions:u:k", 0xc0, 0, U | K },
	{ "", "instructions:u=0", "instructions:k", 0xc0, 0, K },
	{ "", "instructions:u=1:k=0", "instructions:u", 0xc0, 0, U },
	{ "", " Instructions . C = 0x10 .i", "instructions:i=1:c=16", 0x108000c0, 0, 0 },
	{ "intel", "branches", "branches", 0xc4, 0, 0 },
	{ "zen", "branch-instructions", "branches", 0xc2, 0, 0 },
	{ "intel", "branch-misses", "branch-misses", 0xc5, 0, 0 },
	{ "zen", "branch-misses", "branch-misses", 0xc3, 0, 0 },
	{ "intel", "cache-misses", "cache-misses", 0x412e, 0, 0 },
	{ "zen", "cache-misses", "cache-misses", 0x964, 0, 0 },
	{ "intel", "ref-cycles", "ref-cycles", 0x300, 0, 0 },
	{ "zen4", "ref-cycles", "ref-cycles", 0x100000120, 0, 0 },
	{ "", "r1C2", "r1c2", 0x1c2, 0, 0 },
	{ "", "0x1c2:e:c=1", "r1c2:e=1:c=1", 0x10401c2, 0, 0 },
	{ "", "0x5300c0", "rc0:u:k", 0xc0, 0, U | K },
	{ "zen", "r1000000d0", "r1000000d0", 0x1000000d0, 0, 0 },
	{ "skl", "r1b7:extra=0x10001", "r1b7:extra=0x10001", 0x1b7, 0x10001, 0 },
	{ "skl", "inst_retired.any_p", "INST_RETIRED:ANY_P", 0xc0, 0, 0 },
	{ "skl", "SKL :: inst_retired : any_p :", "INST_RETIRED:ANY_P", 0xc0, 0, 0 },
	{ "skl", "INST_RETIRED:0x3", "INST_RETIRED:0x3", 0x3c0, 0, 0 },
	{ "skl", "fp_arith.scalar_double:k=y", "FP_ARITH:SCALAR_DOUBLE:k", 0x1c7, 0, K },
	{ "skl", "INST_RETIRED:t", "INST_RETIRED:t=1", 0x2000c0, 0, 0 },
	{ "skl", "UOPS_ISSUED:STALL_CYCLES:c=1", "UOPS_ISSUED:STALL_CYCLES", 0x180010e, 0, 0 },
	{ "skx", "INST_RETIRED:PREC_DIST", "INST_RETIRED:PREC_DIST", 0x1c0, 0, 0 },
	{ "skx", "offcore_response_1.any_request", "OFFCORE_RESPONSE_1:ANY_REQUEST", 0x1bb, 0x185b7,
	  0 },
	{ "sk", "frontend_retired.dsb_miss", "FRONTEND_RETIRED:DSB_MISS", 0x1c6, 0x11, 0 },
	{ "ic", "frontend_retired.dsb_miss", "FRONTEND_RETIRED:DSB_MISS", 0x1c6, 0x11, 0 },
	{ "emr", "frontend_retired.dsb_miss", "FRONTEND_RETIRED:DSB_MISS", 0x1c6, 0x11, 0 },
	{ "gnr", "frontend_retired.dsb_miss", "FRONTEND_RETIRED:DSB_MISS", 0x3c6, 0x11, 0 },
	{ "skx", "FRONTEND_RETIRED:IDQ_4_BUBBLES:FE_THRES=8",
	  "FRONTEND_RETIRED:IDQ_4_BUBBLES:fe_thres=8", 0x1c6, 0x400806, 0 },
	{ "intel", "UNHALTED_REFERENCE_CYCLES", "UNHALTED_REFERENCE_CYCLES", 0x300, 0, 0 },
	{ "icx", "INST_RETIRED:ANY", "INST_RETIRED:ANY", 0x100, 0, 0 },
	{ "icx", "TOPDOWN:SLOTS", "TOPDOWN:SLOTS", 0x400, 0, 0 },
	{ "icl", "topdown.backend_bound_slots", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x2a4, 0, 0 },
	{ "spr", "TOPDOWN:BAD_SPEC_SLOTS", "TOPDOWN:BAD_SPEC_SLOTS", 0x4a4, 0, 0 },
	{ "spr", "TOPDOWN:MEMORY_BOUND_SLOTS", "TOPDOWN:MEMORY_BOUND_SLOTS", 0x10a4, 0, 0 },
	{ "spr", "TOPDOWN:SLOTS", "TOPDOWN:SLOTS", 0x400, 0, 0 },
	{ "spr", "INST_RETIRED", "INST_RETIRED", 0x100, 0, 0 },
	{ "spr", "INST_RETIRED:0x1", "INST_RETIRED:0x1", 0x1c0, 0, 0 },
	{ "spr", "INST_RETIRED:STALL_CYCLES", "INST_RETIRED:STALL_CYCLES", 0x18000c0, 0, 0 },
	{ "spr", "INST_RETIRED:c=2", "INST_RETIRED:c=2", 0x20000c0, 0, 0 },
	{ "spr", "EXE", "EXE", 0x2b7, 0, 0 },
	{ "spr", "l2_rqsts:miss:u", "L2_RQSTS.MISS:u", 0x3f24, 0, U },
	{ "ic", "MEM_LOAD_MISC_RETIRED", "MEM_LOAD_MISC_RETIRED", 0x4d4, 0, 0 },
	{ "gnr", "gnr::L2_RQSTS:HIT", "L2_RQSTS.HIT", 0xdf24, 0, 0 },
	{ "zen", "ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS", 0xc2, 0, 0 },
	{ "zen5", "RETIRED_SSE_AVX_FLOPS", "RETIRED_SSE_AVX_FLOPS", 0xf03, 0, 0 },
	{ "spr", "OCR:DEMAND_DATA_RD_L3_MISS", "OCR:DEMAND_DATA_RD_L3_MISS", 0x12a, 0x3fbfc00001,
	  0 },
	{ "zen", "retired_fused_instructions", "RETIRED_FUSED_INSTRUCTIONS", 0x1000000d0, 0, 0 },
	{ "zen", "RETIRED_INSTRUCTIONS:g", "RETIRED_INSTRUCTIONS:g=1", 0x100000000c0, 0, 0 },
};

static const struct refusal {
	const char *model, *typed;
	int code;
	const char *says;
} refusals[] = {
	{ "", "", EINVAL, "name is missing" },
	{ "", " :u", EINVAL, "name is missing" },
	{ "", "cycles,instructions", EINVAL, "is a list" },
	{ "", "cylces", ENOENT, "did you mean cycles" },
	{ "", "brnaches", ENOENT, "did you mean branches" },
	{ "", "\033[2Jx", ENOENT, "'?[2Jx'" },
	{ "skl", "INST_RETIRD.ANY_P", ENOENT, "did you mean INST_RETIRED:ANY_P" },
	{ "skl", "INST_RETIRED:ANY_Q", ENOENT, "did you mean INST_RETIRED:ANY_P" },
	{ "skl", "INST_RETIRED:NONSENSE", ENOENT, "its masks are ANY_P" },
	{ "skl", "MEM_LOAD_RETIRED", EINVAL, "needs a unit mask; its masks are L1_HIT" },
	{ "skl", "icl::INST_RETIRED", ENOENT, "is in 'skl', not 'icl'" },
	{ "skl", "UOPS_ISSUED:STALL_CYCLES:c=2", EINVAL, "sets 'c' otherwise" },
	{ "skl", "INST_RETIRED:ANY_P:PREC_DIST", EINVAL, "combination" },
	{ "zen", "RETIRED_INSTRUCTONS", ENOENT, "did you mean RETIRED_INSTRUCTIONS" },
	{ "", "cycles:c=256", EINVAL, "at most 255" },
	{ "", "cycles:c", EINVAL, "needs a value" },
	{ "", "cycles:c=-1", EINVAL, "not MODIFIER=NUMBER" },
	{ "", "cycles:c=1:c=2", EINVAL, "two values" },
	{ "", "cycles:u=0:k=0", EINVAL, "no level" },
	{ "", "cycles:z", EINVAL, "no modifier 'z'" },
	{ "", "cycles:pp", EOPNOTSUPP, "PEBS" },
	{ "", "r10000000000000000", ENOENT, "no event" },
	{ "intel", "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=3", EOPNOTSUPP, "PEBS" },
	{ "spr", "MEM_TRANS_RETIRED:STORE_SAMPLE", EOPNOTSUPP, "PEBS" },
	{ "gnr", "RTM_RETIRED:START", EOPNOTSUPP, "the vendor's list for this CPU (gnr) lacks it" },
	{ "zen5", "REQUESTS_TO_L2_GROUP1:CHANGE_TO_X", EOPNOTSUPP, "the vendor's list" },
	{ "zen5", "MAB_ALLOCATION_BY_TYPE:LS:HW_PF", EINVAL, "combination" },
	{ "icx", "topdown-bad-spec", EOPNOTSUPP, "slots less the other three" },
	{ "zen4", "slots", EOPNOTSUPP, "6 times cycles" },
	{ "zen5", "topdown-bad-spec", EOPNOTSUPP, "de_src_op_disp.all less topdown-retiring" },
	{ "skl", "topdown-retiring", EOPNOTSUPP, "no such event" },
	{ "skl", "MEM_TRANS_RETIRED", EOPNOTSUPP, "PEBS" },
	{ "intel", "ref-cycles:c=1", EOPNOTSUPP, "fixed counter" },
	{ "intel", "r8000", EOPNOTSUPP, "top-down metrics" },
	{ "zen", "bus-cycles", EOPNOTSUPP, "no such event" },
};

static bool same_event(const struct pfg_event *a, const struct pfg_event *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static void names_give_their_codes(void)
{
	for (const struct encoding *row = encodings; row < encodings + COUNT_OF(encodings); row++) {
		struct pfg_event event, again;

		if (!applies(row->model))
			continue;
		event = event_named(row->typed);
		if (strcmp(event.name, row->printed) || event.code != row->code ||
		    event.extra != row->extra || event.levels != (row->levels ? row->levels : U) ||
		    event.flags != (row->levels ? PFG_EVENT_LEVELS_NAMED : 0))
			FAIL("%s gave %s %#" PRIx64 " %#" PRIx64 " at levels %u", row->typed,
			     event.name, event.code, event.extra, event.levels);
		again = event_named(event.name);
		CHECK(same_event(&event, &again));
	}
}

static void bad_names_are_refused_with_the_cause(void)
{
	char long_name[3 * PFG_NAME_MAX] = "";
	struct pfg_error error;
	struct pfg_event event;

	for (const struct refusal *row = refusals; row < refusals + COUNT_OF(refusals); row++) {
		if (!applies(row->model))
			continue;
		if (pfg_event_find(row->typed, &event, NULL) != -row->code)
			FAIL("'%s' did not give error %d", row->typed, row->code);
		CHECK_EQ(pfg_event_find(row->typed, &event, &error), -row->code);
		CHECK_EQ(error.code, row->code);
		CHECK_HAS(error.text, row->says);
	}
	memset(long_name, 'a', sizeof(long_name) - 1);
	CHECK_EQ(pfg_event_find(long_name, &event, &error), -EINVAL);
	CHECK_HAS(error.text, "longer than 255");
}

/* Random case, dots for colons, and stray spaces. */
static void retype(const char *name, char *typed)
{
	for (; *name; name++) {
		if (random64() % 8 == 0)
			*typed++ = ' ';
		if (*name == ':' && name[1] != ':' && name[-1] != ':' && random64() % 2)
			*typed++ = '.';
		else
			*typed++ = random64() % 2 ? tolower(*name) : toupper(*name);
	}
	*typed = '\0';
}

static void check_against_libpfm4(const struct pfg_event *event)
{
	uint64_t codes[2] = { 0 };
	char *full = NULL;
	pfm_pmu_encode_arg_t arg = {
		.size = sizeof(arg), .codes = codes, .count = 2, .fstr = &full
	};

	CHECK_EQ(pfm_get_os_event_encoding(event->name, PFM_PLM3, PFM_OS_NONE, &arg), PFM_SUCCESS);
	/* libpfm4 4.13 has lost these events' code. */
	if (!strncmp(event->name, "TOPDOWN:", 8) && strstr(event->name, "_SLOTS"))
		codes[0] |= 0xa4;
	if (!is_corrected(event->name, full)) {
		CHECK_EQ(event->code | 0x510000, codes[0]);
		CHECK_EQ(event->extra, codes[1]);
	}
	free(full);
}

/* Returns whether the name was assigned a counter. */
static bool check_listed_name(const struct pfg_event_info *info, const char *event_name, int index)
{
	char typed[2 * PFG_NAME_MAX];
	struct pfg_event event, again;
	struct pfg_error error;
	struct pfg_slot slot;

	if (pfg_event_find(info->name, &event, &error)) {
		CHECK(!(info->flags & PFG_INFO_USABLE));
		CHECK(error.code != ENOENT);
		CHECK_HAS(error.text, event_name);
		return false;
	}
	CHECK(info->flags & PFG_INFO_USABLE);
	if (strcmp(event.name, info->name))
		FAIL("%s came back as %s", info->name, event.name);
	CHECK_EQ(event.index, index);
	/* tables_test compares the stand-ins. */
	if (!(info->flags & PFG_INFO_GENERIC) && !has_stand_in())
		check_against_libpfm4(&event);
	retype(info->name, typed);
	again = event_named(typed);
	CHECK(same_event(&event, &again));
	if (pfg_assign(pmu, &event, 1, 0, &slot, &error) != 1) {
		CHECK_EQ(error.code, EOPNOTSUPP);
		CHECK_HAS(error.text, info->name);
		return false;
	}
	if (event.source == PFG_SOURCE_SOFTWARE) {
		CHECK_EQ(slot.pmd, PFM_FIRST_SOFTWARE_PMD);
		return true;
	}
	CHECK(pmu->pmds >> slot.pmd & 1);
	/* A pseudo encoding in a general counter would count nothing. */
	if (pmu->vendor == PFG_INTEL && !(event.code & 0xff))
		CHECK_EQ(slot.pmd, 15 + (event.code >> 8 & 0xff));
	return true;
}

static void every_event_is_assigned_or_refused_by_name(void)
{
	pfm_pmu_info_t table = { .size = sizeof(table) };
	int index, names = 0, assigned = 0, from_table = 0;
	struct pfg_event_info event, mask;

	for (index = 0; !pfg_event_info(index, -1, &event, NULL); index++) {
		const bool alone = check_listed_name(&event, event.name, index);

		from_table += !strcmp(event.pmu, pmu->table);
		names += alone || !event.nr_masks;
		assigned += alone;
		for (unsigned int i = 0; i < event.nr_masks; i++, names++) {
			CHECK_EQ(pfg_event_info(index, i, &mask, NULL), 0);
			assigned += check_listed_name(&mask, event.name, index);
		}
		CHECK_EQ(pfg_event_info(index, event.nr_masks, &mask, NULL), -ENOENT);
	}
	printf("# %d events, %d names, %d assigned\n", index, names, assigned);
	CHECK_EQ(pfm_get_pmu_info(pmu->table_id, &table), PFM_SUCCESS);
	if (has_stand_in()) {
		/* vendor_test says which of its events and masks a stand-in may keep. */
		CHECK_RANGE(from_table, table.nevents * 9 / 10, table.nevents);
		CHECK_RANGE(assigned, names * 7 / 10, names);
		return;
	}
	CHECK_EQ(from_table, table.nevents);
	CHECK_RANGE(assigned, names * 9 / 10, names);
}

/* Every name that an error offers must itself be accepted. */
static void check_suggestions(char *text)
{
	char *name = strstr(text, "did you mean ");

	for (name = name ? strtok(name + strlen("did you mean "), " ,?") : NULL; name;
	     name = strtok(NULL, " ,?")) {
		if (strcmp(name, "or"))
			event_named(name);
	}
}

static void a_typo_draws_the_right_name(void)
{
	struct pfg_event_info info;

	for (int index = 0; !pfg_event_info(index, -1, &info, NULL); index += 5) {
		const size_t place = random64() % strlen(info.name);
		char typed[PFG_NAME_MAX];
		struct pfg_error error;
		struct pfg_event event;

		if (!(info.flags & PFG_INFO_USABLE))
			continue;
		strcpy(typed, info.name);
		typed[place] = '#';
		CHECK_EQ(pfg_event_find(typed, &event, &error), -ENOENT);
		CHECK_HAS(error.text, info.name);
		check_suggestions(error.text);
	}
}

static void any_text_is_encoded_or_refused(void)
{
	static const char *const pieces[] = { "cycles", "INST_RETIRED",
					      "ANY_P",	"RETIRED_UOPS",
					      "r",	"0x",
					      "c0",	"1",
					      "255",	":",
					      ":",	":",
					      ".",	"::",
					      "=",	"u",
					      "k",	"c",
					      "e",	"i",
					      "t",	" ",
					      "extra",	"skl",
					      "%s",	"\xff" };
	int accepted = 0;

	for (int round = 0; round < 4000; round++) {
		char typed[PFG_NAME_MAX];
		struct pfg_event event, again;
		struct pfg_error error;

		strcpy(typed, pieces[random64() % 6]);
		for (int left = random64() % 6; left; left--)
			strcat(typed, pieces[random64() % COUNT_OF(pieces)]);
		if (pfg_event_find(typed, &event, round % 16 ? NULL : &error)) {
			CHECK(round % 16 || (error.code > 0 && error.text[0]));
			continue;
		}
		again = event_named(event.name);
		if (!same_event(&event, &again))
			FAIL("'%s' was printed as '%s', which differs", typed, event.name);
		accepted++;
	}
	CHECK_RANGE(accepted, 200, 3800);
}

static void an_unknown_cpu_has_the_architectural_events(void)
{
	struct pfg_event_info info;

	setenv("LIBPFM_FORCE_PMU", "no such model", 1);
	CHECK_EQ(event_named("instructions").code, 0xc0);
	CHECK_EQ(event_named("INSTRUCTIONS_RETIRED").code, 0xc0);
	CHECK_EQ(event_named("cycles").code, __builtin_cpu_is("amd") ? 0x76 : 0x3c);
	CHECK_EQ(event_named("branches").code, __builtin_cpu_is("amd") ? 0xc2 : 0xc4);
	CHECK_EQ(event_named("r1c2").code, 0x1c2);
	CHECK_EQ(pfg_event_info(0, -1, &info, NULL), 0);
	CHECK_EQ(info.flags, PFG_INFO_GENERIC | PFG_INFO_USABLE);
}

/* The codes are those of <linux/perf_event.h>, and the spellings perf's and libpfm4's. */
static void software_events_have_perfs_names(void)
{
	static const char *const spellings[][4] = {
		{ "cpu-clock", "PERF_COUNT_SW_CPU_CLOCK" },
		{ "task-clock", "PERF_COUNT_SW_TASK_CLOCK" },
		{ "page-faults", "PERF_COUNT_SW_PAGE_FAULTS", "faults" },
		{ "context-switches", "PERF_COUNT_SW_CONTEXT_SWITCHES", "CS" },
		{ "cpu-migrations", "PERF_COUNT_SW_CPU_MIGRATIONS", "migrations" },
		{ "minor-faults", "PERF_COUNT_SW_PAGE_FAULTS_MIN" },
		{ "major-faults", "PERF_COUNT_SW_PAGE_FAULTS_MAJ" },
	};

	for (size_t code = 0; code < COUNT_OF(spellings); code++) {
		for (const char *const *name = spellings[code]; *name; name++) {
			const struct pfg_event event = event_named(*name);
			struct pfg_event_info info;
			char prefixed[64];

			CHECK(event.source == PFG_SOURCE_SOFTWARE && event.code == code);
			CHECK(!strcmp(event.name, spellings[code][0]));
			sprintf(prefixed, "perf::%s:k", *name);
			CHECK_EQ(event_named(prefixed).index, event.index);
			CHECK_EQ(event_named(prefixed).levels, PFG_KERNEL);
			CHECK_EQ(pfg_event_info(event.index, -1, &info, NULL), 0);
			CHECK_EQ(info.flags,
				 PFG_INFO_USABLE | PFG_INFO_GENERIC | PFG_INFO_SOFTWARE);
		}
	}
}

static void what_software_events_lack_is_refused_by_name(void)
{
	struct pfg_error error;
	struct pfg_event event;

	unsetenv("LIBPFM_FORCE_PMU");
	CHECK_EQ(pfg_event_find("cgroup-switches", &event, &error), -EOPNOTSUPP);
	CHECK_HAS(error.text, "cgroup-switches is one of perf's");
	CHECK_EQ(pfg_event_find("page-faults:c=2", &event, &error), -EOPNOTSUPP);
	CHECK_HAS(error.text, "a software event takes no");
	CHECK_EQ(pfg_event_find("task-clok", &event, &error), -ENOENT);
	CHECK_HAS(error.text, "did you mean task-clock");
}

int main(void)
{
	RUN_ON_ALL(names_give_their_codes);
	RUN_ON_ALL(bad_names_are_refused_with_the_cause);
	RUN_ON_ALL(every_event_is_assigned_or_refused_by_name);
	RUN_ON("skl", a_typo_draws_the_right_name);
	RUN_ON("zen4", a_typo_draws_the_right_name);
	RUN_ON("skl", any_text_is_encoded_or_refused);
	RUN_ON("zen3", any_text_is_encoded_or_refused);
	RUN(an_unknown_cpu_has_the_architectural_events);
	RUN_ON_ALL(software_events_have_perfs_names);
	RUN(what_software_events_lack_is_refused_by_name);
	return finish_tests();
}
