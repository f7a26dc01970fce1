// SPDX-License-Identifier: MIT
/* perf's syntax for events and lists, and the modifiers that libpfm4 has for perf_event. */
#include "models.h"

#include "libpfm-glue/list.h"
#include "libpfm-glue/names.h"

static const struct {
	const char *model, *typed, *printed;
} spellings[] = {
	{ "", "cpu/event=0xc0,umask=0/", "rc0" },
	{ "", "cpu/event=0xc0,umask=0/u", "rc0:u" },
	{ "", "CPU / umask=1, event=194 / ku", "r1c2:u:k" },
	{ "", "cpu/event=0xc2,umask=1,cmask=1,inv,edge=0,name=stalls/k", "r1c2:i=1:c=1:k" },
	{ "", "cpu/config=0x5301c2/", "r1c2" },
	{ "", "cpu/r1c2/:k", "r1c2:k" },
	{ "", "cpu/cycles/k", "cycles:k" },
	{ "", "cpu/branch-misses,edge/", "branch-misses:e=1" },
	{ "", "cycles//u", "cycles:u" },
	{ "intel", "instructions/name=work/ukGH", "instructions:u:k" },
	{ "", "page-faults/name=x/k", "page-faults:k" },
	{ "", "cycles:ukh", "cycles:u:k" },
	{ "", "cycles:uD", "cycles:u" },
	{ "", "cycles:Wk", "cycles:k" },
	{ "", "cycles:ue", "cycles:u" },
	{ "", "cpu/cycles/e", "cycles" },
	{ "", "cycles:e", "cycles:e=1" },
	{ "", "perf_raw::r00c0", "rc0" },
	{ "", "perf_raw::r5300c0", "rc0" },
	{ "", "perf::CYCLES:u=1:k=0:h=0:precise=0:excl=0:mg=0:pinned=1:hw_smpl=0", "cycles:u" },
	{ "", "perf::TASK-CLOCK:mh=1:h=1", "task-clock" },
	{ "intel", "INST_RETIRED:ANY_P:mg=1:mh=1:excl=1", "INST_RETIRED:ANY_P" },
	{ "zen", "cycles:H", "cycles:h=1" },
	{ "intel", "cpu/inst_retired.any_p,cmask=2/u", "INST_RETIRED:ANY_P:c=2:u" },
	{ "intel", "cpu/event=0x3c,any=1/", "r3c:t=1" },
	{ "intel", "cpu/event=0x3c,in_tx=1/", "r3c:intx=1" },
	{ "skl", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "r1b7:extra=0x10001" },
	{ "skl", "cpu/config=0x1c6,config1=0x11/", "r1c6:extra=0x11" },
	{ "skl", "cpu_clk_unhalted.thread", "CPU_CLK_UNHALTED.THREAD" },
	{ "spr", "ocr.demand_data_rd.l3_hit.snoop_hitm:k",
	  "OCR:DEMAND_DATA_RD_L3_HIT_SNOOP_HITM:k" },
	{ "zen", "cpu/event=0x1d0/", "r1000000d0" },
	{ "zen", "cycles:G", "cycles:g=1" },
	{ "zen", "RETIRED_INSTRUCTIONS:mg=1:mh=1", "RETIRED_INSTRUCTIONS:g=1:h=1" },
	{ "zen4", "cpu/ls_any_fills_from_sys.all/u", "ls_any_fills_from_sys.all:u" },
};

static const struct {
	const char *model, *typed;
	int code;
	const char *says;
} refusals[] = {
	{ "", "cpu/event=0xc0", EINVAL, "a slash is missing" },
	{ "", "cpu//", EINVAL, "the event is missing" },
	{ "", "cpu/event=zz/", EINVAL, "not TERM=NUMBER" },
	{ "", "cpu/event=1,event=2/", EINVAL, "two values" },
	{ "", "cpu/event=1,umask=256/", EINVAL, "at most 0xff" },
	{ "intel", "cpu/event=0x1c0/", EINVAL, "at most 0xff" },
	{ "", "cpu/event=1,cmask=256/", EINVAL, "at most 255" },
	{ "", "cpu/event=1,call-graph=fp/", EINVAL, "'call-graph' is not one of the terms" },
	{ "", "cpu/cycles,umask=1/", EINVAL, "either a name or" },
	{ "", "cpu/config=1,umask=1/", EINVAL, "the whole selector" },
	{ "", "cpu/event=1/x", EINVAL, "after the slash" },
	{ "", "cpu/event=1/,cycles", EINVAL, "is a list" },
	{ "", "cpu/cylces/", ENOENT, "did you mean cycles" },
	{ "", "no_such_pmu/event=1/", EOPNOTSUPP, "'no_such_pmu' is neither the core PMU" },
	{ "", "{cycles,instructions}", EINVAL, "a group in braces" },
	{ "", "perf_event:::cycles", EINVAL, "only PAPI" },
	{ "", "cycles:upp", EOPNOTSUPP, "precise" },
	{ "", "cpu/cycles/P", EOPNOTSUPP, "precise" },
	{ "", "cycles:precise=2", EOPNOTSUPP, "precise" },
	{ "intel", "cpu/mem-loads,ldlat=30/P", EOPNOTSUPP, "PEBS" },
	{ "intel", "cpu/event=0xcd,umask=1,ldlat=3/", EOPNOTSUPP, "PEBS" },
	{ "", "cycles/period=1000/", EOPNOTSUPP, "NAME@PERIOD" },
	{ "", "cycles:freq=100", EOPNOTSUPP, "--long-smpl-periods" },
	{ "", "cycles:cpu=0", EOPNOTSUPP, "PAPI_CPU_ATTACH" },
	{ "", "cycles:h", EINVAL, "no hypervisor level" },
	{ "", "cycles:uI", EOPNOTSUPP, "idle" },
	{ "", "cycles:S", EOPNOTSUPP, "perf's S" },
	{ "intel", "cycles:G", EOPNOTSUPP, "guests" },
	{ "intel", "cycles:H", EOPNOTSUPP, "guests" },
	{ "intel", "LLC-loads:extra=3", EINVAL, "another second code" },
	{ "", "PAPI_TOT_INS", EOPNOTSUPP, "a preset of PAPI" },
	{ "", "sched:sched_switch", EOPNOTSUPP, "a tracepoint" },
	{ "", "mem:0x1000:w", EOPNOTSUPP, "a breakpoint" },
	{ "", "duration_time", EOPNOTSUPP, "task-clock" },
	{ "", "alignment-faults", EOPNOTSUPP, "rarer software events" },
};

static void spellings_mean_what_they_do_in_perf(void)
{
	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		struct pfg_event event, plain;

		if (!applies(spellings[i].model))
			continue;
		event = event_named(spellings[i].typed);
		plain = event_named(spellings[i].printed);
		if (strcmp(event.name, spellings[i].printed) ||
		    memcmp(&event, &plain, sizeof(event)))
			FAIL("%s gave %s", spellings[i].typed, event.name);
	}
}

static void the_rest_is_refused_with_the_cause(void)
{
	for (size_t i = 0; i < COUNT_OF(refusals); i++) {
		struct pfg_event event;
		struct pfg_error error;

		if (!applies(refusals[i].model))
			continue;
		if (pfg_event_find(refusals[i].typed, &event, &error) != -refusals[i].code)
			FAIL("'%s' did not give error %d", refusals[i].typed, refusals[i].code);
		CHECK_HAS(error.text, refusals[i].says);
	}
}

static void papi_takes_a_period_and_the_host(void)
{
	struct pfg_event event;

	CHECK_EQ(pfg_event_find_for_papi("instructions:period=1000:mg=0:mh=1:k", &event, NULL), 0);
	CHECK(!strcmp(event.name, "instructions:k"));
}

static void shuffle(char terms[][32], size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const size_t other = random64() % (i + 1);
		char kept[32];

		memcpy(kept, terms[i], sizeof(kept));
		memmove(terms[i], terms[other], sizeof(kept));
		memcpy(terms[other], kept, sizeof(kept));
	}
}

/* The fields' places are those of /sys/bus/event_source/devices/cpu/format. */
static void terms_land_in_their_fields(void)
{
	static const char *const levels[] = { "", "u", "k", "uk" };

	for (int round = 0; round < 2000; round++) {
		const uint64_t number = 1 + random64() % (pmu->vendor == PFG_AMD ? 0xfff : 0xff);
		const uint64_t umask = random64() % 256, cmask = random64() % 256;
		const uint64_t edge = random64() % 2, inv = random64() % 2, level = random64() % 4;
		char terms[5][32], typed[PFG_NAME_MAX];
		struct pfg_event event;

		sprintf(terms[0], round % 2 ? "event=%#" PRIx64 : "event=%" PRIu64, number);
		sprintf(terms[1], round % 3 ? "umask=%#" PRIx64 : "umask=%" PRIu64, umask);
		sprintf(terms[2], "cmask=%" PRIu64, cmask);
		sprintf(terms[3], "edge=%" PRIu64, edge);
		strcpy(terms[4], inv ? "inv" : "inv=0");
		shuffle(terms, COUNT_OF(terms));
		sprintf(typed, "cpu/%s,%s,%s,%s,%s/%s", terms[0], terms[1], terms[2], terms[3],
			terms[4], levels[level]);
		event = event_named(typed);
		CHECK_EQ(event.code, (number & 0xff) | number >> 8 << 32 | umask << 8 | edge << 18 |
					     inv << 23 | cmask << 24);
		CHECK_EQ(event.levels, level ? level : PFG_USER);
		CHECK_EQ(event.flags, level ? PFG_EVENT_LEVELS_NAMED : 0);
	}
}

struct item {
	char name[64];
	bool joins_previous;
};

/* Returns the number of items. */
static size_t make_list(char *text, struct item *items)
{
	static const char *const names[] = { "cycles", "cpu/event=0xc0,umask=0/", "branches:k",
					     "cpu/r1c2,inv,cmask=1/k", "L1-dcache-loads" };
	size_t count = 0;

	for (int parts = 1 + random64() % 4; parts; parts--) {
		const bool is_group = random64() % 2, has_level = is_group && random64() % 2;

		text = stpcpy(text, is_group ? "{" : "");
		for (int i = 0, size = is_group ? 1 + random64() % 3 : 1; i < size; i++, count++) {
			const char *const name = names[random64() % COUNT_OF(names)];
			const char *const period = random64() % 4 ? "" : "@1M";

			text += sprintf(text, "%s%s%s%s", i ? "," : "", random64() % 4 ? "" : " ",
					name, period);
			sprintf(items[count].name, "%s%s%s", name, has_level ? ":u" : "", period);
			items[count].joins_previous = i;
		}
		text += sprintf(text, "%s%s%s", is_group ? "}" : "", has_level ? ":u" : "",
				parts > 1 ? "," : "");
	}
	return count;
}

static void a_list_comes_apart_as_it_was_put_together(void)
{
	for (int round = 0; round < 2000; round++) {
		struct item items[12];
		char text[1024];
		const size_t count = make_list(text, items);
		struct pfg_list list = { .next = text };

		for (size_t i = 0; i < count; i++) {
			CHECK_EQ(pfg_list_next(&list, NULL), 1);
			if (strcmp(list.item, items[i].name))
				FAIL("item %zu of %s is %s", i, text, list.item);
			CHECK_EQ(list.joins_previous, items[i].joins_previous);
			list.item[strcspn(list.item, "@")] = '\0';
			event_named(list.item);
		}
		CHECK_EQ(pfg_list_next(&list, NULL), 0);
	}
}

static void a_bad_list_is_refused_with_the_cause(void)
{
	static const char *const lists[][2] = {
		{ "{a,b", "no closing brace" },	 { "a,b}", "out of place" },
		{ "{a,{b},c", "out of place" },	 { "a{b}", "out of place" },
		{ "{a}b", "and not a comma" },	 { "{a}:z", "after a group" },
		{ "{a}{b}", "and not a comma" }, { "{a}:u}", "after a group" },
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct pfg_list list = { .next = lists[i][0] };
		struct pfg_error error;
		int result;

		while ((result = pfg_list_next(&list, &error)) > 0)
			;
		CHECK_EQ(result, -EINVAL);
		CHECK_HAS(error.text, lists[i][1]);
	}
}

static void any_list_is_encoded_or_refused(void)
{
	static const char *const pieces[] = {
		"cpu/event=1", "cycles", "{cycles", "cpu/",    "/",   "/",    ",", ",umask=",
		"}",	       "{",	 ":",	    "u",       "k",   "p",    "H", "=",
		"1",	       "0xfff",	 "name=",   "-misses", "LLC", ",inv", " ", "::",
	};
	int accepted = 0;

	for (int round = 0; round < 6000; round++) {
		char text[PFG_NAME_MAX];
		struct pfg_list list = { .next = text };
		size_t items = 0;

		strcpy(text, pieces[random64() % 4]);
		for (int left = random64() % 6; left; left--)
			strcat(text, pieces[random64() % COUNT_OF(pieces)]);
		while (pfg_list_next(&list, NULL) > 0) {
			struct pfg_event event, again;

			CHECK(items++ <= strlen(text));
			if (pfg_event_find(list.item, &event, NULL))
				continue;
			again = event_named(event.name);
			if (memcmp(&event, &again, sizeof(event)))
				FAIL("'%s' was printed as '%s', which differs", list.item,
				     event.name);
			accepted++;
		}
	}
	CHECK_RANGE(accepted, 300, 5000);
}

int main(void)
{
	RUN_ON_ALL(spellings_mean_what_they_do_in_perf);
	RUN_ON_ALL(the_rest_is_refused_with_the_cause);
	RUN_ON("skl", papi_takes_a_period_and_the_host);
	RUN_ON("skl", terms_land_in_their_fields);
	RUN_ON("zen4", terms_land_in_their_fields);
	RUN_ON("skl", a_list_comes_apart_as_it_was_put_together);
	RUN(a_bad_list_is_refused_with_the_cause);
	RUN_ON("skl", any_list_is_encoded_or_refused);
	RUN_ON("zen4", any_list_is_encoded_or_refused);
	return finish_tests();
}
