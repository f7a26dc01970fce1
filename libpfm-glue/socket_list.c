// SPDX-License-Identifier: MIT
/* Lists the sockets' events, once: first what sysfs names, then libpfm4's tables. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "catalog.h"
#include "socket_names.h"

struct item {
	int id; /* libpfm4's, or -1 */
	char *name;
	char *description;
	char pmu[PMU_NAME_MAX];
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct item *items;
static int nr_items;
static bool lacks_memory;

static void add(int id, const char *pmu, const char *name, const char *description)
{
	struct item *const grown = reallocarray(items, nr_items + 1, sizeof(*items));
	struct item item = { .id = id, .name = strdup(name), .description = strdup(description) };

	items = grown ? grown : items;
	if (!grown || !item.name || !item.description) {
		free(item.name);
		free(item.description);
		lacks_memory = true;
		return;
	}
	snprintf(item.pmu, sizeof(item.pmu), "%s", pmu);
	items[nr_items++] = item;
}

static void add_named(const char *box, const char *kind, const char *event)
{
	char name[2 * PFG_NAME_MAX], text[2 * PFG_NAME_MAX], terms[PFG_NAME_MAX], unit[32];

	if (!pfg_read_box_file(terms, sizeof(terms), "%s/events/%s", box, event))
		return;
	if (!pfg_read_box_file(unit, sizeof(unit), "%s/events/%s.unit", box, event))
		stpcpy(unit, "Events");
	snprintf(name, sizeof(name), "%s/%s/", kind, event);
	snprintf(text, sizeof(text), "%s of a whole socket (%s)", unit, terms);
	add(-1, kind, name, text);
}

static void add_terms(const char *box, const char *kind)
{
	struct listing terms = pfg_list_box_files(box, "format");
	char name[PFG_NAME_MAX], text[2 * PFG_NAME_MAX] = "Events of a whole socket, by the terms";

	for (int i = 0; i < terms.count; i++) {
		const size_t length = strlen(text);

		snprintf(text + length, sizeof(text) - length, "%s %s", i ? "," : "",
			 terms.files[i]->d_name);
	}
	snprintf(name, sizeof(name), "%s/event=N/", kind);
	add(-1, kind, name, text);
	pfg_listing_free(&terms);
}

static bool is_listed(const char *kind)
{
	for (int i = 0; i < nr_items; i++) {
		if (!strcmp(items[i].pmu, kind))
			return true;
	}
	return false;
}

static void add_kind_of(const char *box)
{
	char kind[PMU_NAME_MAX];
	struct listing events;

	pfg_kind_of_box(box, kind);
	if (is_listed(kind))
		return;
	events = pfg_list_box_files(box, "events");
	for (int i = 0; i < events.count; i++)
		add_named(box, kind, events.files[i]->d_name);
	if (!events.count)
		add_terms(box, kind);
	pfg_listing_free(&events);
}

static void add_from_table(int id)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t table = { .size = sizeof(table) };

	if (pfm_get_event_info(id, PFM_OS_NONE, &event) == PFM_SUCCESS &&
	    pfm_get_pmu_info(event.pmu, &table) == PFM_SUCCESS &&
	    pfg_is_in_socket_tables(event.name))
		add(id, table.name, event.name, event.desc);
}

static void build_list(void)
{
	struct listing boxes = pfg_list_boxes(NULL);

	for (int i = 0; i < boxes.count; i++)
		add_kind_of(boxes.files[i]->d_name);
	for (int id = -1; boxes.count && (id = pfg_next_socket_table_event(id)) >= 0;)
		add_from_table(id);
	pfg_listing_free(&boxes);
}

const char *pfg_socket_event_name(int index)
{
	pthread_once(&once, build_list);
	return index >= 0 && index < nr_items ? items[index].name : NULL;
}

const char *pfg_socket_event_called(const char *word, int skipped)
{
	const size_t length = strlen(word);
	const char *name;

	for (int i = 0; (name = pfg_socket_event_name(i)) && items[i].id < 0; i++) {
		const char *const event = strchr(name, '/') + 1;

		if (!strncasecmp(event, word, length) && event[length] == '/' && !skipped--)
			return name;
	}
	return NULL;
}

/* The masks are the first attributes. */
static bool find_mask(int id, int number, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return id >= 0 && pfm_get_event_attr_info(id, number, PFM_OS_NONE, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

int pfg_socket_event_info(int index, int mask, struct pfg_event_info *info, struct pfg_error *error)
{
	const char *const name = pfg_socket_event_name(index);
	pfm_event_attr_info_t attribute;
	struct pfg_socket_event event;
	const struct item *item;

	if (lacks_memory)
		return pfg_fail(error, ENOMEM, "no memory to list the events");
	if (!name)
		return pfg_fail(error, ENOENT, "there is no socket event number %d", index);
	item = &items[index];
	*info = (struct pfg_event_info){ .pmu = item->pmu, .description = item->description };
	while (find_mask(item->id, info->nr_masks, &attribute))
		info->nr_masks++;
	if (mask >= 0 && !find_mask(item->id, mask, &attribute))
		return pfg_fail(error, ENOENT, "%s has no mask number %d", name, mask);
	snprintf(info->name, sizeof(info->name), "%s%s%s", name, mask < 0 ? "" : ":",
		 mask < 0 ? "" : attribute.name);
	if (!pfg_socket_event_find(info->name, &event, NULL)) {
		info->flags |= PFG_INFO_USABLE;
		info->code = event.config[0];
	}
	if (mask >= 0) {
		info->description = attribute.desc;
		info->code = attribute.code;
		info->flags |= attribute.is_dfl ? PFG_INFO_DEFAULT_MASK : 0;
	}
	return 0;
}
