// SPDX-License-Identifier: MIT
/* Every native event that PAPI lists is added under that name, or refused with a reason. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static int added, refused;

static void try_event(int set, int code)
{
	PAPI_event_info_t info;
	int by_code, by_name;

	OK(PAPI_get_event_info(code, &info));
	CHECK_RANGE(strlen(info.long_descr), 1, PAPI_HUGE_STR_LEN);
	by_code = PAPI_add_event(set, code);
	if (by_code == PAPI_OK)
		OK(PAPI_remove_event(set, code));
	by_name = PAPI_add_named_event(set, info.symbol);
	CHECK_EQ(by_name == PAPI_OK, by_code == PAPI_OK);
	if (by_name == PAPI_OK)
		OK(PAPI_remove_named_event(set, info.symbol));
	else
		CHECK_EQ(by_code == PAPI_EATTR || by_code == PAPI_ENOSUPP ||
				 by_code == PAPI_ENOEVNT,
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
	CHECK_EQ(events, PAPI_get_component_info(0)->num_native_events);
	CHECK_RANGE(refused, 1, added / 4);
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

static void start_afresh(void)
{
	PAPI_shutdown();
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
}

/* Presets are defined on first use, or all at once for a list. */
static void a_preset_is_the_same_whichever_call_asks_first(void)
{
	static PAPI_event_info_t listed[PAPI_MAX_PRESET_EVENTS], alone;
	int code = PAPI_PRESET_MASK, count = 0;
	PAPI_option_t option;

	OK(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
	do
		OK(PAPI_get_event_info(code, &listed[count++]));
	while (PAPI_enum_event(&code, PAPI_PRESET_ENUM_AVAIL) == PAPI_OK);
	CHECK_RANGE(count, 10, PAPI_MAX_PRESET_EVENTS);

	start_afresh();
	for (const PAPI_event_info_t *info = listed + count - 1; info >= listed; info--) {
		if (info->event_code % 2)
			CHECK_EQ(PAPI_query_event(info->event_code) == PAPI_OK, info->count > 0);
		OK(PAPI_get_event_info(info->event_code, &alone));
		CHECK_EQ(alone.count, info->count);
		CHECK_EQ(strcmp(alone.postfix, info->postfix), 0);
		for (unsigned int term = 0; term < alone.count; term++)
			CHECK_EQ(strcmp(alone.name[term], info->name[term]), 0);
	}

	start_afresh();
	OK(PAPI_get_opt(PAPI_COMPONENTINFO, &option));
	CHECK_EQ(option.cmp_info->num_preset_events, count - !listed[0].count);
}

static void check_own_code(void)
{
	const PAPI_exe_info_t *const program = PAPI_get_executable_info();

	CHECK_RANGE((long)spin, (long)program->address_info.text_start,
		    (long)program->address_info.text_end);
}

static void *check_after_the_end(void *initializer)
{
	CHECK_EQ(pthread_join(*(pthread_t *)initializer, NULL), 0);
	check_own_code();
	exit(0);
}

static void the_programs_code_is_found_after_its_first_thread_has_ended(void)
{
	static pthread_t first, second;
	int status;

	if (!fork()) {
		start_afresh();
		first = pthread_self();
		CHECK_EQ(pthread_create(&second, NULL, check_after_the_end, &first), 0);
		pthread_exit(NULL);
	}
	wait(&status);
	CHECK_EQ(status, 0);
}

/* As on NFS, when a program is built again while it runs. */
static void and_after_its_file_was_renamed(void)
{
	char command[200];

	if (getenv("IS_COPY")) {
		start_afresh();
		CHECK_EQ(rename("/tmp/copy", "/tmp/renamed") || unlink("/tmp/renamed"), 0);
		check_own_code();
		return;
	}
	snprintf(command, sizeof(command),
		 "cp /proc/%d/exe /tmp/copy && IS_COPY=1 ONLY=%s /tmp/copy | grep -q '^ok 1'",
		 getpid(), __func__);
	CHECK_EQ(system(command), 0);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(listed_names_are_accepted_back),
		TEST(the_stock_components_names_count),
		TEST(a_preset_is_the_same_whichever_call_asks_first),
		TEST(the_programs_code_is_found_after_its_first_thread_has_ended),
		TEST(and_after_its_file_was_renamed),
	};

	return run_tests(tests, COUNT(tests));
}
