// SPDX-License-Identifier: MIT
/* The library and the kernel agree on what this CPU can count. */
#include "guest.h"

static const struct pfg_pmu *pmu;

/* Each event by its first usable name, and all of them together in as many sets as that takes */
static void the_kernel_takes_what_the_library_assigns(void)
{
	static char list[16384];
	struct pfg_event_info info;
	struct pfg_session *session;
	char *end = list;
	int count = 0;

	for (int index = 0; !pfg_event_info(index, -1, &info, NULL); index++) {
		struct pfg_event event;

		for (int mask = 0; !(info.flags & PFG_INFO_USABLE); mask++) {
			if (pfg_event_info(index, mask, &info, NULL))
				break;
		}
		if (pfg_event_find(info.name, &event, NULL) ||
		    !pfg_event_counters(pmu, &event, NULL))
			continue;
		session = pfg_open(info.name, NULL, &error);
		if (!session)
			FAIL("%s: %s", info.name, error.text);
		pfg_close(session);
		end += sprintf(end, "%s%s", count++ ? "," : "", info.name);
	}
	CHECK(count > 40);
	CHECK(strcmp(pmu->table, "amd64_fam17h")); /* deprecated */
	pfg_close(start_session(list, OPTIONS(.flags = PFG_MULTIPLEX)));
}

static void check_named(const struct pfg_session *session, const char *expected)
{
	char path[64], text[4096] = "";
	FILE *file;

	sprintf(path, "/proc/self/fdinfo/%d", pfg_session_fd(session));
	file = fopen(path, "r");
	CHECK(file && fread(text, 1, sizeof(text) - 1, file));
	fclose(file);
	CHECK_HAS(text, expected);
}

static void second_codes_reach_the_kernel(void)
{
	struct pfg_session *const session = start_session(
		"OFFCORE_RESPONSE_0:ANY_REQUEST,offcore_response_0.dmnd_rfo,FRONTEND_RETIRED:DSB_MISS",
		NULL);

	check_named(session, "code=0x1b7 extra=0x185b7\n");
	check_named(session, "code=0x1b7 extra=0x10002\n");
	check_named(session, "code=0x1c6 extra=0x11\n");
}

/* Cut to 8 bits, this event would be retired instructions. */
static void a_wide_selector_stays_wide(void)
{
	struct pfg_session *const session = open_session("r1000000c0,rc0", NULL);

	check_named(session, "code=0x1000000c0 extra=0x0\n");
	count_spin(session, 1000);
	CHECK_EQ(exact_count(session, 0), 0);
	CHECK_RANGE(exact_count(session, 1), 2000, 2150);
}

/* Without the braces, the first of the pair would take the first set's last counter. */
static void a_group_takes_its_turns_together(void)
{
	const int first = __builtin_popcountll(pmu->pmds & 0xffff) - 1;
	struct pfg_session *session;
	struct pfg_value values[10];
	char list[256] = "";

	for (int i = 0; i < first; i++)
		strcat(list, "branches,");
	strcat(list, "{cpu/branches,cmask=1/,branches}:u");
	session = open_session(list, OPTIONS(.flags = PFG_MULTIPLEX, .switch_ns = 500000));
	count_spin(session, 1000000);
	OK(pfg_read(session, values, first + 2, &error));
	CHECK_EQ(values[first].state, PFG_SCALED);
	CHECK_EQ(values[first].active_ns, values[first + 1].active_ns);
	CHECK_EQ(values[first].raw, values[first + 1].raw);
	CHECK_RANGE(values[first].count, 900000, 1100000);
	CHECK_REFUSED("{cycles,branches", NULL, EINVAL, "no closing brace");
}

int main(void)
{
	pmu = pfg_pmu(&error);
	OK(!pmu);
	printf("# %s on %s\n", pmu->table, pmu->model);
	RUN(the_kernel_takes_what_the_library_assigns);
	RUN(a_group_takes_its_turns_together);
	if (!strncmp(pmu->table, "sk", 2))
		RUN(second_codes_reach_the_kernel);
	if (pmu->vendor == PFG_AMD)
		RUN(a_wide_selector_stays_wide);
	return finish_tests();
}
