// SPDX-License-Identifier: MIT
/* Every native event that PAPI lists is added under that name, or refused with a reason. */
#include <stdio.h>
#include <string.h>

#include "harness.h"

static int added, refused;

static void try_event(int set, int code)
{
	PAPI_event_info_t info;
	int by_code, by_name;

	OK(PAPI_get_event_info(code, &info));
	BETWEEN(strlen(info.long_descr), 1, PAPI_HUGE_STR_LEN);
	by_code = PAPI_add_event(set, code);
	if (by_code == PAPI_OK)
		OK(PAPI_remove_event(set, code));
	by_name = PAPI_add_named_event(set, info.symbol);
	EQUAL(by_name == PAPI_OK, by_code == PAPI_OK);
	if (by_name == PAPI_OK)
		OK(PAPI_remove_named_event(set, info.symbol));
	else
		EQUAL(by_code == PAPI_EATTR || by_code == PAPI_ENOSUPP || by_code == PAPI_ENOEVNT,
		      true);
	added += by_code == PAPI_OK;
	refused += by_code != PAPI_OK;
}

static void listed_names_are_accepted_back(void)
{
	const int set = SET(NULL);
	int code = PAPI_NATIVE_MASK, events = 0;

	OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, 0));
	do {
		int mask = code;

		events++;
		try_event(set, code);
		while (PAPI_enum_cmp_event(&mask, PAPI_NTV_ENUM_UMASKS, 0) == PAPI_OK)
			try_event(set, mask);
	} while (PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, 0) == PAPI_OK);
	EQUAL(events, PAPI_get_component_info(0)->num_native_events);
	BETWEEN(refused, 1, added / 4);
}

/* peer-names.sh compares many more with Debian's library. */
static void the_stock_components_names_count(void)
{
	const int set = SET("perf_event:::INST_RETIRED:ANY_P:pinned=1", "perf_raw::r00c0",
			    "perf::BRANCH-LOADS:period=1000000", "cpu/event=0xc4,umask=0/u");
	long long counts[4];

	measure(set, 100000, counts);
	COUNTED(counts[0], 200000, SLACK);
	COUNTED(counts[1], 200000, SLACK);
	COUNTED(counts[2], 100000, SLACK);
	COUNTED(counts[3], 100000, SLACK);
}

int main(void)
{
	static const struct test tests[] = { TEST(listed_names_are_accepted_back),
					     TEST(the_stock_components_names_count) };

	return run_tests(tests, COUNT(tests));
}
