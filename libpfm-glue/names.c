// SPDX-License-Identifier: MIT
/*
 * From a name as people type it to an encoding.  libpfm4 encodes the event and its masks.  The
 * modifiers that every x86 selector has are applied here, so that they also work on generic names
 * and raw codes, and so that levels stay apart from the code.
 */
#include "catalog.h"
#include "counters.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MAX_WORDS (PFG_NAME_MAX / 2)

/* A name, cut into words */
struct words {
	const char *typed;
	char text[PFG_NAME_MAX];
	const char *table; /* or NULL */
	char *event;
	char *attributes[MAX_WORDS];
	int nr_attributes;
};

/* What the words ask for */
struct request {
	const char *typed;
	char name[PFG_NAME_MAX]; /* without the table and the modifiers below */
	bool too_long;
	uint64_t bits, bits_named; /* the modifiers that are fields of the selector */
	uint32_t levels_on, levels_off;
	uint64_t extra;
};

static const struct field {
	const char *name;
	uint64_t mask;
} fields[] = {
	{ "e", PFG_CODE_EDGE },
	{ "i", PFG_CODE_INVERT },
	{ "c", CODE_CMASK },
	{ "t", PFG_CODE_ANY_THREAD },
};

static __attribute__((format(printf, 2, 3))) void spell(struct request *request, const char *format,
							...)
{
	const size_t length = strlen(request->name), room = sizeof(request->name) - length;
	va_list args;

	va_start(args, format);
	if ((size_t)vsnprintf(request->name + length, room, format, args) >= room)
		request->too_long = true;
	va_end(args);
}

static int fail_too_long(struct pfg_error *error)
{
	return pfg_fail(error, EINVAL, "an event name is longer than %d characters",
			PFG_NAME_MAX - 1);
}

static int cut_words(const char *typed, struct words *words, struct pfg_error *error)
{
	char *rest = words->text, *mark, *word;
	size_t length = 0;

	for (const char *c = typed; *c; c++) {
		if (isspace((unsigned char)*c))
			continue;
		if (length == sizeof(words->text) - 1)
			return fail_too_long(error);
		words->text[length++] = *c;
	}
	words->text[length] = '\0';
	words->typed = typed;
	words->table = NULL;
	words->nr_attributes = 0;
	/* libpfm4 would encode what precedes the comma, and drop the rest. */
	if (strchr(rest, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", typed);

	mark = strstr(rest, "::");
	if (mark) {
		*mark = '\0';
		words->table = rest;
		rest = mark + 2;
	}
	words->event = strsep(&rest, ":.");
	if (!*words->event)
		return pfg_fail(error, EINVAL, "an event name is missing in '%s'", typed);
	while ((word = strsep(&rest, ":."))) {
		if (*word)
			words->attributes[words->nr_attributes++] = word;
	}
	return 0;
}

/* r1c2, r0x1c2 or 0x1c2 */
static bool parse_raw_code(const char *word, uint64_t *code)
{
	char number[PFG_NAME_MAX + 2] = "0x";
	const bool has_r = *word == 'r' || *word == 'R';

	if (!strncasecmp(word + has_r, "0x", 2))
		return pfg_parse_number(word + has_r, code);
	stpcpy(number + 2, word + has_r);
	return has_r && pfg_parse_number(number, code);
}

static int fail_unknown_event(const struct catalog *catalog, const struct words *words,
			      struct pfg_error *error)
{
	const char *const own_table = catalog->nr_tables ? catalog->tables[0].name : GENERIC_TABLE;
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t table = { .size = sizeof(table) };
	char name[PFG_NAME_MAX + 2];
	struct entry entry;

	if (words->table && pfg_catalog_find(catalog, NULL, words->event, &entry))
		return pfg_fail(error, ENOENT, "%s: on this CPU that event is in '%s', not '%s'",
				words->typed, entry.table, words->table);
	if (pfg_is_generic(words->event))
		return pfg_fail(error, EOPNOTSUPP, "%s: this CPU has no such event", words->typed);

	snprintf(name, sizeof(name), "%s%s%s", words->table ? words->table : "",
		 words->table ? "::" : "", words->event);
	if (pfm_get_event_info(pfm_find_event(name), PFM_OS_NONE, &info) == PFM_SUCCESS &&
	    pfm_get_pmu_info(info.pmu, &table) == PFM_SUCCESS && table.type != PFM_PMU_TYPE_CORE)
		return pfg_fail(error, EOPNOTSUPP, "%s is %s, which perfmon does not offer",
				words->typed,
				table.type == PFM_PMU_TYPE_UNCORE ?
					"an uncore event" :
					"one of perf's cache, trace or rarer software events");

	if (catalog->model_is_hidden)
		return pfg_fail(error, ENOENT, "no event '%s': %s; %s", name,
				"valgrind hides the CPU's model, so only generic names are known",
				"set LIBPFM_FORCE_PMU to the event table that pfmon -I shows");
	pfg_describe(error, ENOENT, "no event '%s' on this CPU (%s)", name, own_table);
	pfg_suggest_events(catalog, words->event,
			   words->nr_attributes ? words->attributes[0] : NULL, error);
	return -ENOENT;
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

static const char *find_attribute(const struct entry *entry, int first, int end, const char *word)
{
	pfm_event_attr_info_t attribute;

	for (int i = first; i < end && pfg_entry_attribute(entry, i, &attribute); i++) {
		if (!strcasecmp(attribute.name, word))
			return attribute.name;
	}
	return NULL;
}

/* Returns 1 if the word is none of the modifiers that are applied here. */
static int take_modifier(struct request *request, const struct entry *entry, const char *word,
			 bool has_value, uint64_t value, struct pfg_error *error)
{
	const uint32_t levels = levels_of_word(word);

	if (levels) {
		if (value > 1)
			return pfg_fail(error, EINVAL, "%s: '%s' can be at most 1", request->typed,
					word);
		*(value ? &request->levels_on : &request->levels_off) |= levels;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strcasecmp(word, fields[i].name))
			continue;
		if (fields[i].mask == CODE_CMASK && !has_value)
			return pfg_fail(error, EINVAL, "%s: 'c' needs a value", request->typed);
		return set_field(request, word, fields[i].mask, value, error);
	}
	if (entry->index < 0 && has_value && !strcasecmp(word, "extra")) {
		request->extra = value;
		return 0;
	}
	if (!word[strspn(word, "pP")] || !strcasecmp(word, "precise"))
		return pfg_fail(error, EOPNOTSUPP, "%s: %s", request->typed,
				"precise sampling needs PEBS or IBS, which perfmon does not offer");
	return 1;
}

/* libpfm4 also takes yes, true, no and false by their initials. */
static bool parse_value(const char *text, uint64_t *value)
{
	if (!text[0] || text[1] || !strchr("yYtTnNfF", text[0]))
		return pfg_parse_number(text, value);
	*value = strchr("yYtT", text[0]) != NULL;
	return true;
}

static int take_attribute(struct request *request, const struct entry *entry, char *word,
			  struct pfg_error *error)
{
	char *const equals = strchr(word, '=');
	const char *name;
	uint64_t value = 1;
	int result;

	if (equals) {
		*equals = '\0';
		if (!*word || !parse_value(equals + 1, &value))
			return pfg_fail(error, EINVAL, "%s: '%s=%s' is not MODIFIER=NUMBER",
					request->typed, word, equals + 1);
	} else {
		/* Masks go first: some are called E or I. */
		name = find_attribute(entry, 0, entry->nr_masks, word);
		if (name) {
			spell(request, ":%s", name);
			return 0;
		}
		if (entry->id >= 0 && pfg_parse_number(word, &value)) {
			spell(request, ":0x%llx", (unsigned long long)value);
			return 0;
		}
		value = 1;
	}
	result = take_modifier(request, entry, word, equals, value, error);
	if (result <= 0)
		return result;
	name = find_attribute(entry, entry->nr_masks, entry->nr_attributes, word);
	if (name) {
		spell(request, ":%s=%llu", name, (unsigned long long)value);
		return 0;
	}
	if (equals || !entry->nr_masks)
		return pfg_fail(error, EINVAL, "%s has no modifier '%s'; %s", entry->name, word,
				"the usual ones are u, k, e, i, c=N and t");
	pfg_describe(error, ENOENT, "%s has no mask or modifier '%s'", entry->name, word);
	pfg_suggest_masks(entry, word, error);
	return -ENOENT;
}

static bool names_mask(const struct request *request, const char *mask)
{
	const size_t length = strlen(mask);

	for (const char *c = request->name; (c = strchr(c, ':')); c++) {
		if (!strncmp(c + 1, mask, length) && (!c[1 + length] || c[1 + length] == ':'))
			return true;
	}
	return false;
}

/* libpfm4 4.13 gives these event code 0, under which some would count a fixed counter's event. */
static uint64_t missing_event_code(const struct request *request, const struct entry *entry)
{
	static const struct {
		const char *event, *mask;
		uint8_t code;
	} errata[] = {
		{ "TOPDOWN", "BACKEND_BOUND_SLOTS", 0xa4 },
		{ "TOPDOWN", "BAD_SPEC_SLOTS", 0xa4 },
		{ "TOPDOWN", "BR_MISPREDICT_SLOTS", 0xa4 },
		{ "TOPDOWN", "MEMORY_BOUND_SLOTS", 0xa4 },
		{ "CPU_CLK_UNHALTED", "CORE_P", 0x3c },
		{ "CPU_CLK_UNHALTED", "REF", 0x3c },
	};

	for (size_t i = 0; i < ARRAY_SIZE(errata); i++) {
		if (!strcmp(entry->name, errata[i].event) && names_mask(request, errata[i].mask))
			return errata[i].code;
	}
	return 0;
}

/* The code alone does not tell: on the Atoms it is a divider event. */
static bool is_load_latency(const struct entry *entry, uint64_t code)
{
	return (code & CODE_EVENT_AND_MASK) == 0x01cd && !strcmp(entry->name, "MEM_TRANS_RETIRED");
}

static int encode(const struct request *request, const struct entry *entry, struct pfg_event *event,
		  struct pfg_error *error)
{
	uint64_t codes[4] = { 0 };
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = ARRAY_SIZE(codes) };
	char name[2 * PFG_NAME_MAX];
	int result;

	if (entry->id < 0) {
		event->code = entry->code & ~CODE_CONTROL;
		event->extra = request->extra;
		return 0;
	}
	arg.size = sizeof(arg);
	snprintf(name, sizeof(name), "%s::%s", entry->table, request->name);
	result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &arg);
	if (result == PFM_ERR_UMASK && !strchr(request->name, ':')) {
		pfg_describe(error, EINVAL, "%s needs a unit mask", entry->name);
		pfg_list_masks(entry, error);
		return -EINVAL;
	}
	if (result != PFM_SUCCESS)
		return pfg_fail(error, result == PFM_ERR_NOMEM ? ENOMEM : EINVAL, "%s: %s",
				request->typed, pfm_strerror(result));
	if (is_load_latency(entry, codes[0]))
		return pfg_fail(error, EOPNOTSUPP, "%s: %s", request->name,
				"load latency needs PEBS, which perfmon does not offer");
	event->code = codes[0] & ~CODE_CONTROL;
	if (!(event->code & CODE_EVENT))
		event->code |= missing_event_code(request, entry);
	event->extra = arg.count > 1 ? codes[1] : 0;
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
		spell(request, ":%s=%u", fields[i].name,
		      (unsigned int)(value >> __builtin_ctzll(mask)));
	}
	return 0;
}

static int apply_levels(struct request *request, struct pfg_event *event, struct pfg_error *error)
{
	const uint32_t on = request->levels_on, off = request->levels_off;

	event->levels = PFG_USER;
	if (!on && !off)
		return 0;
	event->levels = on ? on : (PFG_USER | PFG_KERNEL) & ~off;
	if (!event->levels || on & off)
		return pfg_fail(error, EINVAL, "%s: u and k leave no level to count at",
				request->typed);
	event->flags |= PFG_EVENT_LEVELS_NAMED;
	spell(request, "%s%s", event->levels & PFG_USER ? ":u" : "",
	      event->levels & PFG_KERNEL ? ":k" : "");
	return 0;
}

static int finish_name(const struct catalog *catalog, const struct entry *entry,
		       const struct request *request, struct pfg_event *event,
		       struct pfg_error *error)
{
	const char *const prefix = entry->index < 0 ? NULL : pfg_catalog_prefix(catalog, entry);
	const size_t length = snprintf(event->name, sizeof(event->name), "%s%s%s",
				       prefix ? prefix : "", prefix ? "::" : "", request->name);

	return request->too_long || length >= sizeof(event->name) ? fail_too_long(error) : 0;
}

int pfg_event_find(const char *name, struct pfg_event *event, struct pfg_error *error)
{
	const struct catalog *const catalog = pfg_catalog(error);
	struct request request = { .typed = name };
	struct entry entry;
	struct words words;
	uint64_t raw;
	int result;

	if (!catalog)
		return -errno;
	result = cut_words(name ? name : "", &words, error);
	if (result)
		return result;
	if (!words.table && parse_raw_code(words.event, &raw)) {
		entry = (struct entry){ .index = -1, .id = -1, .name = words.event, .code = raw };
		spell(&request, "r%llx", (unsigned long long)(raw & ~CODE_CONTROL));
	} else if (pfg_catalog_find(catalog, words.table, words.event, &entry)) {
		spell(&request, "%s", entry.name);
	} else {
		return fail_unknown_event(catalog, &words, error);
	}
	for (int i = 0; i < words.nr_attributes; i++) {
		result = take_attribute(&request, &entry, words.attributes[i], error);
		if (result)
			return result;
	}
	if (request.too_long)
		return fail_too_long(error);
	/* A whole selector, as libpfm4 prints them, has its levels in it. */
	if (entry.index < 0 && !request.levels_on && !request.levels_off)
		request.levels_on = (entry.code & CODE_USER ? PFG_USER : 0) |
				    (entry.code & CODE_KERNEL ? PFG_KERNEL : 0);

	*event = (struct pfg_event){ .index = entry.index, .source = entry.source };
	result = encode(&request, &entry, event, error);
	if (result)
		return result;
	if (request.extra)
		spell(&request, ":extra=0x%llx", (unsigned long long)request.extra);
	result = apply_fields(&request, event, error);
	if (!result)
		result = apply_levels(&request, event, error);
	if (!result)
		result = finish_name(catalog, &entry, &request, event, error);
	if (!result)
		result = pfg_check_supported(catalog->kind == CPU_INTEL, event, error);
	return result;
}

int pfg_event_info(int index, int mask, struct pfg_event_info *info, struct pfg_error *error)
{
	const struct catalog *const catalog = pfg_catalog(error);
	pfm_event_attr_info_t attribute;
	struct pfg_event event;
	struct entry entry;
	const char *prefix;

	if (!catalog)
		return -errno;
	if (!pfg_catalog_entry(catalog, index, &entry))
		return pfg_fail(error, ENOENT, "there is no event number %d", index);
	/* An alias that brings its own mask is complete. */
	if (entry.alias_of && strchr(entry.alias_of, ':'))
		entry.nr_masks = 0;
	if (mask >= entry.nr_masks || (mask >= 0 && !pfg_entry_attribute(&entry, mask, &attribute)))
		return pfg_fail(error, ENOENT, "%s has no mask number %d", entry.name, mask);

	*info = (struct pfg_event_info){
		.pmu = entry.table,
		.description = mask < 0 ? entry.description : attribute.desc,
		.code = mask < 0 ? entry.code : attribute.code,
		.nr_masks = entry.nr_masks,
		.flags = (entry.id < 0 ? PFG_INFO_GENERIC : 0) |
			 (entry.source == PFG_SOURCE_SOFTWARE ? PFG_INFO_SOFTWARE : 0),
	};
	prefix = pfg_catalog_prefix(catalog, &entry);
	snprintf(info->name, sizeof(info->name), "%s%s%s%s%s", prefix ? prefix : "",
		 prefix ? "::" : "", entry.name, mask < 0 ? "" : ":",
		 mask < 0 ? "" : attribute.name);
	if (mask >= 0 && attribute.is_dfl)
		info->flags |= PFG_INFO_DEFAULT_MASK;
	if (!pfg_event_find(info->name, &event, NULL))
		info->flags |= PFG_INFO_USABLE;
	return 0;
}
