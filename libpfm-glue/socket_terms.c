// SPDX-License-Identifier: MIT
/* Encodes perf's PMU/TERMS/ by the PMU's format and events directories. */
#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "socket_names.h"

#define NR_CONFIGS 3

struct encoding {
	const char *typed;
	const char *box; /* the first of its kind, which describes them all */
	struct pfg_socket_event *event;
	uint64_t given[NR_CONFIGS]; /* the bits that the user's terms have set */
	bool has_event;
};

/* Where a term's value goes */
struct field {
	int config;
	uint64_t bits;
};

static bool has_boxes(const char *pmu)
{
	struct listing boxes = pfg_list_boxes(pmu);
	const bool found = boxes.count;

	pfg_listing_free(&boxes);
	return found;
}

bool pfg_socket_pmu_of(const char *name, char pmu[PMU_NAME_MAX])
{
	static const char prefix[] = "uncore_";
	size_t length = strcspn(name, "/");

	if (!name[length] || length + sizeof(prefix) > PMU_NAME_MAX)
		return false;
	/* perf takes uncore_imc_* for all boxes, and imc for uncore_imc. */
	if (length > 2 && name[length - 1] == '*')
		length -= name[length - 2] == '_' ? 2 : 1;
	for (size_t i = 0; i < length; i++)
		pmu[i] = tolower((unsigned char)name[i]);
	pmu[length] = '\0';
	if (pfg_is_socket_pmu(pmu))
		return true;
	if (!strcmp(pmu, "cpu"))
		return false;
	memmove(pmu + strlen(prefix), pmu, length + 1);
	memcpy(pmu, prefix, strlen(prefix));
	return has_boxes(pmu);
}

static int config_called(const char *word)
{
	static const char *const names[NR_CONFIGS] = { "config", "config1", "config2" };

	for (int i = 0; i < NR_CONFIGS; i++) {
		if (!strcmp(word, names[i]))
			return i;
	}
	return -1;
}

/* A format reads like config:0-7,32-37. */
static bool find_field(const char *box, const char *term, struct field *field)
{
	char format[PFG_NAME_MAX], *ranges = format;
	uint64_t first, last;

	*field = (struct field){ config_called(term), UINT64_MAX };
	if (field->config >= 0)
		return true;
	if (!pfg_read_box_file(format, sizeof(format), "%s/format/%s", box, term))
		return false;
	*field = (struct field){ config_called(strsep(&ranges, ":")), 0 };
	while (ranges) {
		if (!pfg_next_range(&ranges, &first, &last) || last > 63)
			return false;
		field->bits |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
	}
	return field->config >= 0 && field->bits;
}

/* The value's bits go into the field's, lowest first. */
static uint64_t spread(uint64_t value, uint64_t bits)
{
	uint64_t result = 0;

	for (; bits; bits &= bits - 1, value >>= 1)
		result |= value & 1 ? bits & -bits : 0;
	return result;
}

static int fail_unknown_term(const struct encoding *encoding, const char *term,
			     struct pfg_error *error)
{
	struct listing terms = pfg_list_box_files(encoding->box, "format");

	pfg_describe(error, EINVAL, "%s: '%s' is not one of the terms ", encoding->typed, term);
	for (int i = 0; i < terms.count; i++)
		pfg_append(error, "%s, ", terms.files[i]->d_name);
	pfg_append(error, "config, config1, config2 and name");
	pfg_listing_free(&terms);
	return -EINVAL;
}

/* The user's terms go before those of a named event, whatever their order. */
static int set_term(struct encoding *encoding, const char *term, const char *text, bool by_user,
		    struct pfg_error *error)
{
	uint64_t value = 1, most, *config, *given;
	struct field field;

	if (!find_field(encoding->box, term, &field))
		return fail_unknown_term(encoding, term, error);
	if (text && !pfg_parse_number(text, &value))
		return pfg_fail(error, EINVAL, "%s: '%s=%s' is not TERM=NUMBER", encoding->typed,
				term, text);
	most = UINT64_MAX >> (64 - __builtin_popcountll(field.bits));
	if (value > most)
		return pfg_fail(error, EINVAL, "%s: '%s' can be at most 0x%llx", encoding->typed,
				term, (unsigned long long)most);
	value = spread(value, field.bits);
	config = &encoding->event->config[field.config];
	given = &encoding->given[field.config];
	if (by_user && (*config ^ value) & *given & field.bits)
		return pfg_fail(error, EINVAL, "%s: '%s' has two values", encoding->typed, term);
	field.bits &= ~*given;
	*config = (*config & ~field.bits) | (value & field.bits);
	*given |= by_user ? field.bits : 0;
	return 0;
}

/* The program may have chosen a locale with a decimal comma. */
static int read_unit(struct encoding *encoding, const char *name, struct pfg_error *error)
{
	struct pfg_socket_event *const event = encoding->event;
	char text[64], *end;
	locale_t plain;

	if (!pfg_read_box_file(event->unit, sizeof(event->unit), "%s/events/%s.unit", encoding->box,
			       name))
		event->unit[0] = '\0';
	if (!pfg_read_box_file(text, sizeof(text), "%s/events/%s.scale", encoding->box, name))
		return 0;
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return pfg_fail_errno(error, "cannot read an event's scale");
	event->scale = strtod_l(text, &end, plain);
	freelocale(plain);
	if (*end || !(event->scale > 0))
		return pfg_fail(error, EIO, "%s: its scale in sysfs, '%s', is no number",
				encoding->typed, text);
	return 0;
}

static int take_event(struct encoding *encoding, const char *name, struct pfg_error *error)
{
	char text[PFG_NAME_MAX], *terms = text;
	int result = 0;

	if (strchr(name, '.') ||
	    !pfg_read_box_file(text, sizeof(text), "%s/events/%s", encoding->box, name)) {
		pfg_describe(error, ENOENT, "%s: %s has no event or term '%s' on this machine",
			     encoding->typed, encoding->event->pmu, name);
		pfg_suggest_socket_events(encoding->typed, error);
		return -ENOENT;
	}
	if (encoding->has_event)
		return pfg_fail(error, EINVAL, "%s names two events; give each its own slashes",
				encoding->typed);
	encoding->has_event = true;
	while (!result && terms) {
		char *value = strsep(&terms, ",");
		const char *const term = strsep(&value, "=");

		result = set_term(encoding, term, value, false, error);
	}
	return result ? result : read_unit(encoding, name, error);
}

static int take_term(struct encoding *encoding, char *value, struct pfg_error *error)
{
	char *const term = strsep(&value, "=");
	struct field field;

	for (char *c = term; *c; c++)
		*c = tolower((unsigned char)*c);
	if (!strcmp(term, "period") || !strcmp(term, "freq"))
		return pfg_fail(error, EOPNOTSUPP, "%s " CANNOT_SAMPLE, encoding->typed);
	/* A label for perf's report; ours has the name as it was typed. */
	if (value && !strcmp(term, "name"))
		return 0;
	if (value || !*term || find_field(encoding->box, term, &field))
		return set_term(encoding, term, value, true, error);
	return take_event(encoding, term, error);
}

static int take_terms(struct encoding *encoding, struct pfg_error *error)
{
	char copy[PFG_NAME_MAX], *suffix = copy, *terms;
	int result = 0;

	stpcpy(copy, strchr(encoding->typed, '/') + 1);
	terms = strsep(&suffix, "/");
	if (!suffix)
		return pfg_fail(error, EINVAL, "%s: a slash is missing at the end",
				encoding->typed);
	if (strchr(suffix, ','))
		return pfg_fail(error, EINVAL, "'%s' is a list, not one event", encoding->typed);
	if (*suffix)
		return pfg_fail(error, EOPNOTSUPP, "%s " HAS_NO_LEVELS, encoding->typed);
	if (!*terms)
		terms = NULL;
	while (!result && terms)
		result = take_term(encoding, strsep(&terms, ","), error);
	if (!result && !encoding->has_event && !encoding->given[0])
		return pfg_fail(error, EINVAL, "%s: the event is missing, as in %s/event=0x1/",
				encoding->typed, encoding->event->pmu);
	return result;
}

int pfg_encode_socket_terms(const char *name, struct pfg_socket_event *event,
			    struct pfg_error *error)
{
	struct encoding encoding = { .typed = name, .event = event };
	struct listing boxes = pfg_list_boxes(event->pmu);
	int result = -EOPNOTSUPP;

	if (boxes.count) {
		encoding.box = boxes.files[0]->d_name;
		result = take_terms(&encoding, error);
	} else {
		pfg_describe(error, EOPNOTSUPP, "%s: this machine has no PMU called %s", name,
			     event->pmu);
		if (!pfg_suggest_socket_events(name, error))
			pfg_append(error, " (%s; %s)", "virtual machines seldom have any",
				   "the drivers are rapl, intel-uncore and amd-uncore");
	}
	pfg_listing_free(&boxes);
	return result;
}
