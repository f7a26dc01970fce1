// SPDX-License-Identifier: MIT
/* Encodes the names in libpfm4's uncore tables.  It has one table for each box. */
#include <ctype.h>
#include <fnmatch.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "catalog.h"
#include "socket_names.h"

static bool describe_table(int pmu, pfm_pmu_info_t *table)
{
	*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
	return pfm_get_pmu_info(pmu, table) == PFM_SUCCESS;
}

static int table_of_event(int id)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	return pfm_get_event_info(id, PFM_OS_NONE, &info) == PFM_SUCCESS ? (int)info.pmu : -1;
}

bool pfg_is_in_socket_tables(const char *name)
{
	return !fnmatch("@(unc_*|*_unc_*::*|amd64_*_@(l3|nb|df)::*)", name,
			FNM_EXTMATCH | FNM_CASEFOLD);
}

/* The tables of one kind follow each other, and begin with the same event. */
static bool repeats_previous(int pmu, const pfm_pmu_info_t *table)
{
	pfm_event_info_t ours = { .size = sizeof(ours) }, theirs = { .size = sizeof(theirs) };
	pfm_pmu_info_t previous;

	return describe_table(pmu - 1, &previous) && previous.is_present &&
	       pfm_get_event_info(table->first_event, PFM_OS_NONE, &ours) == PFM_SUCCESS &&
	       pfm_get_event_info(previous.first_event, PFM_OS_NONE, &theirs) == PFM_SUCCESS &&
	       !strcmp(ours.name, theirs.name);
}

int pfg_next_socket_table_event(int previous_id)
{
	const int next = previous_id < 0 ? -1 : pfm_get_event_next(previous_id);
	int result = PFM_SUCCESS;

	if (next >= 0 || !pfg_catalog(NULL))
		return next;
	for (int pmu = previous_id < 0 ? 0 : table_of_event(previous_id) + 1;
	     result == PFM_SUCCESS || result == PFM_ERR_NOTSUPP; pmu++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		result = pfm_get_pmu_info(pmu, &table);
		if (result == PFM_SUCCESS && table.is_present && table.first_event >= 0 &&
		    table.type == PFM_PMU_TYPE_UNCORE && !strstr(table.name, "rapl") &&
		    !repeats_previous(pmu, &table))
			return table.first_event;
	}
	return -1;
}

static bool find_box(uint32_t type, bool whole_kind, char pmu[PMU_NAME_MAX])
{
	struct listing boxes = pfg_list_boxes(NULL);
	bool found = false;

	for (int i = 0; !found && i < boxes.count; i++) {
		const char *const box = boxes.files[i]->d_name;
		uint32_t its_type;

		found = pfg_box_type(box, &its_type) && its_type == type;
		if (found && whole_kind)
			pfg_kind_of_box(box, pmu);
		else if (found)
			stpcpy(pmu, box);
	}
	pfg_listing_free(&boxes);
	return found;
}

static int encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
}

static bool has_modifier(const char *name, const char *choices)
{
	char pattern[64];

	snprintf(pattern, sizeof(pattern), "*[!:]:@(%s)?([:=]*)", choices);
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

int pfg_encode_from_socket_tables(const char *name, struct pfg_socket_event *event,
				  struct pfg_error *error)
{
	const char *const mark = strstr(name, "::");
	char in_first_box[PFG_NAME_MAX + 1];
	struct perf_event_attr attr;
	bool whole_kind = !mark;
	int result;

	if (!pfg_catalog(error))
		return -errno;
	if (has_modifier(name, "period|freq"))
		return pfg_fail(error, EOPNOTSUPP, "%s " CANNOT_SAMPLE, name);
	if (has_modifier(name, "u|k|uk"))
		return pfg_fail(error, EOPNOTSUPP, "%s " HAS_NO_LEVELS, name);
	result = encode(name, &attr);
	if (result == PFM_ERR_NOTFOUND && mark && !isdigit((unsigned char)mark[-1])) {
		snprintf(in_first_box, sizeof(in_first_box), "%.*s0%s", (int)(mark - name), name,
			 mark);
		result = encode(in_first_box, &attr);
		whole_kind = true;
	}
	if (result == PFM_ERR_NOTFOUND) {
		pfg_describe(error, ENOENT, "no event '%s' in libpfm4's uncore tables for this CPU",
			     name);
		if (!pfg_suggest_socket_events(mark ? mark + 2 : name, error))
			pfg_append(error, "; perf's PMU/event=N,umask=N/ needs no table");
		return -ENOENT;
	}
	if (result != PFM_SUCCESS && result != PFM_ERR_NOTSUPP)
		return pfg_fail(error, EINVAL, "%s: %s", name, pfm_strerror(result));
	if (result != PFM_SUCCESS || !find_box(attr.type, whole_kind, event->pmu))
		return pfg_fail(error, EOPNOTSUPP, "%s: this machine lacks its PMU (%s)", name,
				"the drivers are intel-uncore and amd-uncore");
	event->config[0] = attr.config;
	event->config[1] = attr.config1;
	event->config[2] = attr.config2;
	return 0;
}
