// SPDX-License-Identifier: MIT
/* Tells the names of sockets' events from the core's, and hands each to its encoder. */
#include "socket_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "request.h"

/* Returns false if it had to cut the name short. */
static bool drop_spaces(const char *typed, char name[PFG_NAME_MAX])
{
	size_t length = 0;

	for (; typed && *typed && length < PFG_NAME_MAX - 1; typed++) {
		if (!isspace((unsigned char)*typed))
			name[length++] = *typed;
	}
	name[length] = '\0';
	return !typed || !*typed;
}

static bool is_rapl_name(const char *name)
{
	return !fnmatch("@(?(amd64_)rapl::*|rapl_energy_*)", name, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* Not through libpfm4, which knows RAPL on fewer CPUs than Linux does, and has no units. */
static int encode_rapl(const char *name, struct pfg_socket_event *event, struct pfg_error *error)
{
	static const char *const names[][2] = {
		{ "RAPL_ENERGY_CORES", "power/energy-cores/" },
		{ "RAPL_ENERGY_PKG", "power/energy-pkg/" },
		{ "RAPL_ENERGY_DRAM", "power/energy-ram/" },
		{ "RAPL_ENERGY_GPU", "power/energy-gpu/" },
		{ "RAPL_ENERGY_PSYS", "power/energy-psys/" },
	};
	const char *const mark = strstr(name, "::"), *const word = mark ? mark + 2 : name;

	if (strchr(word, ':'))
		return pfg_fail(error, EOPNOTSUPP, "%s " HAS_NO_LEVELS, name);
	stpcpy(event->pmu, "power");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(word, names[i][0]))
			return pfg_encode_socket_terms(names[i][1], event, error);
	}
	return pfg_fail(error, ENOENT, "no event '%s'; %s", name,
			"RAPL's are RAPL_ENERGY_PKG, _DRAM, _CORES, _GPU and _PSYS");
}

/* perf takes energy-pkg for power/energy-pkg/.  The core's own names go first. */
static const char *with_its_pmu(const char *name)
{
	const struct catalog *const catalog = pfg_catalog(NULL);
	struct entry entry;

	if (strpbrk(name, ":./") || (catalog && pfg_catalog_find(catalog, NULL, name, &entry)))
		return NULL;
	return pfg_socket_event_called(name, 0);
}

int pfg_is_socket_event(const char *name)
{
	char bare[PFG_NAME_MAX], pmu[PMU_NAME_MAX];

	drop_spaces(name, bare);
	bare[strcspn(bare, "@")] = '\0';
	return is_rapl_name(bare) || pfg_is_in_socket_tables(bare) ||
	       pfg_socket_pmu_of(bare, pmu) || with_its_pmu(bare);
}

int pfg_socket_event_find(const char *name, struct pfg_socket_event *event, struct pfg_error *error)
{
	const char *const bare = event->name, *full;

	*event = (struct pfg_socket_event){ .scale = 1 };
	if (!drop_spaces(name, event->name))
		return pfg_fail_too_long(error);
	if (!pfg_is_socket_event(bare)) {
		pfg_describe(error, ENOENT, "'%s' is no energy or uncore event", bare);
		pfg_suggest_socket_events(bare, error);
		return -ENOENT;
	}
	if (strchr(bare, '@'))
		return pfg_fail(error, EOPNOTSUPP, "%s " CANNOT_SAMPLE, bare);
	if (pfg_socket_pmu_of(bare, event->pmu))
		return pfg_encode_socket_terms(bare, event, error);
	/* libpfm4 would encode what precedes the comma, and drop the rest. */
	if (strchr(bare, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", bare);
	if (is_rapl_name(bare))
		return encode_rapl(bare, event, error);
	if (pfg_is_in_socket_tables(bare))
		return pfg_encode_from_socket_tables(bare, event, error);
	full = with_its_pmu(bare);
	if (!full || !pfg_socket_pmu_of(full, event->pmu))
		return pfg_fail(error, ENOENT, "no event '%s'", bare);
	if (pfg_socket_event_called(bare, 1))
		return pfg_fail(error, EINVAL,
				"several PMUs have an event '%s'; name one, as in %s", bare, full);
	return pfg_encode_socket_terms(full, event, error);
}
