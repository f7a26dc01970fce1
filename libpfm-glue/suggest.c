// SPDX-License-Identifier: MIT
/* The names nearest to a misspelt one. */
#include "catalog.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "socket_names.h"

#define NR_SUGGESTIONS 3
#define MASKS_LISTED 8

struct suggestions {
	const char *typed;
	int count;
	struct suggestion {
		const char *event;
		const char *mask; /* or NULL */
		size_t distance;
	} best[NR_SUGGESTIONS + 1]; /* nearest first; the last place is where one drops out */
};

static int fold(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t a_length = strlen(a), b_length = strnlen(b, PFG_NAME_MAX - 1);
	uint16_t rows[3][PFG_NAME_MAX];

	for (size_t i = 0; i <= a_length; i++) {
		const uint16_t *const above = rows[(i + 2) % 3], *const second = rows[(i + 1) % 3];
		uint16_t *const row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t best = row[j - 1] + 1;

			if (i) {
				best = smaller(best, above[j] + 1);
				best = smaller(best,
					       above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
			}
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				best = smaller(best, second[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_length % 3][b_length];
}

static void offer(struct suggestions *list, const char *event, const char *mask, size_t distance)
{
	int place = list->count;

	for (int i = 0; i < list->count; i++) {
		if (!strcmp(list->best[i].event, event) && list->best[i].mask == mask)
			return;
	}
	for (; place && list->best[place - 1].distance > distance; place--)
		list->best[place] = list->best[place - 1];
	list->best[place] = (struct suggestion){ event, mask, distance };
	if (list->count < NR_SUGGESTIONS)
		list->count++;
}

/* How far name is from what was typed; SIZE_MAX if too far to be what was meant. */
static size_t distance_to(const struct suggestions *list, const char *name)
{
	const size_t length = strlen(list->typed), limit = 1 + length / 3;
	const size_t distance = edit_distance(list->typed, name);

	if (distance <= limit)
		return distance;
	/* Part of a name ranks after every misspelling. */
	return length >= 3 && strcasestr(name, list->typed) ? limit + distance : SIZE_MAX;
}

static bool is_usable(const char *event, const char *mask)
{
	char name[2 * PFG_NAME_MAX];
	struct pfg_event encoded;

	stpcpy(stpcpy(stpcpy(name, event), ":"), mask ? mask : "");
	return !pfg_event_find(name, &encoded, NULL);
}

/* Suggests the event in a form that is accepted: with the mask typed, alone, or with any mask. */
static void offer_event(struct suggestions *list, const struct entry *entry, const char *typed_mask,
			size_t distance)
{
	pfm_event_attr_info_t mask;

	for (int i = 0; typed_mask && i < entry->nr_masks; i++) {
		if (pfg_entry_attribute(entry, i, &mask) && !strcasecmp(mask.name, typed_mask) &&
		    is_usable(entry->name, mask.name)) {
			offer(list, entry->name, mask.name, distance);
			return;
		}
	}
	if (is_usable(entry->name, NULL)) {
		offer(list, entry->name, NULL, distance);
		return;
	}
	for (int i = 0; i < entry->nr_masks; i++) {
		if (pfg_entry_attribute(entry, i, &mask) && is_usable(entry->name, mask.name)) {
			offer(list, entry->name, mask.name, distance);
			return;
		}
	}
}

static void append_suggestions(const struct suggestions *list, struct pfg_error *error)
{
	for (int i = 0; i < list->count; i++) {
		const struct suggestion *const next = &list->best[i];
		const char *const lead = i == list->count - 1 ? " or " : ", ";

		pfg_append(error, "%s%s%s%s", i ? lead : "; did you mean ", next->event,
			   next->mask ? ":" : "", next->mask ? next->mask : "");
	}
	if (list->count)
		pfg_append(error, "?");
}

/* What was typed may lack the PMU. */
static void offer_socket_events(struct suggestions *list)
{
	const char *name;

	for (int i = 0; (name = pfg_socket_event_name(i)); i++) {
		const char *const slash = strchr(name, '/');
		const bool bare = slash && !strchr(list->typed, '/');
		const size_t distance = distance_to(list, bare ? slash + 1 : name);

		if (distance != SIZE_MAX)
			offer(list, name, NULL, distance);
	}
}

bool pfg_suggest_socket_events(const char *typed, struct pfg_error *error)
{
	struct suggestions list = { .typed = typed };

	if (error)
		offer_socket_events(&list);
	append_suggestions(&list, error);
	return list.count;
}

void pfg_suggest_events(const struct catalog *catalog, const char *typed, const char *first_mask,
			struct pfg_error *error)
{
	struct suggestions list = { .typed = typed };
	struct entry entry;

	if (!error)
		return;
	for (int index = 0; pfg_catalog_entry(catalog, index, &entry); index++) {
		const size_t distance = distance_to(&list, entry.name);

		if (distance != SIZE_MAX)
			offer_event(&list, &entry, first_mask, distance);
	}
	offer_socket_events(&list);
	append_suggestions(&list, error);
}

/* A misspelling of their mask looks like one of libpfm4's masks, so whole names are compared. */
bool pfg_suggest_vendor_names(const struct catalog *catalog, const char *typed,
			      struct pfg_error *error)
{
	struct suggestions list = { .typed = typed };

	for (int i = catalog->nr_in_tables; error && i < catalog->nr_entries; i++) {
		const char *const name = catalog->entries[i].name;

		if (strchr(name, '.') && edit_distance(typed, name) == 1)
			offer(&list, name, NULL, 1);
	}
	append_suggestions(&list, error);
	return list.count;
}

void pfg_list_masks(const struct entry *entry, struct pfg_error *error)
{
	pfm_event_attr_info_t mask;
	int listed = 0;

	for (int i = 0; error && i < entry->nr_masks; i++) {
		if (!pfg_entry_attribute(entry, i, &mask) || !is_usable(entry->name, mask.name))
			continue;
		if (listed == MASKS_LISTED) {
			pfg_append(error, " and more");
			return;
		}
		pfg_append(error, "%s%s", listed++ ? ", " : "; its masks are ", mask.name);
	}
}

void pfg_suggest_masks(const struct entry *entry, const char *typed, struct pfg_error *error)
{
	struct suggestions list = { .typed = typed };
	pfm_event_attr_info_t mask;

	for (int i = 0; error && i < entry->nr_masks && pfg_entry_attribute(entry, i, &mask); i++) {
		const size_t distance = distance_to(&list, mask.name);

		if (distance != SIZE_MAX && is_usable(entry->name, mask.name))
			offer(&list, entry->name, mask.name, distance);
	}
	if (list.count)
		append_suggestions(&list, error);
	else
		pfg_list_masks(entry, error);
}
