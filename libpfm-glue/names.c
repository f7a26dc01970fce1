// SPDX-License-Identifier: MIT
/* Finds the event and the masks that the words of a name mean, and lists the names. */
#include "names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "counters.h"
#include "request.h"

/* As in OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM */
#define MAX_WORDS_IN_MASK 3

/* The next count attributes, after head if there is one.  They fit, as the whole name did. */
static void join(const struct words *words, const char *head, int count, char joint,
		 char text[PFG_NAME_MAX])
{
	char *end = stpcpy(text, head ? head : "");

	for (int i = 0; i < count; i++) {
		if (end != text)
			*end++ = joint;
		end = stpcpy(end, words->attributes[words->nr_taken + i]);
	}
}

static int most_words_in_mask(const struct words *words)
{
	const int left = words->nr_attributes - words->nr_taken;

	return left < MAX_WORDS_IN_MASK ? left : MAX_WORDS_IN_MASK;
}

/* With a libpfm4 that has caught up, the name is the table's. */
static bool is_in_table(const struct catalog *catalog, const struct words *words, int count)
{
	pfm_event_attr_info_t mask;
	char name[PFG_NAME_MAX];
	struct entry entry;

	join(words, NULL, count, '_', name);
	return pfg_catalog_find(catalog, words->table, words->event, &entry) &&
	       pfg_entry_find_mask(&entry, name, &mask);
}

static bool find_vendor_name(const struct catalog *catalog, struct words *words,
			     struct entry *entry)
{
	char name[PFG_NAME_MAX];

	if (words->table && !pfg_catalog_is_own_table(catalog, words->table) &&
	    !pfg_is_generic_table(words->table))
		return false;
	for (int count = most_words_in_mask(words); count >= 0; count--) {
		join(words, words->event, count, '.', name);
		/* The generic names have hyphens instead, and a table's event goes before them. */
		if (!strchr(name, '_') && !count)
			break;
		if (pfg_catalog_find_own(catalog, name, entry) &&
		    !is_in_table(catalog, words, count)) {
			words->nr_taken = count;
			return true;
		}
	}
	return false;
}

/* Takes the attribute that is one of the choices out of the words, and returns it, or NULL. */
static const char *pick_attribute(struct words *words, const char *const *choices)
{
	for (int i = 0; i < words->nr_attributes; i++) {
		for (const char *const *choice = choices; *choice; choice++) {
			if (strcasecmp(words->attributes[i], *choice))
				continue;
			words->nr_attributes--;
			memmove(words->attributes + i, words->attributes + i + 1,
				(words->nr_attributes - i) * sizeof(*words->attributes));
			return *choice;
		}
	}
	return NULL;
}

/* libpfm4's PERF_COUNT_HW_CACHE_L1D:READ:MISS, in which those two masks are the defaults. */
static void respell_cache_event(struct words *words, char name[PFG_NAME_MAX])
{
	static const char *const operations[] = { "read", "write", "prefetch", NULL };
	static const char *const outcomes[] = { "miss", "access", NULL };
	static const char prefix[] = "PERF_COUNT_HW_CACHE_";
	const char *cache, *operation, *outcome;

	if (strncasecmp(words->event, prefix, strlen(prefix)))
		return;
	cache = words->event + strlen(prefix);
	if (!strcasecmp(cache, "LL"))
		cache = "LLC";
	if (!pfg_standard_cache_name(cache))
		return;
	operation = pick_attribute(words, operations);
	outcome = pick_attribute(words, outcomes);
	snprintf(name, PFG_NAME_MAX, "%s-%s-%s", cache, operation ? operation : *operations,
		 outcome ? outcome : *outcomes);
	words->event = name;
}

static bool find_raw_code(const struct words *words, struct entry *entry)
{
	const bool is_perfs = words->table && !strcasecmp(words->table, "perf_raw");
	uint64_t code;

	if ((words->table && !is_perfs) || !pfg_parse_raw_code(words->event, &code))
		return false;
	/* perf ignores the level bits of a raw code. */
	*entry = (struct entry){ .index = -1,
				 .id = -1,
				 .name = words->event,
				 .code = is_perfs ? code & ~CODE_CONTROL : code };
	return true;
}

static int find_event(struct request *request, struct words *words, struct pfg_error *error)
{
	struct entry *const entry = &request->entry;

	if (find_raw_code(words, entry))
		pfg_spell(request, "r%llx", (unsigned long long)(entry->code & ~CODE_CONTROL));
	else if (find_vendor_name(request->catalog, words, entry) ||
		 pfg_catalog_find(request->catalog, words->table, words->event, entry))
		pfg_spell(request, "%s", entry->name);
	else
		return pfg_fail_unknown_event(request->catalog, words, error);
	return 0;
}

static bool find_mask(const struct request *request, const char *name, pfm_event_attr_info_t *mask)
{
	const char *amds;

	if (pfg_entry_find_mask(&request->entry, name, mask))
		return true;
	amds = pfg_amd_mask_spelling(request->catalog, name);
	return amds && pfg_entry_find_mask(&request->entry, amds, mask);
}

static void add_mask(struct request *request, const char *name, uint64_t code)
{
	for (int i = 0; i < request->nr_masks; i++) {
		if (name && request->masks[i].name == name)
			return;
	}
	request->masks[request->nr_masks++] = (struct mask){ name, code };
}

/* The vendors put dots into some masks, where libpfm4 has underscores. */
static bool take_mask(struct request *request, struct words *words)
{
	const char *const first = words->attributes[words->nr_taken];
	pfm_event_attr_info_t mask;
	char name[PFG_NAME_MAX];
	int count = 1;
	uint64_t code;

	if (request->entry.id < 0 || strchr(first, '='))
		return false;
	if (!find_mask(request, first, &mask)) {
		for (count = most_words_in_mask(words); count > 1; count--) {
			join(words, NULL, count, '_', name);
			if (find_mask(request, name, &mask))
				break;
		}
		if (count == 1 && !pfg_parse_number(first, &code))
			return false;
		if (count == 1) {
			pfg_spell(request, ":0x%llx", (unsigned long long)code);
			add_mask(request, NULL, code);
			words->nr_taken++;
			return true;
		}
	}
	pfg_spell(request, ":%s", mask.name);
	add_mask(request, mask.name, mask.code);
	words->nr_taken += count;
	return true;
}

static int take_attribute(struct request *request, struct words *words, struct pfg_error *error)
{
	const struct entry *const entry = &request->entry;
	char *value, *word;
	int result;

	/* Masks go first: some are called E or I. */
	if (take_mask(request, words))
		return 0;
	value = words->attributes[words->nr_taken++];
	word = strsep(&value, "=");
	result = pfg_take_modifier(request, word, value, error);
	if (result <= 0)
		return result;
	result = pfg_check_offered(request->catalog, words, error);
	if (result)
		return result;
	if (value || !entry->nr_masks)
		return pfg_fail(error, EINVAL, "%s has no modifier '%s'; %s", entry->name, word,
				"the usual ones are u, k, e, i, c=N and t");
	pfg_describe(error, ENOENT, "%s has no mask or modifier '%s'", entry->name, word);
	if (!pfg_suggest_vendor_names(request->catalog, words->whole, error))
		pfg_suggest_masks(entry, word, error);
	return -ENOENT;
}

static int finish_name(const struct request *request, struct pfg_event *event,
		       struct pfg_error *error)
{
	const struct entry *const entry = &request->entry;
	const char *const prefix = entry->index < 0 ? NULL :
						      pfg_catalog_prefix(request->catalog, entry);
	const size_t length = snprintf(event->name, sizeof(event->name), "%s%s%s",
				       prefix ? prefix : "", prefix ? "::" : "", request->name);

	return request->too_long || length >= sizeof(event->name) ? pfg_fail_too_long(error) : 0;
}

static int read_request(struct request *request, struct words *words, struct pfg_error *error)
{
	const struct entry *const entry = &request->entry;
	int result = find_event(request, words, error);

	while (!result && words->nr_taken < words->nr_attributes)
		result = take_attribute(request, words, error);
	if (result)
		return result;
	/* A whole selector, as libpfm4 prints them, has its levels in it. */
	if (entry->index < 0 && !request->levels_on && !request->levels_off)
		request->levels_on = (entry->code & CODE_USER ? PFG_USER : 0) |
				     (entry->code & CODE_KERNEL ? PFG_KERNEL : 0);
	return request->too_long ? pfg_fail_too_long(error) : 0;
}

static int find(const char *name, bool is_for_papi, struct pfg_event *event,
		struct pfg_error *error)
{
	struct request request = { .catalog = pfg_catalog(error),
				   .typed = name ? name : "",
				   .is_for_papi = is_for_papi };
	char cache_name[PFG_NAME_MAX];
	struct words words;
	bool intel;
	int result;

	if (!request.catalog)
		return -errno;
	intel = request.catalog->cpu & CPUS_INTEL;
	result = pfg_cut_words(request.typed, intel, &words, error);
	if (result)
		return result;
	respell_cache_event(&words, cache_name);
	result = read_request(&request, &words, error);
	if (result)
		return result;

	*event = (struct pfg_event){ .index = request.entry.index, .source = request.entry.source };
	result = pfg_encode(&request, event, error);
	if (!result)
		result = pfg_apply_modifiers(&request, event, error);
	if (!result)
		result = finish_name(&request, event, error);
	return result ? result : pfg_check_supported(intel, event, error);
}

int pfg_event_find(const char *name, struct pfg_event *event, struct pfg_error *error)
{
	return find(name, false, event, error);
}

int pfg_event_find_for_papi(const char *name, struct pfg_event *event, struct pfg_error *error)
{
	return find(name, true, event, error);
}

const char *pfg_former_table_name(void)
{
	const struct catalog *const catalog = pfg_catalog(NULL);

	return catalog ? catalog->former_name : NULL;
}

int pfg_count_events(void)
{
	const struct catalog *const catalog = pfg_catalog(NULL);

	return catalog ? catalog->nr_entries : 0;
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
