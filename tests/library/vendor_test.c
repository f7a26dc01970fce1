// SPDX-License-Identifier: MIT
/* Names, presets and models against Intel's and AMD's lists.  The argument is where those are. */
#include "models.h"
#include "vendor_list.h"

#include <regex.h>

#include "libpfm-glue/cpu.h"
#include "libpfm-glue/papi/preset_table.h"

#define EVENT_AND_MASK 0xf0000ffffULL
#define EVERY_NAME 100

static const struct subject {
	const char *table, *list;
	unsigned int percent; /* of the list's names, at least, are accepted or need PEBS */
	const char *stand_in; /* the list of the CPU whose table is used, if not its own */
} subjects[] = {
	{ "snb", "sandybridge", 40, NULL },
	{ "snb_ep", "jaketown", 60, NULL },
	{ "ivb", "ivybridge", 60, NULL },
	{ "ivb_ep", "ivytown", 60, NULL },
	{ "hsw", "haswell", 70, NULL },
	{ "hsw_ep", "haswellx", 70, NULL },
	{ "bdw", "broadwell", 35, NULL },
	{ "bdw_ep", "broadwellx", 70, NULL },
	{ "skl", "skylake", 45, NULL },
	{ "skx", "skylakex", 60, NULL },
	{ "clx", "cascadelakex", 10, NULL },
	{ "icl", "icelake", 99, NULL },
	{ "icx", "icelakex", EVERY_NAME, NULL },
	{ "spr", "sapphirerapids", EVERY_NAME, NULL },
	{ "emr", "emeraldrapids", EVERY_NAME, "sapphirerapids" },
	{ "gnr", "graniterapids", EVERY_NAME, "sapphirerapids" },
	{ "amd64_fam17h_zen1", "amdzen1", 25, NULL },
	{ "amd64_fam17h_zen2", "amdzen2", 25, NULL },
	{ "amd64_fam19h_zen3", "amdzen3", 25, NULL },
	{ "amd64_fam19h_zen4", "amdzen4", EVERY_NAME, NULL },
	{ "amd64_fam1ah_zen5", "amdzen5", EVERY_NAME, "amdzen4" },
};

static const char *top;
static const struct subject *subject;
static int nr_faults;

#define FAULT(format, ...) (nr_faults++, printf("# " format "\n", __VA_ARGS__))

static bool is_encoded_as(const struct pfg_event *event, const struct listed *listed)
{
	return event->code == listed->code && event->extra == listed->extra;
}

/*
 * These are not offered.  The list gives most the code of an event with another meaning, and
 * Zen 5's FLOPs by type a unit mask that selects no kind of operation.
 */
static bool is_doubtful(const struct listed *listed)
{
	const char *const end = strrchr(listed->name, '_');

	if (!strcmp(subject->list, "amdzen5"))
		return end && (!strcmp(end, "_pack") || !strcmp(end, "_clm") ||
			       (listed->code & 0xf00000fff) == 0x003);
	return !strcmp(listed->name, "FRONTEND_RETIRED.LATE_SWPF");
}

static void the_vendors_names_give_the_vendors_codes(void)
{
	const struct list list = read_list(top, subject->list);
	size_t accepted = 0, need_pebs = 0, doubtful = 0;

	for (const struct listed *listed = list.events; listed < list.events + list.count;
	     listed++) {
		struct pfg_event event;
		struct pfg_error error;
		const int result = pfg_event_find(listed->name, &event, NULL);

		if (!result && !is_encoded_as(&event, listed))
			FAULT("%s is %#" PRIx64 " %#" PRIx64 ", not %#" PRIx64 " %#" PRIx64,
			      listed->name, event.code, event.extra, listed->code, listed->extra);
		accepted += !result;
		if (!result || (result == -ENOENT && subject->percent != EVERY_NAME))
			continue;
		pfg_event_find(listed->name, &event, &error);
		if (!strncmp(listed->name, "MEM_TRANS_RETIRED.", 18) && strstr(error.text, "PEBS"))
			need_pebs++;
		else if (is_doubtful(listed))
			doubtful++;
		else if (subject->percent == EVERY_NAME)
			FAULT("%s", error.text);
	}
	printf("# of %zu names, %zu are accepted and %zu need PEBS\n", list.count, accepted,
	       need_pebs);
	CHECK_EQ(nr_faults, 0);
	CHECK_RANGE(accepted + need_pebs + doubtful, list.count * subject->percent / 100,
		    list.count);
}

static void for_each_usable_name(void (*check)(const struct pfg_event_info *info))
{
	struct pfg_event_info event, mask;

	for (int index = 0; !pfg_event_info(index, -1, &event, NULL); index++) {
		if (event.flags & PFG_INFO_USABLE)
			check(&event);
		for (int i = 0; !pfg_event_info(index, i, &mask, NULL); i++) {
			if (mask.flags & PFG_INFO_USABLE)
				check(&mask);
		}
	}
}

static struct list own, other;
static int nr_checked;

static void check_added_name(const struct pfg_event_info *info)
{
	/* perf's generic names have no underscore. */
	if (!(info->flags & PFG_INFO_GENERIC) || !strpbrk(info->name, "._"))
		return;
	nr_checked++;
	if (!listed_as(&own, info->name))
		FAULT("%s is not in the list", info->name);
}

static void the_names_that_we_add_are_the_vendors(void)
{
	own = read_list(top, subject->list);
	for_each_usable_name(check_added_name);
	CHECK_EQ(nr_faults, 0);
	CHECK(nr_checked > 5);
}

/* Thresholds may differ, and offcore response events have twins. */
static bool counts_the_same(const struct pfg_event *event, const struct listed *listed)
{
	const uint64_t code = event->code == 0x012b ? 0x012a : event->code;

	return !((code ^ listed->code) & EVENT_AND_MASK) && event->extra == listed->extra;
}

static bool is_listed(const struct list *list, const struct pfg_event *event)
{
	for (size_t i = 0; i < list->count; i++) {
		if (counts_the_same(event, &list->events[i]))
			return true;
	}
	return false;
}

static const char *mask_of(const char *name)
{
	return strchr(name, '.') ? strchr(name, '.') + 1 : name;
}

/* Whether both lists have the code under one mask's name; AMD has renamed a few events. */
static bool keeps_its_meaning(const struct pfg_event *event)
{
	for (size_t i = 0; i < own.count; i++) {
		for (size_t k = 0; counts_the_same(event, &own.events[i]) && k < other.count; k++) {
			const char *const now = mask_of(own.events[i].name);
			const char *const before = mask_of(other.events[k].name);

			if (counts_the_same(event, &other.events[k]) &&
			    (strstr(now, before) || strstr(before, now)))
				return true;
		}
	}
	return false;
}

static void check_borrowed_name(const struct pfg_event_info *info)
{
	const struct pfg_event event = event_named(info->name);

	if (strcmp(info->pmu, subject->table))
		return;
	nr_checked++;
	if (!is_listed(&own, &event))
		FAULT("%s is offered, but its code is not in the list", info->name);
	else if (is_listed(&other, &event) && !keeps_its_meaning(&event))
		FAULT("%s is offered, but its code has a new meaning", info->name);
}

static void a_stand_in_offers_only_what_is_listed(void)
{
	own = read_list(top, subject->list);
	other = read_list(top, subject->stand_in);
	for_each_usable_name(check_borrowed_name);
	printf("# %d names\n", nr_checked);
	CHECK_EQ(nr_faults, 0);
	CHECK(nr_checked > 250);
}

static void no_event_gets_a_counter_that_the_list_denies_it(void)
{
	own = read_list(top, subject->list);
	pmu = model_named(subject->table);
	for (const struct listed *listed = own.events; listed < own.events + own.count; listed++) {
		struct pfg_event event;
		uint64_t counters;

		/* Linux, which picks the counter, lets these three have any; the list does not. */
		if (pfg_event_find(listed->name, &event, NULL) ||
		    !strncmp(listed->name, "CYCLE_ACTIVITY.STALLS_L", 23))
			continue;
		counters = pfg_event_counters(pmu, &event, NULL);
		nr_checked += listed->counters && listed->counters != 0xff;
		if (!counters || counters & 0xffff & ~listed->counters)
			FAULT("%s gets counters %#" PRIx64, listed->name, counters);
	}
	CHECK_EQ(nr_faults, 0);
	CHECK(nr_checked > 100);
}

static void top_down_has_the_vendors_events(void)
{
	static const char *const names[][3] = {
		{ "slots", "TOPDOWN.SLOTS", "" },
		{ "topdown-retiring", "UOPS_RETIRED.SLOTS", "ex_ret_ops" },
		{ "topdown-bad-spec", "TOPDOWN.BAD_SPEC_SLOTS", "" },
		{ "topdown-fe-bound", "IDQ_UOPS_NOT_DELIVERED.CORE",
		  "de_no_dispatch_per_slot.no_ops_from_frontend" },
		{ "topdown-be-bound", "TOPDOWN.BACKEND_BOUND_SLOTS",
		  "de_no_dispatch_per_slot.backend_stalls" },
		{ "topdown-br-mispredict", "TOPDOWN.BR_MISPREDICT_SLOTS", "" },
		{ "topdown-heavy-ops", "UOPS_RETIRED.HEAVY", "" },
		{ "topdown-mem-bound", "TOPDOWN.MEMORY_BOUND_SLOTS", "" },
	};

	own = read_list(top, subject->list);
	pmu = model_named(subject->table);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const struct listed *const listed = listed_as(&own, names[i][pmu->vendor]);
		struct pfg_event event;

		if (listed) {
			event = event_named(names[i][0]);
			CHECK(is_encoded_as(&event, listed));
			nr_checked++;
		} else {
			CHECK_EQ(pfg_event_find(names[i][0], &event, NULL), -EOPNOTSUPP);
		}
	}
	CHECK_EQ(nr_checked, applies("spr") ? 8 : applies("icx") ? 4 : 3);
}

/* The operations in one of Intel's arithmetic instructions, by its name in the list. */
static int lanes_of(const struct pfg_event *event)
{
	for (const struct listed *listed = own.events; listed < own.events + own.count; listed++) {
		const int bits = atoi(mask_of(listed->name));

		if (is_encoded_as(event, listed))
			return bits ? bits / (strstr(listed->name, "DOUBLE") ? 64 : 32) : 1;
	}
	return 0;
}

/* Returns false if the CPU lacks one of its events. */
static bool check_preset(const struct preset_row *row)
{
	struct pfg_event events[MAX_PRESET_TERMS];
	struct pfg_slot slots[MAX_PRESET_TERMS];
	struct pfg_pmu watched = *pmu;
	size_t count;

	for (count = 0; count < MAX_PRESET_TERMS && row->terms[count].weight; count++) {
		if (pfg_event_find(row->terms[count].native, &events[count], NULL))
			return false;
		if (!is_listed(&own, &events[count]))
			FAULT("%s: %s is not in the list", row->symbol, events[count].name);
		if (pmu->vendor == PFG_INTEL && strstr(row->symbol, "P_OPS"))
			CHECK_EQ(row->terms[count].weight, lanes_of(&events[count]));
	}
	watched.watchdog = 1;
	CHECK_EQ(pfg_assign(&watched, events, count, 0, slots, NULL), 1);
	return true;
}

static void presets_are_made_of_listed_events(void)
{
	/* Those that PAPI 7.2 has. */
	char intel[] =
		"BR_CN BR_INS BR_MSP BR_NTK BR_PRC BR_TKN BR_UCN CA_SHR DP_OPS FP_INS FP_OPS "
		"L1_DCM L1_ICM L1_TCM L2_DCA L2_DCM L2_DCR L2_ICA L2_ICH L2_ICM L2_ICR L2_LDM "
		"L2_TCA L2_TCM L2_TCR L3_DCA L3_DCR L3_ICA L3_ICR L3_LDM L3_TCA L3_TCM LD_INS "
		"LST_INS REF_CYC SP_OPS SR_INS TOT_CYC TOT_INS VEC_DP VEC_INS VEC_SP";
	char amd[] =
		"BR_CN BR_INS BR_MSP BR_NTK BR_PRC BR_TKN BR_UCN FAD_INS FDV_INS FMA_INS FML_INS "
		"FP_INS FP_OPS FSQ_INS L1_DCA L1_DCM L2_DCH L2_DCM L2_DCR L2_ICA L2_ICH L2_ICM "
		"L2_ICR L2_TCH L2_TCM TLB_DM TLB_IM TOT_CYC TOT_INS VEC_INS";
	char defined[4096] = "", *rest;
	enum cpu cpu;

	own = read_list(top, subject->list);
	pmu = model_named(subject->table);
	cpu = pfg_cpu_of_table(pmu->table_id, pmu->table);
	for (const struct preset_row *row = preset_rows; row < preset_rows + nr_preset_rows;
	     row++) {
		if (!(row->cpus & cpu))
			continue;
		if (check_preset(row))
			strcat(strcat(defined, row->symbol), " ");
		else if (!strstr(defined, row->symbol))
			FAULT("%s lacks an event", row->symbol);
	}
	for (rest = pmu->vendor == PFG_INTEL ? intel : amd; rest; nr_checked++) {
		const char *const symbol = strsep(&rest, " ");

		if (!strstr(defined, symbol))
			FAULT("there is no PAPI_%s", symbol);
	}
	CHECK_EQ(nr_faults, 0);
	CHECK_EQ(nr_checked, pmu->vendor == PFG_INTEL ? 42 : 30);
}

/* The directory that mapfile.csv gives a CPU, or "". */
static void look_up(const char *id, char directory[64])
{
	char path[1024], line[256], pattern[256];
	FILE *file;

	snprintf(path, sizeof(path), "%s/mapfile.csv", top);
	file = fopen(path, "r");
	CHECK(file);
	directory[0] = '\0';
	while (!directory[0] && fgets(line, sizeof(line), file)) {
		regex_t regex;

		if (strncmp(line, id, strlen("GenuineIntel-")))
			continue;
		snprintf(pattern, sizeof(pattern), "^%.*s$", (int)strcspn(line, ","), line);
		CHECK_EQ(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
		if (!regexec(&regex, id, 0, NULL, 0))
			CHECK_EQ(sscanf(line, "%*[^,],%*[^,],%63[^,]", directory), 1);
		regfree(&regex);
	}
	fclose(file);
}

static enum cpu cpu_of_directory(const char *directory)
{
	if (!strncmp(directory, "amdzen", 6))
		return CPU_ZEN1 << (directory[6] - '1');
	if (!strcmp(directory, "emeraldrapids"))
		return CPU_EMR;
	return strcmp(directory, "graniterapids") ? CPU_OTHER_INTEL : CPU_GNR;
}

static void cpuid_picks_the_list_that_perf_picks(void)
{
	static const unsigned int families[] = { 6, 0x17, 0x19, 0x1a };

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		const char *const vendor = families[i] == 6 ? "GenuineIntel" : "AuthenticAMD";

		for (unsigned int model = 0; model < 0x100; model++) {
			/* On these the map is coarser than arch/x86/kernel/cpu/amd.c. */
			const bool is_trento = families[i] == 0x19 && model >> 4 == 3;
			const bool is_later = families[i] == 0x1a &&
					      ((model >= 0x30 && model < 0x40) ||
					       (model >= 0x50 && model < 0x60) ||
					       (model >= 0x80 && model < 0xd0) || model >= 0xd8);
			char id[64], directory[64];

			sprintf(id, "%s-%u-%X", vendor, families[i], model);
			look_up(id, directory);
			if (is_trento)
				strcpy(directory, "amdzen3");
			CHECK_EQ(pfg_cpu_of_id(vendor, families[i], model),
				 is_later ? CPU_LATER_ZEN : cpu_of_directory(directory));
		}
	}
}

#define RUN_SUBJECT(test) run_test(#test, subject->table, test)

int main(int argc, char **argv)
{
	CHECK_EQ(argc, 2);
	top = argv[1];
	for (subject = subjects; subject < subjects + COUNT_OF(subjects); subject++) {
		const bool is_current = subject->percent == EVERY_NAME;

		setenv("LIBPFM_FORCE_PMU", subject->table, 1);
		RUN_SUBJECT(the_vendors_names_give_the_vendors_codes);
		if (is_current || strstr("skl skx clx icl", subject->table))
			RUN_SUBJECT(the_names_that_we_add_are_the_vendors);
		if (subject->stand_in)
			RUN_SUBJECT(a_stand_in_offers_only_what_is_listed);
		if (strstr(subject->list, "rapids"))
			RUN_SUBJECT(no_event_gets_a_counter_that_the_list_denies_it);
		if (is_current) {
			RUN_SUBJECT(top_down_has_the_vendors_events);
			RUN_SUBJECT(presets_are_made_of_listed_events);
		}
	}
	RUN(cpuid_picks_the_list_that_perf_picks);
	return finish_tests();
}
