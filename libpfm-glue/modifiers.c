// SPDX-License-Identifier: MIT
/*
 * The modifiers that every x86 selector has are applied here, so that they also work on generic
 * names and raw codes, and so that levels stay apart from the code.  So are those that libpfm4 and
 * perf have for perf_event's attributes.
 */
#include "request.h"

#include <string.h>
#include <strings.h>

#define CODE_IN_TX BIT(32)
#define CODE_IN_TX_CHECKPOINTED BIT(33)
#define CODE_GUEST BIT(40)
#define CODE_HOST BIT(41)

static const struct field {
	const char *name;
	uint64_t mask;
	uint32_t cpus;
} fields[] = {
	{ "e", PFG_CODE_EDGE, CPUS_ALL },   { "i", PFG_CODE_INVERT, CPUS_ALL },
	{ "c", CODE_CMASK, CPUS_ALL },	    { "t", PFG_CODE_ANY_THREAD, CPUS_ALL },
	{ "intx", CODE_IN_TX, CPUS_INTEL }, { "intxcp", CODE_IN_TX_CHECKPOINTED, CPUS_INTEL },
	{ "g", CODE_GUEST, CPUS_AMD },	    { "h", CODE_HOST, CPUS_AMD },
};

#define NEEDS_PEBS "precise sampling needs PEBS or IBS, which perfmon does not offer"
#define OWN_PERIODS "a period is given apart: NAME@PERIOD, or pfmon's --long-smpl-periods"

/* Any of these may be 0.  One without a cause changes no count, and so is accepted. */
static const struct option {
	const char *name;
	const char *cause;
} options[] = {
	{ "precise", NEEDS_PEBS },
	{ "hw_smpl", NEEDS_PEBS },
	{ "ldlat", "load latency needs PEBS, which perfmon does not offer" },
	{ "period", OWN_PERIODS },
	{ "freq", OWN_PERIODS },
	{ "non_idle", "x86 cannot leave out the idle task, as perf's I asks" },
	{ "sample_read", "perf's S has no equal; pfmon's samples carry the counts of their set" },
	{ "bpf", "perfmon does not count through BPF, as perf's b asks" },
	{ "h", NULL },
	{ "pinned", NULL },
	{ "excl", NULL },
	{ "weak", NULL },
};

/* libpfm4 also takes yes, true, no and false by their initials. */
static bool parse_value(const char *text, uint64_t *value)
{
	if (!text[0] || text[1] || !strchr("yYtTnNfF", text[0]))
		return pfg_parse_number(text, value);
	*value = strchr("yYtT", text[0]) != NULL;
	return true;
}

static uint32_t levels_of_word(const char *word)
{
	if (!strcasecmp(word, "uk") || !strcasecmp(word, "ku"))
		return PFG_USER | PFG_KERNEL;
	return !strcasecmp(word, "u") ? PFG_USER : !strcasecmp(word, "k") ? PFG_KERNEL : 0;
}

static int set_field(struct request *request, const char *word, uint64_t mask, uint64_t value,
		     struct pfg_error *error)
{
	const unsigned int shift = __builtin_ctzll(mask), most = mask >> shift;

	if (value > most)
		return pfg_fail(error, EINVAL, "%s: '%s' can be at most %u", request->typed, word,
				most);
	if (request->bits_named & mask && (request->bits & mask) != value << shift)
		return pfg_fail(error, EINVAL, "%s: '%s' has two values", request->typed, word);
	request->bits_named |= mask;
	request->bits |= value << shift;
	return 0;
}

static int take_field(struct request *request, const char *word, bool has_value, uint64_t value,
		      struct pfg_error *error)
{
	const bool has_worlds = request->catalog->cpu & CPUS_AMD &&
				request->entry.source == PFG_SOURCE_CORE;

	if (has_worlds && (!strcasecmp(word, "mg") || !strcasecmp(word, "mh")))
		word++;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strcasecmp(word, fields[i].name) || !(fields[i].cpus & request->catalog->cpu) ||
		    (fields[i].mask & (CODE_GUEST | CODE_HOST) && !has_worlds))
			continue;
		if (fields[i].mask == CODE_CMASK && !has_value)
			return pfg_fail(error, EINVAL, "%s: 'c' needs a value", request->typed);
		return set_field(request, word, fields[i].mask, value, error);
	}
	return 1;
}

static int take_option(struct request *request, const char *word, uint64_t value,
		       struct pfg_error *error)
{
	const bool is_period = !strcasecmp(word, "period") || !strcasecmp(word, "freq");

	if (!strcasecmp(word, "cpu"))
		return pfg_fail(error, EOPNOTSUPP, "%s: an event has no CPU of its own; use %s",
				request->typed, "PAPI_CPU_ATTACH, PFG_ON_CPU or pfmon --cpu-list");
	if (is_period && request->is_for_papi)
		return 0;
	if (!strcasecmp(word, "mg") || !strcasecmp(word, "g")) {
		request->names_guest |= value != 0;
		return 0;
	}
	if (!strcasecmp(word, "mh") || !strcmp(word, "H")) {
		request->names_host |= value != 0;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (strcasecmp(word, options[i].name))
			continue;
		if (value && options[i].cause)
			return pfg_fail(error, EOPNOTSUPP, "%s: %s", request->typed,
					options[i].cause);
		return 0;
	}
	return 1;
}

/* Such as fe_thres, which only libpfm4 can encode. */
static int take_tables_own(struct request *request, const char *word, uint64_t value,
			   struct pfg_error *error)
{
	const struct entry *const entry = &request->entry;
	pfm_event_attr_info_t attribute;

	for (int i = entry->nr_masks; pfg_entry_attribute(entry, i, &attribute); i++) {
		if (strcasecmp(attribute.name, word))
			continue;
		if (request->catalog->has_stand_in)
			return pfg_fail(error, EOPNOTSUPP, "%s: '%s' needs a libpfm4 that knows %s",
					request->typed, word, request->catalog->tables[0].name);
		pfg_spell(request, ":%s=%llu", attribute.name, (unsigned long long)value);
		return 0;
	}
	return 1;
}

static int take_named(struct request *request, const char *word, bool has_value, uint64_t value,
		      struct pfg_error *error)
{
	const uint32_t levels = levels_of_word(word);
	int result;

	if (levels) {
		if (value > 1)
			return pfg_fail(error, EINVAL, "%s: '%s' can be at most 1", request->typed,
					word);
		*(value ? &request->levels_on : &request->levels_off) |= levels;
		return 0;
	}
	if (has_value && !strcasecmp(word, "extra")) {
		if (request->extra && request->extra != value)
			return pfg_fail(error, EINVAL, "%s: the second code has two values",
					request->typed);
		request->extra = value;
		return 0;
	}
	/* In AMD's tables a lone h is the host.  Elsewhere it is perf's level. */
	if (!strcasecmp(word, "hypervisor") ||
	    (!has_value && !strcmp(word, "h") &&
	     (request->entry.id < 0 || request->catalog->cpu & CPUS_INTEL))) {
		request->names_hypervisor = true;
		return 0;
	}
	result = take_field(request, word, has_value, value, error);
	if (result > 0)
		result = take_option(request, word, value, error);
	return result > 0 ? take_tables_own(request, word, value, error) : result;
}

int pfg_take_modifier(struct request *request, const char *word, const char *value,
		      struct pfg_error *error)
{
	uint64_t number = 1;
	int result;

	if (value && (!*word || !parse_value(value, &number)))
		return pfg_fail(error, EINVAL, "%s: '%s=%s' is not MODIFIER=NUMBER", request->typed,
				word, value);
	if (!word[strspn(word, "pP")])
		word = "precise";
	result = take_named(request, word, value, number, error);
	if (result <= 0 || value || !pfg_are_perf_modifiers(word, strlen(word)))
		return result;
	for (result = 0; !result && *word; word++)
		result = take_named(request, pfg_perf_modifier(*word), false, 1, error);
	return result;
}

static int apply_extra(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	if (!request->extra || request->extra == event->extra)
		return 0;
	if (event->extra)
		return pfg_fail(error, EINVAL, "%s: the event itself has another second code",
				request->typed);
	event->extra = request->extra;
	pfg_spell(request, ":extra=0x%llx", (unsigned long long)request->extra);
	return 0;
}

static int apply_fields(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const uint64_t mask = fields[i].mask, value = request->bits & mask;

		if (!(request->bits_named & mask) || (event->code & mask) == value)
			continue;
		if (event->code & mask)
			return pfg_fail(error, EINVAL, "%s: the event itself sets '%s' otherwise",
					request->typed, fields[i].name);
		event->code |= value;
		pfg_spell(request, ":%s=%u", fields[i].name,
			  (unsigned int)(value >> __builtin_ctzll(mask)));
	}
	return 0;
}

static int apply_levels(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	const uint32_t on = request->levels_on, off = request->levels_off;

	event->levels = PFG_USER;
	if (!on && !off && request->names_hypervisor)
		return pfg_fail(error, EINVAL, "%s: x86 has no hypervisor level, so %s",
				request->typed, "h alone leaves no level to count at");
	if (!on && !off)
		return 0;
	event->levels = on ? on : (PFG_USER | PFG_KERNEL) & ~off;
	if (!event->levels || on & off)
		return pfg_fail(error, EINVAL, "%s: u and k leave no level to count at",
				request->typed);
	event->flags |= PFG_EVENT_LEVELS_NAMED;
	pfg_spell(request, "%s%s", event->levels & PFG_USER ? ":u" : "",
		  event->levels & PFG_KERNEL ? ":k" : "");
	return 0;
}

static int check_worlds(const struct request *request, struct pfg_error *error)
{
	if (request->names_guest == request->names_host ||
	    request->entry.source != PFG_SOURCE_CORE ||
	    (request->names_host && request->is_for_papi))
		return 0;
	return pfg_fail(error, EOPNOTSUPP, "%s: %s", request->typed,
			"on Intel, a host and its guests are only counted together");
}

int pfg_apply_modifiers(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	int result = check_worlds(request, error);

	if (!result)
		result = apply_extra(request, event, error);
	if (!result)
		result = apply_fields(request, event, error);
	return result ? result : apply_levels(request, event, error);
}
