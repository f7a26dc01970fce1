// SPDX-License-Identifier: MIT
/*
 * From an event and its masks to a selector.  libpfm4 does that for a table that it has chosen
 * itself.  A stand-in it only describes, so the codes that it gives for the parts are joined here.
 */
#include <stdio.h>
#include <string.h>

#include "errata.h"
#include "request.h"

#define MAX_UNIT_MASK 0xff
#define FIXED_INSTRUCTIONS 0x0100
#define INSTRUCTIONS 0x00c0
#define NEEDS_PEBS "needs PEBS, which perfmon does not offer"

/* Of an alias, the event meant, unless that brings masks of its own. */
static const char *event_name(const struct entry *entry)
{
	return entry->alias_of && !strchr(entry->alias_of, ':') ? entry->alias_of : entry->name;
}

static int fail_needs_mask(const struct entry *entry, struct pfg_error *error)
{
	pfg_describe(error, EINVAL, "%s needs a unit mask", entry->name);
	pfg_list_masks(entry, error);
	return -EINVAL;
}

static int fail_combination(const struct request *request, struct pfg_error *error)
{
	return pfg_fail(error, EINVAL, "%s: this combination of unit masks is not offered",
			request->typed);
}

static void imply_default_mask(struct request *request)
{
	const struct entry *const entry = &request->entry;
	pfm_event_attr_info_t mask;

	if (entry->alias_of && strchr(entry->alias_of, ':'))
		return;
	for (int i = 0; !request->nr_masks && i < entry->nr_masks; i++) {
		if (pfg_entry_attribute(entry, i, &mask) && mask.is_dfl)
			request->masks[request->nr_masks++] = (struct mask){ mask.name, mask.code };
	}
}

static int ask_libpfm4(const struct request *request, struct pfg_event *event,
		       struct pfg_error *error)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = ARRAY_SIZE(codes) };
	char name[2 * PFG_NAME_MAX];
	int result;

	arg.size = sizeof(arg);
	snprintf(name, sizeof(name), "%s::%s", request->entry.table, request->name);
	result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg);
	if (result == PFM_ERR_UMASK && !strchr(request->name, ':'))
		return fail_needs_mask(&request->entry, error);
	if (result != PFM_SUCCESS)
		return pfg_fail(error, result == PFM_ERR_NOMEM ? ENOMEM : EINVAL, "%s: %s",
				request->typed, pfm_strerror(result));
	event->code = codes[0] & ~CODE_CONTROL;
	event->extra = arg.count > 1 ? codes[1] : 0;
	return 0;
}

static int join_intel(const struct request *request, struct pfg_event *event,
		      struct pfg_error *error)
{
	const struct mask *const mask = request->masks;

	event->code = request->entry.code;
	if (request->nr_masks > 1)
		return fail_combination(request, error);
	if (!request->nr_masks)
		return 0;
	if (event->code > CODE_EVENT) /* it has its unit mask, so this is a second code */
		event->extra = mask->code;
	else if (mask->code << 8 & (CODE_CONTROL | PFG_CODE_ANY_THREAD)) /* a whole selector */
		event->code = mask->code;
	else
		event->code |= mask->code << 8;
	return 0;
}

/* In these, a mask of one bit can be a number among others: add and subtract make multiply. */
static bool has_numbered_masks(uint64_t amd_event)
{
	return (amd_event >= 0x0a && amd_event <= 0x0d) || amd_event == 0xab || amd_event == 0xd6 ||
	       amd_event == 0x1a0;
}

static int join_amd(const struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	const uint64_t number = request->entry.code;

	event->code = (number & CODE_EVENT) | number >> 8 << 32;
	for (int i = 0; i < request->nr_masks; i++) {
		const uint64_t mask = request->masks[i].code;

		if (request->nr_masks > 1 && (mask & (mask - 1) || has_numbered_masks(number)))
			return fail_combination(request, error);
		event->code |= mask << 8;
	}
	return 0;
}

static int join_parts(const struct request *request, struct pfg_event *event,
		      struct pfg_error *error)
{
	if (request->entry.nr_masks && !request->nr_masks)
		return fail_needs_mask(&request->entry, error);
	for (int i = 0; i < request->nr_masks; i++) {
		const struct mask *const mask = &request->masks[i];

		if (!mask->name && (mask->code > MAX_UNIT_MASK || request->entry.code > CODE_EVENT))
			return pfg_fail(error, EINVAL, "%s: write the whole selector, as in r01c2",
					request->typed);
		if (mask->name &&
		    pfg_is_withheld(request->catalog, event_name(&request->entry), mask->name))
			return pfg_fail_withheld(request->catalog, request->name, error);
	}
	return request->catalog->cpu & CPUS_INTEL ? join_intel(request, event, error) :
						    join_amd(request, event, error);
}

/* On the Atoms libpfm4 4.13 gives these event code 0, which stands for a fixed counter. */
static void restore_cycles(const struct request *request, struct pfg_event *event)
{
	const char *const mask = request->nr_masks ? request->masks[0].name : NULL;

	if (!(event->code & CODE_EVENT) && !strcmp(request->entry.name, "CPU_CLK_UNHALTED") &&
	    mask && (!strcmp(mask, "CORE_P") || !strcmp(mask, "REF")))
		event->code |= 0x3c;
}

static int correct(const struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	for (int i = 0; i < request->nr_masks; i++) {
		const char *const mask = request->masks[i].name;
		const struct erratum *const erratum =
			mask ? pfg_erratum(request->catalog, event_name(&request->entry), mask) :
			       NULL;

		if (!erratum)
			continue;
		if (!erratum->code)
			return pfg_fail(error, EOPNOTSUPP, "%s %s", request->name, NEEDS_PEBS);
		if (request->nr_masks > 1)
			return fail_combination(request, error);
		/* The fixed counter takes no threshold, but its general twin does. */
		event->code = erratum->code == FIXED_INSTRUCTIONS && request->bits ? INSTRUCTIONS :
										     erratum->code;
		if (erratum->extra != ERRATUM_SAME_EXTRA)
			event->extra = erratum->extra;
	}
	restore_cycles(request, event);
	/* The code alone does not tell: on the Atoms it is a divider event. */
	if ((event->code & CODE_EVENT_AND_MASK) == 0x01cd &&
	    !strcmp(request->entry.name, "MEM_TRANS_RETIRED"))
		return pfg_fail(error, EOPNOTSUPP, "%s: load latency %s", request->name,
				NEEDS_PEBS);
	return 0;
}

int pfg_encode(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	const struct catalog *const catalog = request->catalog;
	int result;

	if (request->entry.id < 0) {
		event->code = request->entry.code & ~CODE_CONTROL;
		event->extra = request->entry.extra;
		return 0;
	}
	imply_default_mask(request);
	if (catalog->has_stand_in && request->entry.table == catalog->tables[0].name)
		result = join_parts(request, event, error);
	else
		result = ask_libpfm4(request, event, error);
	return result ? result : correct(request, event, error);
}
