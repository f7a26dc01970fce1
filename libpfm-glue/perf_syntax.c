// SPDX-License-Identifier: MIT
/* Rewrites perf's cpu/event=0xc0,cmask=1/u and cycles/name=x/k in libpfm4's syntax. */
#include "request.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "socket_names.h"

#define AMD_MAX_EVENT 0xfff
#define INTEL_MAX_EVENT 0xff
#define MAX_UNIT_MASK 0xff

/* Unlike all else in a name, these depend on their case. */
const char *pfg_perf_modifier(char letter)
{
	static const struct {
		char letter;
		const char *modifier;
	} letters[] = {
		{ 'u', "u" },	 { 'k', "k" },	     { 'h', "hypervisor" }, { 'G', "mg" },
		{ 'H', "mh" },	 { 'p', "precise" }, { 'P', "precise" },    { 'D', "pinned" },
		{ 'e', "excl" }, { 'W', "weak" },    { 'I', "non_idle" },   { 'S', "sample_read" },
		{ 'b', "bpf" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(letters); i++) {
		if (letters[i].letter == letter)
			return letters[i].modifier;
	}
	return NULL;
}

bool pfg_are_perf_modifiers(const char *letters, size_t length)
{
	while (length && pfg_perf_modifier(letters[length - 1]))
		length--;
	return !length;
}

/* The terms that make up a selector; the others become modifiers. */
enum {
	EVENT,
	UNIT_MASK,
	CONFIG,
	NR_PARTS
};

struct terms {
	const char *typed;
	bool intel;
	const char *name; /* of an event, or NULL */
	uint64_t parts[NR_PARTS];
	unsigned int given; /* a bit for each part */
	char modifiers[PFG_NAME_MAX];
	bool too_long;
};

static void add_modifier(struct terms *terms, const char *name, const char *value)
{
	const size_t length = strlen(terms->modifiers), room = sizeof(terms->modifiers) - length;

	if ((size_t)snprintf(terms->modifiers + length, room, ":%s%s%s", name, value ? "=" : "",
			     value ? value : "") >= room)
		terms->too_long = true;
}

static int set_part(struct terms *terms, int part, const char *term, uint64_t value,
		    struct pfg_error *error)
{
	const uint64_t limits[NR_PARTS] = { terms->intel ? INTEL_MAX_EVENT : AMD_MAX_EVENT,
					    MAX_UNIT_MASK, UINT64_MAX };

	if (value > limits[part])
		return pfg_fail(error, EINVAL, "%s: '%s' can be at most 0x%llx on this CPU",
				terms->typed, term, (unsigned long long)limits[part]);
	if (terms->given & BIT(part) && terms->parts[part] != value)
		return pfg_fail(error, EINVAL, "%s: '%s' has two values", terms->typed, term);
	terms->given |= BIT(part);
	terms->parts[part] = value;
	return 0;
}

static int take_term(struct terms *terms, char *term, struct pfg_error *error)
{
	static const struct {
		const char *term;
		const char *modifier; /* or NULL for a part */
		int part;
	} known[] = {
		{ "event", NULL, EVENT },
		{ "umask", NULL, UNIT_MASK },
		{ "config", NULL, CONFIG },
		{ "edge", "e", 0 },
		{ "inv", "i", 0 },
		{ "cmask", "c", 0 },
		{ "any", "t", 0 },
		{ "config1", "extra", 0 },
		{ "offcore_rsp", "extra", 0 },
		{ "frontend", "extra", 0 },
		{ "in_tx", "intx", 0 },
		{ "in_tx_cp", "intxcp", 0 },
		{ "ldlat", "ldlat", 0 },
		{ "period", "period", 0 },
		{ "freq", "freq", 0 },
	};
	char *text = term;
	uint64_t value = 1;

	strsep(&text, "=");
	/* A label for perf's report; ours has the name as it was typed. */
	if (text && !strcasecmp(term, "name"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (strcasecmp(term, known[i].term))
			continue;
		if (text && !pfg_parse_number(text, &value))
			return pfg_fail(error, EINVAL, "%s: '%s=%s' is not TERM=NUMBER",
					terms->typed, term, text);
		if (!known[i].modifier)
			return set_part(terms, known[i].part, term, value, error);
		add_modifier(terms, known[i].modifier, text ? text : "1");
		return 0;
	}
	if (text || terms->name || !*term)
		return pfg_fail(error, EINVAL, "%s: '%s' is not one of the terms %s", terms->typed,
				term,
				"event, umask, edge, inv, cmask, any, offcore_rsp, frontend, "
				"config, config1 and name");
	terms->name = term;
	return 0;
}

/* perf's letters, and then any of our own modifiers. */
static int take_suffix(struct terms *terms, const char *suffix, struct pfg_error *error)
{
	const size_t length = strcspn(suffix, ":");

	if (strchr(suffix, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", terms->typed);
	if (!pfg_are_perf_modifiers(suffix, length) || strchr(suffix, '/'))
		return pfg_fail(error, EINVAL, "%s: '%s' after the slash is not %s", terms->typed,
				suffix, "perf's modifiers, such as u or uk");
	for (size_t i = 0; i < length; i++)
		add_modifier(terms, pfg_perf_modifier(suffix[i]), NULL);
	if (suffix[length])
		add_modifier(terms, suffix + length + 1, NULL);
	return 0;
}

static int write_name(const struct terms *terms, char text[PFG_NAME_MAX], struct pfg_error *error)
{
	const uint64_t event = terms->parts[EVENT];
	uint64_t code = terms->parts[CONFIG] | (event & CODE_EVENT) | event >> 8 << 32 |
			terms->parts[UNIT_MASK] << 8;
	size_t length;

	if (terms->name && terms->given)
		return pfg_fail(error, EINVAL, "%s: give either a name or event, umask and config",
				terms->typed);
	if (!terms->name && !terms->given)
		return pfg_fail(error, EINVAL, "%s: the event is missing, as in %s", terms->typed,
				"cpu/event=0xc0,umask=0/");
	if (terms->given & BIT(CONFIG) && terms->given != BIT(CONFIG))
		return pfg_fail(error, EINVAL, "%s: config is the whole selector; %s", terms->typed,
				"give either that or event and umask");
	/* perf ignores the level bits of a raw code. */
	if (terms->name && !pfg_parse_raw_code(terms->name, &code))
		length = snprintf(text, PFG_NAME_MAX, "%s%s", terms->name, terms->modifiers);
	else
		length = snprintf(text, PFG_NAME_MAX, "r%llx%s",
				  (unsigned long long)(code & ~CODE_CONTROL), terms->modifiers);
	return terms->too_long || length >= PFG_NAME_MAX ? pfg_fail_too_long(error) : 0;
}

static bool is_event(const char *name)
{
	struct pfg_event event;

	return pfg_event_find(name, &event, NULL) != -ENOENT;
}

int pfg_respell_terms(const char *typed, bool intel, char text[PFG_NAME_MAX],
		      struct pfg_error *error)
{
	struct terms terms = { .typed = typed, .intel = intel };
	char copy[PFG_NAME_MAX], *suffix = copy, *list;
	const char *head;
	int result = 0;

	stpcpy(copy, text);
	head = strsep(&suffix, "/");
	list = strsep(&suffix, "/");
	if (strchr(head, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", typed);
	if (!suffix)
		return pfg_fail(error, EINVAL, "%s: a slash is missing, as in %s", typed,
				"cpu/event=0xc0,umask=0/");
	if (strcasecmp(head, "cpu")) {
		if (pfg_check_not_of_socket(typed, error))
			return -EOPNOTSUPP;
		if (!is_event(head)) {
			pfg_describe(error, EOPNOTSUPP, "%s: '%s' is neither %s", typed, head,
				     "the core PMU, which is called cpu, nor an event");
			pfg_suggest_socket_events(text, error);
			return -EOPNOTSUPP;
		}
		terms.name = head;
	}
	if (!*list)
		list = NULL;
	while (!result && list)
		result = take_term(&terms, strsep(&list, ","), error);
	if (!result)
		result = take_suffix(&terms, suffix, error);
	return result ? result : write_name(&terms, text, error);
}
