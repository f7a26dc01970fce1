// SPDX-License-Identifier: MIT
#include "catalog.h"

#include <errno.h>
#include <inttypes.h>
#include <pfm-glue.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "libpfm-glue/number.h"

#define FIRST_FIXED_PMD 16

/* The sockets' events are numbered after the core's. */
static int first_socket_index(void)
{
	struct pfg_event_info info;
	static int index;

	if (index)
		return index;
	for (int step = 1 << 16; step; step /= 2)
		if (!pfg_event_info(index + step, -1, &info, NULL))
			index += step;
	return ++index;
}

static bool look_up(int index, int mask, struct pfg_event_info *info)
{
	const int first = first_socket_index();
	struct pfg_error error;
	const int result = index < first ? pfg_event_info(index, mask, info, &error) :
					   pfg_socket_event_info(index - first, mask, info, &error);

	if (result < 0 && result != -ENOENT)
		die("%s", error.text);
	return result >= 0;
}

static void compile(regex_t *regex, const char *pattern)
{
	if (regcomp(regex, pattern ? pattern : "", REG_EXTENDED | REG_ICASE | REG_NOSUB))
		die("'%s' is not a regular expression", pattern);
}

static bool print_if_matching(const regex_t *regex, const char *name)
{
	return !regexec(regex, name, 0, NULL, 0) && puts(name);
}

void catalog_list(const char *pattern, bool with_masks)
{
	struct pfg_event_info event, mask;
	bool found = false;
	regex_t regex;

	compile(&regex, pattern);
	for (int index = 0; look_up(index, -1, &event); index++) {
		if (!with_masks || !event.nr_masks)
			found |= print_if_matching(&regex, event.name);
		for (int i = 0; with_masks && look_up(index, i, &mask); i++)
			if (mask.flags & PFG_INFO_USABLE)
				found |= print_if_matching(&regex, mask.name);
	}
	regfree(&regex);
	if (!found)
		die("no event matches '%s'", pattern ? pattern : "");
}

/* Those that could hold the event, with any of its masks.  Only the kernel knows. */
static void print_counters(int index, const struct pfg_event_info *info)
{
	const struct pfg_pmu *const pmu = pfg_pmu(NULL);
	struct pfg_event_info form = *info;
	struct pfg_event event;
	uint64_t counters = 0;

	if (index >= first_socket_index()) {
		printf("Counters : those of %s, for whole sockets\n", info->pmu);
		return;
	}
	if (!pmu) {
		puts("Counters : unknown without perfmon");
		return;
	}
	for (int mask = 0;; mask++) {
		if (!pfg_event_find(form.name, &event, NULL))
			counters |= pfg_event_counters(pmu, &event, NULL);
		if (!look_up(index, mask, &form))
			break;
	}
	fputs("Counters : [ ", stdout);
	for (int pmd = 0; pmd < 64; pmd++)
		if (counters >> pmd & 1)
			printf("%d ", pmd);
	puts("]");
}

static void describe(int index, const struct pfg_event_info *info)
{
	struct pfg_event_info mask;

	printf("Name     : %s\nCode     : 0x%" PRIx64 "\n", info->name, info->code);
	print_counters(index, info);
	printf("Desc     : %s\n", info->description);
	for (int i = 0; look_up(index, i, &mask); i++) {
		const char *const colon = strrchr(mask.name, ':');

		printf("Umask-%02d : 0x%02" PRIx64 " : [%s] : %s\n", i, mask.code,
		       colon ? colon + 1 : mask.name, mask.description);
	}
}

/* For a spelling that is not in the list. */
static bool describe_socket_event(const char *name)
{
	struct pfg_socket_event event;

	if (pfg_socket_event_find(name, &event, NULL))
		return false;
	printf("Name     : %s\nCode     : 0x%" PRIx64 "\n", intern(event.name), event.config[0]);
	printf("Counters : those of %s, for whole sockets\n", event.pmu);
	printf("Desc     : %s of a whole socket\n", *event.unit ? event.unit : "Events");
	return true;
}

void catalog_describe(const char *pattern)
{
	struct pfg_event_info info;
	struct pfg_event event;
	struct pfg_error error;
	bool found = false;
	uint64_t code;
	regex_t regex;
	const bool by_code = pfg_parse_number(pattern, &code);

	error.text[0] = '\0';
	if (!by_code && !pfg_event_find(pattern, &event, &error) &&
	    look_up(event.index, -1, &info)) {
		describe(event.index, &info);
		return;
	}
	compile(&regex, pattern);
	for (int index = 0; look_up(index, -1, &info); index++) {
		if (by_code ? info.code != code : regexec(&regex, info.name, 0, NULL, 0) != 0)
			continue;
		if (found)
			putchar('\n');
		describe(index, &info);
		found = true;
	}
	regfree(&regex);
	found = found || describe_socket_event(pattern);
	if (!found && error.text[0])
		die("%s", error.text);
	if (!found)
		die("no event matches '%s'", pattern);
}

void catalog_describe_pmu(void)
{
	struct pfg_error error;
	const struct pfg_pmu *const pmu = pfg_pmu(&error);

	if (!pmu)
		die("%s", error.text);
	printf("PMU model        : %s\n", pmu->model);
	if (pfg_why_no_counters(pmu))
		printf("Software only    : %s\n", pfg_why_no_counters(pmu));
	printf("Event table      : %s (%s)\n", pmu->table, pmu->table_description);
	printf("General counters : %d\n",
	       __builtin_popcountll(pmu->pmds & ((1ULL << FIRST_FIXED_PMD) - 1)));
	printf("Fixed counters   : %d\n", __builtin_popcountll(pmu->pmds >> FIRST_FIXED_PMD));
	printf("Kernel interface : perfmon %s\n", pmu->version);
	puts("Sample modules   : inst-hist compact detailed");
}
